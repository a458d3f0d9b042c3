"""The design matrix, a cache-sized block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.design.factors import Category
from regreport.design.matrices import Block, Outcomes, SparseBlock
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Typed
from regreport.engine.summaries import merge
from regreport.reading.rows import Rows

Result = TypeVar("Result")

BLOCK_CELLS = 2**19
GROUPED = 8  # times the usual size
WIDE = 200  # with more columns than this, the longer blocks of a grouped pass take too much memory
FEWEST_DUMMIES = 6  # per category, and
FEWEST_IN_ALL = 24  # in the design, for sparse blocks to pay


class Values(NamedTuple):
    """Rows of the design as written, before they are shifted and weighted. The response is last."""

    rows: Typed
    matrix: Floats
    weights: Floats | None
    outcomes: Outcomes | None = None


# Alters the values on their way into a block, as working weights or absorbed offsets do. It holds no rows.
Change = Callable[[Values], Values]


class Reweighting(ABC):
    """A change of only the response and the weights. It reads a block, so dummies can stay sparse."""

    shift: Floats

    @abstractmethod
    def reweigh(self, block: Block, weights: Floats | None) -> tuple[Floats, Floats, Outcomes]:
        """The new response and weights, from a block that is shifted but not weighted."""

    def __call__(self, values: Values) -> Values:
        block = Block(values.matrix - self.shift[:, None], values.rows)
        values.matrix[-1], weights, outcomes = self.reweigh(block, values.weights)
        return values._replace(weights=weights, outcomes=outcomes)


@dataclass(frozen=True)
class Encoder:
    """All that a worker needs to make blocks. It holds no rows."""

    recipe: Recipe
    shift: Floats
    weights: str | None
    changes: tuple[Change, ...] = ()

    def __call__(self, chunk: Typed) -> Block:
        reweighting = self._only_reweighting
        _, dense, weights, outcomes = (self._written if reweighting else self.values)(chunk, self._sparse)
        dense -= self._dense_shift
        entries = [np.array(part) for part in zip(*(self.recipe.entries(i, chunk) for i in self._sparse))]

        def as_block() -> Block:
            if not entries:
                return Block(dense, chunk)
            return SparseBlock(dense, chunk, self._places, entries[0], entries[1] * dense[0])

        if reweighting:
            dense[-1], weights, outcomes = reweighting.reweigh(as_block(), weights)
        if weights is not None:
            dense *= np.sqrt(weights)
        block = as_block()
        block.outcomes = outcomes
        return block

    def values(self, chunk: Typed, skip: Collection[int] = ()) -> Values:
        """Whatever is fitted comes through here."""
        values = self._written(chunk, skip)
        for change in self.changes:
            values = change(values)
        return values

    def given_weights(self, chunk: Typed) -> Floats:
        return chunk.columns[self.weights] if self.weights else np.ones(len(chunk))

    def split(self, chunk: Typed, scale: int = 1) -> Iterator[Typed]:
        size = scale * max(2048, BLOCK_CELLS // len(self.shift))
        if len(chunk) <= size:
            return iter([chunk])
        size = -(-len(chunk) // -(-len(chunk) // size))  # of equal sizes
        return (chunk[start : start + size] for start in range(0, len(chunk), size))

    @property
    def cells(self) -> int:
        """The numbers that a block stores for each row."""
        return len(self._places) + 2 * len(self._sparse)

    @property
    def largest_category(self) -> int | None:
        """Its place in the layout, if blocks hold any category's own dummies sparsely."""
        layout, factors = self.recipe.layout, self.recipe.factors
        plain = (i for i in self._sparse if all(isinstance(factors[j], Category) for j, _ in layout[i].piece))
        return max(plain, key=lambda i: layout[i].width, default=None)

    def _written(self, chunk: Typed, skip: Collection[int]) -> Values:
        weights = chunk.columns[self.weights] if self.weights else None
        return Values(chunk, self.recipe.matrix(chunk, skip=skip), weights)

    @cached_property
    def _only_reweighting(self) -> Reweighting | None:
        match self.changes:
            case (Reweighting() as change,) if np.array_equal(change.shift, self.shift):
                return change
        return None

    @cached_property
    def _sparse(self) -> list[int]:
        needs_every_column = self.changes and not self._only_reweighting
        candidates = [] if needs_every_column else _mostly_zero(self.recipe)
        return [i for i in candidates if not self.shift[self.recipe.layout[i].rows].any()]

    @cached_property
    def _places(self) -> Ints:
        dense = np.ones(len(self.shift), bool)
        for i in self._sparse:
            dense[self.recipe.layout[i].rows] = False
        return np.flatnonzero(dense)

    @cached_property
    def _dense_shift(self) -> Floats:
        return self.shift[self._places, None]


