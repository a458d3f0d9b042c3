"""Tests of subspaces, and estimates of linear functions, under any covariance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, ratio
from regreport.covariance.sandwich import Sandwich, Spread
from regreport.distributions import f_p_value, t_critical, t_p_value
from regreport.fitting.spaces import orthogonal_part, unit
from regreport.tolerances import ZERO_VARIANCE

BLIND = 1e-4  # a direction that leans on a blind one by more than this cannot be tested


class Test(NamedTuple):
    """The sum of squares over tr M, against an F distribution with Box's degrees of freedom.

    The usual Wald test inverts M, and with many columns rejects a true null far too often. With one
    column this is the t test, and with classical errors the F test.
    """

    space: Floats  # the part that could be tested
    sum_sq: float = np.nan
    spread: Spread = Spread(np.nan, np.nan, np.nan)

    @property
    def f(self) -> float:
        return self.sum_sq / self.spread.trace if self.spread.trace > 0 else np.nan

    @property
    def p_value(self) -> float:
        trace, trace_of_square, df = self.spread
        return float(f_p_value(self.f, trace**2 / trace_of_square, df)) if trace > 0 else np.nan


def covariance(sandwich: Sandwich, test: Test, directions: Floats) -> Floats:
    """The meat along `directions`, enlarged by whatever correction the test of their space needed."""
    plain = np.vecdot(test.space @ sandwich.meat, test.space).sum()
    correction = test.spread.trace / plain if test.spread.trace > plain > 0 else 1.0
    return np.asarray(directions @ sandwich.meat @ directions.T * correction)


class Estimates(NamedTuple):
    estimate: Floats
    std_error: Floats
    df: Floats
    p_value: Floats
    ci_low: Floats
    ci_high: Floats


def test_spaces(sandwich: Sandwich, spaces: Sequence[Floats], projection: Floats | None = None) -> list[Test]:
    """Test that `projection`, by default the fit itself, has no part in each space."""
    projection = sandwich.solution.projection if projection is None else projection
    real = [i for i, space in enumerate(spaces) if len(space)]
    if not real:
        return [Test(space) for space in spaces]
    found, blind = sandwich.spreads([spaces[i] for i in real])
    spreads = dict(zip(real, found))
    testable = [orthogonal_part(space, blind, BLIND) for space in spaces]
    if shrunk := [i for i in real if 0 < len(testable[i]) < len(spaces[i])]:
        spreads |= zip(shrunk, sandwich.spreads([testable[i] for i in shrunk])[0])
    floor = (
        ZERO_VARIANCE * sandwich.quality.dispersion
    )  # residuals that are all zero say nothing about the noise
    return [
        Test(space, float(np.square(space @ projection).sum()), spreads[i])
        if len(space) and spreads[i].trace > floor
        else Test(space)
        for i, space in enumerate(testable)
    ]


def estimate(sandwich: Sandwich, values: Floats, directions: Floats, level: float | Floats) -> Estimates:
    """Inference for linear functions of the coefficients, given their values and directions."""
    lengths, units = np.linalg.norm(directions, axis=1), unit(directions)
    real = lengths > 0
    variance = np.full(len(values), np.nan)
    df = np.full(len(values), np.nan)
    if real.any():
        spreads, blind = sandwich.spreads(list(units[real, None]))
        variance[real], _, df[real] = np.array(spreads).T
        df[np.linalg.norm(units @ blind.T, axis=1) > BLIND] = np.nan
        df[variance < ZERO_VARIANCE * sandwich.quality.dispersion] = np.nan
    return intervals(values, lengths * np.sqrt(np.maximum(variance, 0)), df, level)


def intervals(values: Floats, std_error: Floats, df: Floats, level: float | Floats) -> Estimates:
    margin = t_critical(level, df) * std_error
    return Estimates(
        values, std_error, df, t_p_value(ratio(values, std_error), df), values - margin, values + margin
    )
