"""Dates in their common spellings, as days since 1970."""

import re
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SHAPE = (
    rf"(?i)^\s*(\d{{1,4}}[-/.]\s?\d\d?[-/.]\s?\d|\d{{4}}-\d\d\s*$|(\w+,? )?{_MONTH}[-., ]+\d"
    rf"|\d{{4}}[- ]{_MONTH}\s*$|(\w+,? )?\d+(st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*\d)"
)
_PERIOD = re.compile(r"(?i)^ *(?:([0-9]{4})[-/: ]?([QMW])([0-9]{1,2})|([QMW])([0-9]{1,2})[-/ ]([0-9]{4})) *$")
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?)?$")
# A moment is read off its own clock, so that midnight in Berlin falls on the day that it names.
_ZONE = r"(:\d\d(?:\.\d+)?(?: [AP]M)?) ?(?:Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)$"
_NAMED = ["%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d/%b/%Y", "%d%b%Y", "%d. %b %Y", "%b %d, %Y"]
_NAMED += ["%b %d %Y", "%b. %d, %Y", "%A, %b %d, %Y", "%A, %d %b %Y", "%a, %d %b %Y"]
_NAMED += ["%b %Y", "%b-%Y", "%b-%y", "%Y %b", "%Y-%b"]
_UNAMBIGUOUS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", *_NAMED, *(form.replace("%b", "%B") for form in _NAMED)]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H.%M.%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_MOST_SPELLINGS = 12
YEARS = (1000, 2200)  # that a number could be
YEAR_2040 = 25_567  # days


def are_compact(numbers: Any) -> bool:
    """Whether they are dates written as 20240131, bar a stray or two. By chance, one in thirty would be."""
    if not (((head := numbers[:100]) >= 18000101) & (head < 22000000)).any():
        return False
    known = numbers[~np.isnan(numbers)]
    days = from_compact(np.unique(known))
    strays = max(len(days) // 10, 1) if len(days) > 3 else 0
    return len(known) >= 5 and bool(np.isnan(days).sum() <= strays)


def from_compact(numbers: Any) -> Floats:
    whole = np.where(
        (numbers >= 18000101) & (numbers < 22000000) & (numbers == np.floor(numbers)), numbers, 0
    ).astype(int)
    month, day = whole // 100 % 100, whole % 100
    first = (whole // 10000 * 12 + month - 1 - 1970 * 12).astype("datetime64[M]")
    days = to_days(first) + day - 1
    return np.where((month >= 1) & (month <= 12) & (day >= 1) & (days < to_days(first + 1)), days, np.nan)


def to_days(moments: Any) -> Floats:
    return np.asarray((moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


def spell_days(days: float) -> str:
    return str(np.datetime_as_string(np.datetime64(round(days * 1440), "m"), unit="auto")).replace("T", " ")


def look_like_dates(labels: Any) -> Bools:
    return np.asarray(pc.match_substring_regex(labels, _SHAPE))


def look_like_periods(labels: Any) -> Bools:
    return np.asarray(pc.match_substring_regex(labels, _PERIOD.pattern))


def parse(labels: Any, order: str | None) -> Floats:
    """Each label's day, or NaN. `order` settles spellings such as 03/04/2024. A period gives its first."""
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(labels), r"(\d)(st|nd|rd|th)\b", r"\1")
    text = pc.replace_substring_regex(text, _ZONE, r"\1").to_pandas()
    days = np.full(len(text), np.nan)
    periods, waiting = look_like_periods(labels), look_like_dates(labels).copy()
    days[periods] = list(map(_first_day, text[periods]))
    for _ in range(_MOST_SPELLINGS):
        if not waiting.any():
            break
        first = int(waiting.argmax())
        if spelling := _spelling(text[first], order):
            pending = waiting.copy()
            if spelling == "ISO8601":
                pending &= text.str.match(_ISO.pattern).to_numpy()
            moments = pd.to_datetime(text[pending], format=spelling, errors="coerce")
            days[pending] = to_days(moments.to_numpy())
        waiting &= np.isnan(days)
        waiting[first] = False
    return days


def _first_day(period: str) -> float:
    found = _PERIOD.match(period)
    assert found
    year, letter, place = found.group(1, 2, 3) if found[1] else found.group(6, 4, 5)
    try:
        if letter in "Ww":
            first = datetime.fromisocalendar(int(year), int(place), 1)
        else:
            first = datetime(int(year), int(place) if letter in "Mm" else 3 * int(place) - 2, 1)
    except ValueError:
        return np.nan
    return float(to_days(np.datetime64(first)))


def _spelling(example: str, order: str | None) -> str | None:
    if _ISO.match(example):
        return "ISO8601"
    first, second = ("%m", "%d") if order == "mdy" else ("%d", "%m")
    ordered = [mark.join([first, second, year]) for year in ("%Y", "%y") for mark in ("/", "-", ".", ". ")]
    for time in _TIMES:
        for date in _UNAMBIGUOUS + ordered:
            try:
                datetime.strptime(example, date + time)
            except ValueError:
                continue
            return date + time
    return None
