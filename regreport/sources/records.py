"""JSON Lines: one object to a line."""

import io
import json
from pathlib import Path

import pandas as pd

from regreport.errors import RegreportError
from regreport.options import Options
from regreport.sources.frames import PandasReader
from regreport.sources.reader import Reader, unpacked


def read_records(path: Path, options: Options) -> Reader:
    records = []
    with io.TextIOWrapper(unpacked(path), options.encoding or "utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                records += [{**json.loads(line)}] if line.strip() else []
            except (ValueError, TypeError):
                raise RegreportError(
                    f"Cannot read {path.name}: line {number} is not one whole JSON object. "
                    "Write one to a line."
                ) from None
    table = PandasReader(pd.DataFrame(records, dtype=object))  # as floats, long ids would be rounded
    table.index, table.decimal = None, options.decimal
    return table
