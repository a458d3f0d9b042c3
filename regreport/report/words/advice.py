"""What each check found, and what to do about it."""

import shlex
from dataclasses import dataclass

from regreport.analysis.inferential import Analysis
from regreport.covariance.serial import default_lags
from regreport.diagnostics.checks import SKEWED, Check
from regreport.errors import listing, sentence_case
from regreport.importance.ranking import Predictor
from regreport.report.formats import agree, count, csv_line, fixed, name, names, number, percent
from regreport.report.words.answer import describe_errors
from regreport.report.words.verdicts import name_rows

TITLES = {
    "curvature": "Curvature",
    "interactions": "Interactions",
    "unequal_variance": "Unequal variance",
    "heavy_tails": "Heavy tails",
    "serial_correlation": "Serial correlation",
    "outliers": "Outliers",
    "influential_rows": "Influential rows",
    "collinearity": "Collinearity",
    "overfitting": "Overfitting",
    "dropped_rows": "Dropped rows",
    "leakage": "Near copy of the response",
}

ALL_CLEAR = {
    "curvature": "No curve in a predictor would clearly improve the fit.",
    "interactions": "No interaction among the leading predictors would clearly improve the fit.",
    "unequal_variance": "No sign that the noise differs enough between rows to matter.",
    "heavy_tails": "The residuals are close enough to normal.",
    "serial_correlation": "Neighbouring rows have largely unrelated residuals.",
    "outliers": "No row lies far enough from the fit to matter.",
    "influential_rows": "No verdict rests on a few rows.",
    "collinearity": "The predictors overlap little, so their effects can be told apart.",
    "leakage": "No predictor looks like a copy of the response.",
}
TRY_LOG = "A logged response may fit better."

Words = tuple[list[str], str]  # sentences, and a formula or option to paste


