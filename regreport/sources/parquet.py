"""Parquet files, read once when they fit the memory budget and once per pass when they do not."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from regreport.engine.chunks import Chunk, rows_per_chunk
from regreport.engine.runners import Threads
from regreport.engine.stream import held
from regreport.sources.frames import ArrowReader
from regreport.sources.raw import Raw, is_number
from regreport.sources.reader import (
    PREVIEW_ROWS,
    Hold,
    Loaded,
    Reader,
    reading_file,
    require_unchanged,
    stamp,
)
from regreport.sources.schemas import categoricals, data_fields, hold_categorical
from regreport.sources.store import Store
from regreport.spelling.names import Names

# Spark's timestamps overflow the default unit, nanoseconds, after the year 2262.
_open = partial(pq.ParquetFile, coerce_int96_timestamp_unit="us")


class ParquetReader(Reader):
    def __init__(self, path: Path) -> None:
        self.path, self.stamp = path.resolve(), stamp(path)
        with _open(path) as file:
            schema = file.schema_arrow
            self.fields = [schema.field(place) for place in data_fields(schema)]
            self.declared = categoricals(schema)
            self.sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        self.names = Names(field.name for field in self.fields)

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        stored = {name: self.fields[place].name for name, place in self.places(wanted).items()}
        holds = {
            name: partial(hold_categorical, hold) if field in self.declared else hold
            for name, field in stored.items()
        }
        groups = [
            partial(_row_group, self.path, self.stamp, stored, holds, i) for i in range(len(self.sizes))
        ]
        if not store.admits(8 * len(stored) * sum(self.sizes)):
            all_numbers = all(is_number(self.fields[place].type) for place in self.places(wanted).values())
            return Loaded(
                list(groups), list(self.sizes), in_memory=False, all_numbers=all_numbers and bool(groups)
            )
        loaded = Loaded()
        for chunks in Threads().map(lambda group: list(group()), [(group,) for group in groups]):
            loaded.parts += [held(Chunk(np.arange(len(chunk)), chunk.columns)) for chunk in chunks]
            loaded.sizes += map(len, chunks)
        return loaded

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        stored = [self.fields[place].name for place in self.places(wanted).values()]
        with reading_file(self.path), pq.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            head = next(file.iter_batches(PREVIEW_ROWS, columns=stored), None)
        return ArrowReader(pa.table(head)).peek(wanted) if head else {}


def _row_group(
    path: Path, before: tuple[int, int], stored: Mapping[str, str], holds: Mapping[str, Hold], group: int
) -> Iterator[Chunk[Raw]]:
    require_unchanged(path, before)
    # A small buffer and small batches keep memory flat, however large the writer made its row groups.
    with reading_file(path), _open(path, buffer_size=2**16, pre_buffer=False) as file:
        start, columns = 0, list(dict.fromkeys(stored.values()))
        for batch in file.iter_batches(rows_per_chunk(len(stored)), [group], columns, use_threads=False):
            raw = {name: holds[name](batch.column(field)) for name, field in stored.items()}
            yield Chunk(np.arange(start, start + len(batch)), raw)
            start += len(batch)
    require_unchanged(path, before)
