"""Absorbed effects, as a value that holds no rows: the change that takes them out of each block."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.blocks import Values
from regreport.design.levels import Levels
from regreport.design.matrices import Block
from regreport.engine.chunks import Typed
from regreport.reading.readings import Reading

STRETCH = 8192  # rows whose effects stay in the cache while they are transposed


@dataclass(frozen=True)
class AbsorbedFactor:
    levels: Levels
    reading: Reading
    weights: Floats  # of each level's rows, in all
    information: Floats  # what is left of that weight once the largest factor is absorbed
    effects: Floats  # of each level on each column, the response last; each level's are contiguous


@dataclass(frozen=True)
class Absorbed:
    """Columns lose their effects and keep their means, so the intercept is that of the average level."""

    factors: Sequence[AbsorbedFactor]
    means: Floats
    swallowed: Bools  # the columns of which nothing is left
    total_squares: float  # of the response about its mean, before any effect is taken out

    def __call__(self, values: Values) -> Values:
        codes = [factor.levels.codes(values.rows) for factor in self.factors]
        for start in range(0, len(values.rows), STRETCH):
            some = slice(start, start + STRETCH)
            first, *rest = (
                f.effects.T.take(own[some], axis=0, mode="clip") for f, own in zip(self.factors, codes)
            )
            values.matrix[1:, some] -= reduce(iadd, rest, first).T[1:]
        values.matrix[self.swallowed] = self.means[self.swallowed, None]
        return values

    @property
    def names(self) -> list[str]:
        return [factor.levels.name for factor in self.factors]

    @property
    def df(self) -> int:
        """As fixest counts them: one level of each factor is the intercept's, and no other is redundant."""
        return sum(len(factor.levels) - 1 for factor in self.factors)

    @property
    def largest(self) -> AbsorbedFactor:
        return max(self.factors, key=lambda factor: len(factor.levels))

    def leverages(self, block: Block) -> Floats:
        """What the effects add to the intercept's. Exact for one factor, and for a balanced panel."""
        weights = np.square(block.root_weights)
        rest = np.prod([1 - weights / f.weights[f.levels.codes(block.rows)] for f in self.factors], axis=0)
        return np.asarray(1 - rest - weights / self.factors[0].weights.sum())

    def of_response(self, rows: Typed) -> Floats:
        return np.asarray(sum(factor.effects[-1][factor.levels.codes(rows)] for factor in self.factors))
