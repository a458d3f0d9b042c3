"""A run of rows, held column by column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from regreport.arrays import Bools, Floats, Ints
from regreport.data.numerals import decimal_mark

Selection = slice | Ints | Bools


@dataclass(frozen=True)
class Text:
    """A column of text as codes into its distinct labels, so that each label is interpreted once."""

    codes: Ints  # -1 where missing
    labels: pa.Array
    declared: bool = False  # the source calls it a category, and lists its levels in order
    values: Floats | None = None  # the numbers behind a statistical package's value labels

    def __getitem__(self, rows: Selection) -> "Text":
        return replace(self, codes=self.codes[rows])

    @property
    def nbytes(self) -> int:
        return int(self.codes.nbytes + self.labels.nbytes)

    def spread(self, per_label: NDArray[Any], missing: Any) -> NDArray[Any]:
        """One value per row, from one value per label."""
        return np.append(per_label, missing).take(self.codes)


Raw = NDArray[Any] | Text
Column = TypeVar("Column")


@dataclass(frozen=True)
class Chunk(Generic[Column]):
    """`positions` count the table's rows from 0, and survive filtering."""

    positions: Ints
    columns: Mapping[str, Column]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Selection) -> "Chunk[Column]":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # once, and not again for each column
        columns: Mapping[str, Any] = self.columns
        return Chunk(self.positions[rows], {name: column[rows] for name, column in columns.items()})

    def select(self, names: Iterable[str]) -> "Chunk[Column]":
        return Chunk(self.positions, {name: self.columns[name] for name in names})


# Once typed, every column is numbers: a date is days, a category its level's code, and missing is NaN.
Typed = Chunk[Floats]


def concatenate(chunks: list[Typed]) -> Typed:
    columns = {name: np.concatenate([chunk.columns[name] for chunk in chunks]) for name in chunks[0].columns}
    return Chunk(np.concatenate([chunk.positions for chunk in chunks]), columns)


def rows_per_chunk(columns: int) -> int:
    """Enough rows to hide Python's overhead, and few enough to keep each thread's memory small."""
    return max(2048, min(65_536, 2**21 // max(columns, 1)))


def from_pandas(series: "pd.Series[Any]", mark: str | None = None) -> Any:
    """A NumPy view where the column is one already, and an Arrow array otherwise."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiubM":
        return series.to_numpy()
    if isinstance(series.dtype, pd.PeriodDtype):
        return series.dt.to_timestamp().to_numpy()
    if isinstance(series.dtype, pd.CategoricalDtype):
        labels = pa.array(map(spell, series.cat.categories.to_numpy()), pa.string())
        return Text(series.cat.codes.to_numpy(np.int32), labels, declared=True)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # objects of several types
        if (mark or decimal_mark(series)) == ",":
            series = series.map(spell_with_comma, na_action="ignore")
        return pa.array(series.astype("string"), from_pandas=True)


def is_text(array: Any) -> bool:
    return bool(pa.types.is_string(array.type) or pa.types.is_large_string(array.type))


def to_raw(array: Any) -> Raw:
    """Numbers, datetimes or text, from a NumPy or Arrow array of any type."""
    if isinstance(array, np.ndarray | Text):
        return array
    kind = array.type
    if pa.types.is_integer(kind) or pa.types.is_float32(kind) or pa.types.is_float64(kind):
        return np.asarray(array)
    if pa.types.is_decimal(kind) or pa.types.is_boolean(kind) or pa.types.is_float16(kind):
        return np.asarray(array.cast(pa.float64()))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return np.asarray(array)
    if pa.types.is_duration(kind):
        return np.asarray(np.asarray(array) / np.timedelta64(1, "D"))
    declared = pa.types.is_dictionary(kind)
    if not declared:
        array = pc.dictionary_encode(array if pa.types.is_large_string(kind) else _strings(array))
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    codes = array.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return Text(codes, _strings(array.dictionary).fill_null(""), declared)


def to_text(raw: Raw) -> Text:
    """A column as text, for when numbers or dates are meant as categories."""
    if isinstance(raw, Text):
        return raw
    codes, distinct = pd.factorize(raw, sort=True)
    return Text(codes, pa.array([spell(value) for value in distinct], pa.string()))


def spell(value: Any) -> str:
    """A value as a label. Whole numbers carry no decimal point, whatever type they arrived in."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 2**63:
        return str(int(value))
    return str(value)


def spell_with_comma(value: Any) -> str:
    """For a number among text that has decimal commas, where 1.125 would be read as 1125."""
    return spell(value).replace(".", ",") if isinstance(value, float | np.floating) else spell(value)


def _strings(array: Any) -> Any:
    try:
        return array.cast(pa.string())
    except pa.ArrowException:  # lists, records and other types that have no text form in Arrow
        return pa.array([None if value is None else str(value) for value in array.to_pylist()], pa.string())
