"""What one pass gathers for absorbed effects: sums by level, and the table of how levels cross."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from regreport.arrays import Floats, Ints
from regreport.design.levels import Levels, LevelSums
from regreport.engine.chunks import Typed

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

    def table(self, levels: slice = slice(None)) -> csr_array:
        """Of all the first factor's levels, or of these."""
        pieces, (start, stop, _) = self.pieces, levels.indices(self.shape[0])
        if stop - start < self.shape[0]:
            inside = (np.flatnonzero((first >= start) & (first < stop)) for _, first, _ in pieces)
            pieces = tuple((w[rows], a[rows] - start, b[rows]) for (w, a, b), rows in zip(pieces, inside))
        weights, first, second = map(np.concatenate, zip(*pieces))
        pairs = coo_array((weights, (first, second)), (stop - start, self.shape[1]))
        pairs.has_canonical_format = True  # which puts off the sums until two transpositions have sorted them
        table = pairs.tocsc().tocsr()
        table.sum_duplicates()
        return table


class Tallies(NamedTuple):
    sums: tuple[LevelSums, ...]
    crossings: dict[tuple[int, int], Crossing]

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
        return cls(sums, crossings)
