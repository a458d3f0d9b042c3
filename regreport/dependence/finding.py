"""The rows' structure: as the options name it, as an earlier fit found it, or as the data show it."""

from dataclasses import replace

from regreport.absorption.clusters import is_nested
from regreport.dependence.periods import Timeline, find_timeline, time_of, trace
from regreport.dependence.units import Units, could_depend, find_units, is_panel
from regreport.design.absorbed import Absorbed
from regreport.design.levels import Levels
from regreport.errors import RegreportError
from regreport.fitting.quality import Solved
from regreport.options import Options
from regreport.reading.calendars import Calendar, named_part
from regreport.reading.rows import Rows
from regreport.results.structure import Structure


def find_structure(solved: Solved, options: Options, told: Structure | None = None) -> Structure:
    """If `told`, its choices stand, and only what describes these rows is counted again."""
    found = _find(solved, options) if told is None else _replay(solved, told)
    return (
        replace(found, absorbed=tuple(solved.solution.absorbed.names)) if solved.solution.absorbed else found
    )


def _find(solved: Solved, options: Options) -> Structure:
    rows = solved.design.rows
    if options.time:
        line: Timeline | None = trace(solved, _named_calendar(rows, options.time))
    else:
        line = find_timeline(solved) if options.auto_time else None
    is_asked = bool(options.time) or options.lags is not None
    units = None
    if options.cluster:
        unit, also_by = (*options.cluster, None)[:2]
        units = Units(str(unit), bool(line and is_panel(solved, str(unit), line)), True, also_by)
    elif options.auto_cluster and options.robust == "HC3" and not is_asked and solved.solution.absorbed:
        units = _absorbed_units(solved, solved.solution.absorbed, line)
    elif (
        options.auto_cluster and solved.quality.deviance and (units := find_units(solved, line)) and is_asked
    ):
        units = replace(units, is_dependent=False, also_by=None)
    is_found = line is not None and line.is_correlated and not (is_asked or (units and units.is_dependent))
    return _describe(solved, units, line, serial=bool(options.time) or is_found)


def _absorbed_units(solved: Solved, absorbed: Absorbed, line: Timeline | None) -> Units | None:
    """The first factor. Dependence beyond its levels widens the clusters, or adds a second way."""
    rows, first = solved.design.rows, absorbed.factors[0].levels
    has_rivals = solved.quality.deviance and (line or len(first) < 2 or could_depend(solved, first.name))
    found = find_units(solved, line) if has_rivals else None
    if len(first) < 2:
        return found
    own = Units(first.name, bool(line and is_panel(solved, first.name, line)), is_dependent=True)
    if not found or not found.is_dependent:
        return own
    if is_nested(rows, first, found.name):
        return found
    beyond = (
        name
        for name in (found.name, found.also_by)
        if name and not is_nested(rows, Levels.of(rows.stream, name), first.name)
    )
    return replace(own, also_by=next(beyond, None))


def _named_calendar(rows: Rows, name: str) -> Calendar:
    if found := [calendar for calendar in rows.calendars if calendar.time.name == name]:
        return found[0]
    reading = rows.readings[name]
    return Calendar.of([reading], ["date" if reading.kind == "date" else named_part(name) or "count"])


def _describe(solved: Solved, units: Units | None, line: Timeline | None, serial: bool) -> Structure:
    rows, absorbed = solved.design.rows, solved.solution.absorbed
    found = Structure()
    if line:
        found = Structure(time=line.calendar.time, periods=line.periods, seasons=line.seasons, serial=serial)
    if not units:
        return found
    known = (
        factor.levels for factor in (absorbed.factors if absorbed else ()) if factor.levels.name == units.name
    )
    return replace(
        found,
        unit=units.name,
        units=len(next(known, None) or Levels.of(rows.stream, units.name)),
        is_panel=units.is_panel,
        clustered=units.is_dependent,
        also_by=units.also_by,
    )


def _replay(solved: Solved, told: Structure) -> Structure:
    rows = solved.design.rows
    at_hand = {*rows.readings, *(g.name for g in rows.groupings), *(c.time.name for c in rows.calendars)}
    line = units = None
    if told.time and (told.time.name in rows.readings or told.time in (c.time for c in rows.calendars)):
        line = trace(solved, time_of(rows, told.time))
    if told.unit and told.unit in at_hand:
        units = Units(told.unit, told.is_panel, told.clustered, told.also_by)
    needed = [
        told.unit if told.clustered else None,
        told.also_by,
        told.time.name if told.serial and told.time else None,
    ]
    if told.time and not (line and line.is_complete):
        at_hand.discard(told.time.name)
    for name in needed:
        if name and name not in at_hand:
            raise RegreportError(
                f"The earlier fit's errors were by `{name}`, which is missing here, has gaps, or holds "
                "other kinds of values. Restore it, or make a new baseline."
            )
    return _describe(solved, units, line, told.serial)
