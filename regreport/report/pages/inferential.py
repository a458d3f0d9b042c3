"""The report of a fit with tests and intervals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from regreport.errors import sentence_case
from regreport.options import Options
from regreport.report import columns
from regreport.report.document import (
    Block,
    Document,
    Figures,
    Gallery,
    Heading,
    Paragraph,
    Picture,
    RankedList,
    Section,
)
from regreport.report.formats import (
    count,
    fixed,
    name,
    number,
    p_value,
)
from regreport.report.pages import likelihood
from regreport.report.pages.margins import margin_blocks
from regreport.report.pages.method import method
from regreport.report.pages.opening import FIRST_SCREEN, opening, ranked, titled
from regreport.report.pages.predictions import cases_table, error_budget
from regreport.report.table import MOST_ROWS, Cell, Table, column, pick
from regreport.results.conclusions import Conclusions
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Details, Extras
from regreport.results.scale import Scale
from regreport.results.summary import InferentialSummary

ON_THE_FIRST_SCREEN = ("Verdict", "Share of R²", "What the data shows")
# Each plot of the residuals, by the check that it illustrates.
RESIDUALS = {
    "curvature": Picture(
        "residuals",
        "Residuals against fitted",
        "The line should be flat; a bend means a missed curve or interaction.",
    ),
    "heavy_tails": Picture(
        "quantiles", "Normal quantiles", "Normal residuals stay wholly inside the band 95% of the time."
    ),
    "unequal_variance": Picture(
        "scale_location", "Size of the residuals", "A flat line means equal noise at every fitted value."
    ),
    "influential_rows": Picture(
        "leverage",
        "Leverage against residual",
        "Rows far to the right and far from zero pull on the fit. Cook's distance is 0.5 on the dotted line "
        "and 1 on the dashed, if in view.",
    ),
}


@dataclass(frozen=True)
class InferentialReport:
    summary: InferentialSummary
    found: Conclusions
    details: Details
    crosscheck: CrossCheck
    extras: Extras
    figures: Figures

    def document(self) -> Document:
        summary, setting, details = self.summary, self.found.setting, self.details
        predictions = [
            *cases_table(self.extras.cases or details.typical, setting),
            *error_budget(details.budget),
        ]
        sections = [
            Section.of("answer", "", opening(summary, self.found, self.crosscheck)),
            Section.of("effects", "Effects", self._effects() if summary.predictors else ()),
            Section.of("fit", "Fit", self._fit()),
            Section.of("predictions", "Predictions", predictions),
            Section.of("checks", "Checks", self._checks()),
            Section.of("tables", "Tables", self._tables()),
            method(setting, self._conventions(), self.crosscheck, summary.redundant, summary.imputed),
        ]
        return titled(summary, setting, [section for section in sections if section.blocks], self.figures)

    @property
    def _options(self) -> Options:
        return self.found.setting.options

    @property
    def _scale(self) -> Scale:
        return self.found.setting.scale

    def _effects(self) -> Iterator[Block]:
        level, sampled = f"{self._options.level * 100:g}%", self.details.sampled
        points = (
            " The grey points are partial residuals: if the model has the right shape, they scatter evenly "
            "around the line."
        )
        yield Paragraph(
            f"Each line is the average prediction as one predictor varies, with its {level} band."
            + points * self._scale.is_linear
            + " A change from 20% to 25% is one of 5 percentage points." * self._scale.in_points
            + (f" Plots show a seeded sample of {count(sampled, 'row')}." if sampled else "")
        )
        yield Gallery([picture for picture in self._effect_pictures(level) if picture.name in self.figures])
        yield from margin_blocks(self.extras, self._options.level)
        if others := ranked(self.found)[FIRST_SCREEN:MOST_ROWS]:
            yield Heading("The other predictors", "others")
            yield RankedList("The other predictors", others, scrolls=True)

    def _effect_pictures(self, level: str) -> Iterator[Picture]:
        yield Picture(
            "intervals",
            "Sizes compared",
            "The change across each predictor's middle half, or from its lowest common level to its highest, "
            f"with {level} intervals. Those that matter are in colour.",
        )
        # The effect of a logged predictor is not one per unit, and the ranking has told it.
        logged = {p.name for p in self.found.ranking.predictors if p.effect and p.effect.form == "logged"}
        for p in sorted(self.summary.predictors, key=lambda p: p.name not in self._options.focus):
            effect = columns.effect_text(p) + " points" * self._scale.in_points
            amount = "" if math.isnan(p.effect) or p.name in logged else f": {effect} {p.effect_unit}"
            yield Picture(f"effect:{p.name}", name(p.name), f"{sentence_case(p.verdict)}{amount}.")
        for pair in self.details.plots.interactions:
            along = pair.curves[0].variable
            caption = "Where the lines are not parallel, the effect of one depends on the other."
            yield Picture(f"interaction:{along}:{pair.by}", f"{name(along)} × {name(pair.by)}", caption)

    def _fit(self) -> Iterator[Block]:
        closer = (
            "The closer the points lie to the line, the better the fit. Numbers name the rows furthest "
            "from it."
        )
        items: list[Picture | Table] = [
            Picture("observed", "Observed against fitted", closer)
            if self._scale.is_linear
            else likelihood.CALIBRATION,
            self._statistics(),
        ]
        if series := self.details.plots.over_time:
            caption = (
                "A gap that lasts, or that comes back each year, is a trend or a season that the model "
                "misses."
            )
            items.append(
                Picture(
                    "time",
                    "Over time",
                    caption + " Each point is a mean of several rows." * series.is_averaged,
                )
            )
        if "convergence" in self.figures:
            caption = f"Fitted by {self.details.solver}, on centred and scaled columns."
            items.append(Picture("convergence", "Convergence", caption))
        yield Gallery(items, in_pairs=True)
        if subsets := self.extras.simpler:
            yield Heading("Can it be simpler?")
            yield Paragraph(
                f"The best model of each size, by {subsets[0].search} search. The search was repeated "
                "inside ten-fold cross-validation, and the marked model is the smallest within one "
                "standard error of the best. A model that was searched for has no honest p-values, so "
                "none are shown."
            )
            chosen = next(subset.terms for subset in subsets if subset.chosen)
            yield Table.of("Simpler models", subsets, columns.SUBSETS, chosen=chosen)

    def _statistics(self) -> Table:
        stats, constant = self.summary.stats, self.found.spans_constant
        shown = [
            column("R²" if constant else "R² about zero, as there is no intercept", "r_squared", fixed, 4),
            *[column("Within R²", "within_r_squared", fixed, 4)] * bool(self.summary.absorbed),
            column("Adjusted R²", "adj_r_squared", fixed, 4),
            column("Predicted R², on rows left out", "predicted_r_squared", fixed, 4),
            column("Noise standard deviation", "sigma", number, 4),
            column("Noise variance, unbiased", "sigma2", number, 4),
            column("Noise variance, maximum likelihood", "sigma2_mle", number, 4),
            column(
                f"F on {stats.rank - constant:,} and {stats.df_resid:,} degrees of freedom", "f", number, 4
            ),
            column("p-value of F", "f_p_value", p_value),
            column("Log-likelihood", "log_likelihood", fixed, 1),
            column("AIC", "aic", fixed, 1),
            column("BIC", "bic", fixed, 1),
        ]
        rows = [[Cell(statistic.title), statistic.cell(stats)] for statistic in shown]
        if self.found.likelihood:
            rows = [
                [Cell(title), cell] for title, cell in likelihood.statistics(stats, self.found.likelihood)
            ]
        return Table("Fit statistics", ["Statistic", "Value"], ["words", "number"], rows)

    def _checks(self) -> Iterator[Block]:
        checks, details = self.summary.checks, self.details
        yield Paragraph(
            "Graded by consequence: a problem needs both firm evidence and a size that matters. Text in grey "
            "boxes can be pasted as a formula or an option."
        )
        worst_first = sorted(checks, key=lambda check: ("problem", "note", "ok").index(check.status))
        yield Table.of("Checks", worst_first, columns.CHECKS, layout="findings")
        if not details.plots.residuals and not details.plots.binned:
            return
        first_sentences = {check.name: check.advice.split(". ")[0].rstrip(".") + "." for check in checks}
        shown = RESIDUALS if details.plots.residuals else {"calibration": likelihood.BINNED}
        pictures = [replace(picture, finding=first_sentences[check]) for check, picture in shown.items()]
        yield Gallery(pictures, in_pairs=True)
        if details.sampled and details.plots.residuals:
            yield Paragraph(
                f"Shading shows the density of a seeded sample of {count(details.sampled, 'row')}. The most "
                f"extreme of all {count(self.summary.stats.n, 'row')} are drawn as well.",
                "quiet",
            )
        yield Heading("The most influential rows")
        yield Table.of("Influential rows", details.influential, columns.OBSERVATIONS)

    def _tables(self) -> Iterator[Block]:
        summary, level, error = self.summary, self._options.level, self.found.ranking.share_error
        if summary.predictors:
            shown = [c for c in columns.predictors(level) if c.title not in ON_THE_FIRST_SCREEN]
            yield from _explained(
                Table.of("Predictors", summary.predictors, shown),
                "One joint test for each variable, with Holm's adjustment. The inflation factor (VIF) is "
                "centred and per degree of freedom; above 5, a predictor overlaps much with others. The "
                "last column says whether the verdict stands with classical errors, and without the few "
                "rows most against it."
                + " Effects are in percentage points." * self._scale.in_points
                + likelihood.SHARES * (not self._scale.is_linear)
                + (f" Shares are sampled, to within {number(error, 1)}." if error else ""),
            )
            if fragile := [
                p for p in summary.predictors if not (p.survives_classical and p.survives_removal)
            ]:
                shown = pick(columns.predictors(level), "Predictor", "Verdict", "What the data shows")
                yield Heading("Verdicts that could differ")
                yield Table.of("Verdicts that could differ", fragile, shown, layout="findings")
        if summary.together:
            yield from _explained(
                Table.of("Sets", summary.together, columns.SETS),
                "Predictors that matter together, though none can be singled out. The effect is that of all "
                "of them moving as they do in the data.",
            )
        yield from _explained(
            Table.of("Coefficients", summary.coefficients, columns.coefficients(level, self._scale.family)),
            likelihood.RATIOS.get(self._scale.family, "")
            + f"The textbook values, and beside them those with {summary.method}. A † marks where the two "
            f"disagree at the {(1 - level) * 100:g}% level.",
        )
        if summary.terms:
            yield from _explained(
                Table.of("Terms", summary.terms, columns.TERMS),
                "Type II tests: each term after all others, except those that contain it. GVIF is of the "
                "columns as written, so interactions and powers inflate it harmlessly.",
            )
        if self.extras.hypotheses:
            yield Heading("Hypotheses")
            yield Table.of("Hypotheses", self.extras.hypotheses, columns.HYPOTHESES)

    def _conventions(self) -> str:
        options, details = self._options, self.details
        sampled = (
            " Quartiles, ranges of ranks, the shape of the noise and the search for curves and interactions "
            "use the seeded sample; all else uses every row."
        )
        small = (
            f"its effect is under {options.min_effect} over its whole interval"
            if options.min_effect
            else (
                "over its whole interval its contribution to the predictions varies by under "
                f"{options.threshold:g} standard deviations of the response (of the noise, if it was "
                "detected), no single row's can be over five times that, and it moves a response that has "
                "a true zero by under 5%"
            )
        )
        model = likelihood.MODELS.get(
            self._scale.family, f"{'Weighted least' if options.weights else 'Least'} squares"
        )
        return (
            f"{model} by {details.solver}; the scaled "
            f"condition number is about {number(details.condition, 2)}. Verdicts and plotted intervals use "
            f"{self.summary.method}. A predictor is “small” if {small}. Failing that it “matters” if its "
            f"adjusted p is below {1 - options.level:g}, is “entangled” if it cannot be told apart from "
            "others or from time, and is otherwise “unclear”. AIC and BIC count the coefficients and not "
            "the variance." + sampled * bool(details.sampled)
        )


def _explained(table: Table, explanation: str) -> Iterator[Block]:
    yield from (Heading(table.title), Paragraph(explanation, "quiet"), table)
