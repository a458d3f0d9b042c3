"""Rows dealt out by the value of one column. A pass over every pile costs what one over the table does."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from regreport.engine.chunks import Typed, concatenate, rows_per_chunk
from regreport.engine.stream import Part, Stream
from regreport.engine.summaries import by_key, merge
from regreport.reading.accounts import account_columns
from regreport.reading.profile import Profile, profile
from regreport.reading.rows import Rows
from regreport.sources.store import Store

CHUNKS_AT_ONCE = 8  # dealt together, so that each pile's pieces are not tiny


def deal(rows: Rows, by: str) -> dict[float, Rows]:
    """In one pass. Each pile has the account of its gaps and ranges that it would have were it read alone."""
    assert rows.source and rows.undropped
    options, whole, names = rows.source.options, rows.undropped, list(rows.readings)
    store = Store(math.inf if whole.in_memory else options.memory * 2**20)
    parts, profiles = defaultdict[float, list[tuple[Part, int]]](list), dict[float, Profile]()
    for key, chunk in _pieces(whole, by):
        profiles[key] = merge(profiles.get(key), profile(names, options.weights, chunk))
        for step in rows.stream.steps[len(whole.steps) :]:
            chunk = step(chunk)
        parts[key].append((store.put(chunk), 0))

    def pile(key: float, found: Profile) -> Rows:
        account = replace(rows.account, total=found.total, columns=account_columns(rows.readings, found))
        return replace(
            rows,
            stream=Stream(parts[key], in_memory=store.room >= 0, index=whole.index),
            undropped=None,
            n=found.complete,
            pilot=found.pilot.rows,
            account=account,
            calendars=[calendar for calendar in rows.calendars if calendar.time.name != by],
        )

    return {key: pile(key, profiles[key]) for key in sorted(profiles)}


def _pieces(stream: Stream, by: str) -> Iterator[tuple[float, Typed]]:
    dealt = stream.map(partial(_split, by))
    while batch := list(islice(dealt, CHUNKS_AT_ONCE)):
        for key in {key for pieces in batch for key in pieces}:
            joined = concatenate([pieces.pop(key) for pieces in batch if key in pieces])
            size = rows_per_chunk(len(joined.columns))
            yield from ((key, joined[start : start + size]) for start in range(0, len(joined), size))


def _split(by: str, chunk: Typed) -> dict[float, Typed]:
    known = np.flatnonzero(~np.isnan(chunk.columns[by]))
    places = by_key(chunk.columns[by][known], known[None].astype(float)) if len(known) else {}
    return {float(key): chunk[own[0].astype(np.intp)] for key, own in places.items()}
