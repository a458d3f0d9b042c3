"""How often the conclusions are wrong, on data whose truth is known.

    python benchmarks/simulation.py [SECTION ...]

The tests run the same designs with fewer repeats.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import regreport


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


def rate(trial, repeats, parallel=False):
    """The mean of `trial(rng)` over seeds."""
    if not parallel:
        return np.mean([_seeded(trial, seed) for seed in range(repeats)], axis=0)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        return np.mean(
            list(pool.map(partial(_seeded, trial), range(repeats), chunksize=max(1, repeats // 50))), axis=0
        )


def _seeded(trial, seed):
    return trial(np.random.default_rng(seed))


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


def sound(rng, n):
    """Well specified: correlated predictors with strong, weak and no effects, and a factor."""
    a, b, c, d = rng.normal(size=(4, n)) + 0.6 * rng.normal(size=n)
    g = rng.integers(3, size=n)
    y = a + 0.5 * b + 0.15 * c + 0.5 * g + rng.normal(size=n)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "g": np.array(list("pqr"))[g], "y": y})


def any_problem(n, rng):
    return (regreport.fit("y", sound(rng, n)).checks.status == "problem").any()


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
    row = regreport.fit("y", plant(sound(rng, 500), rng)).checks.loc[check]
    return row.status == "problem" and all(name in row.variables + row.advice for name in culprit.split(", "))


NOISES = {
    "normal": lambda rng, x: rng.normal(size=len(x)),
    "skewed": lambda rng, x: rng.exponential(size=len(x)) - 1,
    "growing with the prediction": lambda rng, x: (
        rng.normal(size=len(x)) * _noise_size("growing with the prediction", x)
    ),
    "growing with an idle predictor": lambda rng, x: (
        rng.normal(size=len(x)) * _noise_size("growing with an idle predictor", x)
    ),
    "large at both ends": lambda rng, x: rng.normal(size=len(x)) * _noise_size("large at both ends", x),
}


def _noise_size(kind, x):
    sizes = {
        "growing with an idle predictor": np.exp(0.5 * x[:, 2]),
        "large at both ends": 0.3 + np.abs(x[:, 0]),
    }
    return sizes.get(kind, np.maximum(0.2, 1.5 + 0.5 * (x[:, 0] + 0.5 * x[:, 1])))


def coverage(kind, rng):
    """Of default 95% prediction intervals from 200 rows: over all new rows, and in the noisiest third."""
    x = rng.normal(size=(1100, 3))
    y = x @ [1, 0.5, 0] + NOISES[kind](rng, x)
    found = regreport.fit_arrays(x[:200], y[:200]).predict(x[200:])
    inside = ((found.prediction_low <= y[200:]) & (y[200:] <= found.prediction_high)).to_numpy()
    return inside.mean(), inside[np.argsort(_noise_size(kind, x[200:]))[-300:]].mean()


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


def main(sections):
    def row(label, trial, repeats, target):
        values = np.atleast_1d(rate(trial, repeats, parallel=True))
        print(
            f"| {label} | {' / '.join(f'{value:.1%}' for value in values)} | {target} | {repeats:,} |",
            flush=True,
        )

    print("| Question | Measured | Target | Repeats |\n|---|---|---|---|")
    if "tests" in sections:
        for design, (_, _, most) in NULL_DESIGNS.items():
            row(
                f"False positives, classical / robust: {design}",
                partial(false_positive, design),
                2000,
                f"≤ {most:.0%}",
            )
        row("Power, classical / robust, n = 200", detection, 2000, "ratio ≥ 90%")
        row("Any `matters` among 30 noise predictors", anything_matters, 300, "≤ 7%")
    if "checks" in sections:
        for n, repeats in ((50, 1000), (200, 400), (1000, 200), (20_000, 100), (1_000_000, 20)):
            row(f"Any `problem` in a sound model, n = {n:,}", partial(any_problem, n), repeats, "≤ 5%")
        for fault in FAULTS:
            row(f"Fault found and named: {fault}", partial(fault_found, fault), 50, "")
    if "intervals" in sections:
        for kind in NOISES:
            row(f"Coverage, all / noisiest third: {kind}", partial(coverage, kind), 300, "93–97% / ≥ 90%")
    if "drift" in sections:
        for n, repeats in ((200, 400), (2000, 200), (20_000, 100), (200_000, 50)):
            row(f"Drift false alarms, n = {n:,}", partial(alarm, n, {}), repeats, "≤ 2%")
        for label, change in CHANGES.items():
            row(f"Drift caught at n = 1,500: {label}", partial(alarm, 1500, change), 100, "≥ 95%")


if __name__ == "__main__":
    main(sys.argv[1:] or ["tests", "checks", "intervals", "drift"])
