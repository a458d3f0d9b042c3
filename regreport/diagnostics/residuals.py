"""The values behind the plots of residuals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regreport.arrays import Floats


@dataclass(frozen=True)
class Quantiles:
    """Ordered residuals, and a band that holds the whole of a normal sample 95% of the time."""

    expected: Floats
    observed: Floats
    low: Floats
    high: Floats


def normal_quantiles(residuals: Floats, most: int = 300) -> Quantiles:
    ordered = np.sort(residuals[np.isfinite(residuals)])
    n = len(ordered)
    ranks = np.arange(1, n + 1)
    if n > most:  # evenly spaced on the plot, which keeps every rank in the tails
        edge = special.ndtri(1 - 0.5 / n)
        places = special.ndtr(np.linspace(-edge, edge, most)) * n + 0.5
        ranks = np.unique(np.clip(np.round(places), 1, n)).astype(int)
    # Equal local levels, by Gontscharuk and Finner's (2017) approximation.
    log_n = np.log(max(n, 16))
    local = -np.log(0.95) / (2 * np.log(log_n) * log_n) * (1 - 1.3 * np.log(np.log(log_n)) / np.log(log_n))
    low, high = (
        special.ndtri(special.betaincinv(ranks, n + 1 - ranks, p)) for p in (local / 2, 1 - local / 2)
    )
    return Quantiles(special.ndtri((ranks - 0.5) / max(n, 1)), ordered[ranks - 1], low, high)


def running_mean(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The means of overlapping windows of rows, in order of x."""
    known = np.isfinite(y)
    order = np.argsort(x[known], kind="stable")
    sums = np.pad(np.cumsum([x[known][order], y[known][order]], axis=1), ((0, 0), (1, 0)))
    width = max(min(len(order) // 3, 30), len(order) // 5, 1)
    starts = np.linspace(0, len(order) - width, 16).astype(int)
    means = (sums[:, starts + width] - sums[:, starts]) / width
    return means[0], means[1]
