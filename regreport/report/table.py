"""A table as a value. Every format draws the same one, so its columns are specified once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar, Generic, Literal, TypeVar

Record = TypeVar("Record")
# `prose` marks names with backticks; a `status` is drawn as a badge, and a `bar` as a length.
Style = Literal["number", "words", "prose", "code", "status", "bar"]

MOST_ROWS = 1000


@dataclass(frozen=True)
class Cell:
    text: str
    value: Any = None  # the number behind the text, or the two ends of an interval
    paste: str = ""  # a formula or an option to copy
    badge: str = ""


@dataclass(frozen=True)
class Column(Generic[Record]):
    title: str
    cell: Callable[[Record], Cell]
    style: Style = "number"


def column(
    title: str, fields: str, spell: Callable[..., str] = str, *digits: int, style: Style = "number"
) -> Column[Any]:
    """A field of each record, or two that make an interval."""
    getters = list(map(attrgetter, fields.split()))

    def cell(record: Any) -> Cell:
        values = tuple(get(record) for get in getters)
        return Cell(spell(*values, *digits), values if len(values) > 1 else values[0])

    return Column(title, cell, style)


def words(title: str, field: str, style: Style = "words") -> Column[Any]:
    return column(title, field, style=style)


@dataclass(frozen=True)
class Table:
    """The first column names each row."""

    kind: ClassVar[str] = "table"
    title: str
    headings: Sequence[str]
    styles: Sequence[Style]
    rows: Sequence[Sequence[Cell]]
    omitted: int = 0  # rows past the most that are shown
    chosen: int | None = None  # the row to set apart
    layout: str = ""  # `narrow`, or `findings` for long sentences

    @classmethod
    def of(
        cls, title: str, records: Sequence[Record], columns: Sequence[Column[Record]],
        most: int = MOST_ROWS, chosen: int | None = None, layout: str = "",
    ) -> "Table":  # fmt: skip
        rows = [[column.cell(record) for column in columns] for record in records[:most]]
        headings, styles = [column.title for column in columns], [column.style for column in columns]
        return cls(title, headings, styles, rows, len(records) - len(rows), chosen, layout)

    def share(self, row: int, place: int) -> float:
        """A cell's value over the largest in its column, which is the length of its bar."""
        largest = max(cells[place].value for cells in self.rows)
        return float(self.rows[row][place].value / largest) if largest else 0.0


def pick(columns: Sequence[Column[Record]], *titles: str) -> list[Column[Record]]:
    by_title = {column.title: column for column in columns}
    return [by_title[title] for title in titles]
