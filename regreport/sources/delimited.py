"""Delimited text, plain or compressed, parsed once by Arrow."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from regreport.errors import RegreportError
from regreport.options import Options
from regreport.sources.grid import HEAD_ROWS, GridReader, is_note
from regreport.sources.headers import NUMBER
from regreport.sources.reader import Hold, Loaded, reading_file, require_unchanged, stamp, unpacked
from regreport.sources.separators import choose_separator, is_aligned, squeeze
from regreport.sources.store import Store
from regreport.spelling.numerals import MISSING

HEAD_BYTES = 2**20
BLOCK_BYTES = 2**20
# Left free, the detector takes a lone degree sign for Chinese or for Central European text.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class OpenQuoteError(RegreportError):
    """A quote that takes in the rows below it."""


class DelimitedReader(GridReader):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.stamp = path, stamp(path)
        with unpacked(path) as file:
            head = file.read(HEAD_BYTES)
        if len(head) == HEAD_BYTES:  # end on a whole line, and so on a whole character
            head = head[: (max(head.rfind(b"\n"), head.rfind(b"\r")) + 1) // 2 * 2] or head
        best = from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
        self.encoding = options.encoding or (best.encoding if best else "utf_8")
        _refuse_other_formats(head.decode(self.encoding, "replace"), path)
        text = head.decode(self.encoding).removeprefix("\ufeff")
        lines = list(islice(io.StringIO(text, newline=""), HEAD_ROWS + (options.header_row or 0)))
        csv.field_size_limit(max(csv.field_size_limit(), HEAD_BYTES))  # it has no setting per reader
        self.sep = choose_separator(lines, path.name, options)
        self.aligned = self.sep == " " and is_aligned(lines)
        if self.aligned:
            lines = list(map(squeeze, lines))
        reader = csv.reader(lines, delimiter=self.sep)
        records = [(record, reader.line_num) for record in reader]
        super().__init__([record for record, _ in records], path.name, options)
        self.skipped_lines = records[self.header][1]
        self.has_rows = any(line.strip() for line in lines[self.skipped_lines :])
        self.block_bytes = max(BLOCK_BYTES, 64 * max(map(len, lines)))
        self.doubts_point = self.sep == ";"
        self.ragged: Any = None
        self.quoted = True
        self.numeric = {place for place, cells in enumerate(zip(*self.body[:20])) if _are_numbers(cells)}

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        with reading_file(self.path):
            try:
                return super().load(wanted, as_text, store, hold)
            except OpenQuoteError:
                if self.sep != "\t":
                    raise
            self.quoted = False  # many programs write tabs between fields, and quote nothing
            self.notes.append("Quotation marks were read as ordinary text.")
            return super().load(wanted, as_text, store, hold)

    def batches(self) -> Iterator[pa.RecordBatch]:
        if not self.has_rows:
            return
        fields = [str(place) for place in range(len(self.names.all))]
        try:
            for batch in arrow_csv.open_csv(
                self._open(),
                arrow_csv.ReadOptions(
                    column_names=fields,
                    skip_rows=self.skipped_lines,
                    encoding=self.encoding.replace("_", "-"),
                    block_size=self.block_bytes,
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.sep,
                    quote_char=self.quoted and '"',
                    newlines_in_values=self.quoted,
                    invalid_row_handler=self._odd_row,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(fields, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,  # only columns that stay text need it
                ),
            ):
                self._refuse_swallowed_rows(batch)
                yield batch
        except pa.ArrowInvalid:
            if (row := self.ragged) is None:
                raise
            if self.quoted and "\n" in row.text.strip() and row.text.count('"') % 2:
                raise self._open_quote(row.text) from None
            raise RegreportError(
                f"A row of {self.title} has {row.actual_columns} fields where the others have "
                f"{row.expected_columns}: {row.text[:80]!r}. Mend that row; if it is the last, "
                "the file may have been cut short."
            ) from None
        require_unchanged(self.path, self.stamp)

    def _open(self) -> pa.NativeFile:
        file = unpacked(self.path)
        if not self.aligned:
            return file
        return pa.BufferReader(squeeze(file.read().decode(self.encoding)).encode(self.encoding))

    def _odd_row(self, row: Any) -> str:
        if not row.text.strip(self.sep + ' \t"\x1a'):
            return "skip"
        is_remark = row.text.startswith("#") or (row.actual_columns == 1 and is_note([row.text]))
        if is_remark and not self._holds_rows(row.text, 0):
            self.notes.append("Lines of notes were skipped.")
            return "skip"
        self.ragged = row
        return "error"

    def _refuse_swallowed_rows(self, batch: pa.RecordBatch) -> None:
        """A quote left open takes in the rows down to the next one, and the field count may still fit."""
        for place in {*range(batch.num_columns)} - self.numeric | {batch.num_columns - 1}:
            column = batch.column(place)
            text = column.buffers()[-1].to_pybytes()  # far quicker than asking cell by cell
            if b"\n" in text or b"\r" in text:
                for cell in column.filter(pc.match_substring(column, self.sep)).to_pylist():
                    if self._holds_rows(cell, place):
                        raise self._open_quote(cell)

    def _holds_rows(self, cell: str, place: int) -> bool:
        """Whether a cell's lines are rows, with numbers where the table has them. An address's are not."""
        lines = [line.split(self.sep) for line in (self.sep * place + cell).splitlines()]
        width = len(self.names.all)
        rows = [row for row in lines if len(row) == width] + [
            row for row in lines[-1:] if len(row) == place + 1
        ]
        if len(lines) < 2 or not self.numeric:
            return any(len(row) == width > 2 for row in lines[1:])
        return any(_are_numbers([row[i] for i in self.numeric if i < len(row)]) for row in rows)

    def _open_quote(self, text: str) -> OpenQuoteError:
        return OpenQuoteError(f"A quote in {self.title} is never closed, at {text[:40]!r}. Close it.")


def _are_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell.strip().casefold() not in MISSING]
    return bool(present) and all(map(NUMBER.match, present))


def _refuse_other_formats(head: str, path: Path) -> None:
    if "\0" in head:
        raise RegreportError(
            f"{path.name} is not text. If it is a workbook or a Parquet file, give it the right extension; "
            "otherwise pass `--encoding`."
        )
    if re.match(r"(?i)\W*<(table|html|!doctype|\?xml)\b", head):
        raise RegreportError(
            f"{path.name} is HTML or XML. Open it in a spreadsheet, and save it as .xlsx or CSV."
        )