@dataclass(frozen=True)
class Adviser:
    analysis: Analysis

    def __call__(self, check: Check) -> tuple[str, str]:
        """The advice and the remedy."""
        if check.facts.get("perfect"):
            return "The fit is perfect, so there are no residuals to check.", ""
        if check.status == "ok" and check.name in ALL_CLEAR:
            return ALL_CLEAR[check.name], ""
        sentences, remedy = getattr(self, check.name)(check)
        return " ".join(sentences), remedy

    def curvature(self, check: Check) -> Words:
        first, *others = check.variables
        said = [f"The effect of {name(first)} is curved: allowing for that {self._gain(check)}."]
        if others:
            said.append(f"{names(others)} {agree(others, 'bends', 'bend')} too.")
        if any(self.analysis.fit.design.rows.readings[v].kind == "date" for v in check.variables):
            said.append("A curve in time describes these dates only: leave it out if you will forecast.")
        return said, self._extended(check)

    def interactions(self, check: Check) -> Words:
        first, second = map(name, check.facts["found"][0].variables)
        best, *others = (" × ".join(map(name, found.variables)) for found in check.facts["found"])
        said = [f"The effect of {first} depends on {second}: adding {best} {self._gain(check)}."]
        if others:
            said.append(f"{listing(others, mark='')} would help too.")
        return said, self._extended(check)

    def unequal_variance(self, check: Check) -> Words:
        said, facts = ["The noise differs between rows."], check.facts
        if drivers := ["the prediction" if driver is None else name(driver) for driver in facts["drivers"]]:
            said = [
                f"The noise varies with {listing(drivers, mark='')}: it is {number(check.size, 2)} times as "
                "large in the noisiest third of the rows as in the quietest."
            ]
        if facts["error_ratio"] >= 1.5:
            said.append(f"Robust errors are up to {number(facts['error_ratio'], 2)} times the classical.")
        if self.analysis.fit.options.robust is None:
            return [*said, "Classical errors do not allow for that."], "--robust HC3"
        said.append("The verdicts and default intervals allow for that; the classical columns do not.")
        if facts["grows"] and self._logged():
            return [*said, TRY_LOG], self._logged()
        return [*said, "A missed term can cause this."] if facts["misfit"] else said, ""

    def heavy_tails(self, check: Check) -> Words:
        skewness, shape = check.facts["skewness"], "have heavy tails"
        if abs(skewness) >= SKEWED:
            shape = f"are skewed to the {'right' if skewness > 0 else 'left'}"
        said = [
            f"The residuals {shape} (excess kurtosis {number(check.statistic, 2)}; "
            f"{percent(check.size)} lie where a normal curve puts 1%).",
            "Use the default prediction intervals, not the classical ones.",
        ]
        return ([*said, TRY_LOG], self._logged()) if skewness >= SKEWED and self._logged() else (said, "")

    def serial_correlation(self, check: Check) -> Words:
        errors = self.analysis.fit.sandwich.errors
        allowed_for = f"verdicts use {describe_errors(errors)}."
        if errors.automatic:
            return [f"Residuals are correlated along {name(errors.by or '')}, so the {allowed_for}"], ""
        found = f"Each residual has a correlation of {fixed(check.size, 2)} with the one above it."
        if errors.groups:
            return [found, f"The {allowed_for}"], ""
        doubt = "Sorting a file can cause that. If the rows are in time order, allow for it."
        lags = f"--lags {default_lags(self.analysis.stats.n)}"
        return [found, doubt], lags if errors.kind == "HC3" else f"{lags} --robust HC3"

    def outliers(self, check: Check) -> Words:
        share = f"{percent(check.size)} of the squared error"
        if check.facts["more"]:
            worst = name_rows(self.analysis.fit, check.rows[:3])
            found = f"At least {len(check.rows)} rows lie far from the fit, above all {worst}."
            return [found, f"They make up {share}, so look for what they have in common."], ""
        lie, make = agree(check.rows, ("lies", "makes"), ("lie", "make"))
        return [
            f"{self._rows(check.rows)} {lie} up to {number(check.statistic, 2)} standard deviations "
            f"from the fit, and {make} up {share}.",
            "Check for mistakes, and leave out only what is wrong.",
        ], self._excluding(check.rows)

    def influential_rows(self, check: Check) -> Words:
        said = []
        if far := check.facts["far"]:
            said.append(
                f"{self._rows(far)} {agree(far, 'pulls', 'pull')} hard on the coefficients "
                f"(Cook's distance up to {number(check.statistic, 2)})."
            )
        if fragile := check.variables:
            verdicts, rest = agree(fragile, ("verdict", "rests"), ("verdicts", "each rest"))
            said.append(f"The {verdicts} on {names(fragile)} {rest} on a few rows.")
        if lone := check.facts["lone"]:
            said.append(
                f"{count(lone, 'row')} {'has' if lone == 1 else 'have'} leverage 1: the model passes "
                "through such a row whatever its value, so it counts as no evidence."
            )
        return said, self._excluding(check.rows)

    def collinearity(self, check: Check) -> Words:
        if not check.variables:
            return [f"{count(check.facts['redundant'], 'design column')} turned out to be redundant."], ""
        by_name = {predictor.name: predictor for predictor in self.analysis.ranking.predictors}
        worst = by_name[check.variables[0]]
        if not worst.df and not worst.partners:
            return [f"{name(worst.name)} does not vary."], self._without(worst.player.variables[0])
        partners = names(worst.partners) or "the other predictors"
        found = f"{name(worst.name)} is an exact combination of {partners}."
        if worst.df:
            wider = number(worst.inflation**0.5, 2)
            found = f"{name(worst.name)} overlaps with {partners}, so its interval is {wider} times as wide."
        said = [found, "Predictions are unharmed; judge them as a group, or keep one."]
        return said, self._grouping([worst, *(by_name[partner] for partner in worst.partners)])

    def overfitting(self, check: Check) -> Words:
        stats = self.analysis.stats
        fitted, left_out = fixed(stats.r_squared), fixed(stats.predicted_r_squared)
        said = [f"R² is {fitted} on the rows fitted and {left_out} on rows left out."]
        if check.status == "ok":
            return said, ""
        said.append(f"With {number(check.statistic, 2)} rows per coefficient, use fewer or a penalty.")
        return said, "--penalty ridge"

    def dropped_rows(self, check: Check) -> Words:
        if not check.statistic:
            return ["No row was dropped."], ""
        found = f"{count(int(check.statistic), 'row')} ({percent(check.size)}) lacked a value"
        if check.status == "ok":
            return [f"{found}."], ""
        return [
            f"{found}, above all for {name(check.variables[0])}.",
            "The results describe the remaining rows, which may differ.",
        ], self._without(check.variables[0])

    def leakage(self, check: Check) -> Words:
        return [
            f"{name(check.variables[0])} alone accounts for {percent(check.size)} of the variation.",
            "If it is computed from the response, or known only afterwards, leave it out.",
        ], self._without(check.variables[0])

    def _grouping(self, predictors: list[Predictor]) -> str:
        """A group that is there already grows, as the later flag of one name replaces the earlier."""
        groups = [p.name for p in predictors if p.name in self.analysis.fit.options.groups]
        if len(predictors) < 2 or len(groups) > 1:
            return ""
        title = groups[0] if groups else f"{predictors[0].name.replace('=', ' ')} group"
        members = csv_line(variable for p in predictors for variable in p.player.variables)
        return shlex.join(["--group", f"{title}={members}"])

    def _gain(self, check: Check) -> str:
        share, r_squared = check.facts["found"][0].share, self.analysis.stats.r_squared
        if check.size < 0.015:
            return f"would remove {percent(share)} of the remaining error"
        if check.facts["further"]:
            return f"would add a further {fixed(check.size, 2)} to R²"
        return f"would raise R² from {fixed(r_squared, 2)} to about {fixed(r_squared + check.size, 2)}"

    def _formula(self, change: str) -> str:
        return self.analysis.fit.recipe.formula + change

    def _extended(self, check: Check) -> str:
        return self._formula("".join(addition.change for addition in check.facts["found"]))

    def _without(self, variable: str) -> str:
        recipe = self.analysis.fit.recipe
        terms = [
            recipe.spell(term) for term, used in zip(recipe.terms, recipe.term_variables) if variable in used
        ]
        return self._formula("".join(f" - {term}" for term in terms)) if terms else ""

    def _logged(self) -> str:
        fit = self.analysis.fit
        response = fit.recipe.response
        if response.operation != "column" or fit.design.rows.account.columns[response.value].low <= 0:
            return ""
        return f"log({response.text}){fit.recipe.formula.removeprefix(response.text)}"

    def _rows(self, positions: tuple[int, ...]) -> str:
        return sentence_case(name_rows(self.analysis.fit, positions))

    def _excluding(self, positions: tuple[int, ...]) -> str:
        numbers = sorted({*self.analysis.fit.options.exclude_rows, *(position + 1 for position in positions)})
        return f"--exclude-rows {','.join(map(str, numbers))}" if positions else ""
