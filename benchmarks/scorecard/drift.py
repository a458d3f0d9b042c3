"""False alarms and catches of the gate in drift mode."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import regreport
from scorecard.trials import heading, row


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


def main():
    heading("Question", "Measured", "Target", "Repeats")
    for n, repeats in ((200, 400), (2000, 200), (20_000, 100), (200_000, 50)):
        row(f"Drift false alarms, n = {n:,}", partial(alarm, n, {}), repeats, "≤ 2%")
    for label, change in CHANGES.items():
        row(f"Drift caught at n = 1,500: {label}", partial(alarm, 1500, change), 100, "≥ 95%")
