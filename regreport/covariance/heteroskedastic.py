"""HC0 to HC3: covariances for independent rows of unequal variance (MacKinnon and White, 1985)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from regreport.arrays import Floats, inner
from regreport.covariance.sandwich import Parts, Sandwich, Spread, concentration, lone_rows
from regreport.design.matrices import Block
from regreport.fitting.solution import Solution

MOST_FORMS = 8  # about how many matrices the size of the covariance a pass may hold


class Heteroskedastic(Sandwich):
    @cached_property
    def meat(self) -> Floats:
        solution, kind, pooled = self.solution, self.errors.kind, self.quality.dispersion

        def of(block: Block) -> Floats:
            scales = np.sqrt(
                _row_variances(kind, solution, pooled, solution.residuals(block), solution.leverages(block))
            )
            if solution.is_well_conditioned:
                return block.gram(scales)
            q = block.times(solution.basis) * scales
            return np.asarray(inner(q, q))

        total = self.design.fold(of, values=1 if solution.is_well_conditioned else None)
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
        solution, kind, pooled = self.solution, self.errors.kind, self.quality.dispersion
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
            variances = _row_variances(kind, solution, pooled, solution.residuals(block), leverage)
            return *_line_sums(u, variances), lone_rows(solution, block, leverage)

        traces, squares, lone = self.design.fold(of)
        scales = 1.0 if risky else lengths**2
        parts = _line_parts(traces / scales, squares / scales / scales)
        return directions / lengths[:, None], parts, np.array(lone).reshape(-1, solution.rank)

    def _parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        solution, kind, encode = self.solution, self.errors.kind, self.design.encode
        pooled = self.quality.dispersion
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
            joint = _row_variances(joint_kind, solution, pooled, *fit)
            return (
                _line_sums(block.times(lines), _row_variances(kind, solution, pooled, *fit)),
                tuple(Parts.of(block.times(rows), joint) for rows in narrow),
                tuple(concentration(block.quadratic(form), joint) for form in forms),
                block.gram(np.sqrt(joint)) if forms else None,
            )

        line_sums, narrow_parts, wide_sums, gram = self.design.fold(
            of, values=max(map(len, [lines, *narrow]))
        )
        single = iter(_line_parts(*line_sums))
        several = iter(narrow_parts)
        wide = iter(wide_sums)
        return [
            Parts(rows @ gram @ rows.T, *next(wide))
            if len(rows) > widest
            else next(single if len(rows) == 1 else several)
            for rows in pulls
        ]


def _line_sums(u: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """`Parts.of` for many one-column spaces at once."""
    u *= u
    traces = inner(u, variances)
    u *= u
    return traces, inner(u, np.ones(len(variances)))


def _line_parts(traces: Floats, squared_leverages: Floats) -> list[Parts]:
    return [Parts(meat, squares, 0.0) for meat, squares in zip(traces[:, None, None], squared_leverages)]


def _row_variances(
    kind: str, solution: Solution, pooled: float, residuals: Floats, leverage: Floats
) -> Floats:
    """Each row's own estimate of its variance. A lone row has none, and borrows the pooled one."""
    squares = residuals * residuals
    if kind in ("HC0", "HC1"):
        return squares * (solution.n / solution.df_resid if kind == "HC1" else 1.0)
    lone, rest = solution.is_lone(leverage), 1 - leverage
    rest[lone], squares[lone] = 1.0, pooled
    return squares / (rest * rest if kind == "HC3" else rest)
