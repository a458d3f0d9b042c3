"""Covariances of the fit for independent rows: classical, and HC0 to HC3 (MacKinnon and White, 1985).

In Q's coordinates the bread is the identity, so a covariance is only its meat. Dependent rows bring
other meats, in `dependence`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regreport.arrays import EPSILON, Bools, Floats
from regreport.design.blocks import Block, Design
from regreport.fitting.solution import Solution


@dataclass(frozen=True)
class Errors:
    """Which standard errors the robust columns hold."""

    kind: str  # classical, HC0 to HC3, CR0 to CR3, or Newey-West
    by: str | None = None  # the column of clusters or of time
    groups: int | None = None  # clusters or periods
    lags: int | None = None
    automatic: bool = False  # `by` was found, not asked for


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
        leverage, scaled = np.einsum("ij,ij->j", u, u), u * np.sqrt(variances)
        return cls(scaled @ scaled.T, leverage @ leverage, np.square(leverage * variances).sum())

    def spread(self, most_df: float) -> Spread:
        """Degrees of freedom count the rows that carry the test (Kranz, arXiv 2411.14763)."""
        size, trace = len(self.meat), float(self.meat.trace())
        df = min(size**2 / self.squared_leverage - 1, most_df)
        if size > 1 and self.squared_load:
            df = min(df, trace**2 / self.squared_load)
        return Spread(trace, float(np.square(self.meat).sum()), max(df, 1.0))


class Sandwich:
    """Classical errors: every row has the same variance. Subclasses drop that assumption."""

    def __init__(self, design: Design, solution: Solution, errors: Errors) -> None:
        self.design, self.solution, self.errors = design, solution, errors

    @property
    def most_df(self) -> float:
        return self.solution.df_resid

    @cached_property
    def meat(self) -> Floats:
        return self.solution.sigma2 * np.eye(self.solution.rank)

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        """The spread in each space, and the blind directions: those whose noise no residual shows."""
        variance, blind = self.solution.sigma2, np.zeros((0, self.solution.rank))
        return [Spread(len(s) * variance, len(s) * variance**2, self.most_df) for s in spaces], blind


class Heteroskedastic(Sandwich):
    @cached_property
    def meat(self) -> Floats:
        solution, kind = self.solution, self.errors.kind

        def of(block: Block) -> Floats:
            q, residuals, leverage = project(solution, block)
            q *= np.sqrt(row_variances(kind, solution, residuals, leverage))
            return q @ q.T

        return self.design.fold(of)

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        solution, kind = self.solution, self.errors.kind
        joint_kind = "HC2" if kind == "HC3" else kind  # a sum over many directions needs no more caution
        single = np.vstack([space for space in spaces if len(space) == 1] or [solution.effects[None]])
        single, several = single @ solution.basis, [s @ solution.basis for s in spaces if len(s) > 1]

        def of(block: Block) -> tuple[Floats, Floats, tuple[Parts, ...], list[Floats]]:
            q, residuals, leverage = project(solution, block)
            lone = list(q.T[is_lone(solution, leverage)])
            partial = np.matmul(single, block.z, out=q if len(single) == len(q) else None)
            partial *= partial
            joint = row_variances(joint_kind, solution, residuals, leverage) if several else residuals
            parts = tuple(Parts.of(rows @ block.z, joint) for rows in several)
            traces = partial @ row_variances(kind, solution, residuals, leverage)
            return traces, np.vecdot(partial, partial), parts, lone

        traces, squared_leverages, parts, lone = self.design.fold(of)
        singles = (
            Parts(meat, squares, 0.0) for meat, squares in zip(traces[:, None, None], squared_leverages)
        )
        others = iter(parts)
        spreads = [next(singles if len(space) == 1 else others).spread(self.most_df) for space in spaces]
        return spreads, np.array(lone).reshape(-1, solution.rank)


def project(solution: Solution, block: Block) -> tuple[Floats, Floats, Floats]:
    """A block's rows of Q (transposed), its residuals and its leverages."""
    q = solution.basis @ block.z
    return q, solution.residuals(block), np.einsum("ij,ij->j", q, q)


def is_lone(solution: Solution, leverage: Floats) -> Bools:
    """Leverage one: the model passes through the row whatever its response is."""
    return leverage > 1 - 1e-9 - 10 * EPSILON * solution.condition


def row_variances(kind: str, solution: Solution, residuals: Floats, leverage: Floats) -> Floats:
    """Each row's own estimate of its variance. A lone row has none, and borrows the pooled one."""
    squares = residuals * residuals
    if kind in ("HC0", "HC1"):
        return squares * (solution.n / solution.df_resid if kind == "HC1" else 1.0)
    lone, rest = is_lone(solution, leverage), 1 - leverage
    rest[lone], squares[lone] = 1.0, solution.sigma2
    return squares / (rest * rest if kind == "HC3" else rest)


def partial_leverages(solution: Solution, spaces: Sequence[Floats]) -> Callable[[Block], Floats]:
    """A function from a block to its partial leverages, with one row per space."""
    stacked, starts = np.vstack(spaces) @ solution.basis, np.cumsum([0, *map(len, spaces[:-1])])

    def of(block: Block) -> Floats:
        squares = np.square(stacked @ block.z)
        return squares if len(stacked) == len(starts) else np.add.reduceat(squares, starts)

    return of
