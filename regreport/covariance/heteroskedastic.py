"""HC2 and HC3: covariances for independent rows of unequal variance (MacKinnon and White, 1985)."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, inner, squared_norms
from regreport.covariance.rows import (
    LineSums,
    RowNoise,
    Thinned,
    as_meat,
    draw_rates,
    gram_values,
    weighted_gram,
)
from regreport.covariance.sandwich import Robust, lone_rows
from regreport.covariance.spread import Lines, Parts
from regreport.covariance.white import White
from regreport.design.matrices import Block
from regreport.engine.summaries import Span
from regreport.fitting.quality import Solved
from regreport.results.errors import Errors
from regreport.tolerances import ZERO_DIMENSION

# Rows × columns³. Exact degrees of freedom are always worth the first, and never the second.
TRIFLING_WORK, MOST_WORK = 2e7, 1e9
NEGLIGIBLE_GAP = 1e-3  # in 1 / df; it widens a 95% interval by about a thousandth
FEW_ROWS = 600  # a joint test can afford a matrix with an entry for each pair of them
MOST_FORMS = 8  # about how many matrices the size of the covariance a pass may hold
TILE = 4  # BLAS multiplies by this many rows at once, and is slow over any that are left
SAFE_LENGTH = 1e50  # its fourth power, and that of its reciprocal, can be summed


class _JointSums(NamedTuple):
    """What the joint tests of all spaces share. No partial leverage exceeds the leverage h."""

    gram: Floats
    leverage: Span
    squared_leverage: float
    load: float  # Σ(hw)²
    few: list[Floats]  # Q, then the variances and 1 / (1 − h), if there are few rows


class Heteroskedastic(Robust):
    @cached_property
    def meat(self) -> Floats:
        solution, noise = self.solution, self._noise

        def of(block: Block) -> Floats:
            variances, _ = noise.of(solution.residuals(block), solution.leverages(block))
            return weighted_gram(solution, block, variances)

        total = self._thinned.gram if self._thinned else self.design.fold(of, gram_values(solution))
        return as_meat(solution, total)

    def lines(self, units: Floats) -> Lines:
        """A line is a combination of coefficients. If it takes only one, the table of those has it."""
        solution, known = self.solution, np.array(self._coefficients[0])
        kept, coordinates = solution.kept, solution.coordinates
        weights = units @ coordinates[:, kept] + np.outer(units @ coordinates[:, 0], solution.shift[kept])
        involved = np.abs(weights) * np.linalg.norm(solution.directions[kept], axis=1) > ZERO_DIMENSION
        found = known[:, involved.argmax(axis=1)]
        if (mixed := involved.sum(axis=1) != 1).any():
            pulls = units[mixed] @ solution.basis
            sums = self._line_sums(pulls, self._work <= TRIFLING_WORK)
            found[:, mixed] = self._refined(pulls, sums.lines(), sums.leverage.high)
        variance, bias, df = found
        return Lines(variance, bias, np.clip(df, 1, self.most_df))

    def parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        shared, solution = self._joint_sums, self.solution
        pulls = [(solution.basis.T @ space.T).T for space in spaces]
        matrices = [
            side @ shared.gram @ side.T for side in (pulls if solution.is_well_conditioned else spaces)
        ]
        if shared.few:
            return self._exact_parts(spaces, matrices)
        highest, found = float(shared.leverage.high), []
        for matrix in matrices:
            squares = min(len(matrix) * highest, shared.squared_leverage)
            bound = np.inf if solution.is_lone(np.array(highest)) else 2 * squares / (1 - highest)
            found.append(Parts(matrix, bound, 0.0, bound, shared.load).skewed(self.skew, squares))
        scant = [i for i, parts in enumerate(found) if not parts.is_ample]
        for i, (squares, bound, load) in zip(scant, self._concentrations([pulls[i] for i in scant])):
            found[i] = Parts(matrices[i], 2 * bound, 2 * squares, 2 * bound, load).skewed(self.skew, squares)
        return found

    @property
    def _blind(self) -> Floats:
        return self._coefficients[1]

    @property
    def _noise(self) -> RowNoise:
        return RowNoise(self.errors.kind, self.solution, self.quality.dispersion)

    @property
    def _work(self) -> float:
        """Q lacks any absorbed effects, so no work would make their degrees of freedom exact."""
        return np.inf if self.solution.absorbed else self.solution.n * self.solution.rank**3

    @cached_property
    def _thinned(self) -> Thinned | None:
        return Thinned.of(self.design, self._noise)

    @cached_property
    def _coefficients(self) -> tuple[Lines, Floats]:
        """The line of each coefficient that was kept, and the blind directions.

        The one large product, of the inverse with the block, serves for the leverages and residuals too.
        """
        solution, noise, exact = self.solution, self._noise, self._work <= TRIFLING_WORK
        lengths = np.sqrt(np.append(solution.inverse.diagonal(), np.square(solution.directions[0]).sum()))
        places = np.where(solution.kept == 0, -1, solution.kept)  # the intercept is of the unshifted columns
        lengths[lengths == 0] = 1.0
        pulls = np.column_stack([solution.inverse, solution.directions[0] @ solution.basis]).T
        pulls[-2] = solution.to_residual  # the response's row is free
        tiled = np.asfortranarray(np.pad(pulls, ((0, -len(pulls) % TILE), (0, 0))))
        risky = not 1 / SAFE_LENGTH < lengths.min() <= lengths.max() < SAFE_LENGTH

        def of(block: Block) -> tuple[LineSums, list[Floats]]:
            u = block.times(tiled)[: len(pulls)]
            residuals, u[-2] = u[-2].copy(), 0.0
            leverage = solution.leverages(block, u[:-1])
            if risky:
                u /= lengths[:, None]
            return noise.line_sums(block, u, residuals, leverage, exact), lone_rows(solution, block, leverage)

        if self._thinned and not risky:
            sums, lone = self._line_sums(pulls, exact), self._thinned.lone
        else:
            sums, lone = self.design.fold(of)
        lines = Lines(*(column[places] for column in sums.lines(1.0 if risky else lengths)))
        lines = self._refined(pulls[places] / lengths[places, None], lines, sums.leverage.high)
        return lines, np.array(lone).reshape(-1, solution.rank)

    def _line_sums(self, pulls: Floats, exact: bool) -> LineSums:
        solution, noise, pulls = self.solution, self._noise, np.asfortranarray(pulls)

        def of(block: Block, is_drawn: bool) -> LineSums:
            residuals, leverage = solution.residuals(block), solution.leverages(block)
            rates = draw_rates(leverage) if is_drawn else None
            return noise.line_sums(block, block.times(pulls), residuals, leverage, exact, rates)

        if exact or not (thinned := self._thinned):
            return self.design.fold(partial(of, is_drawn=False), values=None if exact else len(pulls))
        sums = thinned.drawn.fold(partial(of, is_drawn=True), values=len(pulls))
        return sums._replace(variance=np.vecdot(pulls @ thinned.gram, pulls))

    def _refined(self, pulls: Floats, lines: Lines, highest_leverage: float) -> Lines:
        """With exact degrees of freedom, wherever their bound may be loose and they can be afforded."""
        loose = highest_leverage / lines.df > NEGLIGIBLE_GAP
        if TRIFLING_WORK < self._work <= MOST_WORK and loose.any():
            lines.df[loose] = self._line_sums(pulls[loose], exact=True).lines().df
        return lines

    @cached_property
    def _joint_sums(self) -> _JointSums:
        solution, noise = self.solution, self._noise

        def of(block: Block) -> _JointSums:
            leverage = solution.leverages(block)
            variances, stretch = noise.of(solution.residuals(block), leverage, jointly=True)
            load = leverage * variances
            few = (
                [np.vstack([block.times(solution.basis), variances, stretch])]
                if solution.n <= FEW_ROWS and not solution.absorbed
                else []
            )
            gram = weighted_gram(solution, block, variances)
            return _JointSums(gram, Span.of(leverage), inner(leverage, leverage), inner(load, load), few)

        return self.design.fold(of, gram_values(solution))

    def _exact_parts(self, spaces: Sequence[Floats], matrices: Sequence[Floats]) -> list[Parts]:
        rows = np.hstack(self._joint_sums.few)
        q, (variances, stretch) = rows[:-2], rows[-2:]
        pairs = np.square(np.eye(len(stretch)) - q.T @ q) * np.outer(stretch, stretch)
        found = []
        for space, matrix in zip(spaces, matrices):
            u = space @ q
            leverage, shared = squared_norms(u), u.T @ u
            wobble = 2 * float(np.vdot(np.square(shared, out=shared), pairs))
            load = float(np.square(leverage * variances).sum())
            parts = Parts(matrix, wobble, wobble, 2 * float(leverage @ pairs @ leverage), load)
            found.append(parts.skewed(self.skew, float(leverage @ leverage)))
        return found

    def _concentrations(self, pulls: Sequence[Floats]) -> list[Floats]:
        """ΣP², ΣP²/(1 − h) and Σ(Pw)² for each `space @ basis`, where P is its partial leverage."""
        solution, noise = self.solution, self._noise
        # A space wider than the block, which holds its dummies sparsely, is cheaper as a quadratic form.
        cells = self.design.encode.cells
        widest = max(cells, solution.rank // MOST_FORMS) if solution.is_well_conditioned else solution.rank

        def in_one_pass(batch: Sequence[Floats]) -> Floats:
            maps = [(len(rows) > widest, rows.T @ rows if len(rows) > widest else rows) for rows in batch]

            def of(block: Block) -> Floats:
                variances, stretch = noise.of(
                    solution.residuals(block), solution.leverages(block), jointly=True
                )
                weights = np.array([np.ones(len(stretch)), stretch, variances * variances])
                leverages = (
                    block.quadratic(m) if wide else squared_norms(block.times(m)) for wide, m in maps
                )
                return np.array([inner(weights, leverage * leverage) for leverage in leverages])

            return self.design.fold(of, values=max(1 if wide else len(m) for wide, m in maps))

        size = MOST_FORMS if any(len(rows) > widest for rows in pulls) else max(len(pulls), 1)
        return [
            row for start in range(0, len(pulls), size) for row in in_one_pass(pulls[start : start + size])
        ]


def of_rows(solved: Solved, errors: Errors) -> Robust:
    """Any of HC0 to HC3."""
    return (White if errors.is_conventional else Heteroskedastic)(solved, errors)
