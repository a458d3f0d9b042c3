"""What the results mean, in words. They speak of association, and lead with size in the data's own units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from regreport.errors import listing
from regreport.inference.analysis import Analysis
from regreport.inference.effects import Effect
from regreport.inference.fit import Fit
from regreport.inference.prediction import log_base
from regreport.inference.predictors import Predictor
from regreport.inference.sandwich import Errors
from regreport.inference.shrinkage import Shrinkage
from regreport.report.formats import count, name, names, number, p_clause, percent, short


@dataclass(frozen=True)
class Amount:
    """An effect as it is shown: in percent if the response is logged."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    unit: str = ""


@dataclass(frozen=True)
class Narrator:
    fit: Fit

    @property
    def response(self) -> str:
        """What effects are effects on: the response, or what it is the logarithm of."""
        response = self.fit.recipe.response
        if not self.in_percent:
            return response.name
        return ("1 + " if response.operation == "log1p" else "") + response.arguments[0].name

    @property
    def in_percent(self) -> bool:
        return log_base(self.fit.recipe) is not None

    def rows(self, positions: Sequence[int]) -> str:
        labels = map(self.fit.design.rows.stream.name_row, positions)
        return f"row{'s' * (len(positions) > 1)} {listing(labels, 6, mark='')}"

    def across(self, effect: Effect, per: float = 1.0) -> Amount:
        values = [value / per for value in (effect.change, effect.low, effect.high)]
        if base := log_base(self.fit.recipe):
            values = [
                100 * math.expm1(min(base * value, 700)) if value == value else value for value in values
            ]
        start, end = (short(value) if effect.distance > 0 else value for value in (effect.start, effect.end))
        return Amount(
            values[0],
            values[1],
            values[2],
            f"{start} to {end}" if effect.distance > 0 else f"{end} vs {start}",
        )

    def headline(self, effect: Effect | None) -> Amount:
        """Per unit of a number, or between two levels."""
        if effect is None or not effect.distance > 0:
            return self.across(effect) if effect else Amount()
        amount = self.across(effect, effect.distance)
        return Amount(
            amount.value,
            amount.low,
            amount.high,
            f"per {self._unit(effect)}" + (", on average" if not effect.straight else ""),
        )

    def effect(self, effect: Effect) -> str:
        variable, response = name(effect.variable), name(self.response)
        if not effect.distance > 0:
            change = self._change(self.across(effect))
            return (
                f"{response} is {change} where {variable} is {name(effect.end)} than where it is "
                f"{name(effect.start)}."
            )
        if effect.straight and 1 <= effect.distance < 1e4:
            return (
                f"For each extra {self._unit(effect)} of {variable}, "
                f"{response} is {self._change(self.headline(effect))}."
            )
        change = self._change(self.across(effect))
        average = "on average " if not effect.straight else ""
        return (
            f"As {variable} goes from {short(effect.start)} to {short(effect.end)}, "
            f"{response} is {average}{change}."
        )

    def predictor(self, predictor: Predictor) -> str:
        effect = (
            predictor.effect
            if predictor.effect and predictor.effect.change == predictor.effect.change
            else None
        )
        evidence, partners = predictor.evidence, names(predictor.partners)
        adjusted = (
            " after allowing for the number of tests"
            if evidence.test.p_value < 1 - self.fit.options.level
            else ""
        )
        if predictor.verdict == "matters":
            parts = [
                self.effect(effect)
                if effect
                else f"It alone accounts for {percent(predictor.unique_r2)} of the variation."
            ]
            if effect and not effect.straight and effect.low < 0 < effect.high:
                parts.append("Its effect is not constant, so this average understates it.")
            if partners:
                parts.append(
                    f"It overlaps with {partners}, so their separate effects are less certain than "
                    "their joint one."
                )
        elif predictor.verdict == "small":
            found = (
                "The effect is detectable but small"
                if predictor.detected
                else f"No effect was detected{adjusted}, and any is small"
            )
            parts = [f"{found}: {self._bound(predictor)}."]
        elif predictor.verdict == "entangled" and not predictor.df:
            parts = [f"It is an exact combination of {partners}, so no data could tell their effects apart."]
        elif predictor.verdict == "entangled":
            parts = [f"It overlaps with {partners}: they matter together, but the data cannot separate them."]
        elif not predictor.df:
            parts = ["It does not vary in the rows used, so its effect cannot be estimated."]
        elif math.isnan(evidence.test.p_value):
            unit = "clusters or periods" if self.fit.sandwich.errors.by else "rows"
            parts = [
                f"It cannot be tested: it is determined by single {unit}, whose noise no residual shows."
            ]
        else:
            parts = [f"No effect was detected{adjusted}, but one is possible: {self._bound(predictor)}."]
        return " ".join(parts + self.caveats(predictor))

    def caveats(self, predictor: Predictor) -> list[str]:
        found = []
        if predictor.thin_levels:
            found.append(f"This rests on levels with under five rows: {names(predictor.thin_levels)}.")
        if predictor.classical_verdict != predictor.verdict:
            found.append(f"Classical errors would say “{predictor.classical_verdict}”.")
        if not (removal := predictor.removal).survives:
            after = {"matters": "it would not be detected", "small": "it might not be small"}.get(
                predictor.verdict, "it would matter"
            )
            test = (
                f" (unadjusted {p_clause(removal.p_value)})"
                if predictor.verdict != "small" and removal.p_value >= 0
                else ""
            )
            found.append(f"Without {self.rows(removal.positions)}, {after}{test}.")
        return found

    def _bound(self, predictor: Predictor) -> str:
        effect = predictor.effect
        if effect and predictor.df == 1 and effect.low == effect.low:
            amount, unit = self.across(effect), ("%" if self.in_percent else "")
            where = (
                f"from {amount.unit}"
                if effect.distance > 0
                else f"for {name(effect.end)} against {name(effect.start)}"
            )
            return (
                f"{where}, {name(self.response)} changes by between {number(amount.low, 2)}{unit} and "
                f"{number(amount.high, 2)}{unit}"
            )
        solution = self.fit.solution
        largest = (predictor.evidence.size + predictor.evidence.margin) * (
            solution.tss / solution.total_weight
        ) ** 0.5
        return f"it typically moves {name(self.fit.recipe.response.name)} by at most {number(largest, 2)}"

    def _change(self, amount: Amount) -> str:
        unit, sign = ("%" if self.in_percent else ""), -1 if amount.value < 0 else 1
        text = f"{number(abs(amount.value))}{unit} {'lower' if sign < 0 else 'higher'}"
        if amount.low != amount.low:
            return text
        low, high = sorted([sign * amount.low, sign * amount.high])
        return (
            f"{text} ({self.fit.options.level * 100:g}% interval {number(low)}{unit} to {number(high)}{unit})"
        )

    def _unit(self, effect: Effect) -> str:
        return "day" if self.fit.design.rows.readings[effect.variable].kind == "date" else "unit"


