"""The variables used, in one compact table."""

from collections.abc import Iterator, Sequence

from regreport.report.document import Block, Paragraph
from regreport.report.formats import count, name, number, percent
from regreport.report.table import MOST_ROWS, Cell, Style, Table
from regreport.results.descriptives import Description

MOST_LEVELS = 6  # to list one by one
HEADINGS = ("Variable", "Mean or share", "Std. deviation", "Lowest", "Highest")
STYLES: Sequence[Style] = ("name", "number", "number", "number", "number")


def descriptives(variables: Sequence[Description]) -> Iterator[Block]:
    rows = [row + [Cell("")] * (len(HEADINGS) - len(row)) for v in variables for row in _rows(v)]
    yield Paragraph("In the rows used, without weights.", "quiet")
    shown = rows[:MOST_ROWS]
    yield Table(
        "Variables",
        HEADINGS,
        STYLES,
        shown,
        len(rows) - len(shown),
        layout="narrow",
    )


def _rows(variable: Description) -> Iterator[list[Cell]]:
    counts = variable.counts
    if not counts:
        yield [Cell(variable.name), *map(_amount, (variable.mean, variable.sd, variable.low, variable.high))]
    elif len(counts) > MOST_LEVELS:
        yield [Cell(f"{name(variable.name)} ({count(len(counts), 'level')})")]
    else:
        for level, rows in counts.items():
            share = rows / sum(counts.values())
            yield [Cell(f"{name(variable.name)}: {level}"), Cell(percent(share), share)]


def _amount(value: float | str) -> Cell:
    if isinstance(value, str):
        return Cell(value)
    return Cell(number(value, 1 if value.is_integer() else 3), value)
