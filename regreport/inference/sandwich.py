"""Covariances of the fit for independent rows: classical, and HC0 to HC3 (MacKinnon and White, 1985).

In Q's coordinates the bread is the identity, so a covariance is only its meat. Dependent rows bring
other meats, in `dependence`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regreport.arrays import EPSILON, Bools, Floats, inner, squared_norms
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.fitting.solution import Solution

MOST_FORMS = 8  # about how many matrices the size of the covariance a pass may hold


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
        """From the rows of an orthonormal basis for the space, which this overwrites."""
        leverage = squared_norms(u, axis=0)
        u *= np.sqrt(variances)
        return cls(inner(u, u), *_concentration(leverage, variances))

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

    def grouping(self) -> Callable[[Block], Floats] | None:
        """A function from a block to keys, such that rows with different keys are about independent."""
        return None

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        """The spread in each space, and the blind directions: those whose noise no residual shows."""
        variance, blind = self.solution.sigma2, np.zeros((0, self.solution.rank))
        return [Spread(len(s) * variance, len(s) * variance**2, self.most_df) for s in spaces], blind


class Heteroskedastic(Sandwich):
    @cached_property
    def meat(self) -> Floats:
        solution, kind = self.solution, self.errors.kind

        def of(block: Block) -> Floats:
            scales = np.sqrt(
                row_variances(kind, solution, solution.residuals(block), solution.leverages(block))
            )
            if solution.is_well_conditioned:
                return block.gram(scales)
            q = block.times(solution.basis) * scales
            return np.asarray(inner(q, q))

        total = self.design.fold(of, self.design.encode.thinness() if solution.is_well_conditioned else 1)
        return solution.basis @ total @ solution.basis.T if solution.is_well_conditioned else total

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        """Most tests are of one coefficient, and all of those come from one pass that is kept."""
        directions, known, blind = self._coefficients
        parts: dict[int, Parts] = {}
        if singles := [i for i, space in enumerate(spaces) if len(space) == 1]:
            lines = np.vstack([spaces[i] for i in singles])
            cosines = lines @ directions.T
            nearest = np.abs(cosines).argmax(axis=1)
            gaps = lines - np.sign(cosines[np.arange(len(lines)), nearest])[:, None] * directions[nearest]
            parts = {
                i: known[j] for i, j, gap in zip(singles, nearest, np.abs(gaps).max(axis=1)) if gap < 1e-13
            }
        others = {i: space.tobytes() for i, space in enumerate(spaces) if i not in parts}
        if new := {key: spaces[i] for i, key in others.items() if key not in self._tested}:
            self._tested.update(zip(new, self._parts(list(new.values()))))
        parts |= {i: self._tested[key] for i, key in others.items()}
        return [parts[i].spread(self.most_df) for i in range(len(spaces))], blind

    @cached_property
    def _tested(self) -> dict[bytes, Parts]:
        """A category is tested as a term and again as a predictor, but one pass will do."""
        return {}

    @cached_property
    def _coefficients(self) -> tuple[Floats, list[Parts], Floats]:
        """Each column's direction and the intercept's, their sums, and the blind directions.

        The one large product, of the inverse with the block, serves for the leverages too.
        """
        solution, kind = self.solution, self.errors.kind
        directions = np.vstack([solution.basis.T, solution.directions[0]])
        lengths = np.linalg.norm(directions, axis=1)
        lengths[lengths == 0] = 1.0
        pulls = np.asfortranarray(directions @ solution.basis)
        risky = not 1e-50 < lengths.min() <= lengths.max() < 1e50  # fourth powers could overflow

        def of(block: Block) -> tuple[Floats, Floats, list[Floats]]:
            u = block.times(pulls)
            leverage = solution.leverages(block, u[:-1])
            if risky:
                u /= lengths[:, None]
            variances = row_variances(kind, solution, solution.residuals(block), leverage)
            return *_line_sums(u, variances), lone_rows(solution, block, leverage)

        traces, squares, lone = self.design.fold(of)
        scales = 1.0 if risky else lengths**2
        parts = _line_parts(traces / scales, squares / scales / scales)
        return directions / lengths[:, None], parts, np.array(lone).reshape(-1, solution.rank)

    def _parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        solution, kind, encode = self.solution, self.errors.kind, self.design.encode
        joint_kind = "HC2" if kind == "HC3" else kind  # a sum over many directions needs no more caution
        # A space wider than the block, which holds its dummies sparsely, is cheaper through Z'WZ.
        widest = (
            max(encode.cells, solution.rank // MOST_FORMS) if solution.is_well_conditioned else solution.rank
        )
        pulls = [np.asfortranarray(space @ solution.basis) for space in spaces]
        lines = np.vstack([pulls[0][:0], *(rows for rows in pulls if len(rows) == 1)])
        narrow = [rows for rows in pulls if 1 < len(rows) <= widest]
        forms = [rows.T @ rows for rows in pulls if len(rows) > widest]

        def of(block: Block) -> tuple[Any, ...]:
            fit = solution.residuals(block), solution.leverages(block)
            joint = row_variances(joint_kind, solution, *fit)
            return (
                _line_sums(block.times(lines), row_variances(kind, solution, *fit)),
                tuple(Parts.of(block.times(rows), joint) for rows in narrow),
                tuple(_concentration(block.quadratic(form), joint) for form in forms),
                block.gram(np.sqrt(joint)) if forms else None,
            )

        line_sums, narrow_parts, wide_sums, gram = self.design.fold(of, encode.thinness(len(lines)))
        single, several, wide = iter(_line_parts(*line_sums)), iter(narrow_parts), iter(wide_sums)
        return [
            Parts(rows @ gram @ rows.T, *next(wide))
            if len(rows) > widest
            else next(single if len(rows) == 1 else several)
            for rows in pulls
        ]


def _concentration(leverage: Floats, variances: Floats) -> tuple[float, float]:
    """ΣP² and Σ(Pw)²."""
    load = leverage * variances
    return inner(leverage, leverage), inner(load, load)


def _line_sums(u: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """`Parts.of` for many one-column spaces at once."""
    u *= u
    return inner(u, variances), squared_norms(u, axis=1)


def _line_parts(traces: Floats, squared_leverages: Floats) -> list[Parts]:
    return [Parts(meat, squares, 0.0) for meat, squares in zip(traces[:, None, None], squared_leverages)]


def project(solution: Solution, block: Block) -> tuple[Floats, Floats, Floats]:
    """A block's rows of Q (transposed), its residuals and its leverages."""
    q = block.times(solution.basis)
    return q, solution.residuals(block), squared_norms(q, axis=0)


def lone_rows(solution: Solution, block: Block, leverage: Floats) -> list[Floats]:
    """The rows of Q that have leverage one."""
    lone = is_lone(solution, leverage)
    return list((solution.basis @ block.z[:, lone]).T) if lone.any() else []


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
        squares = np.square(block.times(stacked))
        return squares if len(stacked) == len(starts) else np.add.reduceat(squares, starts)

    return of
