"""Tables that are in memory already: pandas, Polars and Arrow."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.engine.chunks import Chunk, rows_per_chunk
from regreport.engine.runners import Threads
from regreport.engine.stream import held
from regreport.engine.threads import MOST_THREADS
from regreport.sources.raw import Raw, Text, from_pandas, is_number, to_raw
from regreport.sources.reader import PREVIEW_ROWS, Hold, Loaded, Reader
from regreport.sources.schemas import categoricals, data_fields, hold_categorical
from regreport.sources.store import Store
from regreport.spelling.names import Names, tidy


class PandasReader(Reader):
    def __init__(self, frame: pd.DataFrame, labelled: Mapping[int, Text] | None = None) -> None:
        # Copy-on-write: while this view lives, the caller's edits go to a copy and not to our arrays.
        self.frame = frame.copy(deep=False)
        self.levels = _index_levels(frame)
        self.names = Names(frame.columns, self.levels)
        self.index = frame.index
        self.labelled = labelled or {}

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        columns = {
            name: self.labelled.get(place) or from_pandas(self._column(self.frame, place), self.decimal)
            for name, place in self.places(wanted).items()
        }
        return _split(columns, len(self.frame), dict.fromkeys(columns, hold))

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        head = self.frame.iloc[:PREVIEW_ROWS]
        return {
            name: to_raw(from_pandas(self._column(head, place)))
            for name, place in self.places(wanted).items()
        }

    def _column(self, frame: pd.DataFrame, place: int) -> "pd.Series[Any]":
        if place < frame.shape[1]:
            return frame.iloc[:, place]
        return pd.Series(frame.index.get_level_values(self.levels[self.names.all[place]]))


def _index_levels(frame: pd.DataFrame) -> dict[str, int]:
    """pandas keeps a series' dates and a panel's units there. A level needs a name that no column has."""
    taken, levels = Names(frame.columns), {}
    parts = frame.index.levels if isinstance(frame.index, pd.MultiIndex) else [frame.index]
    for level, (name, part) in enumerate(zip(frame.index.names, parts)):
        unnamed = "date" if isinstance(part, pd.DatetimeIndex | pd.PeriodIndex) else ""
        if (name := unnamed if name is None else tidy(name)) and name not in taken:
            levels[name] = level
    return levels


class ArrowReader(Reader):
    def __init__(self, table: pa.Table, borrowed: bool = False) -> None:
        self.table = table.select(data_fields(table.schema))
        self.names = Names(self.table.column_names)
        self.borrowed = borrowed  # its numbers may be a view of a NumPy array that the caller goes on to edit

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        places, declared = self.places(wanted), categoricals(self.table.schema)
        columns = {name: self.table.column(place) for name, place in places.items()}
        if self.borrowed:
            columns = dict(zip(columns, Threads().map(_own, list(zip(columns.values())))))
        holds = {
            name: partial(hold_categorical, hold) if self.table.field(place).name in declared else hold
            for name, place in places.items()
        }
        return _split(columns, len(self.table), holds)

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        return {name: to_raw(self.table[place][:PREVIEW_ROWS]) for name, place in self.places(wanted).items()}


def _own(column: pa.ChunkedArray) -> Any:
    """A copy, of the kinds of column that `to_raw` would only view."""
    viewed = is_number(column.type) or pa.types.is_timestamp(column.type)
    return pa.concat_arrays(column.chunks) if viewed and len(column) else column


def _split(columns: Mapping[str, Any], rows: int, holds: Mapping[str, Hold]) -> Loaded:
    usual = rows_per_chunk(len(columns))
    size = min(max(rows // MOST_THREADS, usual), 2 * usual)  # threads queue less for longer chunks
    if rows > size:  # an even number of equal chunks leaves no core idle at the end of a pass
        size = math.ceil(rows / (2 * math.ceil(rows / size / 2)))
    positions = np.arange(min(size, rows))

    def cut(start: int) -> Chunk[Raw]:
        raw = {name: holds[name](column[start : start + size]) for name, column in columns.items()}
        return Chunk(positions[: rows - start], raw)

    starts, are_views = range(0, rows, size), all(isinstance(c, np.ndarray) for c in columns.values())
    chunks = list(map(cut, starts) if are_views else Threads().map(cut, list(zip(starts))))
    all_numbers = not any(isinstance(raw, Text) for chunk in chunks[:1] for raw in chunk.columns.values())
    return Loaded(list(map(held, chunks)), list(map(len, chunks)), all_numbers=all_numbers)
