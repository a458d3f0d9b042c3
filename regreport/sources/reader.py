"""What every source offers: column names at once, and the chosen columns on request."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from regreport.engine.stream import Part
from regreport.errors import RegreportError
from regreport.sources.raw import Raw
from regreport.sources.store import Store
from regreport.spelling.names import Names

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_ROWS = 50
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}

Hold = Callable[[Any], Any]  # what a typed source makes of each column: `to_raw` or `as_stored`


@dataclass
class Loaded:
    parts: list[Part] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    in_memory: bool = True
    all_numbers: bool = False  # known from the schema, so that a glance can replace the survey
    notes: list[str] = field(default_factory=list)
    totals: list[tuple[int, str]] = field(default_factory=list)  # closing rows labelled as sums

    def extend(self, other: "Loaded") -> None:
        self.totals += [(sum(self.sizes) + position, label) for position, label in other.totals]
        self.all_numbers = other.all_numbers and (self.all_numbers or not self.parts)
        self.parts += other.parts
        self.sizes += other.sizes
        self.in_memory &= other.in_memory
        self.notes += [note for note in other.notes if note not in self.notes]


class Reader(ABC):
    names: Names
    title = "the data"
    index: "pd.Index[Any] | None" = None
    typed = True  # the source says which columns are text
    decimal: str | None = None  # the mark that the source's cells agree on
    doubts_point = False  # 1.234 could as well be a thousand and more
    labels: Mapping[str, str] = MappingProxyType({})  # by column name: its variable label or its question
    bookkeeping: Collection[str] = ()  # columns that a survey tool adds to the answers

    @abstractmethod
    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        """The wanted columns, under the names they were asked for by."""

    def places(self, wanted: Sequence[str]) -> dict[str, int]:
        return {name: self.names.place(name, self.title) for name in wanted}

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        """The first rows of these columns, numbers and all. A source that cannot tell gives none."""
        return {}


def unpacked(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression=COMPRESSIONS.get(path.suffix.lower()))


def format_of(path: Path) -> str:
    """The extension in lower case, under that of any compression."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Readers raise errors of many classes; each becomes a message that names the file."""
    try:
        yield
    except (RegreportError, MemoryError):
        raise
    except Exception as error:
        reason = (getattr(error, "strerror", None) or str(error) or type(error).__name__).splitlines()[0]
        way_out = "Check that it is whole, and in the format that its name suggests."
        if isinstance(error, UnicodeError) or "UTF8" in reason or "encoding" in reason:
            way_out = (
                "Name the encoding of its language: `--encoding cp1252` for Western European, cp1250 for "
                "Central European, cp1251 for Cyrillic, cp1253 for Greek, cp1254 for Turkish, cp932 for "
                "Japanese, gbk for Chinese or cp949 for Korean."
            )
        elif isinstance(error, OSError) and error.errno:
            way_out = "Check its permissions, and that the disk has room."
        raise RegreportError(f"Cannot read {path.name}: {reason.rstrip('.')[:200]}. {way_out}") from error


def stamp(path: Path) -> tuple[int, int]:
    """What changes when a file does."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def require_unchanged(path: Path, before: tuple[int, int]) -> None:
    if not path.exists() or stamp(path) != before:
        raise RegreportError(f"{path.name} changed while it was being read. Run again once it is complete.")
