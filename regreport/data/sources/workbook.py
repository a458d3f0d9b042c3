"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from regreport.data.chunks import spell
from regreport.data.names import tidy
from regreport.data.sources.grid import HEAD_ROWS, GridTable
from regreport.errors import RegreportError, suggestion
from regreport.options import Options


class WorkbookTable(GridTable):
    def __init__(self, path: Path, options: Options) -> None:
        with path.open("rb") as file, _open_book(file, path) as book:
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in _sheet_names(book, options.sheet, path)
            ]
        # A cover page or a legend is smaller than the data that it describes.
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        self.rows = [list(map(spell, row)) for row in sheet.to_python(skip_empty_area=False)]
        super().__init__(self.rows[: HEAD_ROWS + (options.header_row or 0)], path.name, options)
        self.notes.append(f"Read from sheet `{sheet.name}`" + (", the largest." if len(sheets) > 1 else "."))

    def batches(self) -> Iterator[pa.RecordBatch]:
        columns = [[cell or None for cell in column] for column in zip(*self.rows[self.header + 1 :])]
        if columns:
            yield pa.record_batch({str(i): pa.array(column, pa.string()) for i, column in enumerate(columns)})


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
