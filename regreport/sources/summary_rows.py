"""Rows that sum up other rows, known by their labels."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.sources.raw import is_text

LABEL_COLUMNS = 3
_WORD = re.compile(r"[^\W\d_]{2}")
_TOTAL = r"(?i)^\s*((.*\s|sub-?)?totals?|summe|gesamt|totale|totaal)\s*:?\s*$"
# These are also ordinary words, so they count only where they close the table.
_STATISTIC = re.compile(
    rf"{_TOTAL}|^\s*(sum|mean|average|avg|median|min(imum)?|max(imum)?|count|sd|std\.? ?(dev\.?)?)\s*:?\s*$"
)


def totals(rows: pa.Table) -> Iterator[tuple[int, str]]:
    """Totals and subtotals anywhere, labelled in a leading column of words."""
    for column in filter(is_text, rows.columns[:LABEL_COLUMNS]):
        if any(_WORD.search(cell) for cell in column.slice(0, 20).drop_null().to_pylist()):
            for place in np.flatnonzero(pc.match_substring_regex(column, _TOTAL).fill_null(False)):
                label = column[place].as_py().strip()
                above = (column[place - 1].as_py() or "").strip()
                # `West Total` closes the rows of West, but `IDA total` may be a name like any other.
                if label.casefold().rpartition(" ")[0] in ("", "grand", "sub", above.casefold()):
                    yield int(place), label


def closing_statistics(rows: pa.Table) -> Iterator[tuple[int, str]]:
    """The last rows, for as long as each has a label such as `Mean` that no other row has."""
    for place in reversed(range(len(rows))):
        cells = ((column, column[place].as_py() or "") for column in filter(is_text, rows.columns))
        labels = [
            cell.strip()
            for column, cell in cells
            if _STATISTIC.match(cell) and pc.sum(pc.equal(column, cell)).as_py() == 1
        ]
        if not labels:
            return
        yield place, labels[0]
