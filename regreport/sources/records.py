"""JSON Lines: one object to a line."""

import io
import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.json import ParseOptions, ReadOptions, open_json, read_json

from regreport.errors import RegreportError
from regreport.options import Options
from regreport.sources.frames import ArrowReader, PandasReader
from regreport.sources.reader import Reader

BLOCK_BYTES = 2**22


def read_records(path: Path, options: Options) -> Reader:
    """Arrow is much quicker, but takes only UTF-8, and one type to a column."""
    if not options.encoding:
        with suppress(pa.ArrowException):
            return ArrowReader(_read_at_once(path))
    return _read_by_line(path, options)


def _read_at_once(path: Path) -> pa.Table:
    """Dates stay text, to be read by the same rules as in any other file."""
    head = open_json(pa.input_stream(path)).schema
    dates = pa.schema((field.name, pa.string()) for field in head if pa.types.is_timestamp(field.type))
    table = read_json(pa.input_stream(path), ReadOptions(block_size=BLOCK_BYTES), ParseOptions(dates))
    table.validate(full=True)
    return table.select(list(dict.fromkeys(head.names + table.column_names)))


def _read_by_line(path: Path, options: Options) -> Reader:
    records, encoding = [], options.encoding or "utf-8-sig"
    for number, line in enumerate(io.TextIOWrapper(pa.input_stream(path), encoding), 1):
        try:
            records += [{**json.loads(line)}] if line.strip() else []
        except (ValueError, TypeError):
            raise RegreportError(
                f"Cannot read {path.name}: line {number} is not one whole JSON object. Write one to a line."
            ) from None
    table = PandasReader(pd.DataFrame(records))
    table.index, table.decimal = None, options.decimal
    return table
