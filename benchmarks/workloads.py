"""The tables that the benchmarks run on. Predictors are correlated normals with mean 10."""

import numpy as np
import pandas as pd


def numeric(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((columns, rows))
    x += 0.5 * rng.standard_normal(rows) + 10
    slopes = np.where(np.arange(columns) % 4 == 3, 0, np.linspace(1, 0.1, columns))
    frame = pd.DataFrame(x.T, copy=False).add_prefix("x")
    return frame.assign(y=slopes @ x + 3 * rng.standard_normal(rows))


def with_levels(frame, **levels):
    rng = np.random.default_rng(1)
    for name, count in levels.items():
        codes = rng.integers(count, size=len(frame))
        labels = pd.array([f"{name}{i:04}" for i in range(count)], dtype="str")
        frame = frame.assign(**{name: labels.take(codes)}, y=frame.y + rng.standard_normal(count)[codes])
    return frame


def with_gaps(frame):
    rng = np.random.default_rng(2)
    return frame.assign(
        **{name: frame[name].mask(rng.random(len(frame)) < 0.02) for name in frame.columns[:5]}
    )


TABLES = {
    "small": lambda: numeric(200, 3),
    "tall": lambda: numeric(1_000_000, 20),
    "mixed": lambda: with_levels(numeric(1_000_000, 10), a=5, b=20, c=50),
    "wide": lambda: numeric(100_000, 200),
}


def formula(frame, *without):
    return "y ~ " + " + ".join(frame.columns.drop(["y", *without]))
