"""The design matrix, a cache-sized block at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from regreport.arrays import Floats
from regreport.data.chunks import Typed
from regreport.data.rows import Rows
from regreport.data.summaries import merge
from regreport.design.recipe import Recipe

Result = TypeVar("Result")

BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Block:
    """`z` has one row for the constant, one per design column and one for the response.

    Each is shifted by a typical value, so that offsets cost no digits, and multiplied by the root of
    the weights, so that nothing downstream needs to know about them.
    """

    z: Floats
    rows: Typed

    @property
    def root_weights(self) -> Floats:
        return np.asarray(self.z[0])


@dataclass(frozen=True)
class Encoder:
    """All that a worker needs to make blocks. It holds no rows."""

    recipe: Recipe
    shift: Floats
    weights: str | None

    def __call__(self, chunk: Typed) -> Block:
        z = self.recipe.matrix(chunk)
        z -= self.shift[:, None]
        if self.weights:
            z *= np.sqrt(chunk.columns[self.weights])
        return Block(z, chunk)

    def split(self, chunk: Typed, scale: int = 1) -> Iterator[Typed]:
        size = scale * max(2048, BLOCK_CELLS // len(self.shift))
        if len(chunk) <= size:
            return iter([chunk])
        return (chunk[start : start + size] for start in range(0, len(chunk), size))


@dataclass(frozen=True)
class Design:
    rows: Rows
    encode: Encoder

    @classmethod
    def of(cls, rows: Rows, recipe: Recipe, weights: str | None) -> "Design":
        pilot = recipe.matrix(rows.pilot)
        # A value that occurs shifts a constant column to exactly zero, and most dummies not at all.
        shift = np.sort(pilot, axis=1)[:, (len(rows.pilot) - 1) // 2] * recipe.intercept
        shift[0] = 0.0
        return cls(rows, Encoder(recipe, shift, weights))

    @property
    def recipe(self) -> Recipe:
        return self.encode.recipe

    def only(self, chunk: Typed) -> "Design":
        return replace(self, rows=self.rows.only(chunk))

    def without(self, positions: Sequence[int]) -> "Design":
        return replace(self, rows=self.rows.without(positions))

    def fold(self, summarise: Callable[[Block], Result], scale: int = 1) -> Result:
        """One pass. A summary that is costly to merge asks for blocks `scale` times the usual size."""
        summary: Result = self.rows.stream.fold(partial(_fold_chunk, self.encode, summarise, scale))
        return summary

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        encode = self.encode
        for results in self.rows.stream.map(
            lambda chunk: [work(encode(rows)) for rows in encode.split(chunk)]
        ):
            yield from results


def _fold_chunk(encode: Encoder, summarise: Callable[[Block], Any], scale: int, chunk: Typed) -> Any:
    return reduce(merge, (summarise(encode(rows)) for rows in encode.split(chunk, scale)))
