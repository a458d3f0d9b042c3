"""Tail areas and quantiles, from `scipy.special`, which imports much sooner than `scipy.stats`."""

from functools import cache
from typing import Any

import numpy as np
from scipy import special

from regreport.arrays import Floats

KNOWN_VARIANCE_DF = 1e15  # as good as infinite, for which SciPy has no F distribution
# The range of normals is tabulated between these. With 128 nodes, Tukey's p-values are good to about 1e-9.
_NARROWEST, _WIDEST, _RANGE_STEP, _NODES = 1e-7, 16.0, 0.01, 128
_NEGLIGIBLE = 1e-20  # a tail area


def t_p_value(t: Any, df: Any) -> Any:
    return 2 * special.stdtr(df, -np.abs(t))


def t_critical(level: Any, df: Any) -> Any:
    return -special.stdtrit(df, (1 - level) / 2)


def f_p_value(f: Any, numerator: Any, denominator: Any) -> Any:
    return special.fdtrc(numerator, denominator, f)


def f_critical(level: float, numerator: float, denominator: float) -> float:
    return float(special.fdtri(numerator, denominator, level))


def chi2_p_value(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, statistic))


def simes(first: float, second: float, share: float) -> float:
    """One p-value from two tests of the same hypothesis, of which the first has this share of the level."""
    return min(first / share, second / (1 - share), max(first, second))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. A missing p-value stays missing, and does not count."""
    tested = int(np.isfinite(p_values).sum())
    order, adjusted = np.argsort(p_values)[:tested], np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(tested, 0, -1)), 1)
    return adjusted


def tukey_p_value(t: Floats, means: int, df: Floats) -> Floats:
    """The chance that any pair among so many means has a larger |t|: the studentised range, at t√2.

    That is the tail of the range of normals, averaged over the standard error's own distribution.
    """
    if means <= 2:
        return np.asarray(t_p_value(t, df))
    known, found, alone = ~np.isnan(t + df), np.full(len(t), np.nan), t_p_value(t, df)
    q, df = np.clip(np.abs(t[known]) * 2**0.5, _NARROWEST, 1e100), df[known]
    tails, (nodes, weights) = _range_tails(means), _quadrature()
    # Over u, the logarithm of the estimated error over the true one, where neither factor is negligible.
    low = np.log(special.gammaincinv(df / 2, _NEGLIGIBLE) * 2 / df) / 2
    high = np.log(special.gammainccinv(df / 2, _NEGLIGIBLE) * 2 / df) / 2
    certain = max(_RANGE_STEP * (np.argmax(tails < -1e-12) - 1), _NARROWEST)  # the range exceeds this
    low, high = (np.clip(np.log(width / q), low, high) for width in (certain, _WIDEST))
    u = low[:, None] + np.outer(high - low, (nodes + 1) / 2)
    density = df[:, None] * (u - np.expm1(2 * u) / 2)
    density = weights * np.exp(density - density.max(axis=1, keepdims=True))
    tail = np.exp(_interpolated(tails, q[:, None] * np.exp(u) / _RANGE_STEP))
    below, within = special.chdtr(df, df * np.exp(2 * np.array([low, high])))
    found[known] = below + (within - below) * np.vecdot(density, tail) / density.sum(axis=1)
    # Bonferroni's bounds take over in the farthest tail.
    return np.asarray(np.clip(found, alone, np.minimum(alone * means * (means - 1) / 2, 1)))


def tukey_critical(level: float, means: int, df: Floats) -> Floats:
    """The |t| that no pair among so many means exceeds, with probability `level`."""
    bonferroni = t_critical(1 - (1 - level) / max(means * (means - 1) / 2, 1), df)
    if means <= 2:
        return np.asarray(bonferroni)

    def excess(log_t: Floats) -> Floats:
        return np.asarray(np.log(tukey_p_value(np.exp(log_t), means, df) / (1 - level)))

    # On logarithmic scales the tail is concave, so secants close in from above.
    now, step = np.log(bonferroni), np.full(len(df), -0.01)
    before = excess(now - step)
    while (moving := np.abs(step) > 1e-9).any():
        after = excess(now)
        step = np.divide(step * after, before - after, np.zeros(len(df)), where=moving & (before != after))
        now, before = now + step, after
    return np.asarray(np.exp(now))


@cache
def _quadrature() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(_NODES)


@cache
def _range_tails(means: int) -> Floats:
    """log P(range > w) at each step of w: the largest is at z, and not all the rest are within w of it."""
    z, widths = np.arange(-8, _WIDEST, 0.125), np.arange(0, _WIDEST + _RANGE_STEP, _RANGE_STEP)
    largest = np.exp((means - 1) * special.log_ndtr(z) - z * z / 2)
    farther = np.minimum(special.ndtr(z - widths[:, None]) / special.ndtr(z), 1)
    return np.asarray(np.log(-np.expm1(special.xlog1py(means - 1, -farther)) @ largest / largest.sum()))


def _interpolated(table: Floats, places: Floats) -> Floats:
    """By the cubic through the four nearest entries."""
    places = np.minimum(places, len(table) - 1)
    first = np.clip(places.astype(np.intp) - 1, 0, len(table) - 4)
    x, (a, b, c, d) = places - first, (np.diff(table, order)[first] for order in range(4))
    return np.asarray(a + x * (b + (x - 1) / 2 * (c + (x - 2) / 3 * d)))
