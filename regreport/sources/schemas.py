"""What pandas and Dask record in an Arrow schema beside the columns themselves."""

import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from regreport.sources.raw import Text, is_number, to_raw
from regreport.sources.reader import Hold

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def data_fields(schema: pa.Schema) -> list[int]:
    """The places of all but a stored index. One that has a name, such as `date`, is data."""
    return [place for place, name in enumerate(schema.names) if not _UNNAMED_INDEX.fullmatch(name)]


def categoricals(schema: pa.Schema) -> set[str]:
    columns = (schema.pandas_metadata or {}).get("columns", [])
    return {c.get("field_name", c["name"]) for c in columns if c["pandas_type"] == "categorical"}


def hold_categorical(hold: Hold, array: Any) -> Any:
    """As pandas had it. Parquet stores categories of numbers as plain numbers, and loses their order."""
    held = hold(array)
    if hold is to_raw and is_number(array.type):
        return to_raw(pc.dictionary_encode(array))
    return replace(held, in_order=True) if isinstance(held, Text) else held
