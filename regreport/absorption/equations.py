"""The normal equations of the effects, which need only the tallies.

The largest factor's effects are means, and are eliminated. Conjugate gradients then solve for the others.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, hstack

from regreport.absorption.tallies import Tallies
from regreport.arrays import Floats
from regreport.design.levels import Levels
from regreport.engine.runners import Threads
from regreport.errors import RegreportError, listing

ACCURACY = 1e-12  # of what is left in the equations, beside the column's size; rounding leaves about 1e-14
# While each step leaves under the first share of the squares, what is left is all the error. A large table
# can then stop at the second share of what the effects do not explain.
QUICK, NEARLY = 1e-3, 1e-8
NOTHING_LEFT = 1e-10  # of a level's weight: the largest factor determines it, as firms do their industry
MOST_STEPS = 50_000  # a chain of levels, each tied only to the next, takes about a step for each
SLICE, MOST_SLICES = 2**19, 4  # entries of the table, for one thread; and how many may share it


class _Slice(NamedTuple):
    """How some of the largest factor's levels cross those of the others."""

    levels: slice
    table: csr_array
    weights: Floats

    def means(self, effects: Floats) -> Floats:
        """Of the other factors' effects, within each level."""
        sums: Floats = self.table @ effects
        sums /= self.weights
        return sums

    def shared(self, effects: Floats) -> Floats:
        return np.asarray(self.table.T @ self.means(effects))


class Equations:
    """`factors` come largest first, as they did to the tallies."""

    def __init__(self, factors: Sequence[Levels], tallies: Tallies, squares: Floats) -> None:
        self.factors, self.squares = factors, squares
        self.sums = [sums.total() for sums in tallies.sums]
        self.weights = [sums[0].copy() for sums in self.sums]
        self._crossings = tallies.crossings

    def solve(self) -> tuple[list[Floats], Floats]:
        """Each factor's effects, with a row for each column; and the cross-products that they explain."""
        means = self.sums[0] / self.weights[0]
        explained = means @ self.sums[0].T
        if len(self.factors) == 1:
            return [means], explained
        wanted = np.hstack(self.sums[1:]).T - sum(self._each(lambda s: s.table.T @ means.T[s.levels]))
        others, rest = self._descend(wanted.copy(), self.squares - explained.diagonal())
        means -= np.vstack(self._each(lambda s: s.means(others))).T
        # With the `rest` of the equations, an error in the effects counts only as its square.
        return [means, *self._split(others.T)], explained + others.T @ wanted + rest.T @ others

    def information(self) -> list[Floats]:
        return [self.weights[0], *(self._split(self._diagonal) if len(self.factors) > 1 else [])]

    def _each(self, work: Callable[[_Slice], Floats]) -> list[Floats]:
        return list(Threads().map(work, list(zip(self._slices))))

    def _split(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum([len(levels) for levels in self.factors[1:-1]], dtype=int), axis=-1)

    @cached_property
    def _slices(self) -> list[_Slice]:
        """A large table is cut up for threads, in the same way on any machine."""
        crossings, weights = [self._crossings[0, j] for j in range(1, len(self.factors))], self.weights[0]
        entries = sum(len(piece[0]) for crossing in crossings for piece in crossing.pieces)
        count = min(1 + entries // SLICE, MOST_SLICES, len(weights))

        def cut(start: int, stop: int) -> _Slice:
            own = slice(start, stop)
            tables = [crossing.table(own) for crossing in crossings]
            table = tables[0] if len(tables) == 1 else csr_array(hstack(tables))
            return _Slice(own, table, weights[own, None])

        return list(Threads().map(cut, list(pairwise(np.linspace(0, len(weights), count + 1).astype(int)))))

    @cached_property
    def _among_others(self) -> csr_array:
        def block(i: int, j: int) -> object:
            if i == j:
                return diags_array(self.weights[i])
            return self._crossings[i, j].table() if i < j else self._crossings[j, i].table().T

        others = range(1, len(self.factors))
        return csr_array(block_array([[block(i, j) for j in others] for i in others]))

    @cached_property
    def _diagonal(self) -> Floats:
        weights = np.concatenate(self.weights[1:])
        left = weights - sum(self._each(lambda s: (1 / s.weights[:, 0]) @ s.table.power(2)))
        return np.where(left > NOTHING_LEFT * weights, left, 0.0)

    def _descend(self, rest: Floats, unexplained: Floats) -> tuple[Floats, Floats]:
        """The solution, and what is left of the equations.

        Every column goes at once. Each stops when it is done, since steps on rounding alone would diverge.
        """
        diagonal, among, left = self._diagonal[:, None], self._among_others, rest.copy()
        scaling = np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal > 0)
        found, active = np.zeros_like(rest), np.arange(rest.shape[1])
        direction, before = np.zeros_like(rest), np.full(len(active), np.inf)
        for _ in range(MOST_STEPS):
            size = np.einsum("ij,ij->j", rest, scaling * rest)
            is_quick = (len(self._slices) > 1) & np.isfinite(before) & (size < QUICK * before)
            is_near = is_quick & (size < NEARLY**2 * unexplained[active])
            if not (going := (size > ACCURACY**2 * self.squares[active]) & ~is_near).all():
                left[:, active] = rest
                if not going.any():
                    return found, left
                active, size, before = active[going], size[going], before[going]
                rest, direction = rest[:, going], direction[:, going]
            direction = scaling * rest + direction * (size / before)
            moved = among @ direction - sum(self._each(partial(_Slice.shared, effects=direction)))
            step, before = size / np.einsum("ij,ij->j", direction, moved), size
            found[:, active] += step * direction
            rest -= step * moved
            unexplained[active] -= step * size
        raise RegreportError(
            f"The effects of {listing([levels.name for levels in self.factors])} did not converge, as too "
            "few rows tie their levels together. Absorb fewer factors, or coarser ones."
        )
