"""The classical covariance of the fit, and what every robust one shares with it.

In Q's coordinates the bread is the identity, so a covariance is only its meat. The robust meats are in
`heteroskedastic`, `clustered` and `serial`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, inner, squared_norms
from regreport.design.matrices import Block
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.results.errors import Errors


class Spread(NamedTuple):
    """The covariance M within a space, as far as a test needs it."""

    trace: float
    trace_of_square: float
    df: float


class Parts(NamedTuple):
    """Sums over rows from which a Spread follows. P is the partial leverage, and w the row's variance."""

    meat: Floats
    squared_leverage: float  # ΣP²
    squared_load: float  # Σ(Pw)²

    @classmethod
    def of(cls, u: Floats, variances: Floats) -> "Parts":
        """From the rows of an orthonormal basis for the space, which this overwrites."""
        leverage = squared_norms(u)
        u *= np.sqrt(variances)
        return cls(inner(u, u), *concentration(leverage, variances))

    def spread(self, most_df: float) -> Spread:
        """Degrees of freedom count the rows that carry the test (Kranz, arXiv 2411.14763)."""
        size, trace = len(self.meat), float(self.meat.trace())
        df = min(size**2 / self.squared_leverage - 1, most_df)
        if size > 1 and self.squared_load:
            df = min(df, trace**2 / self.squared_load)
        return Spread(trace, float(np.square(self.meat).sum()), max(df, 1.0))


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

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        """The spread in each space, and the blind directions: those whose noise no residual shows."""
        variance, blind = self.quality.dispersion, np.zeros((0, self.solution.rank))
        return [Spread(len(s) * variance, len(s) * variance**2, self.most_df) for s in spaces], blind


def concentration(leverage: Floats, variances: Floats) -> tuple[float, float]:
    """ΣP² and Σ(Pw)²."""
    load = leverage * variances
    return inner(leverage, leverage), inner(load, load)


def project(solution: Solution, block: Block) -> tuple[Floats, Floats, Floats]:
    """A block's rows of Q (transposed), its residuals and its leverages."""
    q = block.times(solution.basis)
    return q, solution.residuals(block), squared_norms(q)


def lone_rows(solution: Solution, block: Block, leverage: Floats) -> list[Floats]:
    """The rows of Q that have leverage one."""
    lone = solution.is_lone(leverage)
    return list((solution.basis @ block.z[:, lone]).T) if lone.any() else []


def partial_leverages(solution: Solution, spaces: Sequence[Floats]) -> Callable[[Block], Floats]:
    """A function from a block to its partial leverages, with one row per space."""
    stacked = np.vstack(spaces) @ solution.basis
    starts = np.cumsum([0, *map(len, spaces[:-1])])

    def of(block: Block) -> Floats:
        squares = np.square(block.times(stacked))
        return squares if len(stacked) == len(starts) else np.add.reduceat(squares, starts)

    return of
