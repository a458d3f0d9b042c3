"""What each check found, and what to do about it."""

import shlex
from dataclasses import dataclass

from regreport.design.expressions import quote
from regreport.errors import listing
from regreport.inference.analysis import Analysis
from regreport.inference.checks import Check
from regreport.report.formats import count, fixed, name, names, number, percent
from regreport.report.sentences import Narrator, describe_errors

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

Words = tuple[str, str]  # the advice, and a formula or option to paste


@dataclass(frozen=True)
class Adviser:
    analysis: Analysis

    def __call__(self, check: Check) -> Words:
        if not self.analysis.stats.rss and list(TITLES).index(check.name) < 7:
            return "The fit is perfect, so there are no residuals to check.", ""
        words: Words = getattr(self, check.name)(check)
        return words

    def curvature(self, check: Check) -> Words:
        if check.status == "ok":
            return "No curve in a predictor would clearly improve the fit.", ""
        found = check.facts["found"]
        others = f" {names(check.variables[1:])} bend{'s' * (len(found) == 2)} too." if len(found) > 1 else ""
        return (
            f"The effect of {name(check.variables[0])} is curved: "
            f"allowing for that {self._gain(check)}.{others}",
            self._extended(check),
        )

    def interactions(self, check: Check) -> Words:
        if check.status == "ok":
            return "No interaction among the leading predictors would clearly improve the fit.", ""
        first, second = map(name, check.facts["found"][0].variables)
        pairs = [" × ".join(map(name, addition.variables)) for addition in check.facts["found"][1:]]
        others = f" {listing(pairs, mark='')} would help too." if pairs else ""
        return (
            f"The effect of {first} depends on {second}: adding {first} × {second} "
            f"{self._gain(check)}.{others}",
            self._extended(check),
        )

    def unequal_variance(self, check: Check) -> Words:
        if check.status == "ok":
            return "No sign that the noise differs enough between rows to matter.", ""
        drivers = [d if d == "the prediction" else name(d) for d in check.facts["drivers"]]
        text = "The noise differs between rows."
        if drivers:
            text = (
                f"The noise varies with {listing(drivers, mark='')}: "
                f"it is {number(check.size, 2)} times as large in "
                "the noisiest third of the rows as in the quietest."
            )
        if self.analysis.fit.options.robust is None:
            return f"{text} Classical errors do not allow for that.", "--robust HC3"
        logged = self._logged() if check.facts["grows"] else ""
        hint = (
            " A logged response may fit better."
            if logged
            else (" A missed term can cause this." if check.facts["misfit"] else "")
        )
        return (
            f"{text} The verdicts and default intervals allow for that; the classical columns do not.{hint}",
            logged,
        )

    def heavy_tails(self, check: Check) -> Words:
        if check.status == "ok":
            return "The residuals are close enough to normal.", ""
        skewness = check.facts["skewness"]
        shape = (
            f"are skewed to the {'right' if skewness > 0 else 'left'}"
            if abs(skewness) >= 0.75
            else "have heavy tails"
        )
        logged = self._logged() if skewness > 0 else ""
        return (
            f"The residuals {shape} (excess kurtosis {number(check.statistic, 2)}; "
            f"{percent(check.size)} lie where "
            "a normal curve puts 1%). Use the default prediction intervals, not the classical ones."
            + (" A logged response may fit better." if logged else "")
        ), logged

    def serial_correlation(self, check: Check) -> Words:
        errors = self.analysis.fit.sandwich.errors
        if errors.automatic:
            return (
                f"Residuals are correlated along {name(errors.by or '')}, "
                f"so the verdicts use {describe_errors(errors)}.",
                "",
            )
        if check.status == "ok":
            return "Neighbouring rows have largely unrelated residuals.", ""
        text = f"Each residual has a correlation of {fixed(check.size, 2)} with the one above it."
        if errors.groups:
            return f"{text} The verdicts use {describe_errors(errors)}.", ""
        lags = min(int(1.3 * self.analysis.stats.n**0.5), self.analysis.stats.n - 1)
        return (
            f"{text} Sorting a file can cause that. If the rows are in time order, allow for it.",
            f"--lags {lags}",
        )

    def outliers(self, check: Check) -> Words:
        if check.status == "ok":
            return "No row lies far enough from the fit to matter.", ""
        several = len(check.rows) > 1
        if check.facts["more"]:
            return (
                f"At least {len(check.rows)} rows lie far from the fit, "
                f"above all {Narrator(self.analysis.fit).rows(check.rows[:3])}, "
                f"and make up {percent(check.size)} of the squared error. Look for what they have in common."
            ), ""
        return (
            f"{self._rows(check.rows)} lie{'s' * (not several)} far from the fit (up to "
            f"{number(check.statistic, 2)} "
            f"standard deviations) and make{'s' * (not several)} up {percent(check.size)} of the "
            "squared error. "
            "Check for mistakes, and leave out only what is wrong."
        ), self._excluding(check.rows)

    def influential_rows(self, check: Check) -> Words:
        parts = []
        if far := check.facts["far"]:
            parts.append(
                f"{self._rows(far)} pull{'s' * (len(far) == 1)} hard on the coefficients (Cook's "
                "distance up to "
                f"{number(check.statistic, 2)})."
            )
        if check.variables:
            verdicts = "verdict on {} rests" if len(check.variables) == 1 else "verdicts on {} each rest"
            parts.append(f"The {verdicts.format(names(check.variables))} on a few rows.")
        if lone := check.facts["lone"]:
            parts.append(
                f"{count(lone, 'row')} {'has' if lone == 1 else 'have'} leverage 1: "
                "the model passes through such "
                "a row whatever its value, so it counts as no evidence."
            )
        return " ".join(parts) or "No verdict rests on a few rows.", self._excluding(check.rows)

    def collinearity(self, check: Check) -> Words:
        if check.status == "ok":
            return "The predictors overlap little, so their effects can be told apart.", ""
        by_name = {predictor.name: predictor for predictor in self.analysis.ranking.predictors}
        if not check.variables:
            return (
                f"{count(check.facts['redundant'], 'design column')} duplicated others and got no "
                "estimate of their own.",
                "",
            )
        worst = by_name[check.variables[0]]
        partners = names(worst.partners) or "the other predictors"
        if not worst.df and not worst.partners:
            return f"{name(worst.name)} does not vary in the rows used.", self._formula(
                f" - {quote(worst.name)}"
            )
        text = f"{name(worst.name)} is an exact combination of {partners}."
        if worst.df:
            text = (
                f"{name(worst.name)} overlaps with {partners}, "
                f"which makes its interval {number(worst.inflation**0.5, 2)} times as wide."
            )
        members = [v for n in (worst.name, *worst.partners) for v in by_name[n].player.variables]
        can_group = worst.partners and not self.analysis.fit.options.groups
        remedy = f"--group {shlex.quote('together=' + ','.join(members))}" if can_group else ""
        return f"{text} Predictions are unharmed; judge them as a group, or keep one.", remedy

    def overfitting(self, check: Check) -> Words:
        stats = self.analysis.stats
        text = (
            f"R² is {fixed(stats.r_squared)} on the rows fitted and {fixed(stats.predicted_r_squared)} "
            "on rows left out"
        )
        if check.status == "ok":
            return f"{text}.", ""
        return (
            f"{text}, with only {number(check.statistic, 2)} rows per coefficient. "
            "Use fewer predictors, or a penalty.",
            "--penalty ridge",
        )

    def dropped_rows(self, check: Check) -> Words:
        if not check.statistic:
            return "No row was dropped.", ""
        text = f"{count(int(check.statistic), 'row')} ({percent(check.size)}) lacked a value"
        if check.status == "ok":
            return f"{text}.", ""
        worst = check.variables[0]
        remedy = self._without(worst) if worst not in self.analysis.fit.recipe.response.columns else ""
        return (
            f"{text}, above all for {name(worst)}. The results describe the remaining rows, "
            "which may differ.",
            remedy,
        )

    def leakage(self, check: Check) -> Words:
        if check.status == "ok":
            return "No predictor looks like a copy of the response.", ""
        return (
            f"{name(check.variables[0])} alone accounts for {percent(check.size)} of the variation. If it is "
            "computed from the response, or known only afterwards, leave it out."
        ), self._without(check.variables[0])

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
        return "R" + Narrator(self.analysis.fit).rows(positions)[1:]

    def _excluding(self, positions: tuple[int, ...]) -> str:
        numbers = sorted({*self.analysis.fit.options.exclude_rows, *(position + 1 for position in positions)})
        return f"--exclude-rows {','.join(map(str, numbers))}" if positions else ""
