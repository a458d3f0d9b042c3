"""Reading new rows as the rows of a fitted model were read."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from regreport.engine.chunks import Chunk, Typed
from regreport.engine.stream import Stream
from regreport.errors import RegreportError
from regreport.reading.readings import Reading, convert, widen
from regreport.reading.survey import Role, Tally, decide, declared_missing, tally
from regreport.sources.opening import Source
from regreport.spelling.numerals import same_unit


def replay(source: Source, raw: Stream, readings: Mapping[str, Reading]) -> Callable[[Chunk[Any]], Typed]:
    """Kinds, levels and missing codes carry over; the new file may spell numbers and dates its own way."""
    roles: dict[str, Role] = {
        name: reading.kind
        for name, reading in readings.items()
        if reading.kind != "category" and not reading.places and not reading.lenient
    }
    tallies: Mapping[str, Tally] = raw.fold(partial(tally, roles)) or {}
    adapted = {}
    for name, trained in readings.items():
        try:
            fresh = (
                decide(name, roles[name], tallies[name], source.first, source.options)
                if name in tallies
                else trained
            )
        except RegreportError:
            if trained.kind != "date" or not trained.date_order:
                raise
            fresh = trained  # a few dates may not show their order, but the training data did
        if fresh.kind != trained.kind:
            raise RegreportError(
                f"Column `{name}` is a {fresh.kind} here, but was a {trained.kind} when the model was fitted."
            )
        if fresh.places != trained.places or (fresh.unit and not same_unit(fresh.unit, trained.unit)):
            here = f"is in `{fresh.unit}`" if fresh.unit else "holds words"
            then = f"was in `{trained.unit}`" if trained.unit else "held plain numbers"
            raise RegreportError(
                f"Column `{name}` {here}, but {then} when the model was fitted. Write it as it was then."
            )
        # A program that passes plain numbers means the model's own units; a file may hold fractions.
        if fresh.percent != trained.percent and (fresh.percent or not source.first.typed):
            here, then = ("has", "none") if fresh.percent else ("has no", "them")
            raise RegreportError(
                f"Column `{name}` {here} % signs, but had {then} when the model was fitted, so its values "
                "could be off by a factor of 100. Write it as it was then."
            )
        adapted[name] = replace(fresh, missing=(*trained.missing, *declared_missing(name, source.options)))
    return lambda chunk: widen(convert(adapted, chunk))
