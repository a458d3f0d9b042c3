"""Blanks that mean "none": a grade that is blank just where a count or an area is zero."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from regreport.arrays import Floats, inner
from regreport.engine.chunks import Chunk, Typed
from regreport.errors import RegreportError
from regreport.reading.readings import Reading, convert, widen
from regreport.sources.opening import Source
from regreport.sources.raw import Text
from regreport.spelling import numerals

NONE = "(none)"
FEWEST = 3  # blanks, and as many values; fewer could match some column's zeros by chance
EXCEPTIONS = 0.05  # of the blanks or the values, whichever are fewer: a real table has true gaps too


def with_absences(
    source: Source, grades: Mapping[str, Reading], barred: Collection[str]
) -> dict[str, Reading]:
    """Those of `grades` that have such blanks, with a level for them.

    The amount may be any column of the table but the `barred`, so the level is the same in every formula.
    """
    amounts = _amounts(source, [*grades, *barred]) if grades else {}
    counts = None
    if amounts:
        with suppress(RegreportError):  # a column that the model does not use may not stop it
            raw, _ = source.stream([*grades, *amounts], [])
            counts = raw.fold(partial(_count, grades, amounts))
    if counts is None:
        return {}
    rows, blanks, exceptions, negatives = counts
    found = {}
    for (name, reading), blank, misses in zip(grades.items(), blanks, exceptions + rows * (negatives > 0)):
        fewer = min(blank, rows - blank)
        if fewer >= FEWEST and misses.min() <= EXCEPTIONS * fewer and NONE not in reading.levels:
            amount = list(amounts)[misses.argmin()]
            note = f"a blank is `{NONE}` where `{amount}` is zero"
            found[name] = replace(
                reading, levels=(*reading.levels, NONE), none_with=amount, notes=(*reading.notes, note)
            )
    return found


def companions(readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """How to read the amounts that tell "none" from a gap, where `readings` lack them."""
    names = (reading.none_with for reading in readings.values())
    return {name: Reading(name, lenient=True) for name in names if name and name not in readings}


def mark_absences(readings: Mapping[str, Reading], chunk: Typed) -> Typed:
    """A blank is a true gap only if its amount shows that there is something to grade."""
    columns = dict(chunk.columns)
    for name, reading in readings.items():
        if reading.none_with:
            exists = np.greater(chunk.columns.get(reading.none_with, 0), 0)
            columns[name] = np.where(np.isnan(columns[name]) & ~exists, reading.codes[NONE], columns[name])
    return Chunk(chunk.positions, columns)


def _amounts(source: Source, barred: Collection[str]) -> dict[str, Reading]:
    taken = {name.casefold() for name in barred}
    names = [
        name
        for name in source.first.names.columns
        if name.casefold() not in taken and all(table.names.all.count(name) == 1 for table in source.tables)
    ]
    return {
        name: Reading(name, lenient=True)
        for name, head in (source.first.peek(names) if names else {}).items()
        if (
            np.isfinite(numerals.parse(head.labels, ".")).any()
            if isinstance(head, Text)
            else head.dtype.kind != "M"
        )
    }


def _count(
    grades: Mapping[str, Reading], amounts: Mapping[str, Reading], chunk: Chunk[Any]
) -> tuple[int, Floats, Floats, Floats]:
    """Rows, each grade's blanks, the rows where each pair disagrees, and each amount's negative values."""
    blank = np.isnan(list(convert(grades, chunk).columns.values())).astype(float)
    values = np.array(list(widen(convert(amounts, chunk)).columns.values()))
    zero = 1.0 * (values == 0)
    exceptions = inner(blank, 1.0 * (values > 0)) + inner(1 - blank, zero)
    # An amount that is blank along with the grade is no evidence, so zeros must account for most blanks.
    return (
        len(chunk),
        blank.sum(axis=1),
        exceptions + EXCEPTIONS * 2 * inner(blank, 1.0 * np.isnan(values)),
        (values < 0).sum(axis=1),
    )
