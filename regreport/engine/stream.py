"""The block engine's one interface: rows that can be passed over again and again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from regreport.arrays import Bools, Floats, Ints
from regreport.engine.chunks import Chunk
from regreport.engine.runners import Runner, Threads
from regreport.engine.summaries import merge
from regreport.errors import RegreportError

Result = TypeVar("Result")
Part = Callable[[], Iterable[Chunk[Any]]]  # one task's rows, with positions counted from its own start
Step = Callable[[Chunk[Any]], Chunk[Any]]


class RowError(RegreportError):
    """A fault in one row. A worker knows only its position; the stream adds the caller's own label."""

    def __init__(self, position: int, before: str, after: str, label: str = "") -> None:
        super().__init__(position, before, after, label)

    def __str__(self) -> str:
        position, before, after, label = self.args
        return f"{before} in row {position + 1}{label}{after}"


@dataclass(frozen=True)
class Stream:
    parts: Sequence[tuple[Part, int]]  # each with the position of its first row
    engine: Runner = field(default_factory=Threads)
    steps: tuple[Step, ...] = ()
    in_memory: bool = True
    index: "pd.Index[Any] | None" = None  # the caller's row labels
    known: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)  # of these very rows

    @classmethod
    def of(cls, chunks: Iterable[Chunk[Any]], index: "pd.Index[Any] | None" = None) -> "Stream":
        return cls([(held(chunk), 0) for chunk in chunks], index=index)

    def then(self, step: Step) -> "Stream":
        """The same rows, with `step` applied to each chunk on every pass."""
        return replace(self, steps=(*self.steps, step))

    def settled(self) -> "Stream":
        """Rows in memory take their steps once and for all; other rows cannot."""
        return Stream.of(self.map(lambda chunk: chunk), self.index) if self.in_memory else self

    def where(self, is_wanted: Callable[[Chunk[Any]], Bools]) -> "Stream":
        return self.then(lambda chunk: chunk[is_wanted(chunk)])

    def without(self, positions: Ints) -> "Stream":
        return self.where(lambda chunk: ~np.isin(chunk.positions, positions))

    def fold(self, summarise: Callable[[Chunk[Any]], Result]) -> Result:
        """One pass: summarise each chunk and merge the summaries. `None` if there are no rows."""
        with self._naming_rows():
            summary: Result = self.engine.fold(partial(_fold_part, summarise, self.steps), self.parts)
        return summary

    def map(self, work: Callable[[Chunk[Any]], Result]) -> Iterator[Result]:
        """One pass, yielding a result per chunk in row order."""
        with self._naming_rows():
            for results in self.engine.map(partial(_map_part, work, self.steps), self.parts):
                yield from results

    def labels(self, positions: Ints) -> "pd.Index[Any]":
        if self.index is not None and len(positions) == len(self.index):
            return self.index
        return pd.Index(positions) if self.index is None else self.index[positions]

    def name_row(self, position: int, by_label: bool = False) -> str:
        """A row's number counted from 1, unless its label is asked for: a label may be private."""
        if by_label and self.index is not None and has_labels(self.index):
            return str(next(iter(self.index[position : position + 1])))
        return str(position + 1)

    @contextmanager
    def _naming_rows(self) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            position, before, after, _ = error.args
            label = "" if self.index is None else f" (index {self.index[position]})"
            raise RegreportError(str(RowError(position, before, after, label))) from None


def has_labels(index: "pd.Index[Any]") -> bool:
    """Other than the count from 0 that every frame starts with."""
    return not index.equals(pd.RangeIndex(len(index)))


def held(*chunks: Chunk[Any]) -> Part:
    return partial(tuple, chunks)


def scatter(positions: Ints, seed: int = 0) -> Floats:
    """A number in [0, 1) for each position, the same however the rows are split (SplitMix64)."""
    bits = positions.astype(np.uint64)
    bits += np.uint64(1 + (seed << 48))
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits = mix(bits)
    bits >>= np.uint64(11)
    return np.asarray(bits.view(np.int64) * 2.0**-53)


def scatter_keys(keys: Floats, seed: int = 0) -> Floats:
    """The same for each value of a column, so that rows which share one are drawn together."""
    return scatter((keys + 0.0).view(np.int64), seed)


def mix(bits: Any) -> Any:
    bits = bits ^ (bits >> np.uint64(30))
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def _results(
    work: Callable[[Any], Result], steps: Sequence[Step], part: Part, start: int
) -> Iterator[Result]:
    for chunk in part():
        if start:
            chunk = Chunk(chunk.positions + start, chunk.columns)
        for step in steps:
            chunk = step(chunk)
        if len(chunk):
            yield work(chunk)


def _fold_part(summarise: Callable[[Any], Any], steps: Sequence[Step], part: Part, start: int) -> Any:
    return reduce(merge, _results(summarise, steps, part, start), None)


def _map_part(work: Callable[[Any], Result], steps: Sequence[Step], part: Part, start: int) -> list[Result]:
    return list(_results(work, steps, part, start))
