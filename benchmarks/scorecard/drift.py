"""False alarms and catches of the gate in drift mode."""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import regreport
from scorecard.accidents import ACCIDENTS, TABLES
from scorecard.trials import heading, line, row


def process(rng, n, slope=1.0, unit=1.0):
    """Skewed and categorical predictors, a rare level, missing values and unequal noise."""
    a, b, c = rng.normal(size=n), rng.lognormal(sigma=0.7, size=n), rng.normal(size=n)
    g = rng.choice(4, n, p=[0.4, 0.35, 0.245, 0.005])
    y = slope * a + 0.5 * b + 0.1 * c + 0.5 * g + rng.normal(size=n) * (0.5 + 0.7 * np.abs(a))
    return pd.DataFrame(
        {
            "a": a,
            "b": b * unit,
            "c": np.where(rng.random(n) < 0.03, np.nan, c),
            "g": np.array(list("pqrs"))[g],
            "y": y,
        }
    )


CHANGES = {
    "halved coefficient": {"slope": 0.5},
    "sign flip": {"slope": -1.0},
    "changed units": {"unit": 2.54},
}


def alarm(n, change, rng):
    with tempfile.TemporaryDirectory() as folder:
        baseline = Path(folder, "baseline.json")
        regreport.fit("y ~ a + b + c + g", process(rng, n)).save(baseline)
        return not regreport.check(
            "y ~ a + b + c + g", process(rng, n, **change), baseline=baseline, mode="drift"
        ).passed


def judge(table, frame, baseline):
    """How the gate ends, and the model if the data could be fitted."""
    try:
        result = regreport.check(table.formula, frame, baseline=baseline, mode="drift")
    except regreport.RegreportError:
        return "refused", None
    return "passed" if result.passed else "failed", result.runs[0].current


def changes_a_conclusion(clean, spoilt):
    """Beside the same rows without the accident: what matters differs, or an effect leaves its interval."""
    was, now = clean.predictors, spoilt.predictors.reindex(clean.predictors.index)
    matters = was.verdict == "matters"
    moved = (now.effect_unit == was.effect_unit) & ~now.effect.between(was.effect_low, was.effect_high)
    return bool((matters != (now.verdict == "matters")).any() or (matters & moved).any())


def accidents(table, seed, names=tuple(ACCIDENTS)):
    """Each accident's name, how the gate ends, and whether it changes a conclusion."""
    rng = np.random.default_rng(seed)
    old, new = table.halves(rng)
    clean = regreport.fit(table.formula, new)
    with tempfile.TemporaryDirectory() as folder:
        regreport.fit(table.formula, old).save(baseline := Path(folder, "baseline.json"))
        for name in names:
            end, model = judge(table, ACCIDENTS[name](new, table, rng), baseline)
            yield name, end, model is None or changes_a_conclusion(clean, model)


def false_alarm(table, seed):
    """One random half of the table against the other."""
    old, new = table.halves(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as folder:
        regreport.fit(table.formula, old).save(baseline := Path(folder, "baseline.json"))
        return judge(table, new, baseline)[0] != "passed"


def real_tables(seeds=range(3, 6), resamples=range(200, 260)):
    heading("Table", "Change a conclusion", "Stopped", "Of which refused", "Missed", "False alarms")
    total = Counter()
    for table in TABLES:
        ends = [(n, end) for seed in seeds for n, end, changes in accidents(table, seed) if changes]
        missed = [name for name, end in ends if end == "passed"]
        counts = {
            "changing": len(ends),
            "stopped": len(ends) - len(missed),
            "refused": sum(end == "refused" for _, end in ends),
        }
        alarms = sum(false_alarm(table, seed) for seed in resamples)
        total.update(counts, alarms=alarms)
        line(table.name, *map(str, counts.values()), "; ".join(missed), f"{alarms} of {len(resamples)}")
    stopped, alarms = total["stopped"] / total["changing"], total["alarms"] / len(TABLES) / len(resamples)
    line(
        "All",
        str(total["changing"]),
        f"{stopped:.1%} (≥ 95%)",
        str(total["refused"]),
        "",
        f"{alarms:.1%} (≤ 2%)",
    )


def main():
    real_tables()
    heading("Question", "Measured", "Target", "Repeats")
    for n, repeats in ((200, 400), (2000, 200), (20_000, 100), (200_000, 50)):
        row(f"Drift false alarms, n = {n:,}", partial(alarm, n, {}), repeats, "≤ 2%")
    for label, change in CHANGES.items():
        row(f"Drift caught at n = 1,500: {label}", partial(alarm, 1500, change), 100, "≥ 95%")
