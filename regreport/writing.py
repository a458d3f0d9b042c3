"""Writing results: whole or not at all, and never over an input."""

import os
import secrets
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regreport.engine.threads import in_threads
from regreport.errors import RegreportError
from regreport.sources.raw import is_text, to_strings

Destination = str | os.PathLike[str]

_SIGNED_NUMBER = r"^ *[-+][$€£]?[.,]?\d[\d.,\p{Zs}]*([eE][-+]?\d+)?[%€]? *$"


def refuse_overwrite(path: Destination, inputs: Iterable[Path]) -> None:
    target = Path(path).expanduser()
    with _writing(path):
        if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
            raise RegreportError(f"Writing {path} would overwrite an input. Choose another name.")


@contextmanager
def atomically(path: Destination, inputs: Iterable[Path] = (), append: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete. A stream, such as `-`, is only added to."""
    if os.fspath(path) != "-":
        refuse_overwrite(path, inputs)
    with _writing(path), _open(path, append) as file:
        yield file
        file.flush()


def write_text(path: Destination, text: str, inputs: Iterable[Path] = (), append: bool = False) -> None:
    with atomically(path, inputs, append) as file:
        file.write(text.encode())


@contextmanager
def _writing(path: Destination) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = "to standard output" if os.fspath(path) == "-" else path
        raise RegreportError(f"Cannot write {place}: {error.strerror or error}.") from None


def _open(path: Destination, append: bool) -> AbstractContextManager[IO[bytes]]:
    target, is_dash = Path(path).expanduser(), os.fspath(path) == "-"
    if is_dash and sys.stdout is not sys.__stdout__:
        return nullcontext(sys.stdout.buffer)
    if descriptor := 1 if is_dash else _standard_stream(target):
        sys.stdout.flush()
        # With a buffer of its own, a failed write leaves nothing for Python to fail on again at exit.
        return open(descriptor, "wb", closefd=False)
    target.parent.mkdir(parents=True, exist_ok=True)
    is_stream = target.parent == Path("/dev/fd") or (target.exists() and not target.is_file())
    return target.open("ab") if append or is_stream else _draft(target.resolve())


def _standard_stream(target: Path) -> int | None:
    """The descriptor, if this is where standard output or standard error already goes."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(target.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _draft(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_frames(path: Destination, frames: Iterable[pd.DataFrame], inputs: Iterable[Path] = ()) -> None:
    """Parquet or CSV, by the path's extension, a frame at a time."""
    write = _WRITERS.get(Path(path).suffix.lower())
    if not write:
        raise RegreportError(f"Cannot write rows to {path}: name a .csv or a .parquet file.")
    try:
        with atomically(path, inputs) as file:
            write(file, frames)
    finally:
        # A notebook keeps the traceback, and with it a pass that would go on holding BLAS to one thread.
        if isinstance(frames, Generator):
            frames.close()


def _write_csv(file: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    from pyarrow import csv

    def spell(place: int, frame: pd.DataFrame) -> Any:
        table, text = _to_arrow(frame), pa.BufferOutputStream()
        names = _defused(pa.array(table.column_names)).to_pylist()
        safe = pa.table(list(map(_defused, table.columns)), names=names)
        csv.write_csv(safe, text, csv.WriteOptions(include_header=place == 0))
        return text.getvalue()

    with closing(in_threads(spell, enumerate(frames))) as texts:
        file.writelines(texts)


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
    """A leading apostrophe keeps a spreadsheet from running text as a formula. A number is none."""
    kind = column.type
    if pa.types.is_duration(kind):  # Arrow would write a count, without its unit
        return pa.array(column.to_pandas().astype("str"))
    if not (pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or is_text(column)):
        column = to_strings(column)
    if not is_text(column):
        return column
    defused = pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
    return pc.if_else(pc.match_substring_regex(column, _SIGNED_NUMBER), column, defused)
