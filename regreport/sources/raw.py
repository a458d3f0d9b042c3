"""A column as a source holds it: numbers, datetimes or text."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from regreport.arrays import Floats, Ints
from regreport.engine.chunks import Selection
from regreport.spelling.labels import spell, spell_with_comma
from regreport.spelling.numerals import EXACT_INTEGERS, decimal_mark


@dataclass(frozen=True)
class Text:
    """A column of text as codes into its distinct labels, so that each label is interpreted once."""

    codes: Ints  # -1 where missing
    labels: pa.Array
    declared: bool = False  # the source calls it a category
    values: Floats | None = None  # the numbers behind a statistical package's value labels
    in_order: bool = False  # someone chose the order of the labels; it is not just that of appearance

    def __getitem__(self, rows: Selection) -> "Text":
        return replace(self, codes=self.codes[rows])

    @property
    def nbytes(self) -> int:
        return int(self.codes.nbytes + self.labels.nbytes)

    def spread(self, per_label: NDArray[Any], missing: Any) -> NDArray[Any]:
        """One value per row, from one value per label."""
        return np.append(per_label, missing).take(self.codes)


Raw = NDArray[Any] | Text


def from_pandas(series: "pd.Series[Any]", mark: str | None = None) -> Any:
    """A NumPy view where the column is one already, and an Arrow array otherwise."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiubM":
        return series.to_numpy()
    if isinstance(series.dtype, pd.PeriodDtype):
        return series.dt.to_timestamp().to_numpy()
    if isinstance(series.dtype, pd.CategoricalDtype):
        labels = pa.array(map(spell, series.cat.categories.to_numpy()), pa.string())
        return Text(series.cat.codes.to_numpy(np.int32), labels, declared=True, in_order=True)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # objects of several types
        if (mark or decimal_mark(series)) == ",":
            series = series.map(spell_with_comma, na_action="ignore")
        return pa.array(series.astype("string"), from_pandas=True)


def is_text(array: Any) -> bool:
    return bool(pa.types.is_string(array.type) or pa.types.is_large_string(array.type))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def to_raw(array: Any) -> Raw:
    """Numbers, datetimes or text, from a NumPy or Arrow array of any type."""
    if isinstance(array, np.ndarray | Text):
        return array
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        array = pa.array(array)
    kind = array.type
    if pa.types.is_decimal(kind) or (pa.types.is_integer(kind) and array.null_count):
        numbers = np.asarray(array.cast(pa.float64(), safe=False))
        if not (np.abs(numbers) >= EXACT_INTEGERS).any():  # long ids keep their digits, as text
            return numbers
    elif pa.types.is_boolean(kind) or pa.types.is_float16(kind):
        return np.asarray(array.cast(pa.float64()))
    elif pa.types.is_timestamp(kind) and kind.tz:
        return np.asarray(pc.local_timestamp(array))
    elif is_number(kind) or pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return np.asarray(array)
    elif pa.types.is_duration(kind):
        return np.asarray(np.asarray(array) / np.timedelta64(1, "D"))
    declared = pa.types.is_dictionary(kind)
    if not declared:
        array = pc.dictionary_encode(array if pa.types.is_large_string(kind) else to_strings(array))
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    codes = array.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return Text(codes, to_strings(array.dictionary).fill_null(""), declared, in_order=array.type.ordered)


def as_stored(array: Any) -> Any:
    """A column with its own type, to be written out again. `to_raw` still takes it."""
    if isinstance(array, np.ndarray | Text) or pa.types.is_float64(array.type):
        return to_raw(array)
    if pa.types.is_dictionary(array.type) and pa.types.is_string_view(array.type.value_type):
        return to_raw(array)  # Polars' text, from which Arrow cannot take rows
    return pd.arrays.ArrowExtensionArray(to_strings(array) if pa.types.is_string_view(array.type) else array)


def to_text(raw: Raw) -> Text:
    """A column as text, for when numbers or dates are meant as categories."""
    if isinstance(raw, Text):
        return raw
    codes, distinct = pd.factorize(raw, sort=True)
    return Text(codes, pa.array([spell(value) for value in distinct], pa.string()))


def to_strings(array: Any) -> Any:
    try:
        return array.cast(pa.string())
    except pa.ArrowException:  # lists, records and other types that have no text form in Arrow
        return pa.array([None if value is None else str(value) for value in array.to_pylist()], pa.string())
