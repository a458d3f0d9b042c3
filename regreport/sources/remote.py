"""Tables whose rows stay on Dask's workers."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from regreport.engine.chunks import Chunk
from regreport.engine.runners import Dask
from regreport.engine.stream import Part
from regreport.sources.frames import PandasReader
from regreport.sources.parquet import ParquetReader
from regreport.sources.raw import Raw
from regreport.sources.reader import PREVIEW_ROWS, Hold, Loaded, Reader
from regreport.sources.store import Store


class DaskReader(Reader):
    def __init__(self, frame: Any, engine: Dask) -> None:
        self.frame, self.engine = frame, engine
        self.empty = PandasReader(frame._meta)
        self.names = self.empty.names

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        partitions = [(partition,) for partition in self._only(wanted).to_delayed()]
        pieces = self.engine.calls(
            lambda frame: _load(PandasReader(frame), wanted, as_text, hold), partitions
        )
        return _describe(self.engine, pieces)

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        chosen = self._only(wanted)
        head = chosen.partitions[0].map_partitions(lambda rows: rows.iloc[:PREVIEW_ROWS], meta=chosen._meta)
        return PandasReader(head.compute(scheduler=self.engine.scheduler)).peek(wanted)

    def _only(self, wanted: Sequence[str]) -> Any:
        """The index comes along by itself."""
        places = set(self.places(wanted).values())
        return self.frame[[name for place, name in enumerate(self.frame.columns) if place in places]]


def load_on_workers(
    engine: Dask, tables: Sequence[Reader], wanted: Sequence[str], as_text: Collection[str], hold: Hold
) -> Loaded:
    """Workers read Parquet a row group at a time, and parse any other file once and keep it."""
    loaded = Loaded(in_memory=False)
    if all(isinstance(table, ParquetReader) for table in tables):
        for table in tables:
            loaded.extend(table.load(wanted, as_text, Store(-1), hold))
        return loaded
    pieces = engine.calls(
        partial(_load, wanted=wanted, as_text=as_text, hold=hold), [(table,) for table in tables]
    )
    return _describe(engine, engine.keep(pieces))


def _load(table: Reader, wanted: Sequence[str], as_text: Collection[str], hold: Hold) -> Loaded:
    return table.load(wanted, as_text, Store(math.inf), hold)


def _describe(engine: Dask, pieces: list[Any]) -> Loaded:
    """One part per piece, of which only the size and the notes come back."""
    loaded = Loaded(in_memory=False)
    outlines = engine.fold(
        lambda piece: [replace(piece, parts=[], sizes=[sum(piece.sizes)])],
        [(piece,) for piece in pieces],
    )
    for outline in outlines:
        loaded.extend(outline)
    loaded.parts = engine.calls(_as_part, [(piece,) for piece in pieces])
    return loaded


def _as_part(piece: Loaded) -> Part:
    def chunks() -> Iterator[Chunk[Any]]:
        start = 0
        for part, size in zip(piece.parts, piece.sizes):
            yield from (Chunk(chunk.positions + start, chunk.columns) for chunk in part())
            start += size

    return chunks
