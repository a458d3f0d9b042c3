"""Columns that the model does not use, but that could hold the rows' units or their time.

None of them may stop a fit or cost it a row, so whatever is unreadable in them is missing.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Floats, are_whole
from regreport.engine.chunks import Chunk, Typed
from regreport.errors import RegreportError
from regreport.options import Options
from regreport.reading import screening
from regreport.reading.calendars import named_part
from regreport.reading.readings import Reading, convert
from regreport.reading.survey import Role, Tally, decide, declared_missing
from regreport.sources.opening import Source
from regreport.sources.raw import Raw, Text, to_text
from regreport.spelling import dates, numerals

MOST_GROUPINGS = 12  # the likeliest are read, so that a wide table costs no more than a narrow one
MOST_WORDS = 6  # in a label; more is free text
EXACT = 2**53  # whole numbers up to here are doubles


@dataclass(frozen=True)
class Grouping:
    """A column whose equal values might mark rows that depend on each other."""

    name: str
    is_text: bool


@dataclass(frozen=True)
class Spares:
    times: Mapping[str, Role] = field(default_factory=dict)
    groupings: Sequence[Grouping] = ()

    @property
    def names(self) -> list[str]:
        return [*self.times, *(grouping.name for grouping in self.groupings)]


def seeks_units(options: Options) -> bool:
    return options.auto_cluster and options.robust == "HC3" and not (options.penalty or options.cluster)


def seeks_time(options: Options) -> bool:
    takes_advice = options.robust == "HC3" or bool(options.cluster)
    return options.auto_time and takes_advice and not (options.penalty or options.time)


def find_spares(source: Source, used: Collection[str]) -> Spares:
    """Screened by their names and their first rows."""
    options, names = source.options, source.first.names
    taken = {name.casefold() for name in used}
    unused = [name for name in names.all if name.casefold() not in taken]
    if not unused or not (seeks_units(options) or seeks_time(options)):
        return Spares()
    readable = [name for name in unused if all(table.names.all.count(name) == 1 for table in source.tables)]
    times: dict[str, Role] = {}
    likelihood: dict[Grouping, tuple[bool, ...]] = {}
    for name, head in source.first.peek(readable).items():
        if _holds_dates(head):
            times[name] = "date"
        elif named_part(name):
            times[name] = "any"
        elif seeks_units(options) and (found := _as_grouping(name, head)):
            likelihood[found[0]] = (screening.names_a_unit(name), found[1], found[0].is_text)
    likeliest = sorted(likelihood, key=likelihood.__getitem__, reverse=True)[:MOST_GROUPINGS]
    return Spares(times if seeks_time(options) else {}, likeliest)


def read_times(
    source: Source, roles: Mapping[str, Role], tallies: Mapping[str, Tally]
) -> tuple[dict[str, Reading], list[str]]:
    """Their readings, and notes on the dates that are ambiguous."""
    readings, notes = {}, []
    for name, role in roles.items():
        try:
            with np.errstate(invalid="ignore"):  # an infinite value
                reading = decide(name, role, tallies[name], source.first, source.options)
            readings[name] = replace(reading, lenient=True)
        except RegreportError as error:
            notes += [f"Correlation along `{name}` was not checked. {error}"] * (role == "date")
    return readings, notes


def groupings_among(readings: Mapping[str, Reading], pilot: Typed) -> list[Grouping]:
    """Of columns that have been read already."""

    def could_group(reading: Reading) -> bool:
        if reading.kind == "category":
            return not screening.are_ranges(reading.name, reading.levels)
        values = pilot.columns[reading.name]
        return reading.kind == "number" and values[0] % 1 == 0 and _could_be_codes(reading.name, values)

    return [
        Grouping(name, reading.kind == "category")
        for name, reading in readings.items()
        if could_group(reading) and not named_part(name) and not screening.names_no_unit(name)
    ]


def convert_with_keys(
    readings: Mapping[str, Reading], keyed: Sequence[Grouping], options: Options, chunk: Chunk[Any]
) -> Typed:
    """The `keyed` columns need only tell rows apart, which spares a survey of their labels."""
    columns = dict(convert(readings, chunk).columns)
    for grouping in keyed:
        raw, missing = chunk.columns[grouping.name], declared_missing(grouping.name, options)
        columns[grouping.name] = (
            _hashed(to_text(raw), missing) if grouping.is_text else _numbered(raw, missing)
        )
    return as_keys([grouping.name for grouping in keyed], Chunk(chunk.positions, columns))


def as_keys(names: Sequence[str], chunk: Typed) -> Typed:
    """A row that has no value in one of these columns is a group of its own."""
    columns = dict(chunk.columns)
    for name in names:
        if not (known := np.isfinite(columns[name])).all():
            columns[name] = np.where(known, columns[name], -0.5 - chunk.positions)
    return Chunk(chunk.positions, columns)


def _hashed(text: Text, missing: Sequence[str]) -> Floats:
    labels = pc.utf8_trim_whitespace(text.labels)
    hashes = pd.util.hash_array(labels.to_numpy(zero_copy_only=False), categorize=False) % EXACT
    blank = pc.or_(
        pc.is_in(pc.ascii_lower(labels), pa.array(numerals.NEVER_LEVELS)),
        pc.is_in(labels, pa.array(missing, pa.string())),
    )
    return text.spread(np.where(np.asarray(blank), np.nan, hashes), np.nan)


def _numbered(raw: Raw, missing: Sequence[str]) -> Floats:
    """A number stands for itself, and a word among numbers for its hash."""
    if isinstance(raw, Text):
        values = raw.spread(numerals.parse(raw.labels, "."), np.nan)
        keys = np.where(np.abs(values) < EXACT, values, _hashed(raw, missing))
    else:
        keys = np.asarray(raw % EXACT if raw.dtype.kind in "iu" and raw.itemsize == 8 else raw, float)
    return np.where(np.isin(keys, numerals.parse(pa.array(missing), ".")), np.nan, keys) if missing else keys


def _as_grouping(name: str, head: Raw) -> tuple[Grouping, bool] | None:
    """With whether its first rows come in runs, as a unit's often do."""
    if screening.names_no_unit(name):
        return None
    if isinstance(head, Text):
        numbers = numerals.parse(head.labels, ".")
        written = ~numerals.is_missing(head.labels)
        is_text = bool(np.isnan(np.fmin(numbers, numerals.parse(head.labels, ","))[written]).any())
        values = head.codes.astype(float) if is_text else head.spread(numbers, np.nan)
        if is_text and not _could_be_labels(name, head.labels.to_pylist(), values):
            return None
    else:
        is_text, values = False, np.asarray(head, float)
    if not is_text and not _could_be_codes(name, values[np.isfinite(values)]):
        return None
    return Grouping(name, is_text), bool(2 * _runs(values) <= len(values))


def _could_be_labels(name: str, labels: Sequence[str], codes: Floats) -> bool:
    is_prose = np.mean([label.count(" ") for label in labels]) >= MOST_WORDS
    return not (is_prose or screening.are_ranges(name, labels) or _is_few(codes, screening.FEWEST_EVIDENT))


def _could_be_codes(name: str, values: Floats) -> bool:
    if screening.names_a_unit(name):
        return True
    are_counts = len(values) and values.min() >= 0 and are_whole(values)
    return bool(are_counts) and not _is_few(values, screening.FEWEST_UNITS)


def _is_few(values: Floats, fewest: int) -> bool:
    """Whether the same few values keep coming back, so that later rows will bring no more."""
    distinct = len(np.unique(values))
    return distinct < fewest and _runs(values) > 2 * fewest


def _runs(values: Floats) -> int:
    return int(np.count_nonzero(values[1:] != values[:-1])) + 1


def _holds_dates(head: Raw) -> bool:
    if not isinstance(head, Text):
        return head.dtype.kind == "M" or dates.are_compact(head)
    if 2 * dates.look_like_dates(head.labels).sum() > len(head.labels):
        return True
    return dates.are_compact(head.spread(numerals.parse(head.labels, "."), np.nan))