def answer(analysis: Analysis) -> list[str]:
    """Which predictors matter, by how much, and how well the model fits."""
    narrator, predictors = Narrator(analysis.fit), analysis.ranking.predictors
    sentences = [_which(predictors, narrator.response)]
    leading = next((p for p in predictors if p.verdict == "matters"), None)
    if leading and leading.effect and leading.effect.change == leading.effect.change:
        held = "Other predictors being equal, " if len(predictors) > 1 else ""
        effect = narrator.effect(leading.effect)
        sentences.append(held + effect[0].lower() + effect[1:] if held else effect)
    stats, response = analysis.stats, name(analysis.fit.recipe.response.name)
    if not stats.rss:
        return [
            *sentences,
            f"The fit is perfect: the predictors reproduce {response} exactly, "
            "so there is no noise to test against.",
        ]
    about = "" if analysis.fit.solution.spans_constant else " about zero"
    return [
        *sentences,
        f"The model accounts for {percent(stats.r_squared)} of the variation in {response}{about}, and a "
        f"prediction for a new row typically misses by {number(stats.loo_rmse)}.",
    ]


def _which(predictors: Sequence[Predictor], response: str) -> str:
    if not predictors:
        return f"The model has no predictors, so it predicts the mean of {name(response)}."
    by = {
        v: [p.name for p in predictors if p.verdict == v]
        for v in ("matters", "small", "entangled", "unclear")
    }

    def clause(verdict: str, one: str, many: str, most: int = 3) -> str:
        found = by[verdict]
        who = (
            names(found, most)
            if len(found) <= most or verdict == "matters"
            else count(len(found), "other" if by["matters"] else "predictor")
        )
        return f"{who} {one if len(found) == 1 else many}" if found else ""

    clauses = [
        clause("matters", "matters", "matter", 5) + f" for {name(response)}"
        if by["matters"]
        else f"No predictor on its own clearly matters for {name(response)}",
        clause("entangled", "", "overlap too much with other predictors to tell apart"),
        clause("small", "has at most a small effect", "have at most a small effect"),
        clause("unclear", "is unclear", "are unclear"),
    ]
    if len(by["entangled"]) == 1:
        partners = next(p.partners for p in predictors if p.verdict == "entangled")
        clauses[1] = (
            f"{name(by['entangled'][0])} overlaps with {names(partners, 3)} too much to tell them apart"
        )
    return "; ".join(filter(None, clauses)) + "."


def describe_errors(errors: Errors) -> str:
    if errors.kind == "classical":
        return "classical errors"
    if errors.kind.startswith("HC"):
        return f"{errors.kind} robust errors"
    if errors.kind.startswith("CR"):
        return f"{errors.kind} errors over {count(errors.groups or 0, 'cluster')} of {name(errors.by or '')}"
    along = (
        f"{count(errors.groups or 0, 'period')} of {name(errors.by)}" if errors.by else "the rows in order"
    )
    return f"Newey-West errors with {count(errors.lags or 0, 'lag')} over {along}"


def penalised_answer(shrinkage: Shrinkage) -> list[str]:
    stats, table = shrinkage.stats, shrinkage.predictors
    response, kept = name(shrinkage.problem.design.recipe.response.name), table.index[table.selected]
    chosen = "chosen by cross-validation" if shrinkage.options.strength is None else "as given"
    does = f"keeps {len(kept):,} of" if stats.l1_ratio else "shrinks"
    return [
        f"The largest contributions to {response} come from {names(kept[:3])}."
        if len(kept)
        else f"No predictor helps to predict {response}.",
        f"The {stats.penalty} penalty (strength {number(stats.strength)}, "
        f"{chosen}) {does} {count(len(table), 'predictor')}.",
        f"On held-out rows the model accounts for {percent(max(stats.cv_r_squared, 0))} of the "
        f"variation, and typically misses by {number(stats.cv_rmse)}.",
    ]
