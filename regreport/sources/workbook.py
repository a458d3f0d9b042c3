"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regreport.errors import RegreportError, suggestion
from regreport.options import Options
from regreport.sources.grid import HEAD_ROWS, GridReader
from regreport.sources.reader import unpacked
from regreport.spelling.labels import spell, spell_with_comma
from regreport.spelling.names import tidy
from regreport.spelling.numerals import decimal_mark

DAY_ZERO = datetime(1899, 12, 31)
FIRST_REAL_DATE = datetime(1900, 3, 1)  # one before this is a duration that ran past 24 hours


class WorkbookReader(GridReader):
    def __init__(self, path: Path, options: Options) -> None:
        with _open_book(path) as book:
            names = _sheet_names(book, options.sheet, path)
            sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
            # A cover page or a legend holds less than the data that it describes.
            sheet = max(sheets, key=lambda sheet: sum(map(_count, sheet.to_python())))
        self.rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        self.head = self.rows[: HEAD_ROWS + (options.header_row or 0)]
        super().__init__([list(map(spell, row)) for row in self.head], path.name, options)
        self.notes.append(f"Read from sheet `{sheet.name}`" + (", the largest." if len(names) > 1 else "."))
        self.chosen_mark = options.decimal
        with suppress(MergedCellsNotSupported):
            self._fill_merged(sheet)

    def _fill_merged(self, sheet: CalamineSheet) -> None:
        """A merged cell stands for its whole range, unless it is a title or a note across the table."""
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            rows = self.rows[top : bottom + 1]
            if top > self.header and rows and _count(rows[0]) > 1:
                for row in rows:
                    row[left : right + 1] = rows[0][left : left + 1] * len(row[left : right + 1])

    def first_cells(self) -> Iterable[object]:
        return chain(*self.head[self.header + 1 :])

    def batches(self) -> Iterator[pa.RecordBatch]:
        if columns := list(zip(*self.rows[self.header + 1 :])):
            yield pa.record_batch({str(place): self._column(cells) for place, cells in enumerate(columns)})

    def _column(self, cells: Sequence[Any]) -> pa.Array:
        cells = [None if cell == "" else cell for cell in cells]
        if any(isinstance(cell, timedelta) for cell in cells) or _run_past_a_day(cells):
            cells = list(map(_in_days, cells))
        if all(cell is None or type(cell) in (float, int) for cell in cells):
            return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
        mark = self.chosen_mark or decimal_mark(cells) or self.decimal
        write = spell_with_comma if mark == "," else spell
        return pa.array([None if cell is None else write(cell) for cell in cells], pa.string())


def _count(row: Sequence[Any]) -> int:
    return len(row) - row.count("")


def _run_past_a_day(cells: Sequence[Any]) -> bool:
    """Times of day beside dates early in 1900, as a format such as `h:mm` stores durations."""
    dates = [cell for cell in cells if isinstance(cell, date)]
    early = all(day.toordinal() < FIRST_REAL_DATE.toordinal() for day in dates)
    return bool(dates) and early and any(isinstance(cell, time) for cell in cells)


def _in_days(cell: Any) -> Any:
    if isinstance(cell, time):
        cell = datetime.combine(DAY_ZERO, cell)
    elif type(cell) is date:
        cell = datetime.combine(cell, time())
    if isinstance(cell, datetime) and cell < FIRST_REAL_DATE:
        cell -= DAY_ZERO
    return cell / timedelta(days=1) if isinstance(cell, timedelta) else cell


def _open_book(path: Path) -> CalamineWorkbook:
    """By its contents, as exports are often misnamed."""
    try:
        with unpacked(path) as file:
            return CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
    except CalamineError as error:
        raise RegreportError(
            f"Cannot read {path.name} as a workbook: {error}. It may be damaged, locked with a password, or "
            "text or HTML under another name. Open it in a spreadsheet, and save it as .xlsx or CSV."
        ) from None


def _sheet_names(book: CalamineWorkbook, wanted: str | None, path: Path) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet for sheet in tables if sheet.visible == SheetVisibleEnum.Visible]
        return [sheet.name for sheet in visible or tables]
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {tidy(name).casefold(): name for name in names}
    if found := known.get(tidy(wanted).casefold()):
        return [found]
    raise RegreportError(f"{path.name} has no sheet `{wanted}`. {suggestion(wanted, names)}")
