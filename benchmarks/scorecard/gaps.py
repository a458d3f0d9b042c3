"""False positives, coverage and power when predictors have gaps.

In every case `x` has an effect and gaps, and `null` has no effect but goes with `x`, so it takes the
credit for whatever the imputation gets wrong. `PYTHONPATH=benchmarks python -m scorecard.gaps [repeats]`
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import regreport
from scorecard.trials import heading, line, percentages, rate

ROWS, UNITS, SHARE = 500, 40, 0.4
CAUSES = ("at random", "by another predictor", "by the response")
# Each kind's formula, a coefficient that rests on the gaps, and its true value.
KINDS = {
    "numeric": ("y ~ x + null + a + b", "x", 1.0),
    "categorical": ("y ~ x + null + a + b", "x[T.top]", 2.0),
    "logarithm": ("y ~ log(x) + null + a + b", "log(x)", 1.0),
    "interaction": ("y ~ x * a + null + b", "x:a", 0.5),
    "weights": ("y ~ x + null + a + b", "x", 1.0),
    "yes or no": ("y ~ x + null + a + b", "x", 1.0),
    "counts": ("y ~ x + null + a + b", "x", 0.5),
    "rates": ("y ~ x + null + a + b + offset(log(years))", "x", 0.5),
    "overdispersed rates": ("y ~ x + null + a + b + offset(log(years))", "x", 0.5),
    "clusters": ("y ~ x + null + a + b", "x", 1.0),
    "a cluster's own": ("y ~ x + null + a + b", "x", 1.0),
}


def correlated(rng, rows, columns=4):
    return (rng.normal(size=(columns, rows)) + rng.normal(size=rows)) / 2**0.5


def table(rng, kind, cause, rows=ROWS):
    """With the options that fit it."""
    (x, null, a, b), noise = correlated(rng, rows), rng.normal(size=rows)
    unit, weights, options = np.arange(rows) % UNITS, rng.uniform(0.3, 3, rows), {}
    if "cluster" in kind:
        shared = correlated(rng, UNITS)[:, unit]
        x, null, a, b = (np.array([x, null, a, b]) + shared) / 2**0.5
        x = x if kind == "clusters" else shared[0]
        noise, options = (noise + rng.normal(size=UNITS)[unit]) / 2**0.5, {"cluster": "unit"}
    if kind == "weights":
        noise, options = noise / weights**0.5, {"weights": "w"}
    if kind == "categorical":
        x = np.digitize(x, [-0.5, 0.5])
    y = x + 0.2 * a + 0.5 * x * a * (kind == "interaction") + noise
    if kind == "yes or no":
        y = 1.0 * (rng.random(rows) < expit(y - noise))
    if kind == "counts":
        y, options = 1.0 * rng.poisson(np.exp((y - noise) / 2)), {"family": "poisson"}
    if "rates" in kind:
        years, luck = rng.lognormal(size=rows), rng.gamma(2, 0.5, rows) if kind != "rates" else 1
        y, options = 1.0 * rng.poisson(5 * years * luck * np.exp((y - noise) / 2)), {"family": "poisson"}
    driver = dict(zip(CAUSES, (0 * y, null, (y - y.mean()) / y.std())))[cause]
    luck = rng.random(rows)
    if kind == "a cluster's own":
        driver, luck = (np.bincount(unit, driver) / np.bincount(unit))[unit], luck[unit]
    shown = {"categorical": lambda: np.array(["low", "mid", "top"])[x], "logarithm": lambda: np.exp(x)}
    data = pd.DataFrame({"y": y, "x": shown.get(kind, lambda: x)(), "null": null, "a": a, "b": b})
    data["x"] = data.x.mask(luck < expit(np.log(SHARE / (1 - SHARE)) + 1.5 * driver))
    extra = {name: column for name, column in (("unit", unit), ("w", weights)) if name in options.values()}
    return data.assign(**extra, **{"years": years} if "rates" in kind else {}), options


def trial(kind, cause, rng):
    data, options = table(rng, kind, cause)
    formula, name, truth = KINDS[kind]
    found = regreport.fit(formula, data, missing="impute", **options).coefficients
    own = found.loc[name]
    covers = own.robust_ci_low <= truth <= own.robust_ci_high
    return (
        found.robust_p_value["null"] < 0.05,
        covers,
        found.robust_p_value["a"] < 0.05,
        own.estimate / truth - 1,
    )


def survey(rng, rows=600, items=20, share=0.05):
    """The power to find each of four items with no gaps, dropping, and imputing; and false positives."""
    answers = np.clip(np.round(3 + correlated(rng, rows, items)), 1, 5)
    y = 0.16 * answers[:4].sum(axis=0) + rng.normal(size=rows)
    whole = pd.DataFrame(answers.T).add_prefix("q")
    gappy = whole.mask(rng.random(whole.shape) < share)
    found = [
        regreport.fit("y ~ .", data.assign(y=y), missing=missing).coefficients.robust_p_value[1:] < 0.05
        for data, missing in ((whole, "drop"), (gappy, "drop"), (gappy, "impute"))
    ]
    return *(each[:4].mean() for each in found), found[-1][4:].mean()


def main(repeats=200, kinds=KINDS):
    heading(
        "Gaps", "Missing", "False positives (at most 8%)", "Coverage (at least 92%)", "Power", "Bias", "Runs"
    )
    for kind in kinds:
        for cause in CAUSES:
            line(kind, cause, *map(percentages, rate(partial(trial, kind, cause), repeats)), f"{repeats:,}")
    heading("Survey: power with no gaps", "Dropping", "Imputing (90% of no gaps)", "False positives", "Runs")
    line(*map(percentages, rate(survey, repeats)), f"{repeats:,}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
