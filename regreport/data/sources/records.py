"""JSON Lines: one object to a line."""

import io
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa

from regreport.data.sources.frames import PandasTable
from regreport.errors import RegreportError
from regreport.options import Options


def read_records(path: Path, options: Options) -> PandasTable:
    records = []
    for number, line in enumerate(
        io.TextIOWrapper(pa.input_stream(path), options.encoding or "utf-8-sig"), 1
    ):
        try:
            records += [{**json.loads(line)}] if line.strip() else []
        except (ValueError, TypeError):
            raise RegreportError(
                f"Cannot read {path.name}: line {number} is not one whole JSON object. Write one to a line."
            ) from None
    table = PandasTable(pd.DataFrame(records))
    table.index = None
    return table
