"""Text and tables for a terminal. Text goes in as `Text`, so that no name is ever read as markup."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

MOST_ROWS = 60
STYLES = {
    "matters": "bold green",
    "entangled": "yellow",
    "problem": "bold red",
    "fail": "bold red",
    "warn": "yellow",
}
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")

Record = Mapping[str, Any]
Columns = Mapping[str, Callable[[Record], str]]  # by title


def plain(text: object, style: str = "") -> Text:
    return Text(str(text).translate(_CONTROLS), style)


def prose(text: str, style: str = "") -> Text:
    return Text.assemble(
        *(plain(piece, "bold" if i % 2 else "") for i, piece in enumerate(text.split("`"))), style=style
    )


def table(records: Sequence[Record], words: Columns, numbers: Columns) -> Table:
    """Columns of `words`, which may wrap, and then columns of `numbers`."""
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    columns = {**words, **numbers}
    for title in columns:
        result.add_column(plain(title), justify="left" if title in words else "right", overflow="fold")
    for record in records[:MOST_ROWS]:
        cells = (spell(record) for spell in columns.values())
        result.add_row(*(plain(text, STYLES.get(text, "")) for text in cells))
    if len(records) > MOST_ROWS:
        result.add_row(plain(f"and {len(records) - MOST_ROWS:,} more", "dim"))
    return result


def cell(key: str, spell: Callable[..., str] = str, *digits: int) -> Callable[[Record], str]:
    return lambda record: spell(record[key], *digits)


def as_text(renderable: RenderableType) -> str:
    buffer = io.StringIO()
    Console(file=buffer, width=110, color_system=None, force_jupyter=False).print(renderable, crop=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())
