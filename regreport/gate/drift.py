"""Drift mode: new data may differ by chance, but not by an amount that is both beyond chance and material."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scipy.special import bdtrc, ndtri, stdtrit

from regreport.design.factors import Category
from regreport.drift.coefficients import shifts
from regreport.errors import RegreportError, listing
from regreport.gate.findings import Finding
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.report.formats import percent
from regreport.tolerances import TINY

# The false alarms that each family of comparisons may raise, in all well under 2%.
COEFFICIENT_ALPHA = 0.006
OTHER_ALPHA = 0.001
NOISE_FACTOR = 1.1
R_SQUARED_LOSS = 0.05
SCALE_FACTOR = 1.5
MEAN_SHIFT = 3
DROPPED_RISE = 0.05


@dataclass(frozen=True)
class Side:
    """What both a baseline and a fresh model can say of themselves."""

    stats: Mapping[str, Any]
    columns: Mapping[str, Mapping[str, Any]]
    noise: Mapping[str, float]
    kurtosis: float  # of the residuals
    independent: float  # rows' worth of information on a column, were it constant within clusters

    @classmethod
    def of(cls, model: LoadedModel | LinearModel) -> "Side":
        summary, sketch = model.summary(), model.sketch()
        errors, excess = summary["errors"], float(model.checks.statistic["heavy_tails"])
        independent = (errors["groups"] or summary["stats"]["df_resid"]) / ((errors["lags"] or 0) / 2 + 1)
        recipe = model.rule.encode.recipe  # the scale of weights, clusters and time is no matter
        columns = {name: sketch["columns"][name] for name in (*recipe.response.columns, *recipe.variables)}
        return cls(summary["stats"], columns, sketch["noise"], max(3.0, 3 + excess), independent)


def drift_findings(before: LoadedModel, after: LinearModel) -> Iterator[Finding]:
    old, new = Side.of(before), Side.of(after)
    structure = list(_structure(before, after, old, new))
    yield from structure
    if any(finding.status == "fail" for finding in structure):
        return
    yield from _columns(old, new)
    yield from _noise(old, new)
    yield from _fit(old, new)
    yield from _coefficients(before, after)
    for name, verdict in before.predictors.get("verdict", {}).items():
        if (now := after.predictors.verdict.get(name, "absent")) != verdict:
            yield Finding("note", f"{name}: verdict", verdict, now, "fails only if its coefficients shifted")


def _structure(before: LoadedModel, after: LinearModel, old: Side, new: Side) -> Iterator[Finding]:
    def terms(model: LoadedModel | LinearModel) -> dict[object, str]:
        recipe = model.rule.encode.recipe
        fixed = [f"{recipe.response.text} ~", *(["the intercept"] if recipe.intercept else [])]
        return {frozenset(name.split(":")): name for name in (*fixed, *recipe.term_names)}

    def alone(own: Mapping[object, str], other: Mapping[object, str]) -> str:
        extra = listing((name for key, name in own.items() if key not in other), mark="")
        return f"has {extra}" if extra else "no others"

    earlier, later = terms(before), terms(after)
    limit = "the same terms"
    if before.formula == after.formula and earlier.keys() != later.keys():
        limit += "; `.` follows the data, so name the predictors"
    yield Finding.of(
        earlier.keys() != later.keys(), "terms", alone(earlier, later), alone(later, earlier), limit
    )
    weights = before.options.weights, after.options.weights
    yield Finding.of(
        weights[0] != weights[1], "weights", weights[0] or "none", weights[1] or "none", "the same"
    )
    for name in old.columns.keys() & new.columns.keys():
        if (was := old.columns[name]["kind"]) != (now := new.columns[name]["kind"]):
            yield Finding.of(True, f"{name}: type", was, now, "the same")


def _coefficients(before: LoadedModel, after: LinearModel) -> Iterator[Finding]:
    try:
        found = shifts(before.rule, before.coefficients.robust_df.to_dict(), after.analysis.fit)  # type: ignore[arg-type]
    except RegreportError as error:
        yield Finding.of(True, "coefficients", "", f"cannot be compared: {error}", "")
        return
    alpha, least = COEFFICIENT_ALPHA / max(len(found), 1), after.options.threshold / 2
    titles = {
        "coefficient": "{}: estimate",
        "variable": "{}: standardised effect",
        "level": "{}: mean prediction",
    }
    categories = [f for f in before.rule.encode.recipe.factors if isinstance(f, Category)]
    references = {c.expression.name: c.levels[c.reference] for c in categories}
    for shift in found:
        limit = (
            f"shift of {least:g} SD with p < {alpha:.1g}; found {shift.size:.2g} SD, "
            f"p = {max(shift.p_value, TINY):.1g}"
        )
        what = titles[shift.kind].format(shift.name)
        factor, is_contrast, _ = shift.name.partition("[T.")
        if is_contrast and factor in references:
            limit += f"; it may be the reference level, {references[factor]}, that moved"
        broken = shift.p_value < alpha and shift.size >= least
        yield Finding.of(broken, what, shift.before, shift.after, limit)


def _beyond_chance(old: Side, new: Side, kurtosis: float, tests: int = 1) -> float:
    """The factor by which a variance could differ by chance, for data of this kurtosis."""
    error = math.sqrt(max(kurtosis - 1, 0) * (1 / old.independent + 1 / new.independent))
    return math.exp(min(-ndtri(OTHER_ALPHA / tests) * error, 100))


def _noise(old: Side, new: Side) -> Iterator[Finding]:
    error = math.hypot(old.noise["error"], new.noise["error"])
    df = old.noise["df"] + new.noise["df"]
    factor = max(math.exp(min(-stdtrit(df, OTHER_ALPHA) * error / 2, 100)), NOISE_FACTOR)
    was, now = old.noise["sd"], new.noise["sd"]
    yield Finding.of(now > was * factor, "noise SD", was, now, f"at most {was * factor:.4g}")
    if now * factor * 2 < was:
        yield replace(
            Finding.of(True, "noise SD fell", was, now, "may mean that the response leaks"), status="warn"
        )


def _fit(old: Side, new: Side) -> Iterator[Finding]:
    kurtosis = max(old.kurtosis, new.kurtosis)
    heaviest = max(column.get("kurtosis", 3) for side in (old, new) for column in side.columns.values())
    was, now = old.stats["adj_r_squared"], new.stats["adj_r_squared"]
    least = min(was - R_SQUARED_LOSS, 1 - (1 - was) * _beyond_chance(old, new, kurtosis + heaviest - 1))
    yield Finding.of(now < least, "adjusted R²", was, now, f"at least {least:.3g}")
    (lost, total), (now_lost, now_total) = (
        (s.stats["n_dropped"], s.stats["n"] + s.stats["n_dropped"]) for s in (old, new)
    )
    chance = bdtrc(now_lost - 1, lost + now_lost, now_total / (total + now_total)) if now_lost else 1.0
    jumped = chance < OTHER_ALPHA and now_lost / now_total - lost / total >= DROPPED_RISE
    limit = f"a rise of {DROPPED_RISE * 100:g} points, beyond chance"
    yield Finding.of(jumped, "rows dropped", percent(lost / total), percent(now_lost / now_total), limit)


def _columns(old: Side, new: Side) -> Iterator[Finding]:
    share = new.stats["n"] / (old.stats["n"] + new.stats["n"])
    shared = [(name, was, new.columns[name]) for name, was in old.columns.items() if name in new.columns]
    levels = sum(len({*was.get("levels", ()), *now.get("levels", ())}) for _, was, now in shared)
    for name, was, now in shared:
        if "levels" in was and "levels" in now:
            for level in sorted(was["levels"].keys() ^ now["levels"].keys()):
                rows = was["levels"].get(level, 0), now["levels"].get(level, 0)
                chance = (1 - share) ** rows[0] * share ** rows[1]  # that all its rows fell on one side
                finding = Finding.of(
                    True,
                    f"{name}: level {level}",
                    f"{rows[0]:,} rows",
                    f"{rows[1]:,} rows",
                    "appears or vanishes beyond chance",
                )
                yield finding if chance < OTHER_ALPHA / levels else replace(finding, status="note")
        elif was["kind"] == "number" and was["sd"] and now["sd"]:
            chance = _beyond_chance(old, new, max(was["kurtosis"], now["kurtosis"]), 2 * len(shared)) ** 0.5
            factor = max(chance, SCALE_FACTOR)
            broken = not 1 / factor <= now["sd"] / was["sd"] <= factor
            yield Finding.of(
                broken, f"{name}: scale (SD)", was["sd"], now["sd"], f"within a factor of {factor:.2g}"
            )
            if not broken and abs(now["mean"] - was["mean"]) > MEAN_SHIFT * max(was["sd"], now["sd"]):
                moved = Finding.of(True, f"{name}: mean", was["mean"], now["mean"], f"within {MEAN_SHIFT} SD")
                yield replace(moved, status="warn")
        elif was["kind"] == "number" and was["sd"]:
            rare = was["kurtosis"] > new.independent / 10  # a rare flag can be absent by chance
            yield Finding.of(not rare, f"{name}: scale (SD)", was["sd"], now["sd"], "must vary")
