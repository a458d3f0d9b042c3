"""Covariances for rows that depend on each other through time (Newey and West, 1987).

The Bartlett sum treats each window of lags + 1 periods as a cluster, and averages over where the windows
start. So a test that a few windows carry, such as of a month or a campaign, has the faults of a test with
few clusters, and gets the same cures: degrees of freedom that count windows, and a correction for the
noise that the fit absorbs within them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, inner
from regreport.covariance.groups import Groups
from regreport.covariance.sandwich import (
    Parts,
    Sandwich,
    Spread,
    lone_rows,
    partial_leverages,
    project,
)
from regreport.design.matrices import Block
from regreport.engine.summaries import Totals, by_key
from regreport.errors import RegreportError
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import span, unit
from regreport.results.errors import Errors

MOST_LAGS = 2000
MOST_HALF_WINDOWS = 1000
MOST_PROBES = 24  # directions that stand for a larger space


class Serial(Sandwich):
    """Each row is a period, in the order of the table."""

    def __init__(self, solved: Solved, errors: Errors) -> None:
        periods = self._count_periods(solved.solution)
        lags = default_lags(periods) if errors.lags is None else errors.lags
        if lags >= periods:
            raise RegreportError(
                f"`lags` is {lags:,}, but there are only {periods:,} periods. Use fewer lags."
            )
        super().__init__(solved, replace(errors, groups=periods, lags=lags))
        self.periods, self.lags = periods, lags

    @property
    def most_df(self) -> float:
        windows = self.periods / (self.lags + 1)
        return min(self._df_per_window * windows, self.periods - 1, self.solution.df_resid)

    @cached_property
    def meat(self) -> Floats:
        return self._long_run[0] * self.solution.n / self.solution.df_resid

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        """One column keeps its conventional standard error; its few degrees of freedom protect it."""
        half_of = self._half_windows()
        leverages = partial_leverages(self.solution, spaces)
        totals = self.design.fold(lambda block: Totals.of(half_of(block), leverages(block)), grouped=True)
        keys, sums = totals.compact()
        concentration = _squared_by_window(keys, sums.T).sum(axis=0) / self._df_per_window
        several = [space for space in spaces if len(space) > 1]
        retained = iter(self._retained(several))
        meats = (space @ self.meat @ space.T / (next(retained) if len(space) > 1 else 1) for space in spaces)
        spreads = [
            Parts(meat, squares, 0.0).spread(self.most_df) for meat, squares in zip(meats, concentration)
        ]
        return spreads, self._long_run[1]

    def grouping(self) -> Callable[[Block], Floats]:
        half_of = self._half_windows()
        return lambda block: half_of(block) // 2

    def _count_periods(self, solution: Solution) -> int:
        return solution.n

    def _period_of(self) -> Callable[[Block], Floats]:
        """Each row's period, counted from zero. Rows that were dropped count as evenly spread."""
        stretch = self.solution.n / self.design.rows.account.total
        return lambda block: block.rows.positions * stretch

    def _half_windows(self) -> Callable[[Block], Floats]:
        period_of = self._period_of()
        length = max((self.lags + 1) / 2, self.periods / MOST_HALF_WINDOWS)
        return lambda block: period_of(block) // length

    @property
    def _df_per_window(self) -> float:
        """Overlapping windows are worth up to half as much again as ones laid end to end."""
        length = self.lags + 1
        return 3 * length**2 / (2 * length**2 + 1)

    def _retained(self, spaces: Sequence[Floats]) -> list[float]:
        """The share of each space's variance that the Bartlett sum would show, were the noise independent."""
        if not spaces:
            return []
        random = np.random.default_rng(0)
        basis = self.solution.basis
        half_of = self._half_windows()

        def probe(space: Floats) -> Floats:
            return span(unit(random.normal(size=(MOST_PROBES, space.shape[1])) @ space.T @ space))

        probes = [space if len(space) <= MOST_PROBES else probe(space) for space in spaces]
        stacked = np.vstack(probes)

        def of(block: Block) -> dict[float, Floats]:
            return {
                key: inner(stacked @ q, q) for key, q in by_key(half_of(block), block.times(basis)).items()
            }

        keys, sums = zip(*sorted(self.design.fold(of, grouped=True).items(), key=lambda item: item[0]))
        absorbed = _squared_by_window(np.array(keys), np.array(sums)).sum(axis=(0, 2))
        parts = np.split(absorbed, np.cumsum(list(map(len, probes)))[:-1])
        return [max(1 - float(part.mean()), 0.02) for part in parts]

    @cached_property
    def _long_run(self) -> tuple[Floats, Floats]:
        """The Bartlett sum of the scores, and the blind directions."""
        solution, lags = self.solution, self.lags

        def of(block: Block) -> tuple[_Run, list[Floats]]:
            q, residuals, leverage = project(solution, block)
            return _Run.of(q * residuals, lags), lone_rows(solution, block, leverage)

        run, lone = self.design.fold(of)
        return run.total, np.array(lone).reshape(-1, solution.rank)


