"""Exact mode: the same data must give the same numbers."""

import math
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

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
    if "verdict" in before.predictors and "verdict" in after.predictors:
        verdicts = after.predictors.verdict
        for name, verdict in before.predictors.verdict.items():
            now = verdicts.get(name, "absent")
            yield compared(now != verdict, f"{name}: verdict", verdict, now, "the same")
