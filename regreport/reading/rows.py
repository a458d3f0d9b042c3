"""The rows that a model uses."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.arrays import Bools
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.stream import Stream, scatter
from regreport.errors import RegreportError, listing
from regreport.reading import screening, traps
from regreport.reading.absences import companions, mark_absences, with_absences
from regreport.reading.accounts import Account, ColumnAccount, account_columns, find_unusable, only_complete
from regreport.reading.calendars import Calendar, find_calendars, named_part, tells_time
from regreport.reading.deciding import decide_all
from regreport.reading.keeping import TOLERABLE_LOSS, Gaps, stand_in
from regreport.reading.profile import PILOT_ROWS, Pilot, Profile, profile
from regreport.reading.readings import Reading, widen
from regreport.reading.spares import (
    Grouping,
    Spares,
    as_keys,
    convert_with_keys,
    find_spares,
    groupings_among,
    read_times,
    seeks_time,
    seeks_units,
)
from regreport.reading.survey import Role, Tally, tally
from regreport.sources.opening import Source
from regreport.sources.reader import Loaded

FEWEST_IN_PILOT = 50


@dataclass(frozen=True)
class Rows:
    """Typed rows with no missing value in any column that the model uses."""

    stream: Stream
    n: int
    pilot: Typed
    readings: Mapping[str, Reading]
    account: Account
    calendars: Sequence[Calendar] = ()  # ways to tell the rows' time; they may have gaps
    source: Source | None = None  # holds the caller's frame, so that copy-on-write guards our views of it
    groupings: Sequence[Grouping] = ()  # columns that could hold the rows' units; they have no gaps
    undropped: Stream | None = None  # `stream`, before its last steps drop the incomplete rows
    gaps: Gaps | None = None  # that hold stand-ins, and are still to be imputed

    def sample(self, size: int, seed: int = 0) -> Typed:
        """About `size` rows, or all if there are no more. The choice depends on row positions alone."""
        rate = size / self.n
        return concatenate(self.stream.fold(lambda chunk: [chunk[scatter(chunk.positions, seed) < rate]]))

    def gather(self) -> Typed:
        """Every row, in one place."""
        return concatenate(list(self.stream.map(lambda chunk: chunk)))

    def only(self, chunk: Typed) -> "Rows":
        stream = Stream.of([chunk], self.stream.index)
        return replace(self, stream=stream, n=len(chunk), pilot=chunk[:PILOT_ROWS])

    def without(self, positions: Sequence[int]) -> "Rows":
        return replace(self, stream=self.stream.without(np.array(positions)), n=self.n - len(positions))

    def where(self, is_wanted: Callable[[Typed], Bools]) -> "Rows":
        """It takes a pass to count them."""
        stream = self.stream.where(is_wanted)
        return replace(self, stream=stream, n=stream.fold(len) or 0)


def read_rows(
    source: Source,
    roles: Mapping[str, Role],
    optional: Collection[str] = (),
    fillable: Collection[str] = (),
    missing: str = "drop",
) -> Rows:
    """Read the columns in `roles`. Those in `optional` are set aside if they are no use as predictors.

    A blank in one of `fillable` costs its row if `missing` is "drop" or, under "auto", if few rows have one.
    """
    options = source.options
    raw, loaded, spares = _load(source, roles)
    tallies = _survey(source, raw, loaded, {**roles, **spares.times})
    readings, set_aside = decide_all(source, raw, roles, tallies, optional)
    aside: dict[str, Role] = {name: "any" for name in set_aside if named_part(name)}
    times, time_notes = read_times(source, {**spares.times, **aside}, tallies)
    keyed = [*spares.groupings]
    if seeks_units(options):
        labels = (name for name, reason in set_aside.items() if reason != "free text" and name not in times)
        keyed += [Grouping(name, is_text=True) for name in labels]
    grades = {
        name: readings[name] for name in fillable if _has_blank_level(readings.get(name), tallies[name])
    }
    absences = {} if missing == "drop" else with_absences(source, grades, roles.keys() - set(fillable))
    readings |= absences
    if amounts := companions(readings | times):
        raw, _ = source.stream(
            list(dict.fromkeys([*roles, *spares.names, *amounts])), _as_text(roles, spares)
        )
    typed = raw.then(partial(convert_with_keys, readings | times | amounts, keyed, options))
    typed = typed.then(partial(mark_absences, absences)) if absences else typed
    ids = [name for name in readings if roles[name] == "label"]  # passes that read little else need these
    typed = typed.then(partial(widen, names=ids)).settled().then(widen)

    while True:  # setting a column aside gives back the rows that it cost, so look again
        found = typed.fold(partial(profile, list(readings), options.weights))
        columns = account_columns(readings, found)
        clocks = [name for name, reading in (readings | times).items() if tells_time(reading)]
        if not (unusable := find_unusable(typed, found, columns, optional, clocks, options.weights)):
            break
        set_aside |= unusable
        times |= {name: readings[name] for name in unusable if named_part(name)}  # `t` beside a date
        readings = {name: reading for name, reading in readings.items() if name not in unusable}

    if seeks_units(options) and (
        ids := [name for name, why in set_aside.items() if why == screening.IDENTIFIER]
    ):
        keyed, typed = [*keyed, *(Grouping(name, False) for name in ids)], typed.then(partial(as_keys, ids))

    filled = [name for name in fillable if name in columns and _is_worth_filling(columns[name], found.total)]
    needed = [name for name in readings if name not in filled]
    usable = typed.fold(partial(profile, needed, options.weights)) if filled else found
    avoidable = usable.complete - found.complete
    keeps_rows = missing == "impute" or (
        missing == "auto" and (bool(absences) or avoidable > TOLERABLE_LOSS * usable.complete)
    )
    gaps = None
    if keeps_rows and avoidable:
        costs = dict(zip(needed, usable.alone.tolist()))
        columns = {name: replace(column, costs=costs.get(name, 0)) for name, column in columns.items()}
        stream = only_complete(typed, {name: columns[name] for name in needed}, options.weights)
        gaps = Gaps.of(stream, usable.complete, {name: columns[name].missing for name in filled})
        # Complete rows show exact relations and keep to a formula's domain, so they lead if there are enough.
        first = found.pilot if found.complete >= FEWEST_IN_PILOT else usable.pilot
        found = found._replace(complete=usable.complete, pilot=Pilot(stand_in(gaps.stand_ins, first.rows)))
    _refuse_traps(typed, found, columns, roles, options.keep)

    names = [*readings, *times, *(grouping.name for grouping in keyed)]
    stream = typed.then(lambda chunk: chunk.select(names)) if set_aside else typed
    stream = only_complete(
        stream, {name: columns[name] for name in (needed if gaps else columns)}, options.weights
    )
    in_order = {
        name: set_aside[name]
        for name in optional
        if name in set_aside and not _is_padding(name, set_aside[name])
    }
    notes = list(dict.fromkeys(loaded.notes + time_notes))
    account = Account(source.name, found.total, columns, in_order, notes, keeps_rows, avoidable * (not gaps))
    pilot = found.pilot.rows
    dated = {name: reading for name, reading in (readings | times).items() if not (gaps and name in filled)}
    calendars = find_calendars(dated, pilot) if seeks_time(options) else []
    for calendar in calendars:
        if len(calendar.readings) > 1:
            stream = stream.then(calendar.added_to)
    groupings = [*groupings_among(readings, pilot), *keyed] if seeks_units(options) else []
    if gaps:
        gaps, stream = replace(gaps, stream=stream), stream.then(partial(stand_in, gaps.stand_ins))
    return Rows(stream, found.complete, pilot, readings, account, calendars, source, groupings, typed, gaps)


def _has_blank_level(reading: Reading | None, found: Tally) -> bool:
    if not reading or reading.kind != "category" or reading.tick:
        return False
    return found.rows > sum(count for label, count in found.labels.items() if not reading.is_blank(label))


def _is_worth_filling(column: ColumnAccount, total: int) -> bool:
    """An imputed time cannot order the rows, which is a greater loss than a few of them."""
    return column.missing > (TOLERABLE_LOSS * total if tells_time(column.reading) else 0)


def _as_text(roles: Mapping[str, Role], spares: Spares) -> list[str]:
    labels = [grouping.name for grouping in spares.groupings if grouping.is_text]
    return [*(name for name, role in roles.items() if role == "category"), *labels]


def _load(source: Source, roles: Mapping[str, Role]) -> tuple[Stream, Loaded, Spares]:
    spares = find_spares(source, roles)
    if spares.names:
        with suppress(RegreportError):  # the fault may lie in a spare column, as a wrong encoding can
            return *source.stream([*roles, *spares.names], _as_text(roles, spares)), spares
    return *source.stream([*roles], _as_text(roles, Spares())), Spares()


def _survey(source: Source, raw: Stream, loaded: Loaded, roles: Mapping[str, Role]) -> dict[str, Tally]:
    if sum(loaded.sizes) == len(set(source.options.exclude_rows)):
        raise RegreportError(f"There are no rows in {source.first.title}.")
    if loaded.all_numbers and "category" not in roles.values():
        glance = replace(raw, parts=raw.parts[:1]).fold(partial(tally, roles))
        if glance and all(found.numbers for found in glance.values()):  # none is empty so far, or a date
            return glance
    return raw.fold(partial(tally, roles))


def _refuse_traps(
    typed: Stream,
    found: Profile,
    columns: Mapping[str, ColumnAccount],
    roles: Mapping[str, Role],
    keep: Collection[str],
) -> None:
    if not found.complete:
        worst = sorted((c for c in columns.values() if c.missing), key=lambda column: -column.missing)
        gaps = listing((f"`{column.reading.name}` in {column.missing:,}" for column in worst), mark="")
        raise RegreportError(
            f"No rows are left: of {found.total:,} rows, values are missing for {gaps}. "
            "Leave out the emptiest."
        )
    ranges = {name: (c.low, c.high) for name, c in columns.items() if c.reading.kind == "number"}
    amounts = {name: span for name, span in ranges.items() if roles[name] != "label"}
    traps.refuse_missing_codes(typed, amounts, found.pilot.rows, keep)
    traps.refuse_totals(typed, amounts, found.ends.last, keep)
    traps.refuse_rounded_labels({name: span for name, span in ranges.items() if name not in amounts})


def _is_padding(name: str, reason: str) -> bool:
    return reason == "empty" and name.startswith("Unnamed: ")
