"""Writing results: whole or not at all, and never over an input."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regreport.engine.threads import in_threads
from regreport.errors import RegreportError
from regreport.sources.raw import is_text

Destination = str | os.PathLike[str]


def refuse_overwrite(path: Destination, inputs: Iterable[Path]) -> None:
    target = Path(path).expanduser()
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise RegreportError(f"Writing {path} would overwrite an input. Choose another name.")


@contextmanager
def atomically(path: Destination, inputs: Iterable[Path] = ()) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete. `-` is standard output."""
    if os.fspath(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    refuse_overwrite(path, inputs)
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a device or a pipe must not be replaced by a file
            with target.open("wb") as file:
                yield file
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RegreportError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_text(path: Destination, text: str, inputs: Iterable[Path] = ()) -> None:
    with atomically(path, inputs) as file:
        file.write(text.encode())


def write_frames(path: Destination, frames: Iterable[pd.DataFrame], inputs: Iterable[Path] = ()) -> None:
    """Parquet or CSV, by the path's extension, a frame at a time."""
    write = _WRITERS.get(Path(path).suffix.lower())
    if not write:
        raise RegreportError(f"Cannot write rows to {path}: name a .csv or a .parquet file.")
    with atomically(path, inputs) as file:
        write(file, frames)


def _write_csv(file: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    from pyarrow import csv

    def spell(place: int, frame: pd.DataFrame) -> Any:
        table, text = _to_arrow(frame), pa.BufferOutputStream()
        names = _defused(pa.array(table.column_names)).to_pylist()
        safe = pa.table(list(map(_defused, table.columns)), names=names)
        csv.write_csv(safe, text, csv.WriteOptions(include_header=place == 0))
        return text.getvalue()

    file.writelines(in_threads(spell, enumerate(frames)))


def _write_parquet(file: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = in_threads(_to_arrow, zip(frames))
    first = next(tables)
    # Trying a dictionary on columns of doubles takes most of the time, and never pays.
    with closing(tables), ParquetWriter(file, first.schema, use_dictionary=False) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(first.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise RegreportError(
                    f"A column changes its type midway ({error}). Write CSV instead."
                ) from None


_WRITERS = {
    "": _write_csv,
    ".csv": _write_csv,
    ".txt": _write_csv,
    ".parquet": _write_parquet,
    ".pq": _write_parquet,
}


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.table({name: pa.array(column, from_pandas=True) for name, column in frame.items()})


def _defused(column: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not is_text(column):
        return column
    return pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
