"""False positives and power of the robust tests."""

from functools import partial

import numpy as np
import pandas as pd

import regreport
from scorecard.trials import heading, row


def autoregressive(rng, n, rho=0.7):
    values = rng.normal(size=n)
    values[0] /= np.sqrt(1 - rho**2)
    for t in range(1, n):
        values[t] += rho * values[t - 1]
    return values


def factor(rng, sizes, noise):
    return {
        "x": np.repeat([f"g{i}" for i in range(len(sizes))], sizes),
        "y": rng.normal(size=sum(sizes)) * np.repeat(noise, sizes),
    }


def growing_noise(rng, x):
    return {"x": x, "y": rng.normal(size=len(x)) * x}


def clustered(rng, sizes, shared):
    firm = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=len(sizes))[firm] + (1 - shared) * rng.normal(size=len(firm))
    return {"x": x, "firm": firm, "y": rng.normal(size=len(sizes))[firm] + rng.normal(size=len(firm))}


def clustered_factor(rng):
    data = clustered(rng, [30] * 10, shared=1)
    return data | {"x": np.array(list("aaabbbcccc"))[data["firm"]]}


def dated(rng):
    return {
        "day": pd.date_range("2020-01-01", periods=1000),
        "x": autoregressive(rng, 1000),
        "y": autoregressive(rng, 1000),
    }


def calendar(rng, x):
    days = pd.date_range("2021-01-01", periods=365)
    return {"day": days, "x": x(days), "y": autoregressive(rng, 365, rho=0.5)}


# In each, `x` has no effect on `y`. name: (generator, options, the most false positives allowed)
NULL_DESIGNS = {
    "noise grows with x, n = 200": (lambda rng: growing_noise(rng, rng.exponential(size=200)), {}, 0.07),
    "the same with lognormal x, n = 50": (lambda rng: growing_noise(rng, rng.lognormal(size=50)), {}, 0.07),
    "3 treated rows in 1,000": (lambda rng: {"x": np.arange(1000) < 3, "y": rng.normal(size=1000)}, {}, 0.07),
    "factor with 40 levels, n = 200": (lambda rng: factor(rng, [5] * 40, [1] * 40), {}, 0.07),
    "four levels of 50 rows, one noisy level of 5": (
        lambda rng: factor(rng, [50] * 4 + [5], [1] * 4 + [3]),
        {},
        0.07,
    ),
    "unbalanced factor, small levels noisier": (
        lambda rng: factor(rng, [5, 8, 20, 60, 200], [3, 2, 1.5, 1, 1]),
        {},
        0.07,
    ),
    "unbalanced factor, large levels noisier": (
        lambda rng: factor(rng, [5, 8, 20, 60, 200], [1, 1, 1.5, 2, 3]),
        {},
        0.07,
    ),
    "heavy-tailed noise (t, 3 df), n = 100": (
        lambda rng: {"x": rng.normal(size=100), "y": rng.standard_t(3, 100)},
        {},
        0.07,
    ),
    "10 equal clusters": (lambda rng: clustered(rng, [30] * 10, 0), {"cluster": "firm"}, 0.07),
    "10 unequal clusters, x constant in each": (
        lambda rng: clustered(rng, [5, 5, 10, 10, 20, 20, 30, 40, 60, 100], 1),
        {"cluster": "firm"},
        0.07,
    ),
    "10 clusters, three-level factor": (clustered_factor, {"cluster": "firm"}, 0.07),
    "dated series, autocorrelation 0.7, n = 1,000": (dated, {}, 0.10),
    "month, in a year of days with autocorrelation 0.5": (
        partial(calendar, x=lambda days: days.month_name()),
        {},
        0.10,
    ),
    "a two-week campaign in the same": (
        partial(calendar, x=lambda days: days.day_of_year // 14 == 9),
        {},
        0.10,
    ),
    "a trend in the same": (partial(calendar, x=lambda days: days.day_of_year), {}, 0.10),
}


def false_positive(design, rng):
    """Classical, then robust."""
    generate, options, _ = NULL_DESIGNS[design]
    row = regreport.fit("y ~ x", pd.DataFrame(generate(rng)), **options).terms.loc["x"]
    return row.p_value < 0.05, row.robust_p_value < 0.05


def detection(rng):
    x = rng.normal(size=200)
    row = regreport.fit(
        "y ~ x", pd.DataFrame({"x": x, "y": 0.15 * x + rng.normal(size=200)})
    ).coefficients.loc["x"]
    return row.p_value < 0.05, row.robust_p_value < 0.05


def anything_matters(rng):
    return (
        regreport.fit_arrays(rng.normal(size=(200, 30)), rng.normal(size=200)).predictors.verdict == "matters"
    ).any()


def main():
    heading("Question", "Measured", "Target", "Repeats")
    for design, (_, _, most) in NULL_DESIGNS.items():
        row(
            f"False positives, classical / robust: {design}",
            partial(false_positive, design),
            2000,
            f"≤ {most:.0%}",
        )
    row("Power, classical / robust, n = 200", detection, 2000, "ratio ≥ 90%")
    row("Any `matters` among 30 noise predictors", anything_matters, 300, "≤ 7%")
