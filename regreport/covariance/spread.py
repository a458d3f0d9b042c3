"""A covariance within the space of a test, and the distributions that the test is referred to.

A joint test has two halves. The trace test divides the sum of squares by tr M: it needs few rows, but one
noisy direction hides the rest. Hotelling's approximate test (HTZ) inverts M: nothing hides from it, but it
needs many rows for each column. Each gets a share of the level, according to how well M can be known.
The constants were chosen on benchmarks/scorecard/robust_tests.py, and docs/methods.md has the formulas.
"""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats

MOST_WALD_SHARE = 0.6
# HTZ has no share until M has columns ** WALD_GROWTH degrees of freedom for each column, because its small
# errors add up over many columns. It has the most with WALD_RAMP more for each.
WALD_GROWTH, WALD_RAMP = 1 / 6, 2.5
LOAD_ALLOWANCE = 2.0  # (tr M)²/Σ(Pw)² is a third of the degrees of freedom when the noise is normal
SKEW_WOBBLE = 3.0  # skewed noise makes a low mean look precise, which costs HTZ this many times γ² ΣP²
SKEW_KURTOSIS = 1.5  # excess kurtosis over squared skewness, as in any gamma distribution
ORDINARY_REST = 0.9  # of the typical 1 − leverage; a row or cluster with less is remote
# With this many degrees of freedom, in all and for each column, more would change no conclusion.
AMPLE_DF, AMPLE_DF_PER_COLUMN = 1000, 100
# A row or cluster with less leverage than this may be sampled, in proportion to it, for degrees of freedom.
# Those are then in the hundreds at least, and known to a few percent. A higher rate would save no time.
SLIGHT, MOST_RATE = 1 / 250, 0.25


class Lines(NamedTuple):
    """For each of several single directions."""

    variance: Floats  # as other programs report it
    bias: Floats  # its expectation over the truth, were the noise independent and even: Hansen's a²
    df: Floats


class Wald(NamedTuple):
    """`scale` × b'M⁻¹b / columns has an F distribution, with `df` in its denominator."""

    matrix: Floats
    scale: float
    df: float
    share: float  # of the test's level


class Spread(NamedTuple):
    """The covariance M within a space, as far as a test needs it."""

    trace: float
    columns: float  # Box's degrees of freedom for the numerator: fewer than there are, if M is uneven
    df: float
    wald: Wald | None = None

    @classmethod
    def of(cls, matrix: Floats, df: float, excess: float = 0.0) -> "Spread":
        """`excess` is what sampling error alone adds to tr M² / (tr M)²."""
        trace = float(matrix.trace())
        unevenness = float(np.square(matrix / trace).sum()) - excess if trace > 0 else 1.0
        return cls(trace, 1 / min(max(unevenness, 1 / len(matrix)), 1.0), df)


class Parts(NamedTuple):
    """M, and how far it varies between samples of independent noise with variance one."""

    matrix: Floats
    wobble: float  # the variances of its entries, summed, or an upper bound on that
    least_wobble: float  # a lower bound on the same
    trace_wobble: float  # the variance of its trace, or an upper bound
    load: float = 0.0  # Σ(Pw)²: the squares of what each row or cluster adds to the trace
    skew: float = 0.0  # γ² ΣP²: the noise's squared skewness times the squared partial leverages

    def skewed(self, skew: float, squared_leverage: float) -> "Parts":
        """Skewed noise has long tails too, which make M uneven and load a few rows though none is noisier."""
        kurtosis = SKEW_KURTOSIS * skew
        return self._replace(
            skew=self.skew + skew * squared_leverage,
            least_wobble=self.least_wobble and self.least_wobble + kurtosis * squared_leverage,
            load=self.load / (1 + kurtosis / 3),
        )

    @property
    def matrix_df(self) -> float:
        """Of the Wishart distribution that varies as much (Pustejovsky and Tipton, 2018)."""
        size = len(self.matrix)
        return size * (size + 1) / self.wobble

    @property
    def skewed_matrix_df(self) -> float:
        return self.matrix_df / (1 + SKEW_WOBBLE * self.skew / self.wobble)

    @property
    def trace_df(self) -> float:
        """Satterthwaite's, unless the residuals show that a few rows carry the trace."""
        by_design = 2 * len(self.matrix) ** 2 / self.trace_wobble
        by_load = LOAD_ALLOWANCE * float(self.matrix.trace()) ** 2 / self.load if self.load else np.inf
        return min(by_design, by_load)

    @property
    def is_ample(self) -> bool:
        """Whether bounds will do, and so spare a pass."""
        return self.trace_df >= AMPLE_DF and self.skewed_matrix_df >= AMPLE_DF_PER_COLUMN * len(self.matrix)

    def spread(self, most_df: float) -> Spread:
        size, matrix_df = len(self.matrix), min(self.skewed_matrix_df, most_df)
        excess = max((size + self.least_wobble) / (size**2 + self.trace_wobble) - 1 / size, 0.0)
        spread = Spread.of(self.matrix, max(min(self.trace_df, most_df), 1.0), excess)
        share = MOST_WALD_SHARE * min((matrix_df / size - size**WALD_GROWTH) / WALD_RAMP, 1.0)
        if share <= 0:
            return spread
        df = matrix_df - size + 1
        return spread._replace(wald=Wald(self.matrix, df / matrix_df, df, share))


def caution(rest: Floats, typical_rest: float) -> Floats:
    """What a joint test multiplies a remote row's HC2 variance by: nearly what HC3 would.

    HC2 is unbiased for even noise, but too small when the remote rows are also the noisy ones.
    """
    return np.asarray(np.maximum(ORDINARY_REST * typical_rest / rest, 1.0))


def squared_skewness(count: int, squares: float, cubes: float, sixths: float) -> float:
    """From sums of powers. No value multiplies itself, so one outlier or a noisy level is not skew."""
    return max(count * (cubes**2 - sixths) / squares**3, 0.0) if squares else 0.0


def power_sums(values: Floats) -> tuple[int, float, float, float]:
    """The arguments of `squared_skewness`."""
    cubes = values * values * values
    return len(values), float(values @ values), float(cubes.sum()), float(cubes @ cubes)
