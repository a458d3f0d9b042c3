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
from regreport.sources.reader import Loaded, reading_file, require_unchanged, stamp
from regreport.sources.separators import choose_separator, is_aligned, squeeze
from regreport.sources.store import Store

HEAD_BYTES = 2**20
BLOCK_BYTES = 2**20
# Left free, the detector takes a lone degree sign for Chinese or for Central European text.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class DelimitedReader(GridReader):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.stamp = path, stamp(path)
        with pa.input_stream(path) as file:
            head = file.read(HEAD_BYTES)
        if len(head) == HEAD_BYTES:  # end on a whole line, and so on a whole character
            head = head[: (max(head.rfind(b"\n"), head.rfind(b"\r")) + 1) // 2 * 2] or head
        best = from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
        self.encoding = options.encoding or (best.encoding if best else "utf_8")
        _refuse_other_formats(head.decode(self.encoding, "replace"), path)
        text = head.decode(self.encoding).removeprefix("\ufeff")
        lines = list(islice(io.StringIO(text, newline=""), HEAD_ROWS + (options.header_row or 0)))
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

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store) -> Loaded:
        with reading_file(self.path):
            return super().load(wanted, as_text, store)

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
                    delimiter=self.sep, newlines_in_values=True, invalid_row_handler=self._odd_row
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
            raise RegreportError(
                f"A row of {self.title} has {row.actual_columns} fields where the others have "
                f"{row.expected_columns}: {row.text[:80]!r}. Mend that row; if it is the last, "
                "the file may have been cut short."
            ) from None
        require_unchanged(self.path, self.stamp)

    def _open(self) -> pa.NativeFile:
        file = pa.input_stream(self.path)
        if not self.aligned:
            return file
        return pa.BufferReader(squeeze(file.read().decode(self.encoding)).encode(self.encoding))

    def _odd_row(self, row: Any) -> str:
        if not row.text.strip(self.sep + ' \t"\x1a'):
            return "skip"
        if row.text.startswith("#") or (row.actual_columns == 1 and is_note([row.text])):
            self.notes.append("Lines of notes were skipped.")
            return "skip"
        self.ragged = row
        return "error"

    def _refuse_swallowed_rows(self, batch: pa.RecordBatch) -> None:
        """A quote left open in the last field takes in the rows below, and the field count still fits."""
        last = batch.column(batch.num_columns - 1)
        if b"\n" not in last.buffers()[-1].to_pybytes():  # far quicker than asking cell by cell
            return
        for cell in last.filter(pc.match_substring(last, "\n")).to_pylist():
            if any(line.count(self.sep) == batch.num_columns - 1 > 1 for line in cell.splitlines()[1:]):
                raise RegreportError(f"A quote in {self.title} is never closed, at {cell[:40]!r}. Close it.")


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
