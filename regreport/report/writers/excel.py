"""An Excel workbook: the answer first, then a sheet for each table, and last the notes.

Text is written as text, so none is run as a formula. Numbers are whole, and formatted as the page shows them.
"""

import io
import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from numbers import Real
from typing import Any

from xlsxwriter import Workbook

from regreport.report.document import (
    Alert,
    Block,
    Code,
    Document,
    Gallery,
    Glance,
    Heading,
    Paragraph,
    RankedList,
)
from regreport.report.formats import MISSING, count, printable
from regreport.report.table import Cell, Table
from regreport.report.writers.html import Page

WIDEST = 70  # characters of a column; longer text wraps
PROSE_WIDTH = 100
LINE = 15  # points
LONGEST_NAME = 31  # of a sheet
CREATED = datetime(2000, 1, 1)  # not read from a clock, so that output is repeatable
_NUMBER = re.compile(r"(?P<before>[^\d<>+−]*)(?P<sign>[+−]?)[\d,]+(?P<places>\.\d+)?(?P<after>[%*)\]]*)")

Line = tuple[str, dict[str, Any]]
BOLD, QUIET, CODE = {"bold": True}, {"font_color": "#5b6675"}, {"font_name": "Consolas"}
TITLE = BOLD | {"font_size": 14}


def as_excel(document: Document, page: Page) -> bytes:
    buffer, title = io.BytesIO(), page.title or document.title
    with Workbook(buffer, {"in_memory": True}) as workbook:
        properties = {"title": printable(title), "author": printable(page.author or ""), "created": CREATED}
        workbook.set_properties(properties)
        book = _Book(workbook)
        opening, *rest = document.sections
        first = opening.blocks[0]
        if isinstance(first, Table) and not rest:  # a table on its own has its notes beneath it
            book.table(first, [line for block in opening.blocks[1:] for line in _lines(block)], title)
        else:
            byline = " · ".join(filter(None, [page.author, page.date]))
            head: list[Line] = [
                (title, TITLE),
                (document.formula, CODE),
                (_plain(document.about), QUIET),
                (byline, QUIET),
            ]
            book.prose("Answer", [*head, *(line for block in opening.blocks for line in _lines(block))])
            for table in (t for section in document.sections for b in section.blocks for t in _tables(b)):
                book.table(table)
            notes: list[Line] = []
            for section in rest:
                notes += [(section.title, TITLE), *(line for b in section.blocks for line in _lines(b))]
            book.prose("Notes", notes)
    return buffer.getvalue()


def _tables(block: Block) -> Iterator[Table]:
    match block:
        case Table():
            yield block
        case RankedList():
            yield block.as_table()
        case Gallery():
            yield from (item for item in block.items if isinstance(item, Table))


def _lines(block: Block) -> Iterator[Line]:
    match block:
        case Heading():
            yield block.text, BOLD
        case Paragraph():
            yield _plain(block.text), QUIET if block.tone == "quiet" else {}
        case Alert():
            yield from ((f"{block.title} {_plain(block.text)}".strip(), {}), (block.paste, CODE))
        case Code():
            yield from ((line, CODE) for line in block.text.splitlines())
        case Glance():
            yield " · ".join(f"{fact.label}: {fact.value}" for fact in block.facts), {}


def _plain(sentence: str) -> str:
    return sentence.replace("`", "")


