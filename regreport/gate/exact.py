"""Exact mode: the same data must give the same numbers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict

import numpy as np

from regreport.drift.standins import described, is_predictable, stand_ins
from regreport.errors import listing
from regreport.gate.findings import compared
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.models.penalised import PenalisedModel
from regreport.results.gate import Finding

COEFFICIENT_COLUMNS = ("estimate", "std_error", "robust_std_error")
# Each statistic's tolerance is relative to its size, or to this floor where that is near zero.
FLOORS = {
    "n": 0.0,
    "n_dropped": 0.0,
    "rank": 0.0,
    "sigma2": 0.0,
    "r_squared": 1.0,
    "predicted_r_squared": 1.0,
    "f": 1.0,
}


def exact_findings(
    before: LoadedModel, after: LinearModel | PenalisedModel, tolerance: float
) -> Iterator[Finding]:
    limit = f"relative {tolerance:.0e}"

    def close(what: str, old: float, new: float, floor: float) -> Finding:
        same = old == new or (math.isnan(old) and math.isnan(new))
        broken = not same and not abs(new - old) <= tolerance * np.fmax(abs(old), floor)
        # Enough digits to show where the two part.
        gap = abs(new / old - 1) if broken and old else 0
        digits = 3 - int(math.log10(gap)) if 0 < gap < 1 else 4
        return compared(broken, what, old, new, limit, digits)

    old_stats, new_stats = asdict(before.stats), asdict(after.stats)
    for key, floor in (FLOORS | {"log_likelihood": after.stats.n}).items():
        if key in old_stats and key in new_stats:
            yield close(key, old_stats[key], new_stats[key], floor)
    old, new = before.coefficients.to_dict("index"), after.coefficients.to_dict("index")
    for name in old | new:
        if name not in old or name not in new:
            was, now = ("present", "absent") if name in old else ("absent", "present")
            yield compared(True, f"coefficient {name}", was, now, "the same columns")
            continue
        # A coefficient is as good as zero below its standard error, if the fit has noise.
        error = old[name].get("std_error", 0)
        floor = error if error > 0 else after.analysis.natural_size(str(name))
        for key in COEFFICIENT_COLUMNS:
            if key in old[name] and key in new[name]:
                yield close(f"{name}: {key}", old[name][key], new[name][key], floor)
    yield from _predictions(before, after, close)
    if "verdict" in before.predictors and "verdict" in after.predictors:
        verdicts = after.predictors.verdict
        for name, verdict in before.predictors.verdict.items():
            now = verdicts.get(name, "absent")
            yield compared(now != verdict, f"{name}: verdict", verdict, now, "the same")


def _predictions(
    before: LoadedModel,
    after: LinearModel | PenalisedModel,
    close: Callable[[str, float, float, float], Finding],
) -> Iterator[Finding]:
    """Coefficients can hold still while knots, centres, scales or the reference level move under them."""
    rules, sketches = (before.rule, after.rule), (before.as_saved().sketch, after.analysis.sketch)
    changes = list(_changed_inputs(before, after))
    yield from changes
    if changes:
        return
    rows = [stand_ins(rule.encode.recipe, described(*sketches)) for rule in rules]
    was, now = (is_predictable(rule.encode.recipe, own) for rule, own in zip(rules, rows))
    if (was != now).any():
        yield compared(True, "typical rows that can be predicted", was.sum(), now.sum(), "the same")
    elif not was.any():
        yield Finding("note", "predictions", "", "not compared", "the formula is undefined on made-up rows")
    else:
        old, new = (rule(own[was], False)[0] for rule, own in zip(rules, rows))
        worst = np.abs(new - old).argmax()
        yield close("prediction for a typical row", float(old[worst]), float(new[worst]), np.abs(old).max())


def _changed_inputs(before: LoadedModel, after: LinearModel | PenalisedModel) -> Iterator[Finding]:
    def inputs(model: LoadedModel | LinearModel | PenalisedModel) -> dict[str, set[str]]:
        recipe = model.rule.encode.recipe
        kinds = {f"{name} ({recipe.evaluate.readings[name].kind})" for name in recipe.variables}
        categories = {name: recipe.category(name) for name in recipe.subjects}
        return {"predictors": kinds} | {f"{n}: levels": set(c.levels) for n, c in categories.items() if c}

    old, new = inputs(before), inputs(after)
    for what in old | new:
        was, now = old.get(what, set()), new.get(what, set())
        if was != now:
            own = (listing(sorted(names), mark="") or "no others" for names in (was - now, now - was))
            yield compared(True, what, next(own), next(own), "the same")
