"""Whether the opening answer names something when nothing is there, and the right set when one is."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import f, ncf

import regreport
from scorecard.series import ar
from scorecard.trials import heading, row

# rows, predictors, and how many are in each correlated block
SHAPES = [(40, 4, 4), (100, 10, 10), (200, 12, 3), (500, 20, 4)]


def predictors(rng, n, count, block, correlation):
    shared = np.repeat(rng.normal(size=(n, count // block)), block, axis=1)
    x = correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.normal(size=(n, count))
    return pd.DataFrame(x).add_prefix("x")


def names_anything(shape, correlation, rng):
    """Under a bare response, so with its search for curves."""
    model = regreport.fit("y", predictors(rng, *shape, correlation).assign(y=rng.normal(size=shape[0])))
    return (model.predictors.verdict == "matters").any() or len(model.together) > 0


def finds_the_set(shape, correlation, spread, rng):
    """The first block has an effect that its own F test finds 99% of the time.

    Returns whether a finding lies within the block, and whether one lies wholly outside it.
    """
    n, count, block = shape
    x, df = predictors(rng, *shape, correlation), n - count - 1
    needed = brentq(lambda size: ncf.sf(f.isf(0.05, block, df), block, df, size) - 0.99, 1, 200)
    signal = x.iloc[:, : block if spread else 1].sum(axis=1).to_numpy()
    others = np.column_stack([np.ones(n), x.iloc[:, block:]])
    unique = signal - others @ np.linalg.lstsq(others, signal)[0]
    model = regreport.fit("y", x.assign(y=signal * needed**0.5 / np.linalg.norm(unique) + rng.normal(size=n)))
    table, truth = model.predictors, set(x.columns[:block])
    found = [*map(set, model.together.members), *({name} for name in table.index[table.verdict == "matters"])]
    return any(members <= truth for members in found), any(members.isdisjoint(truth) for members in found)


def skewed_curve(n, growth, rng):
    """A spline of a long-tailed predictor, with a few wild rows. Without an effect, and with one."""
    x = rng.lognormal(sigma=0.8, size=n)
    noise = rng.standard_t(4, n) * x**growth
    tables = (pd.DataFrame({"x": x, "y": noise + size * np.log1p(x)}) for size in (0, 15 / n**0.5))
    return [regreport.fit("y ~ ns(x, df=5)", table).predictors.robust_p_value["x"] < 0.05 for table in tables]


def in_logs(n, rng):
    """Whether a skewed response is said to depend on x, with no effect and with one; then counting logs."""
    x, z, noise = rng.lognormal(sigma=1.5, size=(3, n))
    models = [regreport.fit("y", pd.DataFrame({"x": x, "z": z, "y": noise * x**power})) for power in (0, 1)]
    plain = [model.predictors.verdict["x"] == "matters" for model in models]
    told = ["In logarithms, `x`" in " ".join(model.answer) for model in models]
    return *plain, *np.logical_or(plain, told)


def small_curve(n, rng):
    """Whether a curve is added to a straight line, and to a rise that no square can follow."""
    x, noise = rng.random(n), rng.normal(size=n)
    tables = (pd.DataFrame({"x": x, "y": noise + y}) for y in (3 * x, 30 * x**6))
    return [regreport.fit("y", table).formula != "y ~ ." for table in tables]


def fractional_season(rng):
    """Whether a season is added to six years of months whose trend bends. Without one, and with one."""
    time = 2000 + np.arange(72) / 12
    y = (time - 2002) ** 2 + ar(rng, 72, 0.5)
    tables = (pd.DataFrame({"time": time, "y": y + size * np.cos(2 * np.pi * time)}) for size in (0, 2))
    return ["month(time)" in regreport.fit("y", table).formula for table in tables]


def main():
    heading("Question", "Measured", "Target", "Repeats")
    for shape in SHAPES:
        size = f"{shape[1]} predictors in blocks of {shape[2]}, n = {shape[0]}"
        for correlation in (0, 0.5, 0.9):
            label = f"Any `matters` or set with no effect: {size}, correlation {correlation}"
            row(label, partial(names_anything, shape, correlation), 600, "≤ 7%")
        for correlation, spread in ((0.5, True), (0.9, True), (0.9, False)):
            effect = "shared by the block" if spread else "of one member"
            label = f"Right / wrong set, for an effect {effect}: {size}, correlation {correlation}"
            row(label, partial(finds_the_set, shape, correlation, spread), 200, "≥ 90%")

    for n, growth in ((60, 0), (60, 1), (400, 0), (400, 1)):
        label = (
            f"False positives / power: a spline of lognormal x, n = {n}" + ", noise growing with it" * growth
        )
        row(label, partial(skewed_curve, n, growth), 400, "≤ 10%" if growth else "≤ 7%")
    for n in (30, 200):
        label = f"False positives / power: a skewed response, n = {n}; then with the second look in logs"
        row(label, partial(in_logs, n), 600, "≤ 7%")
    for n in (15, 25, 50):
        row(f"A curve is added: wrongly / rightly, n = {n}", partial(small_curve, n), 600, "≤ 7%")
    row("A season is added to years with a fraction: wrongly / rightly", fractional_season, 600, "≤ 7%")
