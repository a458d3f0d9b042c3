"""Repeating a seeded trial, and printing its rates as a Markdown table."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits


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


def allowing_for(repeats, bound):
    """What a quick run may show, if the true rate is at the bound."""
    return bound + 1.5 * np.sqrt(bound * (1 - bound) / repeats)


def line(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*titles):
    print()
    line(*titles)
    line(*["---"] * len(titles))


def percentages(*values):
    return " / ".join(f"{value:.1%}" for value in values)


def row(label, trial, repeats, target):
    line(label, percentages(*np.atleast_1d(rate(trial, repeats, parallel=True))), target, f"{repeats:,}")
