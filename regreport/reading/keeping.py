"""Rows that are kept though they have gaps. Until `regreport.gaps` draws for them, stand-ins fill them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.engine.chunks import Chunk, Typed
from regreport.engine.stream import Stream, scatter
from regreport.errors import RegreportError

TOLERABLE_LOSS = 0.05  # of the rows; a bare response drops no more than this
FEWEST_SEEN = 3  # values, from which to impute the rest
STAND_INS = 2000  # about how many of a column's values stand in for its gaps


@dataclass(frozen=True)
class Gaps:
    """The gaps among the rows that a model uses."""

    stream: Stream  # those rows, as they were read
    counts: Mapping[str, int]
    rows: int  # with a gap
    stand_ins: Mapping[str, Floats]

    @classmethod
    def of(cls, stream: Stream, n: int, missing: Mapping[str, int]) -> "Gaps":
        """`missing` counts each column's gaps in the whole table."""
        rates = {name: STAND_INS / max(n - count, 1) for name, count in missing.items()}
        rows, counts, values = stream.fold(partial(_survey, rates))
        for name, count in counts.items():
            if count and n - count < FEWEST_SEEN:
                seen = "no value in any row" if count == n else "a value in too few of the rows"
                raise RegreportError(f"`{name}` has {seen} that can be used. Leave it out.")
        counts = {name: count for name, count in counts.items() if count}
        return cls(stream, counts, rows, {name: np.concatenate(values[name]) for name in counts})


def stand_in(values: Mapping[str, Floats], chunk: Typed) -> Typed:
    """Observed values at random, from which a formula can learn its levels and knots."""
    columns = dict(chunk.columns)
    for name, own in values.items():
        gaps, columns[name] = np.flatnonzero(np.isnan(columns[name])), columns[name].copy()
        columns[name][gaps] = own[(scatter(chunk.positions[gaps], 3) * len(own)).astype(int)]
    return Chunk(chunk.positions, columns)


def has_gap(names: Iterable[str], chunk: Typed) -> Bools:
    found = np.zeros(len(chunk), bool)
    for name in names:
        found |= np.isnan(chunk.columns[name])
    return found


def _survey(rates: Mapping[str, float], chunk: Typed) -> tuple[int, dict[str, int], dict[str, list[Floats]]]:
    luck, counts, values = scatter(chunk.positions, 4), {}, {}
    for name, rate in rates.items():
        column = chunk.columns[name]
        counts[name], chosen = int(np.count_nonzero(np.isnan(column))), column[luck < rate]
        values[name] = [chosen[~np.isnan(chosen)]]
    return int(np.count_nonzero(has_gap(rates, chunk))), counts, values
