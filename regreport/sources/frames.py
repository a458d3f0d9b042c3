"""Tables that are in memory already: pandas, Polars and Arrow."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.engine.chunks import Chunk, rows_per_chunk
from regreport.engine.runners import Threads
from regreport.engine.stream import held
from regreport.sources.raw import Raw, Text, from_pandas, to_raw
from regreport.sources.reader import PREVIEW_ROWS, Loaded, Reader
from regreport.sources.store import Store
from regreport.spelling.names import Names


class PandasReader(Reader):
    def __init__(self, frame: pd.DataFrame, labelled: Mapping[int, Text] | None = None) -> None:
        # Copy-on-write: while this view lives, the caller's edits go to a copy and not to our arrays.
        self.frame = frame.copy(deep=False)
        self.names = Names(frame.columns)
        self.index = frame.index
        self.labelled = labelled or {}

    def preview(self) -> dict[str, Raw]:
        return {
            self.names.all[place]: to_raw(from_pandas(self.frame.iloc[:PREVIEW_ROWS, place]))
            for place, dtype in enumerate(self.frame.dtypes)
            if dtype.kind not in "fiub"
        }

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store) -> Loaded:
        columns = {
            name: self.labelled.get(place) or from_pandas(self.frame.iloc[:, place], self.decimal)
            for name, place in self.places(wanted).items()
        }
        return _split(columns, len(self.frame))

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        head = self.frame.iloc[:PREVIEW_ROWS]
        return {name: to_raw(from_pandas(head.iloc[:, place])) for name, place in self.places(wanted).items()}


class ArrowReader(Reader):
    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.names = Names(table.column_names)

    def preview(self) -> dict[str, Raw]:
        columns = zip(self.names.all, self.table.slice(0, PREVIEW_ROWS).columns)
        return {name: to_raw(column) for name, column in columns if not is_number(column.type)}

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store) -> Loaded:
        columns = {name: self.table.column(place) for name, place in self.places(wanted).items()}
        return _split(columns, len(self.table))

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        return {name: to_raw(self.table[place][:PREVIEW_ROWS]) for name, place in self.places(wanted).items()}


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _split(columns: Mapping[str, Any], rows: int) -> Loaded:
    size = rows_per_chunk(len(columns))

    def cut(start: int) -> Chunk[Raw]:
        raw = {name: to_raw(column[start : start + size]) for name, column in columns.items()}
        return Chunk(np.arange(min(size, rows - start)), raw)

    chunks = list(Threads().map(cut, [(start,) for start in range(0, rows, size)]))
    all_numbers = not any(isinstance(raw, Text) for chunk in chunks[:1] for raw in chunk.columns.values())
    return Loaded(list(map(held, chunks)), list(map(len, chunks)), all_numbers=all_numbers)
