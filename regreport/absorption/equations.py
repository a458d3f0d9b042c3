"""The normal equations of the effects, which need only sums by level and the table of how levels cross.

The largest factor's effects are means, and are eliminated. Conjugate gradients then solve for the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, coo_array, csr_array, diags_array, hstack

from regreport.arrays import Floats, Ints
from regreport.design.levels import Levels, LevelSums
from regreport.engine.chunks import Typed
from regreport.errors import RegreportError, listing

ACCURACY = 1e-12  # of what is left in the equations, beside the column's size; rounding leaves about 1e-14
NOTHING_LEFT = 1e-10  # of a level's weight: the largest factor determines it, as firms do their industry
MOST_STEPS = 50_000  # a chain of levels, each tied only to the next, takes about a step for each
BACKLOG = 2**21  # pairs of levels that may wait to be added up


@dataclass(frozen=True)
class Crossing:
    """The weight of the rows that each pair of levels shares."""

    shape: tuple[int, int]
    pieces: tuple[tuple[Floats, Ints, Ints], ...]

    def __add__(self, other: "Crossing") -> "Crossing":
        joined = Crossing(self.shape, self.pieces + other.pieces)
        sizes = [len(weights) for weights, _, _ in joined.pieces]
        if sum(sizes) <= max(2 * sizes[0], BACKLOG):
            return joined
        table = joined.table().tocoo()
        return Crossing(self.shape, ((table.data, table.row, table.col),))

    def table(self) -> csr_array:
        weights, first, second = map(np.concatenate, zip(*self.pieces))
        return csr_array(coo_array((weights, (first, second)), self.shape))


class Tallies(NamedTuple):
    """All that one pass must gather."""

    sums: tuple[LevelSums, ...]
    crossings: dict[tuple[int, int], Crossing]
    squares: Floats

    @classmethod
    def of(cls, factors: Sequence[Levels], rows: Typed, z: Floats, root_weights: Floats | None) -> "Tallies":
        """`z` is multiplied by the root of the weights, as a block is, and its first row is the constant."""
        codes, weighted = [f.codes(rows) for f in factors], z if root_weights is None else z * root_weights
        crossings = {
            (i, j): Crossing(
                (len(factors[i]), len(factors[j])),
                ((weighted[0].copy(), codes[i].astype(np.int32), codes[j].astype(np.int32)),),
            )
            for i, j in combinations(range(len(factors)), 2)
        }
        sums = tuple(LevelSums.of(len(levels), own, weighted) for levels, own in zip(factors, codes))
        return cls(sums, crossings, np.einsum("ij,ij->i", z, z))


class Equations:
    """`factors` come largest first, as they did to the tallies."""

    def __init__(self, factors: Sequence[Levels], tallies: Tallies) -> None:
        self.factors, self.squares = factors, tallies.squares
        self.sums = [sums.total() for sums in tallies.sums]
        self.weights = [sums[0].copy() for sums in self.sums]
        self._tables = {pair: crossing.table() for pair, crossing in tallies.crossings.items()}

    def effects(self) -> list[Floats]:
        """For each factor, a row for each column. Together they are the columns' fitted values."""
        means = self.sums[0] / self.weights[0]
        if len(self.factors) == 1:
            return [means]
        others = self._descend(np.hstack(self.sums[1:]).T - self._shared.T @ means.T)
        means -= (self._shared @ others).T / self.weights[0]
        return [means, *self._split(others.T)]

    def information(self) -> list[Floats]:
        return [self.weights[0], *(self._split(self._diagonal) if len(self.factors) > 1 else [])]

    def _split(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum([len(levels) for levels in self.factors[1:-1]], dtype=int), axis=-1)

    @cached_property
    def _shared(self) -> csr_array:
        """How the largest factor crosses the others."""
        tables = [self._tables[0, j] for j in range(1, len(self.factors))]
        return tables[0] if len(tables) == 1 else csr_array(hstack(tables))

    @cached_property
    def _among_others(self) -> csr_array:
        def block(i: int, j: int) -> object:
            if i == j:
                return diags_array(self.weights[i])
            return self._tables[i, j] if i < j else self._tables[j, i].T

        others = range(1, len(self.factors))
        return csr_array(block_array([[block(i, j) for j in others] for i in others]))

    @cached_property
    def _diagonal(self) -> Floats:
        weights = np.concatenate(self.weights[1:])
        left = weights - (1 / self.weights[0]) @ self._shared.power(2)
        return np.where(left > NOTHING_LEFT * weights, left, 0.0)

    def _descend(self, rest: Floats) -> Floats:
        """Every column at once. Each stops when it is done, since steps on rounding alone would diverge."""
        diagonal, shared, among = self._diagonal[:, None], self._shared, self._among_others
        scaling = np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal > 0)
        found, active = np.zeros_like(rest), np.arange(rest.shape[1])
        direction, before = np.zeros_like(rest), np.ones(len(active))
        for _ in range(MOST_STEPS):
            size = np.einsum("ij,ij->j", rest, scaling * rest)
            if not (going := size > ACCURACY**2 * self.squares[active]).any():
                return found
            if not going.all():
                active, size, before = active[going], size[going], before[going]
                rest, direction = rest[:, going], direction[:, going]
            direction = scaling * rest + direction * (size / before)
            means = shared @ direction
            means /= self.weights[0][:, None]
            moved = among @ direction - shared.T @ means
            step, before = size / np.einsum("ij,ij->j", direction, moved), size
            found[:, active] += step * direction
            rest -= step * moved
        raise RegreportError(
            f"The effects of {listing([levels.name for levels in self.factors])} did not converge, as too "
            "few rows tie their levels together. Absorb fewer factors, or coarser ones."
        )
