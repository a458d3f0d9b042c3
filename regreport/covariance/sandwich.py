"""The classical covariance of the fit, and what every robust one shares with it.

In Q's coordinates the bread is the identity, so a covariance is only its meat. The robust meats are in
`white`, `heteroskedastic`, `clustered`, `two_way` and `serial`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats, squared_norms
from regreport.covariance.spread import Lines, Parts, Spread, Wald, power_sums, squared_skewness
from regreport.design.matrices import Block
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import orthogonal_part
from regreport.results.errors import Errors

BLIND = 1e-4  # a direction that leans on a blind one by more than this cannot be tested
BORROWED = 0.2  # a lean that is 4% of the variance


class Sandwich:
    """Classical errors: every row has the same variance. Subclasses drop that assumption."""

    def __init__(self, solved: Solved, errors: Errors) -> None:
        self.design, self.solution, self.quality = solved
        self.errors = errors

    @property
    def most_df(self) -> float:
        return self.solution.df_resid

    @cached_property
    def meat(self) -> Floats:
        return self.quality.dispersion * np.eye(self.solution.rank)

    def grouping(self) -> Callable[[Block], Floats] | None:
        """A function from a block to keys, such that rows with different keys are about independent."""
        return None

    def left_out_press(self) -> float | None:
        """The sum of squared errors in predicting each cluster from the others, if there are clusters."""
        return None

    def lines(self, units: Floats) -> Lines:
        """The variance along each of these directions of length one."""
        ones = np.ones(len(units))
        return Lines(self.quality.dispersion * ones, ones, self.most_df * ones)

    def spreads(self, spaces: Sequence[Floats]) -> list[Spread]:
        """The spread in each testable space of several columns."""
        return [Spread(len(space) * self.quality.dispersion, len(space), self.most_df) for space in spaces]

    def likelihood_factor(self, space: Floats) -> float:
        """The deviance that the model loses without the space, over the fit's sum of squares in it."""
        return 1.0

    def can_test(self, units: Floats) -> Bools:
        return np.asarray(np.linalg.norm(units @ self._blind.T, axis=1) <= self._lean)

    def testable(self, space: Floats) -> Floats:
        return orthogonal_part(space, self._blind, self._lean)

    @property
    def _lean(self) -> float:
        """HC2 and HC3 lend a lone row the pooled variance, which may stand for a small part of a test's."""
        return BORROWED if self.errors.kind in ("HC2", "HC3") else BLIND

    @property
    def _blind(self) -> Floats:
        """The directions whose noise no residual shows."""
        return np.zeros((0, self.solution.rank))


class Robust(Sandwich):
    """A covariance that is estimated from the residuals, and so has a sampling error of its own."""

    def parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        raise NotImplementedError

    def spreads(self, spaces: Sequence[Floats]) -> list[Spread]:
        df = self.most_df
        if not self.errors.is_conventional:
            return [parts.spread(df) for parts in self.parts(spaces)]
        matrices = (space @ self.meat @ space.T for space in spaces)
        return [Spread.of(matrix, df)._replace(wald=Wald(matrix, 1.0, df, 1.0)) for matrix in matrices]

    @cached_property
    def skew(self) -> float:
        """The squared skewness of the residuals."""
        to_residual = self.solution.to_residual / (self.quality.dispersion**0.5 or 1.0)
        return squared_skewness(*self.design.fold(lambda b: power_sums(b.times(to_residual)), values=1))


def project(solution: Solution, block: Block, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """A block's rows of Q (transposed) in this basis, its residuals and its leverages."""
    q = block.times(basis)
    return q, solution.residuals(block), squared_norms(q)


def lone_rows(solution: Solution, block: Block, leverage: Floats) -> list[Floats]:
    """The rows of Q that have leverage one."""
    lone = solution.is_lone(leverage)
    return list((solution.basis @ block.z[:, lone]).T) if lone.any() else []


def partial_leverages(block: Block, pulls: Sequence[Floats]) -> Floats:
    """A row for each space, given as `space @ basis`: what each of the table's rows carries of its test."""
    return np.array([squared_norms(block.times(rows)) for rows in pulls])
