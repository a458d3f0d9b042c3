"""From whatever the user passed as `data` to one stream of raw rows."""

import glob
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
from regreport.sources.frames import ArrowReader, PandasReader
from regreport.sources.reader import Loaded, Reader, reading_file
from regreport.sources.store import Store

PARQUET = (".parquet", ".pq", ".parq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PACKAGES = (".dta", ".sav", ".zsav", ".xpt", ".sas7bdat")
IN_FOLDERS = (*PARQUET, ".csv", ".tsv", ".gz", ".feather", ".arrow", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Source:
    """One table, or several files with the same columns. The first speaks for all."""

    tables: Sequence[Reader]
    options: Options
    name: str | None = None  # of the file, without its folder
    paths: Sequence[Path] = ()
    dask: Dask | None = None
    scratch: Any = field(default=None, repr=False)  # keeps a copy of standard input alive

    @property
    def first(self) -> Reader:
        return self.tables[0]

    def stream(self, wanted: Sequence[str], as_text: Collection[str]) -> tuple[Stream, Loaded]:
        loaded = self._load(wanted, as_text)
        excluded = self.options.exclude_rows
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

    def _load(self, wanted: Sequence[str], as_text: Collection[str]) -> Loaded:
        if self.dask and self.paths:
            from regreport.sources.remote import load_on_workers

            return load_on_workers(self.dask, self.tables, wanted, as_text)
        loaded, store = Loaded(), Store(self.options.memory * 2**20)
        for table in self.tables:
            loaded.extend(table.load(wanted, as_text, store))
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


def find_files(pattern: str) -> list[Path]:
    """The files that a path, a folder or a glob stands for, in order of name."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.rglob("*") if file.suffix.lower() in IN_FOLDERS and file.is_file()]
        return sorted(file for file in found if not any(p[0] in "._" for p in file.relative_to(path).parts))
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _in_memory(data: Any) -> Reader:
    if isinstance(data, pd.DataFrame):
        return PandasReader(data)
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
        return ArrowReader(pa.table(data))
    try:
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
    if pattern == "-" or Path(pattern).is_fifo():  # a pipe can be read only once, and its head is read twice
        scratch = tempfile.TemporaryDirectory()
        path = Path(scratch.name, "standard input")
        with reading_file(path), path.open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer if pattern == "-" else Path(pattern).open("rb"), copy)  # noqa: SIM115
        return Source([_open_file(path, options)], options, scratch=scratch)
    paths = find_files(pattern)
    if not paths:
        folder = Path(pattern).parent
        near = [file.name for file in folder.iterdir()] if folder.is_dir() else []
        hint = near_miss(Path(pattern).name, near)
        raise RegreportError(f"There is no data file at {pattern}. {hint}".strip())
    tables = [_open_file(path.resolve(), options) for path in paths]
    dask = Dask(options.scheduler) if options.scheduler else None
    return Source(tables, options, Path(pattern).resolve().name, paths, dask)


def _open_file(path: Path, options: Options) -> Reader:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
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

            table = read_package(path)
        elif suffix in (".feather", ".arrow", ".ipc"):
            from pyarrow import feather

            table = ArrowReader(feather.read_table(path, memory_map=False))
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
