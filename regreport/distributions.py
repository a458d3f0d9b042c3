"""Tail areas and quantiles, from `scipy.special`, which imports much sooner than `scipy.stats`."""

from typing import Any

import numpy as np
from scipy import special

from regreport.arrays import Floats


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
