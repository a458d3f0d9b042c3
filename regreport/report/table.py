"""A table as a value. Every format draws the same one, so its columns are specified once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

Record = TypeVar("Record")
# `prose` marks names with backticks; a `status` is drawn as a badge, and a `bar` as a length.
# A `name` is that of a variable, a term or a coefficient, or several in backticks. Labels replace them.
Style = Literal["number", "words", "name", "prose", "code", "status", "bar"]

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


def words(title: str, field: str, style: Style | None = None) -> Column[Any]:
    return column(title, field, style=style or ("name" if field == "name" else "words"))


class Span(NamedTuple):
    text: str
    start: int
    width: int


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
    layout: str = ""  # `narrow`, `findings` for long sentences, or `regressions` for a column to each model
    spanners: Sequence[str] = ()  # above each heading; neighbours that are alike are joined
    rules: Sequence[int] = ()  # the rows that start a new part

    @classmethod
    def of(
        cls, title: str, records: Sequence[Record], columns: Sequence[Column[Record]],
        most: int = MOST_ROWS, chosen: int | None = None, layout: str = "",
    ) -> "Table":  # fmt: skip
        rows = [[column.cell(record) for column in columns] for record in records[:most]]
        headings, styles = [column.title for column in columns], [column.style for column in columns]
        return cls(title, headings, styles, rows, len(records) - len(rows), chosen, layout)

    @property
    def spans(self) -> list[Span]:
        runs = ((text, list(run)) for text, run in groupby(enumerate(self.spanners), lambda pair: pair[1]))
        return [Span(text, run[0][0], len(run)) for text, run in runs]

    def full_headings(self, between: str) -> Sequence[str]:
        """For a format with one row of headings."""
        return [
            between.join(filter(None, pair)) for pair in zip(self.headings, self.spanners)
        ] or self.headings

    def is_continued(self, row: int) -> bool:
        """Whether the next row has no name of its own, as the errors under an estimate have none."""
        return row + 1 < len(self.rows) and not self.rows[row + 1][0].text

    def share(self, row: int, place: int) -> float:
        """A cell's value over the largest in its column, which is the length of its bar."""
        largest = max(cells[place].value for cells in self.rows)
        return float(self.rows[row][place].value / largest) if largest else 0.0


def pick(columns: Sequence[Column[Record]], *titles: str) -> list[Column[Record]]:
    by_title = {column.title: column for column in columns}
    return [by_title[title] for title in titles]
