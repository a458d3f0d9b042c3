"""Stata, SPSS and SAS files, with their labels and declared missing codes."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from regreport.options import Options
from regreport.sources.frames import PandasReader
from regreport.sources.raw import Text
from regreport.sources.reader import format_of, unpacked
from regreport.spelling.labels import fold, spell
from regreport.spelling.names import tidy
from regreport.spelling.numerals import NEVER_LEVELS, NO_ANSWERS


class Clock(NamedTuple):
    """A package stores time as a number, and only the display format says of what."""

    formats: str
    seconds: float  # in one unit
    origin: str | None  # a duration has none


DAY = 86_400
_STATA = (Clock(r"%-?t?d.*", DAY, "1960-01-01"), Clock(r"%-?t[cC].*", 0.001, "1960-01-01"))
_SPSS = (
    Clock("[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR", 1, "1582-10-14"),
    Clock("[DM]?TIME", 1, None),
)
_SAS = (
    Clock(
        "DATE|(WEEK|WORD)DAT[EX]|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|MONYY|YYMON|(IS|E|B)8601DA",
        DAY,
        "1960-01-01",
    ),
    Clock("DATETIME|DATEAMPM|MDYAMPM|DTDATE|(IS|E|B)8601D[TN]", 1, "1960-01-01"),
    Clock("TIME|TIMEAMPM|HHMM|MMSS|TOD|(IS|E|B)8601TM", 1, None),
)
_PACKAGES = {
    ".dta": (pyreadstat.read_dta, _STATA),
    ".sav": (pyreadstat.read_sav, _SPSS),
    ".zsav": (pyreadstat.read_sav, _SPSS),
    ".xpt": (pyreadstat.read_xport, _SAS),
    ".sas7bdat": (pyreadstat.read_sas7bdat, _SAS),
}


def read_package(path: Path, options: Options) -> PandasReader:
    read, clocks = _PACKAGES[format_of(path)]
    encoding = options.encoding and codecs.lookup(options.encoding).name.replace("_", "-")  # as iconv has it
    with unpacked(path) as file:
        # The library knows only some formats of dates, and wraps durations at 24 hours.
        frame, meta = read(io.BytesIO(file.read()), encoding=encoding, disable_datetime_conversion=True)
    value_labels = meta.variable_value_labels
    if (catalog := path.with_suffix(".sas7bcat")).exists():  # SAS keeps value labels in a file of their own
        formats = pyreadstat.read_sas7bcat(str(catalog), encoding=encoding)[1].value_labels
        value_labels = {name: formats.get(form, {}) for name, form in meta.variable_to_label.items()}
    categories = {}
    for place, name in enumerate(frame):
        labels, display = value_labels.get(name, {}), meta.original_variable_types.get(name) or ""
        if category := _labelled(frame[name], labels):
            categories[place] = category
            continue
        if unanswered := [code for code, label in labels.items() if fold(label) in NO_ANSWERS]:
            frame[name] = frame[name].mask(frame[name].isin(unanswered))
        for clock in clocks:
            if re.fullmatch(rf"({clock.formats})[\d.]*", display):
                frame[name] = _times(frame[name].to_numpy(float, na_value=np.nan), clock)
    table = PandasReader(frame, categories)
    table.index = None
    table.labels = {name: tidy(label) for name, label in zip(table.names.all, meta.column_labels) if label}
    return table


def _times(counts: Any, clock: Clock) -> Any:
    elapsed = np.round(counts * (1000 * clock.seconds)).astype("timedelta64[ms]")
    return elapsed + np.datetime64(clock.origin) if clock.origin else elapsed


def _labelled(column: "pd.Series[Any]", labels: Mapping[Any, str]) -> Text | None:
    """A column is a category when all its values have labels. An amount may label only a code or two."""
    if not labels:
        return None
    codes, values = pd.factorize(column.mask(column == "").infer_objects(), sort=True)
    if len(values) == 0 or not all(value in labels for value in values):
        return None
    uses = Counter(fold(label) for label in labels.values())

    def level(value: Any) -> str:
        """Each code is a level of its own, even where its label is blank or shared."""
        label = tidy(labels[value])
        if uses[fold(label)] == 1 and label.casefold() not in NEVER_LEVELS:
            return label
        return f"{label} ({spell(value)})" if label else spell(value)

    numbers = np.asarray(values, float) if values.dtype.kind in "fiu" else None
    return Text(codes, pa.array(list(map(level, values))), declared=True, values=numbers, in_order=True)
