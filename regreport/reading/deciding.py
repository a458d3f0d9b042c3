"""Deciding on all the columns together, so that one refusal names every column at fault."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from regreport.engine.chunks import Chunk
from regreport.engine.stream import Stream
from regreport.errors import RegreportError, listing
from regreport.reading import screening
from regreport.reading.readings import Reading, convert
from regreport.reading.survey import Role, Tally, UnusableColumnError, decide, refuse_twin_levels
from regreport.sources.opening import Source

MOST_EXPLAINED = 8  # further columns at fault are only named


def decide_all(
    source: Source,
    raw: Stream,
    roles: Mapping[str, Role],
    tallies: Mapping[str, Tally],
    optional: Collection[str],
) -> tuple[dict[str, Reading], dict[str, str]]:
    """The readings, and the reason for each column in `optional` that is set aside."""
    readings, set_aside, faults = {}, {}, {}
    for name, role in roles.items():
        found = tallies[name]
        try:
            reading = decide(name, role, found, source.first, source.options)
            if name in optional and (reason := screening.unusable_text(reading, sum(found.labels.values()))):
                set_aside[name] = reason
                continue
            refuse_twin_levels(reading, source.options)
            _refuse_strays(reading, found, raw)
            readings[name] = reading
        except RegreportError as error:
            if isinstance(error, UnusableColumnError) and name in optional:
                set_aside[name] = error.reason
            else:
                faults[name] = str(error)
    if len(faults) > 1:
        opening = f"{len(faults):,} columns cannot be read as they are: {listing(faults, most=50)}."
        raise RegreportError("\n".join([opening, *list(faults.values())[:MOST_EXPLAINED]]))
    if faults:
        raise RegreportError(*faults.values())
    return readings, set_aside


def _refuse_strays(reading: Reading, found: Tally, raw: Stream) -> None:
    if reading.kind == "category" or found.coded or not found.labels:
        return
    if strays := reading.strays([label for label, count in found.labels.items() if count]):
        try:
            raw.fold(partial(_convert_only, reading))  # only a pass can name the row
        except RegreportError as error:
            every = f" In all, it has {listing(stray[:60] for stray in strays)}." if len(strays) > 1 else ""
            raise RegreportError(f"{error}{every}") from None


def _convert_only(reading: Reading, chunk: Chunk[Any]) -> None:
    convert({reading.name: reading}, chunk)
