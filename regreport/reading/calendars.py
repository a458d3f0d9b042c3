"""Date columns that the formula does not use, but along which the residuals may be correlated."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from regreport.errors import RegreportError
from regreport.reading.readings import Reading
from regreport.reading.survey import Tally, decide
from regreport.sources.opening import Source
from regreport.sources.raw import Raw, Text
from regreport.spelling import dates


def spare_calendars(source: Source, used: Collection[str]) -> list[str]:
    """None, if the user has chosen the standard errors."""
    options, names = source.options, source.first.names
    chosen = options.time or options.cluster or options.lags is not None or options.robust != "HC3"
    if chosen or options.penalty or not options.auto_time:
        return []
    taken = {name.casefold() for name in used}
    return [
        name
        for name, head in source.first.preview().items()
        if name.casefold() not in taken and _holds_dates(head)
        if names.all.count(name) == 1 and all(name in table.names for table in source.tables)
    ]


def read_calendars(source: Source, tallies: Mapping[str, Tally]) -> tuple[dict[str, Reading], list[str]]:
    """Their readings, and notes on the ambiguous ones, which must not stop a model that does not use them."""
    readings, notes = {}, []
    for name, found in tallies.items():
        try:
            readings[name] = replace(decide(name, "date", found, source.first, source.options), lenient=True)
        except RegreportError as error:
            notes.append(f"Correlation along `{name}` was not checked. {error}")
    return readings, notes


def _holds_dates(head: Raw) -> bool:
    if isinstance(head, Text):
        return bool(2 * dates.look_like_dates(head.labels).sum() > len(head.labels))
    return head.dtype.kind == "M"
