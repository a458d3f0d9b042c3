"""Rows as a report names them: by their numbers or, if asked for, by their labels in the caller's frame."""

from typing import Any

import numpy as np
import pandas as pd

from regreport.engine.stream import has_labels
from regreport.errors import RegreportError
from regreport.options import Options


def excluded_numbers(options: Options, index: "pd.Index[Any] | None") -> list[int]:
    """The numbers, from 1, of the rows in `exclude_rows`."""
    rows = options.exclude_rows
    if index is None or not options.row_labels or not has_labels(index):
        if odd := [row for row in rows if not isinstance(row, int) or row < 1]:
            raise RegreportError(
                f"Option `exclude_rows` must be a whole number from 1 up, not {odd[0]!r}. "
                "To name rows by a frame's index, pass `row_labels=True`."
            )
        return list(map(int, rows))
    if not index.is_unique:
        raise RegreportError("`row_labels` needs an index that gives each row a label of its own.")
    places = pd.Index(list(map(str, index)) if rows else []).get_indexer(pd.Index(list(map(str, rows))))
    if (places < 0).any():
        raise RegreportError(f"Cannot exclude row `{rows[int(np.argmin(places))]}`: it is not in the index.")
    return [int(place) + 1 for place in places]
