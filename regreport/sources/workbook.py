"""Excel and OpenDocument workbooks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from regreport.errors import RegreportError, suggestion
from regreport.options import Options
from regreport.sources.grid import HEAD_ROWS, GridReader
from regreport.spelling.labels import spell, spell_with_comma
from regreport.spelling.names import tidy
from regreport.spelling.numerals import decimal_mark


class WorkbookReader(GridReader):
    def __init__(self, path: Path, options: Options) -> None:
        with path.open("rb") as file, _open_book(file, path) as book:
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in _sheet_names(book, options.sheet, path)
            ]
        # A cover page or a legend is smaller than the data that it describes.
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        self.rows = sheet.to_python(skip_empty_area=False)
        self.head = self.rows[: HEAD_ROWS + (options.header_row or 0)]
        super().__init__([list(map(spell, row)) for row in self.head], path.name, options)
        self.notes.append(f"Read from sheet `{sheet.name}`" + (", the largest." if len(sheets) > 1 else "."))
        self.chosen_mark = options.decimal

    def first_cells(self) -> Iterable[object]:
        return chain(*self.head[self.header + 1 :])

    def batches(self) -> Iterator[pa.RecordBatch]:
        if columns := list(zip(*self.rows[self.header + 1 :])):
            yield pa.record_batch({str(place): self._column(cells) for place, cells in enumerate(columns)})

    def _column(self, cells: Sequence[Any]) -> pa.Array:
        if str in (kinds := set(map(type, cells))):
            cells = [None if cell == "" else cell for cell in cells]
            kinds = set(map(type, cells))
        if kinds <= {float, int, NoneType}:
            return pa.array(np.array(cells, float), from_pandas=True)
        mark = self.chosen_mark or decimal_mark(cells) or self.decimal
        write = spell_with_comma if mark == "," else spell
        return pa.array([None if cell is None else write(cell) for cell in cells], pa.string())


def _open_book(file: BinaryIO, path: Path) -> CalamineWorkbook:
    """By its contents, as exports are often misnamed."""
    try:
        return CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise RegreportError(
            f"Cannot read {path.name} as a workbook: {error}. It may be damaged, locked with a password, or "
            "text or HTML under another name. Open it in a spreadsheet, and save it as .xlsx or CSV."
        ) from None


def _sheet_names(book: CalamineWorkbook, wanted: str | None, path: Path) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        return names
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {tidy(name).casefold(): name for name in names}
    if found := known.get(tidy(wanted).casefold()):
        return [found]
    raise RegreportError(f"{path.name} has no sheet `{wanted}`. {suggestion(wanted, names)}")
