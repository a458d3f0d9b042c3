"""Coverage of prediction intervals."""

from functools import partial

import numpy as np

import regreport
from scorecard.trials import heading, row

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


def main():
    heading("Question", "Measured", "Target", "Repeats")
    for kind in NOISES:
        row(f"Coverage, all / noisiest third: {kind}", partial(coverage, kind), 300, "93–97% / ≥ 90%")
