"""From whatever the user passed as `data` to one stream of raw rows."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regreport.engine.runners import Dask, Threads
from regreport.engine.stream import Stream
from regreport.errors import RegreportError, flag, listing, near_miss
from regreport.options import Options
from regreport.sources.excluding import excluded_numbers
from regreport.sources.finding import ARROW, PACKAGES, PARQUET, WORKBOOKS, find_files, name_of
from regreport.sources.frames import ArrowReader, PandasReader
from regreport.sources.raw import to_raw
from regreport.sources.reader import Hold, Loaded, Reader, format_of, reading_file, unpacked
from regreport.sources.store import Store


@dataclass(frozen=True)
class Source:
    """One table, or several files with the same columns. The first speaks for all."""

    tables: Sequence[Reader]
    options: Options
    name: str | None = None  # by which a command would find it again
    paths: Sequence[Path] = ()
    dask: Dask | None = None
    scratch: Any = field(default=None, repr=False)  # keeps a copy of standard input alive

    @property
    def first(self) -> Reader:
        return self.tables[0]

    def stream(
        self, wanted: Sequence[str], as_text: Collection[str], hold: Hold = to_raw
    ) -> tuple[Stream, Loaded]:
        loaded = self._load(wanted, as_text, hold)
        excluded = excluded_numbers(self.options, self.first.index)
        kept = {value.casefold() for value in self.options.keep}
        if max(excluded, default=0) > sum(loaded.sizes):
            raise RegreportError(
                f"Cannot exclude row {max(excluded)}: the data has {sum(loaded.sizes)} rows."
            )
        summing = {
            position: label
            for position, label in sorted(loaded.totals)
            if position + 1 not in excluded and not kept & {label.casefold(), *label.casefold().split()[-1:]}
        }
        if summing:
            labels = list(dict.fromkeys(summing.values()))
            raise totals_error(list(summing), f"labelled {listing(labels, 4)}", labels[0].split()[-1])
        parts = list(zip(loaded.parts, accumulate(loaded.sizes, initial=0)))
        stream = Stream(parts, self.dask or Threads(), in_memory=loaded.in_memory, index=self.first.index)
        return (stream.without(np.array(excluded) - 1) if excluded else stream), loaded

    def _load(self, wanted: Sequence[str], as_text: Collection[str], hold: Hold) -> Loaded:
        if self.dask and self.paths:
            from regreport.sources.remote import load_on_workers

            return load_on_workers(self.dask, self.tables, wanted, as_text, hold)
        loaded, store = Loaded(), Store(self.options.memory * 2**20)
        for table in self.tables:
            loaded.extend(table.load(wanted, as_text, store, hold))
        return loaded


def totals_error(positions: Sequence[int], evidence: str, label: str) -> RegreportError:
    numbers = [position + 1 for position in positions]
    rows = f"Row {numbers[0]} is" if len(numbers) == 1 else f"Rows {listing(numbers, mark='')} are"
    way_out = flag("exclude_rows", numbers) if len(numbers) <= 50 else "an editor"
    return RegreportError(
        f"{rows} {evidence}. A totals row is no observation: leave it out with {way_out}, "
        f"or keep it with {flag('keep', label)}."
    )


def open_source(data: Any, options: Options) -> Source:
    if isinstance(data, str | os.PathLike):
        return _open_files(os.fspath(data), options)
    if type(data).__module__.startswith("dask"):
        from regreport.sources.remote import DaskReader

        dask = Dask(options.scheduler)
        return Source([DaskReader(data, dask)], options, dask=dask)
    if options.scheduler:
        raise RegreportError("`scheduler` needs files or a Dask frame; this data is in memory already.")
    table = _in_memory(data)
    table.decimal = options.decimal
    return Source([table], options)


def _in_memory(data: Any) -> Reader:
    if isinstance(data, pd.DataFrame):
        return PandasReader(data)
    try:
        if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series | pa.ChunkedArray):
            if hasattr(data, "to_frame"):
                raise RegreportError("a Series is one column, so pass its whole frame")
            return ArrowReader(pa.table(data), borrowed=True)
        if isinstance(data, Mapping):
            lone_row = all(np.ndim(value) == 0 for value in data.values())
            return PandasReader(pd.DataFrame([data] if lone_row else dict(data)))
        if isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
            return PandasReader(pd.DataFrame(data))
    except ValueError as error:
        raise RegreportError(f"These values do not form a table: {error}.") from None
    raise RegreportError(
        f"Data must be a path or a pandas, Polars, Arrow or Dask frame, not {type(data).__name__}. "
        "For NumPy arrays, use `fit_arrays`; collect a lazy frame first."
    )


def _open_files(pattern: str, options: Options) -> Source:
    paths = [] if pattern == "-" else find_files(pattern)
    if pattern == "-" or (
        paths and paths[0].is_fifo()
    ):  # a pipe can be read only once; its head is read twice
        with reading_file(Path("standard input")):
            scratch = tempfile.TemporaryDirectory()
            with (path := Path(scratch.name, "standard input")).open("wb") as copy:
                shutil.copyfileobj(paths[0].open("rb") if paths else sys.stdin.buffer, copy)
        return Source([_open_file(path, options)], options, scratch=scratch)
    if not paths:
        with reading_file(folder := Path(pattern).parent):
            near = [file.name for file in folder.iterdir()] if folder.is_dir() else []
        hint = near_miss(Path(pattern).name, near)
        raise RegreportError(f"There is no data file at {pattern}. {hint}".strip())
    tables = [_open_file(path.resolve(), options) for path in paths]
    dask = Dask(options.scheduler) if options.scheduler else None
    return Source(tables, options, name_of(pattern), paths, dask)


def _open_file(path: Path, options: Options) -> Reader:
    suffix = format_of(path)
    if suffix in (".zip", ".xz", ".7z"):
        raise RegreportError(f"{path.name} is an archive. Unpack it, or compress the table with gzip.")
    table: Reader
    with reading_file(path):
        if suffix in PARQUET:
            from regreport.sources.parquet import ParquetReader

            table = ParquetReader(path)
        elif suffix in WORKBOOKS:
            from regreport.sources.workbook import WorkbookReader

            table = WorkbookReader(path, options)
        elif suffix in PACKAGES:
            from regreport.sources.packages import read_package

            table = read_package(path, options)
        elif suffix in ARROW:
            table = ArrowReader(_read_arrow(path))
        elif suffix in (".jsonl", ".ndjson", ".json"):
            from regreport.sources.records import read_records

            table = read_records(path, options)
        else:
            from regreport.sources.delimited import DelimitedReader

            table = DelimitedReader(path, options)
    table.title = path.name
    if not table.names.all:
        raise RegreportError(f"{path.name} is empty.")
    return table


def _read_arrow(path: Path) -> pa.Table:
    """Arrow's files and its streams go by the same extensions. Only a file starts with its format's name."""
    from pyarrow import feather

    with unpacked(path) as file:
        content = file.read_buffer()
    if content[:4].to_pybytes() in (b"ARRO", b"FEA1"):
        return feather.read_table(pa.BufferReader(content))
    return pa.ipc.open_stream(content).read_all()
