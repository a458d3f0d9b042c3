"""Logistic and Poisson verdicts: false positives, and power beside the likelihood ratio test's."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

import regreport
from regreport.covariance.significance import test_spaces
from regreport.importance.players import Place, players_of
from scorecard.trials import heading, line, percentages, rate, row

ALPHA = 0.05


def normal(rng, n):
    x = rng.normal(size=n)
    return x, x


def skewed(rng, n):
    x = rng.lognormal(size=n)
    return x, x / 2


def flag(share):
    def draw(rng, n):
        x = 1.0 * (np.arange(n) < share * n)
        return x, x

    return draw


def levels(count):
    def draw(rng, n):
        codes = np.arange(n) % count
        return np.char.add("g", codes.astype(str)), np.linspace(-1, 1, count)[codes]

    return draw


def yes_or_no(rng, linear):
    return 1.0 * (rng.random(len(linear)) < special.expit(linear))


def counts(rng, linear):
    return 1.0 * rng.poisson(np.exp(linear))


def overdispersed(rng, linear):
    return 1.0 * rng.poisson(rng.gamma(1, np.exp(linear)))


def amounts(rng, linear):
    return 1000 * rng.gamma(2, np.exp(linear))


# The response, the rows, the intercept, the predictor and its effect.
CASES = {
    "Logistic, n = 60": (yes_or_no, 60, 0, normal, 0.8),
    "Logistic, n = 500": (yes_or_no, 500, -1, normal, 0.25),
    "Logistic, 20 events in 2,000": (yes_or_no, 2000, -4.7, normal, 0.55),
    "The same, lognormal x": (yes_or_no, 2000, -4.7, skewed, 0.35),
    "The same, a flag on 10%": (yes_or_no, 2000, -4.7, flag(0.1), 1.3),
    "The same, 5 levels": (yes_or_no, 2000, -4.7, levels(5), 1.0),
    "Logistic, a flag that often has no events": (yes_or_no, 300, -2.2, flag(0.25), -1.8),
    "Logistic, 12 levels of 25": (yes_or_no, 300, -1, levels(12), 0.8),
    "Poisson, n = 60": (counts, 60, 1, normal, 0.2),
    "Poisson, 6 levels of 20": (counts, 120, 1, levels(6), 0.25),
    "Poisson, 25 events in 1,000": (counts, 1000, -3.8, normal, 0.5),
    "Overdispersed counts, n = 200": (overdispersed, 200, 1, normal, 0.2),
    "Overdispersed counts, 6 levels of 30": (overdispersed, 180, 1, levels(6), 0.45),
    "Amounts, n = 200": (amounts, 200, 1, normal, 0.15),
}


def rejections(rng, response, n, intercept, predictor, effect):
    """By the test behind the verdict on x, and by the likelihood ratio, beside two other predictors."""
    (x, score), (a, b) = predictor(rng, n), rng.normal(size=(2, n))
    frame = pd.DataFrame({"x": x, "a": a, "b": b, "y": response(rng, intercept + effect * score + 0.5 * a)})
    family = "binomial" if response is yes_or_no else "poisson"
    fit = regreport.fit("y ~ x + a + b", frame, family=family, robust="HC3").analysis.fit
    space = Place(players_of(fit.recipe, {})[0], fit.solution, fit.aliasing).space
    small = np.column_stack([np.ones(n), a, b])
    large = np.column_stack([small, pd.get_dummies(x, drop_first=True) if x.dtype.kind == "U" else x])
    ratio = 2 * (_maximum(large, frame.y.to_numpy(), family) - _maximum(small, frame.y.to_numpy(), family))
    return test_spaces(fit.sandwich, [space])[0].p_value < ALPHA, stats.chi2.sf(ratio, len(space)) < ALPHA


def _maximum(x, y, family):
    """Of the log-likelihood, but for a constant. Where there is none, this comes near the supremum."""
    is_binary = family == "binomial"
    linear = special.logit((y + 0.5) / 2) if is_binary else np.log(y + 0.5)
    for _ in range(15):
        mean = special.expit(linear) if is_binary else np.exp(linear)
        weighted = x.T * (mean * (1 - mean) if is_binary else mean)
        linear = x @ np.linalg.lstsq(weighted @ x, weighted @ linear + (y - mean) @ x)[0]
    return y @ linear - (np.logaddexp(0, linear) if is_binary else np.exp(linear)).sum()


def measure(case, repeats):
    """False positives and then power, each ours and then the likelihood ratio test's."""
    *design, effect = CASES[case]
    return [rate(lambda rng, size=size: rejections(rng, *design, size), repeats) for size in (0, effect)]


def along_a_walk(response, n, strength, effect, rng):
    """Whether a wandering x is detected, where the linear predictor wanders too, by `strength`."""
    x, unseen = (stats.zscore(rng.normal(size=n).cumsum()) for _ in range(2))
    frame = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=n), "x": x})
    family = "binomial" if response is yes_or_no else "poisson"
    tables = (frame.assign(y=response(rng, strength * unseen + size * x)) for size in (0, effect))
    return [
        regreport.fit("y ~ x", table, family=family).predictors.robust_p_value["x"] < ALPHA
        for table in tables
    ]


WALKS = {
    "Logistic, n = 150": (yes_or_no, 150, 0.6, 1.2),
    "Logistic, n = 600, a faint walk": (yes_or_no, 600, 0.3, 0.6),
    "Poisson, n = 300": (counts, 300, 0.3, 0.5),
}


def in_units(units, steepness, spread, rng):
    """Whether a placebo and a steep predictor are detected. Both describe units, and often separate them."""
    x, placebo, flag = *rng.normal(size=(2, units)), 1.0 * (rng.permutation(units) < 3)
    frame = pd.DataFrame({"x": x, "placebo": placebo, "flag": flag, "own": rng.logistic(size=units)})
    frame = frame.loc[frame.index.repeat(8)].reset_index(names="unit")
    frame["y"] = steepness * frame.x + frame.own + spread * rng.logistic(size=len(frame)) > 0
    model = regreport.fit("y ~ placebo + x + flag", frame, cluster="unit")
    return model.predictors.robust_p_value[["placebo", "x"]] < ALPHA


UNITS = {
    "40 units, each with one outcome": (40, 20, 0),
    "20 units, each with one outcome": (20, 5, 0),
    "30 units, whose outcomes vary": (30, 3, 0.5),
}


def main(repeats=400):
    print("\nTargets: false positives at most 7%, and 90% of the likelihood ratio's power where it is valid.")
    heading("Case", "False positives: ours / likelihood ratio", "Power: ours / likelihood ratio", "Repeats")
    for case in CASES:
        line(case, *(percentages(*rates) for rates in measure(case, repeats)), f"{repeats:,}")
    heading("Two unrelated walks", "False positives / power", "Target", "Repeats")
    for case, design in WALKS.items():
        row(case, partial(along_a_walk, *design), repeats, "≤ 15%")
    heading("Separation among clusters", "False positives / power", "Target", "Repeats")
    for case, design in UNITS.items():
        row(case, partial(in_units, *design), repeats, "≤ 7%")


if __name__ == "__main__":
    main()
