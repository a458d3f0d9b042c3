"""Finding the table in a grid of text cells, for delimited files and workbooks alike."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Sized
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.engine.chunks import Chunk, rows_per_chunk
from regreport.engine.runners import Threads
from regreport.errors import RegreportError
from regreport.options import Options
from regreport.sources import summary_rows
from regreport.sources.headers import Grid, Header, filled, find_header
from regreport.sources.raw import Raw, is_text, to_raw
from regreport.sources.reader import PREVIEW_ROWS, Hold, Loaded, Reader
from regreport.sources.store import Store
from regreport.spelling import numerals
from regreport.spelling.labels import spell
from regreport.spelling.names import Names, tidy

HEAD_ROWS = 200


class GridReader(Reader):
    """A table of text, of which `head` holds the first rows, titles and all."""

    typed = False

    def __init__(self, head: Grid, title: str, options: Options) -> None:
        self.title = title
        if not any(cell.strip() for row in head for cell in row):
            raise RegreportError(f"{title} is empty.")
        if (row := options.header_row) and row > len(head):
            raise RegreportError(f"{title} has no row {row} to take column names from.")
        header = Header(row - 1, row - 1, head[row - 1]) if row else find_header(head, title)
        self.header = header.last
        body = [row for row in head[self.header + 1 :] if filled(row)]
        width = usual_width(body) if usual_width(body) > 1 else len(header.names)
        self.body = [row for row in body if len(row) == width]
        self.names = Names(_aligned(header.names, self.body, width, title))
        questions = zip(self.names.all, map(tidy, header.questions))
        self.labels = {name: question for name, question in questions if question not in ("", name)}
        self.bookkeeping = header.bookkeeping
        self.decimal = options.decimal or numerals.decimal_mark(self.first_cells())
        self.notes = [f"The column names are in row {self.header + 1}."] if self.header else []
        if header.first < header.last:
            self.notes = [f"Rows {header.first + 1} to {header.last + 1} of the file are its header."]

    @abstractmethod
    def batches(self) -> Iterable[pa.RecordBatch]:
        """Every row below the header, as strings, but for columns that the file stores as numbers."""

    def first_cells(self) -> Iterable[object]:
        """The cells of the first rows below the header, as the file stores them."""
        return chain(*self.body)

    def load(self, wanted: Sequence[str], as_text: Collection[str], store: Store, hold: Hold) -> Loaded:
        places, loaded = self.places(wanted), Loaded()
        mark = self.decimal or (None if self.doubts_point else ".")

        def convert(rows: pa.Table) -> tuple[Chunk[Raw], list[tuple[int, str]]]:
            columns: dict[str, Raw] = {}
            for name, place in places.items():
                may_parse = name not in as_text and is_text(rows[place])
                plain = numerals.parse_plain(rows[place], mark) if mark and may_parse else None
                if plain is None:
                    rows[place].validate(full=True)  # a wrong encoding shows here
                columns[name] = to_raw(rows[place]) if plain is None else plain
            return Chunk(np.arange(len(rows)), columns), list(summary_rows.totals(rows))

        for chunk, totals in Threads().map(convert, ((rows,) for rows in self._runs(loaded))):
            loaded.totals += [(sum(loaded.sizes) + place, label) for place, label in totals]
            loaded.parts.append(store.put(chunk))
            loaded.sizes.append(len(chunk))
        pa.default_memory_pool().release_unused()  # the text is gone, but Arrow would keep its memory
        loaded.in_memory, loaded.notes = store.room >= 0, self.notes
        return loaded

    def _runs(self, loaded: Loaded) -> Iterator[pa.Table]:
        """Chunk-sized runs of rows, without the empty rows and the notes under the table."""
        size, passed = rows_per_chunk(len(self.names.all)), 0
        waiting: list[pa.RecordBatch] = []
        for batch in filter(len, map(_without_empty_rows, self.batches())):
            if (count := sum(map(len, waiting))) >= size:
                yield pa.Table.from_batches(waiting)
                passed, waiting = passed + count, []
            waiting.append(batch)
        if not waiting:
            return
        rows = pa.Table.from_batches(waiting)
        while len(rows) > 1 and rows.num_columns > 1 and is_note(_row(rows, len(rows) - 1)):
            self.notes.append("Notes under the table were skipped.")
            rows = rows.slice(0, len(rows) - 1)
        loaded.totals += [(passed + place, label) for place, label in summary_rows.closing_statistics(rows)]
        yield rows

    def peek(self, wanted: Sequence[str]) -> dict[str, Raw]:
        head, places = self.body[:PREVIEW_ROWS], self.places(wanted).items()
        return {name: to_raw(pa.array([row[place] for row in head], pa.string())) for name, place in places}


def usual_width(rows: Sequence[Sized]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def is_note(row: Sequence[str]) -> bool:
    """A remark such as `Source: survey`, alone in its row."""
    cells = [cell for cell in row if cell.strip()]
    return len(cells) == 1 and bool(re.match(r"\s*[#*]|.*\w{3}:\s|(\S+\s+){3}\S|\(\d+ rows?", cells[0]))


def _aligned(header: Sequence[str], body: Grid, width: int, title: str) -> list[str]:
    """One name per field. R leaves out the name of its row labels; other programs add a separator."""
    names = list(header)
    if len(names) == width - 1 and any(row[-1].strip() for row in body):
        return ["", *names]
    if filled(names[width:]) or any(filled(row[len(names) :]) for row in body):
        raise RegreportError(
            f"The header of {title} has {len(names)} fields but its rows have {width}. If numbers use a "
            "decimal comma, save the file with semicolons; otherwise check `--sep` and `--header-row`."
        )
    return (names + [""] * width)[:width]


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    if batch.num_columns == 1:  # there, an empty cell is a missing value
        return batch
    empty = None
    for column in map(batch.column, range(batch.num_columns)):  # usually the first settles it
        blank = pc.ascii_is_space(column).fill_null(True) if is_text(column) else column.is_null()
        empty = blank if empty is None else pc.and_(empty, blank)
        if not empty.true_count:
            return batch
    return batch.filter(pc.invert(empty))


def _row(rows: pa.Table, place: int) -> list[str]:
    return [spell(column[place].as_py()) if column[place].is_valid else "" for column in rows.columns]
