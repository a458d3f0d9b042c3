"""Whether the checks stay quiet on sound models, and name planted faults."""

from functools import partial

import numpy as np
import pandas as pd

import regreport
from scorecard.trials import heading, row


def sound(rng, n):
    """Well specified: correlated predictors with strong, weak and no effects, and a factor."""
    a, b, c, d = rng.normal(size=(4, n)) + 0.6 * rng.normal(size=n)
    g = rng.integers(3, size=n)
    y = a + 0.5 * b + 0.15 * c + 0.5 * g + rng.normal(size=n)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "g": np.array(list("pqr"))[g], "y": y})


def any_problem(n, rng):
    return (regreport.fit("y ~ .", sound(rng, n)).checks.status == "problem").any()


def _with(data, rows, **columns):
    for name, values in columns.items():
        data.loc[rows, name] = values
    return data


# name: (fault, the check that must call it a problem, the variable that it must name)
FAULTS = {
    "curve": (lambda d, rng: d.assign(y=d.y + 0.4 * d.b**2), "curvature", "b"),
    "wave": (lambda d, rng: d.assign(y=d.y + np.sin(2 * d.a)), "curvature", "a"),
    "interaction": (lambda d, rng: d.assign(y=d.y + 0.6 * d.a * d.b), "interactions", "a, b"),
    "slopes differ by level": (
        lambda d, rng: d.assign(y=d.y + 1.2 * d.a * (d.g == "q")),
        "interactions",
        "g",
    ),
    "unequal noise": (
        lambda d, rng: d.assign(y=d.y + 2 * np.exp(0.9 * d.a) * rng.normal(size=len(d))),
        "unequal_variance",
        "a",
    ),
    "heavy tails": (
        lambda d, rng: d.assign(y=d.y + 8 * rng.normal(size=len(d)) * (rng.random(len(d)) < 0.08)),
        "heavy_tails",
        "",
    ),
    "outlier": (lambda d, rng: _with(d, 7, y=30.0), "outliers", "8"),
    "three rows make an effect": (
        lambda d, rng: _with(d, [0, 1, 2], d=[15.0, 16, 17], y=[15.0, 16, 17]),
        "influential_rows",
        "d",
    ),
    "near duplicate": (lambda d, rng: d.assign(d=d.a + 0.03 * rng.normal(size=len(d))), "collinearity", "d"),
    "too many predictors": (
        lambda d, rng: d[:60].join(pd.DataFrame(rng.normal(size=(60, 30))).add_prefix("z")),
        "overfitting",
        "",
    ),
    "many rows dropped": (
        lambda d, rng: d.assign(c=d.c.mask(rng.random(len(d)) < 0.35)),
        "dropped_rows",
        "c",
    ),
    "copy of the response": (lambda d, rng: d.assign(d=d.y + 0.05 * rng.normal(size=len(d))), "leakage", "d"),
}


def fault_found(fault, rng):
    plant, check, culprit = FAULTS[fault]
    row = regreport.fit("y ~ .", plant(sound(rng, 500), rng)).checks.loc[check]
    return row.status == "problem" and all(name in row.variables + row.advice for name in culprit.split(", "))


def main():
    heading("Question", "Measured", "Target", "Repeats")
    for n, repeats in ((50, 1000), (200, 400), (1000, 200), (20_000, 100), (1_000_000, 20)):
        row(f"Any `problem` in a sound model, n = {n:,}", partial(any_problem, n), repeats, "≤ 5%")
    for fault in FAULTS:
        row(f"Fault found and named: {fault}", partial(fault_found, fault), 50, "")
