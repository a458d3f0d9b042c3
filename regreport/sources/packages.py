"""Stata, SPSS and SAS files, with their value labels and declared missing codes."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from regreport.sources.frames import PandasReader
from regreport.sources.raw import Text


def read_package(path: Path) -> PandasReader:
    catalog = path.with_suffix(".sas7bcat")
    readers: dict[str, Callable[[str], tuple[Any, Any]]] = {
        ".dta": _read_stata,
        ".sav": pyreadstat.read_sav,
        ".zsav": pyreadstat.read_sav,
        ".xpt": pyreadstat.read_xport,
        ".sas7bdat": pyreadstat.read_sas7bdat,
    }
    frame, meta = readers[path.suffix.lower()](str(path))
    value_labels = meta.variable_value_labels
    if catalog.exists():  # SAS keeps its value labels in a file of their own
        formats = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
        value_labels = {name: formats.get(form, {}) for name, form in meta.variable_to_label.items()}
    columns = {place: _labelled(frame[name], value_labels.get(name, {})) for place, name in enumerate(frame)}
    table = PandasReader(frame, {place: text for place, text in columns.items() if text})
    table.index = None
    return table


def _read_stata(path: str) -> tuple[pd.DataFrame, Any]:
    """pandas is far quicker on numbers, but takes a year for a date and older text for Latin-1."""
    _, meta = pyreadstat.read_dta(path, metadataonly=True)
    numbers = [
        name
        for name, display in meta.original_variable_types.items()
        if name.isascii()
        and meta.readstat_variable_types[name] != "string"
        and not re.match("%-?[td]", display)
    ]
    parts = [pd.read_stata(path, columns=numbers, convert_categoricals=False)] if numbers else []
    if others := list(set(meta.column_names) - set(numbers)):
        parts.append(pyreadstat.read_dta(path, usecols=others)[0])
    return pd.concat(parts, axis=1)[meta.column_names], meta


def _labelled(column: "pd.Series[Any]", labels: Mapping[Any, str]) -> Text | None:
    """A column is a category when all its values have labels. An amount may label only a code or two."""
    if not labels:
        return None
    codes, values = pd.factorize(column.mask(column == ""), sort=True)
    if len(values) == 0 or not all(value in labels for value in values):
        return None
    numbers = np.asarray(values, float) if values.dtype.kind in "fiu" else None
    return Text(codes, pa.array([labels[value] for value in values]), declared=True, values=numbers)
