"""Summaries that merge. Every pass maps a chunk to one of these, or to tuples and dicts of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from regreport.arrays import Floats, Ints


def merge(left: Any, right: Any) -> Any:
    """Add two summaries of consecutive rows: tuples and dicts entry by entry, and all else with `+`."""
    if left is None or right is None:
        return right if left is None else left
    if isinstance(left, tuple):
        merged = [merge(a, b) for a, b in zip(left, right, strict=True)]
        return type(left)(*merged) if hasattr(left, "_fields") else tuple(merged)
    if isinstance(left, dict):
        return left | {key: merge(left.get(key), value) for key, value in right.items()}
    return left + right


@dataclass(frozen=True)
class Span:
    """The least and greatest value, of one column or of several. NaN means none was seen."""

    low: Any
    high: Any

    @classmethod
    def of(cls, values: Floats) -> "Span":
        return cls(*(extreme.reduce(values, axis=-1, initial=np.nan) for extreme in (np.fmin, np.fmax)))

    def __add__(self, other: "Span") -> "Span":
        return Span(np.fmin(self.low, other.low), np.fmax(self.high, other.high))


@dataclass(frozen=True)
class Moments:
    """Count, mean and squared deviations, merged without cancellation (Chan, Golub and LeVeque)."""

    count: int
    mean: float
    squares: float

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        mean = float(values.mean()) if len(values) else 0.0
        if len(values) and values[0] == values[-1] and not np.ptp(values):
            mean = float(values[0])  # which a sum can miss by rounding, and so give a constant a spread
        return cls(len(values), mean, float(np.square(values - mean).sum()))

    def __add__(self, other: "Moments") -> "Moments":
        share = other.count / max(self.count + other.count, 1)
        gap = other.mean - self.mean
        squares = self.squares + other.squares + gap**2 * self.count * share
        return Moments(self.count + other.count, self.mean + gap * share, squares)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.squares / max(self.count - 1, 1)))


@dataclass(frozen=True)
class Top:
    """The records with the largest scores, largest first. `records` has one column per record."""

    size: int
    scores: Floats
    records: Floats

    @classmethod
    def of(cls, size: int, scores: Floats, records: Floats) -> "Top":
        best = largest(scores, size)
        return cls(size, scores[best], records[:, best])

    def __add__(self, other: "Top") -> "Top":
        records = np.hstack([self.records, other.records])
        return Top.of(self.size, np.concatenate([self.scores, other.scores]), records)


def largest(scores: Floats, count: int) -> Ints:
    """Where the `count` largest scores are, largest first. Ties go to the earlier row, NaN to none."""
    spaced = scores[:: max(1, len(scores) // (64 * count))]
    floor = -np.sort(-spaced)[:count][-1]  # the top of a subset is a cheap bound on the top of all
    candidates = np.flatnonzero(scores >= np.fmax(floor, -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


@dataclass(frozen=True)
class Totals:
    """Sums within groups. `sums` has a column per key, and keys are sorted once `compact` is called."""

    pieces: tuple[tuple[Floats, Floats], ...]

    @classmethod
    def of(cls, keys: Floats, values: Floats) -> "Totals":
        group, distinct = pd.factorize(keys, sort=True)
        return cls(((distinct, group_sums(group, len(distinct), values)),))

    def __add__(self, other: "Totals") -> "Totals":
        # Regrouping only when the backlog is large keeps the cost linear, however many groups there are.
        joined = Totals(self.pieces + other.pieces)
        sizes = [len(keys) for keys, _ in joined.pieces]
        return Totals((joined.compact(),)) if sum(sizes) > 4 * sizes[0] else joined

    def compact(self) -> tuple[Floats, Floats]:
        """The keys in order, and their sums."""
        if len(self.pieces) == 1:
            return self.pieces[0]
        keys, sums = zip(*self.pieces)
        return Totals.of(np.concatenate(keys), np.hstack(sums)).pieces[0]


def group_sums(groups: Ints, count: int, values: Floats) -> Floats:
    """Of each row of `values`. Unlike `bincount`, a sparse product lets other threads run."""
    if len(values) == 1:
        return np.asarray(np.bincount(groups, values[0], count), float)[None]
    starts = np.arange(len(groups) + 1, dtype=np.int32)
    members = csc_array((np.ones(len(groups)), groups.astype(np.int32), starts), (count, len(groups)))
    return np.asarray((members @ values.T).T)


def by_key(keys: Floats | Ints, values: Floats) -> dict[float, Floats]:
    """The columns of `values`, dealt out by their keys."""
    group, distinct = pd.factorize(keys)
    narrow = group.astype(np.min_scalar_type(len(distinct)))  # so that they sort by radix
    arranged = values.take(np.argsort(narrow, kind="stable"), axis=1)
    return dict(zip(distinct, np.split(arranged, np.cumsum(np.bincount(group))[:-1], axis=1)))


@dataclass(frozen=True)
class Distinct:
    """The sorted distinct values, cut off just past `limit` so that a caller can refuse them."""

    values: Floats
    limit: int

    @classmethod
    def of(cls, values: Floats, limit: int) -> "Distinct":
        return cls(np.unique(values)[: limit + 1], limit)

    def __add__(self, other: "Distinct") -> "Distinct":
        return Distinct.of(np.concatenate([self.values, other.values]), self.limit)


@dataclass(frozen=True)
class Ends:
    """What the first and the last rows held."""

    first: Any
    last: Any

    def __add__(self, other: "Ends") -> "Ends":
        return Ends(self.first, other.last)


@dataclass(frozen=True)
class Steps:
    """How a sequence moves from one row to the next."""

    first: float
    last: float
    squares: float  # the sum of squared steps
    rising: bool

    @classmethod
    def of(cls, values: Floats) -> "Steps":
        steps = np.diff(values)
        return cls(values[0], values[-1], float(steps @ steps), bool((steps > 0).all()))

    def __add__(self, other: "Steps") -> "Steps":
        step = other.first - self.last
        rising = self.rising and other.rising and step > 0
        return Steps(self.first, other.last, self.squares + other.squares + step**2, rising)
