"""Tests of subspaces, and estimates of linear functions, under any covariance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from regreport.algebra import cholesky
from regreport.arrays import Floats, ratio
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.spread import Spread
from regreport.distributions import f_p_value, simes, t_critical, t_p_value
from regreport.fitting.spaces import unit
from regreport.tolerances import ROUNDING, ZERO_VARIANCE


class WaldTest(NamedTuple):
    f: float
    df: float
    share: float  # of the level; the trace test has the rest


class Test(NamedTuple):
    """The trace test and the Wald test of a space, combined as `spread` describes.

    With one column this is the t test, and with classical errors the F test.
    """

    space: Floats  # the part that could be tested
    sum_sq: float = np.nan
    spread: Spread = Spread(np.nan, np.nan, np.nan)
    wald: WaldTest | None = None

    @property
    def f(self) -> float:
        """The sum of squares over tr M, or the Wald statistic where that alone decides."""
        if self.wald and self.wald.share == 1:
            return self.wald.f
        return self.sum_sq / self.spread.trace if self.spread.trace > 0 else np.nan

    @property
    def p_value(self) -> float:
        by_trace = float(f_p_value(self.f, self.spread.columns, self.spread.df))
        if not self.wald:
            return by_trace
        by_wald = float(f_p_value(self.wald.f, len(self.space), self.wald.df))
        return by_wald if self.wald.share == 1 else simes(by_wald, by_trace, self.wald.share)

    def scaled(self, factor: float) -> "Test":
        """The same test, had the effect's sum of squares been `factor` times as large."""
        wald = self.wald._replace(f=self.wald.f * factor) if self.wald else None
        return self._replace(sum_sq=self.sum_sq * factor, wald=wald)


class Estimates(NamedTuple):
    estimate: Floats
    std_error: Floats
    df: Floats
    p_value: Floats
    ci_low: Floats
    ci_high: Floats


def test_spaces(sandwich: Sandwich, spaces: Sequence[Floats], projection: Floats | None = None) -> list[Test]:
    """Test that `projection`, by default the fit itself, has no part in each space."""
    if projection is None:
        tests = test_spaces(sandwich, spaces, sandwich.solution.projection)
        return [
            test.scaled(sandwich.likelihood_factor(test.space)) if test.sum_sq > 0 else test for test in tests
        ]
    testable = [sandwich.testable(space) if len(space) else space for space in spaces]
    spreads: dict[int, Spread] = {}
    if single := [i for i, space in enumerate(testable) if len(space) == 1]:
        variance, bias, df = sandwich.lines(np.vstack([testable[i] for i in single]))
        spreads |= {i: Spread(float(v), 1.0, float(d)) for i, v, d in zip(single, variance / bias, df)}
    if several := [i for i, space in enumerate(testable) if len(space) > 1]:
        spreads |= zip(several, sandwich.spreads([testable[i] for i in several]))
    floor = ZERO_VARIANCE * sandwich.quality.dispersion  # residuals of zero say nothing about the noise
    return [
        _test(space, space @ projection, spreads[i])
        if len(space) and spreads[i].trace > floor
        else Test(space)
        for i, space in enumerate(testable)
    ]


def trace_test(space: Floats, values: Floats, matrix: Floats, df: float) -> Test:
    """Test a problem held in memory: `values` in the space's coordinates, and their covariance `matrix`."""
    return _test(space, values, Spread.of(matrix, max(df, 1.0)))


def _test(space: Floats, values: Floats, spread: Spread) -> Test:
    test = Test(space, float(values @ values), spread._replace(wald=None))
    if not spread.wald:
        return test
    matrix, scale, df, share = spread.wald
    f = scale * _inverse_form(matrix, values) / len(values)
    return test._replace(wald=WaldTest(f, df, share)) if np.isfinite(f) or share == 1 else test


def _inverse_form(matrix: Floats, values: Floats) -> float:
    """values' matrix⁻¹ values, which is missing if the matrix is singular."""
    if (root := cholesky(matrix)) is None or root.diagonal().min() ** 2 < ROUNDING * matrix.trace():
        return np.nan
    return float(np.square(solve_triangular(root, values, lower=True, check_finite=False)).sum())


def with_covariance(sandwich: Sandwich, test: Test, space: Floats) -> Floats:
    """`space` times the meat, enlarged by whatever correction its test needed."""
    product = space @ sandwich.meat
    plain = np.vecdot(product if test.space is space else test.space @ sandwich.meat, test.space).sum()
    return product * (test.spread.trace / plain) if test.spread.trace > plain > 0 else product


def estimate(sandwich: Sandwich, values: Floats, directions: Floats, level: float | Floats) -> Estimates:
    """Inference for linear functions of the coefficients, given their values and directions.

    The standard error is the one that other programs report. Its bias leaves the p-value and interval.
    """
    lengths = np.linalg.norm(directions, axis=1)
    real = lengths > 0
    variance, bias, df = np.full((3, len(values)), np.nan)
    if real.any():
        units = unit(directions[real])
        variance[real], bias[real], known = sandwich.lines(units)
        df[real] = np.where(sandwich.can_test(units), known, np.nan)
        df[variance < ZERO_VARIANCE * sandwich.quality.dispersion] = np.nan
    std_error = lengths * np.sqrt(np.maximum(variance, 0))
    return intervals(values, std_error / np.sqrt(bias), df, level)._replace(std_error=std_error)


def intervals(values: Floats, std_error: Floats, df: Floats, level: float | Floats) -> Estimates:
    margin = t_critical(level, df) * std_error
    return Estimates(
        values, std_error, df, t_p_value(ratio(values, std_error), df), values - margin, values + margin
    )
