"""The first pass over typed rows: what is missing, each column's range, and a first look at the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Ints
from regreport.engine.chunks import Chunk, Typed, concatenate
from regreport.engine.stream import RowError
from regreport.engine.summaries import Ends, Span

PILOT_ROWS = 256
LARGEST = 1e150  # the square of anything larger is not a double


@dataclass(frozen=True)
class Pilot:
    """The first complete rows."""

    rows: Typed

    def __add__(self, other: "Pilot") -> "Pilot":
        return (
            self if len(self.rows) >= PILOT_ROWS else Pilot(concatenate([self.rows, other.rows])[:PILOT_ROWS])
        )


class Profile(NamedTuple):
    """Arrays hold one entry per column, in the order of the names that were profiled."""

    total: int
    complete: int
    missing: Ints
    alone: Ints  # rows that only this column costs
    span: Span
    pilot: Pilot
    ends: Ends  # `last` is the last row


def profile(names: Sequence[str], weights: str | None, chunk: Typed) -> Profile:
    low, high = np.empty((2, len(names)))
    gaps: dict[int, Bools] = {}
    for place, name in enumerate(names):
        values = chunk.columns[name]
        low[place], high[place] = values.min(), values.max()
        if np.isnan(low[place]):
            gaps[place] = np.isnan(values)
            low[place], high[place] = np.fmin.reduce(values), np.fmax.reduce(values)
        if max(-low[place], high[place]) > LARGEST:
            refuse_infinite(chunk, name)
        if name == weights and low[place] <= 0:
            _refuse(chunk, name, values < 0, "Weights cannot be negative.")
            gaps[place] = ~(values > 0)  # a row without weight is no part of the fit
    missing, alone = np.zeros((2, len(names)), int)
    complete, pilot = len(chunk), chunk[:PILOT_ROWS]
    if gaps:
        holes = np.sum(list(gaps.values()), axis=0, dtype=np.uint16)
        for place, gap in gaps.items():
            missing[place] = np.count_nonzero(gap)
            alone[place] = np.count_nonzero(gap & (holes == 1))
        complete = len(chunk) - int(np.count_nonzero(holes))
        pilot = chunk[np.flatnonzero(holes == 0)[:PILOT_ROWS]]
    last = Chunk(chunk.positions[-1:].copy(), {name: chunk.columns[name][-1:].copy() for name in names})
    return Profile(len(chunk), complete, missing, alone, Span(low, high), Pilot(pilot), Ends(None, last))


def complete_rows(gappy: Sequence[str], weights: str | None, chunk: Typed) -> Typed:
    keep = np.ones(len(chunk), bool)
    for name in gappy:
        keep &= chunk.columns[name] > 0 if name == weights else ~np.isnan(chunk.columns[name])
    return chunk if keep.all() else chunk[keep]


def refuse_infinite(chunk: Typed, name: str) -> None:
    _refuse(chunk, name, np.abs(chunk.columns[name]) > LARGEST, "Correct it, or leave the cell blank.")


def _refuse(chunk: Typed, name: str, bad: Bools, way_out: str) -> None:
    if bad.any():
        value = chunk.columns[name][bad.argmax()]
        spelt = "an infinite value" if np.isinf(value) else f"the value {value:g}"
        raise RowError(int(chunk.positions[bad.argmax()]), f"Column `{name}` has {spelt}", f". {way_out}")