class _Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._formats: dict[tuple[Any, ...], Any] = {}

    def prose(self, name: str, lines: Sequence[Line]) -> None:
        sheet = self._sheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.set_column(0, 0, PROSE_WIDTH)
        for row, (text, look) in enumerate(line for line in lines if line[0]):
            sheet.write_string(row, 0, printable(text), self._format(text_wrap=True, **look))
            sheet.set_row(row, _height(text, PROSE_WIDTH) + LINE / 2)

    def table(self, table: Table, notes: Sequence[Line] = (), title: str = "") -> None:
        """A column with intervals becomes two, so that both ends are numbers."""
        sheet, places = self._sheet(table.title), range(len(table.headings))
        spans = [
            1 + any(isinstance(c[i].value, tuple) for c in table.rows) * _is_numeric(table, i) for i in places
        ]
        starts = [sum(spans[:place]) for place in (*places, len(places))]
        is_centred, top = table.layout == "regressions", int(bool(title))
        if title:
            sheet.write_string(0, 0, printable(title), self._format(**TITLE))
        look: dict[str, Any]
        for text, start, width in table.spans:
            look = {"align": "center", "top": 1, "text_wrap": True} | BOLD
            self._put(sheet, top, range(starts[start], starts[start + width]), Cell(text), look)
        top += bool(table.spans)
        widths: list[int] = []
        heights = [LINE] * len(table.rows)
        for place, (heading, style) in enumerate(zip(table.headings, table.styles)):
            columns, is_numeric = range(starts[place], starts[place + 1]), _is_numeric(table, place)
            look = {"align": ("center" if is_centred else "right") if is_numeric else "left"}
            look |= {"indent": int(place > 0 and not is_numeric)}
            ends = [f"{heading}, {end}" for end in ("from", "to")]
            heads = ends if len(columns) > 1 and not is_centred else [heading]
            for part, text in zip([columns] if len(heads) == 1 else [columns[:1], columns[1:]], heads):
                self._put(sheet, top, part, Cell(text), look | BOLD | {"bottom": 1})
            cells = [_shown(cells[place], style) for cells in table.rows]
            for row, cell in enumerate(cells):
                rules = {"top": int(row in table.rules), "bottom": int(is_centred and row == len(cells) - 1)}
                emphasis: dict[str, int] = {"text_wrap": not is_numeric, "bold": row == table.chosen}
                heights[row] = max(heights[row], _height(cell.text, WIDEST))
                self._put(sheet, top + 1 + row, columns, cell, look | rules | emphasis)
            above = (len(span.text) // span.width for span in table.spans if span.start == place)
            longest = max([*above, *map(len, heads), *(len(cell.text) // len(columns) for cell in cells), 8])
            widths += [min(longest + 3, WIDEST)] * len(columns)
        for place, width in enumerate(widths):
            sheet.set_column(place, place, width)
        for row, height in enumerate(heights, top + 1):
            sheet.set_row(row, height)
        if table.omitted:
            notes = [(f"And {count(table.omitted, 'more row')}, which the JSON gives.", QUIET), *notes]
        for row, (text, look) in enumerate(notes, top + len(table.rows) + 2):
            self._put(sheet, row, range(len(widths)), Cell(text), look | {"text_wrap": True})
            sheet.set_row(row, _height(text, sum(widths)))
        sheet.freeze_panes(top + 1, 1)
        sheet.repeat_rows(0, top)
        if sum(widths) > PROSE_WIDTH:
            sheet.set_landscape()

    def _put(self, sheet: Any, row: int, columns: range, cell: Cell, look: dict[str, Any]) -> None:
        if isinstance(cell.value, tuple) and len(columns) > 1:
            texts = re.split(" to |, ", cell.text)
            for place, (text, end) in enumerate(zip((texts[0], texts[-1]), cell.value)):
                self._put(sheet, row, columns[place : place + 1], Cell(text, end), look)
            return
        if len(columns) > 1:
            sheet.merge_range(row, columns[0], row, columns[-1], "", self._format(**look))
        value: Any = cell.value
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            spelling = _number_format(cell.text, float(value))
            sheet.write_number(row, columns[0], value, self._format(num_format=spelling, **look))
        elif cell.text and (cell.text != MISSING or look["align"] != "right"):
            sheet.write_string(row, columns[0], printable(cell.text), self._format(**look))
        else:
            sheet.write_blank(row, columns[0], None, self._format(**look))

    def _sheet(self, title: str) -> Any:
        stem = re.sub(r"[\[\]:*?/\\']", " ", printable(title)).strip() or "Table"
        taken = {sheet.name.casefold() for sheet in self._workbook.worksheets()}
        endings = ("", *(f" {number}" for number in range(2, len(taken) + 3)))
        names = (stem[: LONGEST_NAME - len(ending)] + ending for ending in endings)
        sheet = self._workbook.add_worksheet(next(name for name in names if name.casefold() not in taken))
        sheet.fit_to_pages(1, 0)
        sheet.set_header("&C&A")
        return sheet

    def _format(self, **look: Any) -> Any:
        if (key := tuple(look.items())) not in self._formats:
            self._formats[key] = self._workbook.add_format({"valign": "top"} | look)
        return self._formats[key]


def _height(text: str, width: int) -> int:
    """Not every spreadsheet makes a row grow to its wrapped text. Lines break short of the width."""
    return LINE * max(math.ceil(len(text) / (0.85 * width)), 1)


def _is_numeric(table: Table, place: int) -> bool:
    return table.styles[place] in ("number", "bar")


def _shown(cell: Cell, style: str) -> Cell:
    if style in ("number", "bar"):
        return cell
    text = _plain(cell.text) if style == "prose" else cell.text
    return Cell(text + f" ({cell.badge})" * bool(cell.badge) + f" → {cell.paste}" * bool(cell.paste))


def _number_format(text: str, value: float) -> str:
    """One that shows the value as `text` does. A bound such as `<0.001` gives way to the number itself."""
    if not (spelt := _NUMBER.fullmatch(text)):
        return "0.00%" if text.endswith("%") and abs(value) <= 1 and text[0] in "<>" else "0.0E+00"
    digits, after = "#,##0" + re.sub(r"\d", "0", spelt["places"] or ""), spelt["after"]
    digits = digits if "," in text else digits.removeprefix("#,##")
    if after == "%":  # of a share, or of an effect that is in percent already
        shown = float(re.sub(r"[^\d.]", "", text))
        if abs(100 * abs(value) - shown) < abs(abs(value) - shown):
            digits, after = f"{digits}%", ""
    before, after = (f'"{words}"' if words else "" for words in (spelt["before"], after))
    signs = ("+" * (spelt["sign"] == "+"), "-", "")  # of a positive number, a negative one and zero
    return ";".join(f"{before}{sign}{digits}{after}" for sign in signs)
