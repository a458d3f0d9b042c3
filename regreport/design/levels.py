"""The levels of a column that is absorbed. There may be millions, so they are keys and have no names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from regreport.arrays import Bools, Floats, Ints, are_whole
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.stream import Stream, scatter, scatter_keys
from regreport.engine.summaries import Span, Totals, group_sums
from regreport.errors import RegreportError, listing
from regreport.reading.profile import PILOT_ROWS
from regreport.reading.rows import Rows

TABLE = 2**22  # whole numbers within this range are looked up, which is ten times as quick as a search
SAMPLE_LEVELS = 200  # where fewer whole levels would fill a sample, each gives a share of its rows


@dataclass(frozen=True)
class LevelSums:
    """Sums by level. Rows wait until they outnumber the levels, which keeps the cost linear in both."""

    size: int
    sums: Floats | None
    waiting: tuple[tuple[Ints, Floats], ...]

    @classmethod
    def of(cls, size: int, codes: Ints, values: Floats) -> "LevelSums":
        return cls(size, None, ((codes, values),))._settled()

    def __add__(self, other: "LevelSums") -> "LevelSums":
        known = [sums for sums in (self.sums, other.sums) if sums is not None]
        sums = sum(known[1:], known[0]) if known else None
        return LevelSums(self.size, sums, self.waiting + other.waiting)._settled()

    def total(self) -> Floats:
        """A row for each row of the values, and a column for each level."""
        if not self.waiting and self.sums is not None:
            return self.sums
        codes, values = map(np.hstack, zip(*self.waiting)) if len(self.waiting) > 1 else self.waiting[0]
        sums = group_sums(codes, self.size, values)
        return sums if self.sums is None else sums + self.sums

    def _settled(self) -> "LevelSums":
        is_due = sum(len(codes) for codes, _ in self.waiting) >= self.size
        return LevelSums(self.size, self.total(), ()) if is_due else self


@dataclass(frozen=True)
class Levels:
    name: str
    keys: Floats  # in order
    counts: Floats

    @classmethod
    def of(cls, stream: Stream, name: str) -> "Levels":
        if (cls, name) not in stream.known:
            stream.known[cls, name] = cls._counted(stream, name)
        levels: Levels = stream.known[cls, name]
        return levels

    @classmethod
    def _counted(cls, stream: Stream, name: str) -> "Levels":
        span, fractions = stream.fold(lambda c: (Span.of(x := c.columns[name]), not are_whole(x)))
        if fractions or span.high - span.low >= TABLE:
            totals = stream.fold(lambda chunk: Totals.of(chunk.columns[name], np.ones((1, len(chunk)))))
            keys, (counts,) = totals.compact()
            return cls(name, keys, counts)
        low, size = float(span.low), int(span.high - span.low) + 1
        (counts,) = stream.fold(
            lambda c: LevelSums.of(size, (c.columns[name] - low).astype(np.intp), np.ones((1, len(c))))
        ).total()
        return cls(name, np.flatnonzero(counts) + low, counts[counts > 0])

    def __len__(self) -> int:
        return len(self.keys)

    def codes(self, rows: Typed) -> Ints:
        """The place of each row's level, which must be one of these."""
        values = rows.columns[self.name]
        if self._table is None:
            return np.searchsorted(self.keys, values)
        places: Ints = (values - self.keys[0]).astype(np.intp)
        return places if len(self._table) == len(self) else self._table.take(places)

    def sums(self, rows: Typed, values: Floats) -> LevelSums:
        return LevelSums.of(len(self), self.codes(rows), values)

    def find(self, values: Floats) -> tuple[Ints, Bools]:
        """For any values: a place for each, and whether it is truly theirs."""
        places = np.minimum(np.searchsorted(self.keys, values), len(self) - 1)
        return places, self.keys[places] == values

    @cached_property
    def _table(self) -> Ints | None:
        if self.keys[-1] - self.keys[0] >= TABLE or not are_whole(self.keys):
            return None
        places = (self.keys - self.keys[0]).astype(np.intp)
        table = np.zeros(places[-1] + 1, np.intp)
        table[places] = np.arange(len(self))
        return table


def without_singletons(rows: Rows, names: Sequence[str]) -> Rows:
    """A row that is alone in its level says nothing of the slopes, and its going can leave another alone."""
    factors = [Levels.of(rows.stream, name) for name in names]
    counts, stream, n = [levels.counts for levels in factors], rows.stream, rows.n
    while any((own == 1).any() for own in counts):
        stream = rows.stream.where(partial(_in_company, factors, [own > 1 for own in counts]))
        found = stream.fold(lambda c: tuple(f.sums(c, np.ones((1, len(c)))) for f in factors))
        if not found:
            raise RegreportError(
                f"The effects of {listing(names)} fit every row exactly, as rows are alone in their levels. "
                "Absorb a column whose values repeat."
            )
        counts = [sums.total()[0] for sums in found]
        n = int(counts[0].sum())
    if n == rows.n:
        return rows
    account = replace(rows.account, total=rows.account.total - (rows.n - n), singletons=rows.n - n)
    kept = replace(rows, stream=stream, n=n, account=account)
    return replace(kept, pilot=kept.sample(PILOT_ROWS))


def _in_company(factors: Sequence[Levels], shared: Sequence[Bools], chunk: Typed) -> Bools:
    return np.asarray(np.all([own[levels.codes(chunk)] for levels, own in zip(factors, shared)], axis=0))


def sample_of_levels(rows: Rows, levels: Levels, size: int, seed: int = 0) -> Typed:
    """About `size` rows, in whole levels, since rows drawn singly would each be alone in theirs."""
    share = size / rows.n
    if share >= 1:
        return rows.gather()
    luck = scatter_keys(levels.keys, seed)
    # A level that is larger than its part of the sample is thinned, and is that much more likely to be taken.
    thinning = np.minimum(size / SAMPLE_LEVELS / levels.counts, 1.0)
    thinning = np.maximum(thinning, share)
    rates = np.where(luck < share / thinning, thinning, 0.0)

    def of(chunk: Typed) -> list[Typed]:
        return [chunk[scatter(chunk.positions, seed) < rates[levels.codes(chunk)]]]

    return concatenate(rows.stream.fold(of))
