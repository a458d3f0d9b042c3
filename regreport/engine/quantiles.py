"""Exact quantiles of more values than memory holds, by narrowing in on them a pass at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.engine.chunks import Typed
from regreport.engine.stream import Stream
from regreport.engine.summaries import Span

BINS = 4096
GATHER = 2**21  # values that may be sorted in one place


def quantiles(
    stream: Stream, values: Callable[[Typed], Floats], count: int, span: Span, probabilities: Floats
) -> Floats:
    """As `numpy.quantile`, for the `count` values that lie in `span`."""
    places = probabilities * (count - 1)
    ranks = np.concatenate([np.floor(places), np.ceil(places)]).astype(int)
    found = _ranked(stream, values, count, span.low, span.high, ranks)
    below, above = found.reshape(2, -1)
    return below + (places - np.floor(places)) * (above - below)


def _ranked(
    stream: Stream, values: Callable[[Typed], Floats], count: int, low: float, high: float, ranks: Ints
) -> Floats:
    """The values of the given ranks among the `count` that lie from `low` to `high`."""
    if low == high or not len(ranks):
        return np.full(len(ranks), low)
    inside = partial(_within, values, low, high)
    if count <= GATHER:
        gathered = np.concatenate(stream.fold(lambda chunk: [inside(chunk)]))
        return np.sort(gathered)[ranks]
    counts, bounds = stream.fold(lambda chunk: _histogram(inside(chunk), low, high))
    ends = np.cumsum(counts)
    bins, found = np.searchsorted(ends, ranks, side="right"), np.empty(len(ranks))
    for bin_ in np.unique(bins):
        local = ranks[bins == bin_] - (ends[bin_] - counts[bin_])
        found[bins == bin_] = _ranked(
            stream, values, counts[bin_], bounds.low[bin_], bounds.high[bin_], local
        )
    return found


def _within(values: Callable[[Typed], Floats], low: float, high: float, chunk: Typed) -> Floats:
    x = values(chunk)
    return x[(x >= low) & (x <= high)]


def _histogram(x: Floats, low: float, high: float) -> tuple[Ints, Span]:
    bins = np.minimum(((x - low) / (high - low) * BINS).astype(np.intp), BINS - 1)
    least, greatest = np.full(BINS, np.inf), np.full(BINS, -np.inf)
    np.minimum.at(least, bins, x)
    np.maximum.at(greatest, bins, x)
    return np.bincount(bins, minlength=BINS), Span(least, greatest)