class Periodic(Serial):
    """Rows that share a time are one period, in whatever order they come (Driscoll and Kraay, 1998)."""

    def __init__(self, solved: Solved, errors: Errors) -> None:
        self.groups = Groups.of(solved.design, solved.solution, str(errors.by))
        super().__init__(solved, errors)

    def _count_periods(self, solution: Solution) -> int:
        return len(self.groups.keys)

    def _period_of(self) -> Callable[[Block], Floats]:
        times, by = self.groups.keys, self.groups.by
        return lambda block: np.searchsorted(times, block.rows.columns[by]) * 1.0

    @cached_property
    def _long_run(self) -> tuple[Floats, Floats]:
        return bartlett(self.groups.scores, self.lags), self.groups.blind(self.groups.spectra())


def _squared_by_window(keys: Floats, sums: Floats) -> Floats:
    """The squared sums over pairs of half windows. Both pairings are there, so each counts for half."""
    halves = np.zeros((int(keys[-1]) + 3, *sums.shape[1:]))
    halves[keys.astype(int) + 1] = sums
    return np.asarray(np.square(halves[1:] + halves[:-1]) / 2)


def bartlett(scores: Floats, lags: int) -> Floats:
    """Σ (1 − |s − t| / (lags + 1)) scoreₛ scoreₜ', as the cross-products of moving sums."""
    running = np.cumsum(np.pad(scores, ((0, 0), (lags + 1, lags))), axis=1)
    windows = running[:, lags + 1 :] - running[:, : -lags - 1]
    return np.asarray(inner(windows, windows) / (lags + 1))


@dataclass(frozen=True)
class _Run:
    """The Bartlett sum of consecutive rows, with the scores at each end that neighbours will need."""

    total: Floats
    head: Floats
    tail: Floats
    lags: int

    @classmethod
    def of(cls, scores: Floats, lags: int) -> "_Run":
        return cls(bartlett(scores, lags), scores[:, :lags].copy(), _last(scores, lags), lags)

    def __add__(self, other: "_Run") -> "_Run":
        lags = self.lags
        seam = np.hstack([self.tail, other.head])
        across = bartlett(seam, lags) - bartlett(self.tail, lags) - bartlett(other.head, lags)
        head = np.hstack([self.head, other.head])[:, :lags]
        tail = _last(np.hstack([self.tail, other.tail]), lags)
        return _Run(self.total + other.total + across, head, tail, lags)


def _last(scores: Floats, count: int) -> Floats:
    return scores[:, max(scores.shape[1] - count, 0) :].copy()


def default_lags(periods: int) -> int:
    """After Lazarus, Lewis, Stock and Watson (2018): far more lags than the textbook rule."""
    return min(int(1.3 * periods**0.5), periods - 1, MOST_LAGS)
