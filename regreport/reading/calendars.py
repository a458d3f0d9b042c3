"""The columns that could tell each row's time, and how they combine into one number."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, are_whole
from regreport.engine.chunks import Chunk, Typed
from regreport.reading.readings import Reading
from regreport.reading.screening import words
from regreport.results.structure import Part, Time
from regreport.spelling import dates
from regreport.spelling.dates import YEARS

_NAMES: dict[Part, str] = {
    "year": "year yr yyyy fy fyear syear jahr annee année año ano anno jaar",
    "quarter": "quarter qtr quartal trimestre",
    "month": "month months mon mo mnth mth monat mois mes",
    "week": "week weeks wk woche semaine semana",
    "day": "day days",
    "hour": "hour hr",
    "count": "t time times period trend wave round visit occasion session step timestep timestamp date",
}
_PARTS = {word: part for part, names in _NAMES.items() for word in names.split()}
_FILLERS = {"no", "nr", "num", "number", "id", "index", "idx", "of", "point"}
_FILLERS |= {"calendar", "fiscal", "financial", "survey", "school", "study", "iso", "obs", "sale", "sold"}
_DURATIONS = ("months", "weeks", "days")  # these can count periods, but are no part of a date
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_IN_A_YEAR: dict[Part, int] = {"quarter": 4, "month": 12, "week": 53}
_BOUNDS: dict[Part, tuple[int, int]] = {
    "quarter": (1, 4), "month": (1, 12), "week": (0, 53), "day": (1, 31), "hour": (0, 24),
}  # fmt: skip
_COMBINATIONS: tuple[tuple[Part, ...], ...] = (
    ("year", "month", "day", "hour"),
    ("year", "month", "day"),
    ("year", "month"),
    ("year", "week"),
    ("year", "quarter"),
    ("month", "day"),
)
_YEAR_AND_PART = re.compile(r"(\d{4})\W?(?:([QM])(\d\d?))|([QM])(\d\d?)\W(\d{4})", re.I)


@dataclass(frozen=True)
class Calendar:
    """A function from typed rows to their times. It holds no rows."""

    time: Time
    readings: tuple[Reading, ...]

    @classmethod
    def of(cls, readings: Sequence[Reading], parts: Sequence[Part]) -> "Calendar":
        return cls(Time(tuple(reading.name for reading in readings), tuple(parts)), tuple(readings))

    def __call__(self, chunk: Typed) -> Floats:
        """NaN where a part is missing or impossible."""
        found = {part: _numbers(reading, chunk) for part, reading in zip(self.time.parts, self.readings)}
        for part in self.time.parts[1:]:
            low, high = _BOUNDS[part]
            found[part] = np.where((found[part] >= low) & (found[part] <= high), found[part], np.nan)
        times = found[self.time.parts[0]]
        if self.time.parts[:3] == ("year", "month", "day"):
            times = dates.from_compact(times * 10_000 + found["month"] * 100 + found["day"])
        elif self.time.parts == ("month", "day"):
            times = times + (found["day"] - 1) / 31
        elif self.time.scale == "year" and len(found) > 1:
            times = times + (found[self.time.parts[1]] - 1) / _IN_A_YEAR[self.time.parts[1]]
        return times + found["hour"] / 24 if "hour" in self.time.parts[1:] else times

    def added_to(self, chunk: Typed) -> Typed:
        return Chunk(chunk.positions, {**chunk.columns, self.time.name: self(chunk)})


def named_part(name: str) -> Part | None:
    """What a column's name says that it holds. `year_built` and `reaction_time` say something else."""
    parts = [_PARTS.get(word) for word in words(name) if word not in _FILLERS]
    if len(parts) == 2 and all(parts) and "of" in words(name):  # as in `week_of_year`
        return parts[0] if parts[1] != "week" else None
    return parts[0] if len(parts) == 1 else None


def find_calendars(readings: Mapping[str, Reading], pilot: Typed) -> list[Calendar]:
    """Every way to tell the time from these columns, the likeliest first."""
    dated = [reading for reading in readings.values() if reading.kind == "date"]
    named: dict[Part, list[Reading]] = {}
    for name, reading in readings.items():
        if reading.kind != "date" and (part := named_part(name)) and len(values := _known(reading, pilot)):
            are_years = YEARS[0] <= values.min() and values.max() <= YEARS[1]
            if are_years and part != "year" and (values.min() > 1600 or not are_whole(values)):
                part = "year"  # as R's series have it, in a column called `time`
            named.setdefault(part, []).append(reading)

    def fits(part: Part, is_first: bool) -> bool:
        if part not in named or words(named[part][0].name)[-1] in _DURATIONS:
            return False
        values = _known(named[part][0], pilot)
        low, high = (0, YEARS[1]) if is_first else _BOUNDS[part]
        return bool(low <= values.min() and values.max() <= high and are_whole(values))

    found = []
    for reading in dated:
        if fits("hour", False) and are_whole(_known(reading, pilot)):
            found.append(Calendar.of([reading, named["hour"][0]], ["date", "hour"]))
        found.append(Calendar.of([reading], ["date"]))
    for parts in _COMBINATIONS:
        if all(fits(part, part == parts[0]) for part in parts):
            found.append(Calendar.of([named[part][0] for part in parts], parts))
    for part in _NAMES:
        found += [Calendar.of([reading], [part]) for reading in named.get(part, []) if _in_order(reading)]
    return found


def _numbers(reading: Reading, chunk: Typed) -> Floats:
    values = chunk.columns[reading.name]
    if reading.kind != "category":
        return np.where(np.isfinite(values), values, np.nan)
    meanings = np.array([*map(_meaning, reading.levels), np.nan])
    return np.asarray(meanings[np.nan_to_num(values, nan=-1).astype(int)])


def _known(reading: Reading, pilot: Typed) -> Floats:
    values = _numbers(reading, pilot)
    return values[~np.isnan(values)]


def _in_order(reading: Reading) -> bool:
    """Whether a category's codes can stand for its periods."""
    return bool((np.diff([_meaning(level) for level in reading.levels]) > 0).all())


def _meaning(level: str) -> float:
    """The number in a label such as `March`, `Q3`, `week 12` or `2020Q1`."""
    if level[:3].casefold() in _MONTHS and level.rstrip(".").isalpha():
        return _MONTHS.index(level[:3].casefold()) + 1
    if both := _YEAR_AND_PART.fullmatch(level):
        year, letter, place = both.group(1, 2, 3) if both[1] else both.group(6, 4, 5)
        return int(year) + (int(place) - 1) / (4 if letter in "Qq" else 12)
    number = re.fullmatch(r"[A-Za-z_ ]*(-?\d+(\.\d+)?)", level)
    return float(number[1]) if number else np.nan


def tells_time(reading: Reading) -> bool:
    return reading.kind == "date" or named_part(reading.name) is not None
