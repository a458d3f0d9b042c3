"""The files that a path, a folder or a glob stands for."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from regreport.errors import RegreportError, listing
from regreport.sources.reader import format_of

PARQUET = (".parquet", ".pq", ".parq")
ARROW = (".feather", ".arrow", ".arrows", ".ipc")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PACKAGES = (".dta", ".sav", ".zsav", ".xpt", ".sas7bdat")
PARTS = (*PARQUET, *ARROW, ".csv", ".tsv", ".gz", ".jsonl", ".ndjson")

# These keep deleted rows on disk, and only their log says which files still count.
_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}
_UNLISTED = (".", "_", "~$")  # hidden files, Spark's markers and Excel's locks


def find_files(pattern: str) -> list[Path]:
    """In order of name."""
    path = Path(pattern).expanduser()
    try:
        if path.exists() and not path.is_dir():
            return [path]
        files = sorted(set(_in_folder(path) if path.is_dir() else _matches(path)))
        _refuse_logged_tables(files)
    except OSError as error:
        raise RegreportError(f"Cannot read {error.filename or pattern}: {error.strerror}.") from None
    return files


def name_of(pattern: str) -> str:
    """Without the folders of this machine. A glob keeps its own folder, or it would match other files."""
    path = Path(pattern).expanduser()
    if path.exists():
        return path.resolve().name
    fixed = next(place for place, part in enumerate(path.parts) if glob.escape(part) != part)
    return Path(*path.parts[max(fixed - 1, 1) if path.is_absolute() else 0 :]).as_posix()


def _matches(pattern: Path) -> Iterator[Path]:
    for match in map(Path, glob.glob(str(pattern), recursive=True)):  # noqa: PTH207
        is_table = match.suffix.lower() in PARTS + WORKBOOKS + PACKAGES and not match.name.startswith("~$")
        chosen = set(match.parent.parts if is_table else match.parts) - set(pattern.parts)
        if not any(part.startswith(_UNLISTED) for part in chosen):
            yield from _in_folder(match) if match.is_dir() else [match]


def _in_folder(folder: Path) -> list[Path]:
    def stop(error: OSError) -> None:
        raise error  # to skip a folder would be to lose its rows

    files = []
    for parent, folders, names in os.walk(folder, onerror=stop):
        folders[:] = [name for name in folders if not name.startswith(_UNLISTED)]
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(_UNLISTED)]
    others = [file for file in files if format_of(file) in WORKBOOKS + PACKAGES]
    parts = [file for file in files if file.suffix.lower() in PARTS and file not in others]
    kinds = {format_of(file): file.name for file in parts[:1] + others}
    if len(kinds) > 1:  # a workbook among CSV files is as likely their copy or their codebook
        raise RegreportError(
            f"{folder} holds tables of several formats, such as {listing(kinds.values())}. Choose with a "
            f"quoted glob: '{folder / '*'}' for them all, or '{folder / f'*{next(iter(kinds))}'}'."
        )
    return parts + others


def _refuse_logged_tables(files: list[Path]) -> None:
    homes = {file.parent for file in files if file.suffix.lower() in PARQUET}
    for folder in {folder for home in homes for folder in (home.resolve(), *home.resolve().parents)}:
        for kind, log in _LOGS.items():
            if any(folder.glob(log)):
                raise RegreportError(
                    f"{folder.name} is a table in {kind} format, whose files include deleted rows. Read it "
                    f"with a {kind} library, and pass the frame or write it to one Parquet file."
                )