def _mostly_zero(recipe: Recipe) -> list[int]:
    widths = {
        i: slot.width
        for i, slot in enumerate(recipe.layout)
        if slot.one_entry and slot.width >= FEWEST_DUMMIES
    }
    return list(widths) if sum(widths.values()) >= FEWEST_IN_ALL else []


@dataclass(frozen=True)
class Design:
    rows: Rows
    encode: Encoder

    @classmethod
    def of(cls, rows: Rows, recipe: Recipe, weights: str | None) -> "Design":
        pilot = recipe.matrix(rows.pilot)
        # A value that occurs shifts a constant column to exactly zero.
        shift = np.sort(pilot, axis=1)[:, (len(rows.pilot) - 1) // 2] * recipe.intercept
        shift[0] = 0.0
        for i in _mostly_zero(recipe):
            shift[recipe.layout[i].rows] = 0.0
        return cls(rows, Encoder(recipe, shift, weights))

    @property
    def recipe(self) -> Recipe:
        return self.encode.recipe

    def only(self, chunk: Typed) -> "Design":
        return replace(self, rows=self.rows.only(chunk))

    def without(self, positions: Sequence[int]) -> "Design":
        return replace(self, rows=self.rows.without(positions))

    def where(self, is_wanted: Callable[[Typed], Bools]) -> "Design":
        """For a pass over some of the rows. It does not count them."""
        return replace(self, rows=replace(self.rows, stream=self.rows.stream.where(is_wanted)))

    def changed(self, change: Change) -> "Design":
        return replace(self, encode=replace(self.encode, changes=(*self.encode.changes, change)))

    def fold(
        self, summarise: Callable[[Block], Result], values: int | None = None, grouped: bool = False
    ) -> Result:
        """One pass, in blocks that fit the cache.

        `values` is how many numbers the pass makes for each row, if fewer than one for each column: a block
        of sparse dummies can then be longer. Sums that are `grouped` by a key are costly to merge, and
        get longer blocks too.
        """
        width = len(self.encode.shift)
        scale = GROUPED if grouped else max(width // max(self.encode.cells, values or width), 1)
        summary: Result = self.rows.stream.fold(partial(_fold_chunk, self.encode, summarise, scale))
        return summary

    def fold_runs(
        self, values: Callable[[Block], Floats], count: int, summarise: Callable[[Typed, Floats], Result]
    ) -> Result:
        """For sums by level. `values` makes `count` for each row, in blocks that fit the cache.

        `summarise` gets a longer run of them, with each row's contiguous, as `group_sums` needs them.
        """
        encode = self.encode

        def of(run: Typed) -> Result:
            pieces = (values(encode(rows)) for rows in encode.split(run))
            joined, start = np.empty((len(run), count)).T, 0
            for piece in pieces:
                joined[:, start : start + piece.shape[1]] = piece
                start += piece.shape[1]
            return summarise(run, joined)

        scale = GROUPED if count <= WIDE else 1
        summary: Result = self.rows.stream.fold(lambda c: reduce(merge, map(of, encode.split(c, scale))))
        return summary

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        encode = self.encode
        for results in self.rows.stream.map(
            lambda chunk: [work(encode(rows)) for rows in encode.split(chunk)]
        ):
            yield from results


def _fold_chunk(encode: Encoder, summarise: Callable[[Block], Any], scale: int, chunk: Typed) -> Any:
    return reduce(merge, (summarise(encode(rows)) for rows in encode.split(chunk, scale)))
