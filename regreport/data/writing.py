"""Writing results: whole or not at all, and never over an input."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regreport.errors import RegreportError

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
    from pyarrow import csv, parquet

    as_parquet = Path(path).suffix.lower() in (".parquet", ".pq")
    if not as_parquet and Path(path).suffix.lower() not in ("", ".csv", ".txt"):
        raise RegreportError(f"Cannot write rows to {path}: name a .csv or a .parquet file.")
    with atomically(path, inputs) as file, ExitStack() as stack:
        writer: Any = None
        for frame in frames:
            table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
            if not as_parquet:
                names = _defused(pa.array(table.column_names)).to_pylist()
                table = pa.table([_defused(column) for column in table.columns], names=names)
            if writer is None:
                # Trying a dictionary on columns of doubles takes most of the time, and never pays.
                open_writer = (
                    partial(parquet.ParquetWriter, use_dictionary=False) if as_parquet else csv.CSVWriter
                )
                writer = stack.enter_context(open_writer(file, table.schema))
                schema = table.schema
            try:
                writer.write_table(table.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise RegreportError(
                    f"Cannot write {path}: a column changes its type midway ({error})."
                ) from None


def _defused(column: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    return pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
