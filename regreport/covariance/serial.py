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

from regreport.arrays import Floats, inner, squared_norms
from regreport.covariance.groups import Groups, column_key
from regreport.covariance.sandwich import Robust, lone_rows, partial_leverages, project
from regreport.covariance.spread import Lines, Parts
from regreport.design.matrices import Block
from regreport.engine.summaries import Span, Totals, by_key
from regreport.errors import RegreportError
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import span, unit
from regreport.results.errors import Errors

MOST_LAGS = 2000
MOST_HALF_WINDOWS = 1000
MOST_PROBES = 24  # directions that stand for a larger space


class Serial(Robust):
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

    def lines(self, units: Floats) -> Lines:
        """One column keeps its conventional standard error; its few degrees of freedom protect it."""
        pulls = units @ self.solution.basis
        by_window, _ = self._concentration(lambda block: np.square(block.times(pulls)))
        df = np.clip(1 / by_window - 1, 1, max(self.most_df, 1))
        return Lines(np.vecdot(units @ self.meat, units), np.ones(len(units)), df)

    def parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        pulls = [space @ self.solution.basis for space in spaces]
        concentrations = self._concentration(lambda block: partial_leverages(block, pulls))
        found = []
        for space, (retained, overlap), by_window, by_row in zip(
            spaces, self._windows(spaces), *concentrations
        ):
            trace_wobble = 2 * len(space) ** 2 / max(len(space) ** 2 / by_window - 1, 1)
            wobble = trace_wobble * (1 + min(overlap / by_window, 1)) / 2
            matrix = space @ self.meat @ space.T / retained
            found.append(Parts(matrix, wobble, 0.0, trace_wobble, skew=self.skew * by_row))
        return found

    def grouping(self) -> Callable[[Block], Floats]:
        half_of = self._half_windows()
        return lambda block: half_of(block) // 2

    @property
    def _blind(self) -> Floats:
        return self._long_run[1]

    def _concentration(self, leverages_of: Callable[[Block], Floats]) -> tuple[Floats, Floats]:
        """The sums of squared partial leverages: of windows, each for its degrees of freedom, and of rows."""
        half_of = self._half_windows()

        def of(block: Block) -> tuple[Totals, Floats]:
            leverages = leverages_of(block)
            return Totals.of(half_of(block), leverages), squared_norms(leverages.T)

        totals, by_row = self.design.fold(of, grouped=True)
        keys, sums = totals.compact()
        return _squared_by_window(keys, sums.T).sum(axis=0) / self._df_per_window, by_row

    def _count_periods(self, solution: Solution) -> int:
        return solution.n

    def _period_of(self) -> Callable[[Block], Floats]:
        """Each row's period, counted from zero. Rows that were left out count as evenly spread."""
        first, stretch = (
            self._positions.low,
            self.solution.n / (self._positions.high - self._positions.low + 1),
        )
        return lambda block: (block.rows.positions - first) * stretch

    @cached_property
    def _positions(self) -> Span:
        return self.design.rows.stream.fold(lambda chunk: Span.of(chunk.positions[[0, -1]] * 1.0))

    def _half_windows(self) -> Callable[[Block], Floats]:
        period_of = self._period_of()
        length = max((self.lags + 1) / 2, self.periods / MOST_HALF_WINDOWS)
        return lambda block: period_of(block) // length

    @property
    def _df_per_window(self) -> float:
        """Overlapping windows are worth up to half as much again as ones laid end to end."""
        length = self.lags + 1
        return 3 * length**2 / (2 * length**2 + 1)

    def _windows(self, spaces: Sequence[Floats]) -> list[tuple[float, float]]:
        """The share of each space's variance that the Bartlett sum would show, were the noise independent.

        With it comes Σ‖U'U‖² over windows, which is ΣP² if each bears on one direction, and less if on more.
        """
        random = np.random.default_rng(0)
        basis = self.solution.basis
        half_of = self._half_windows()

        def probe(space: Floats) -> Floats:
            return span(unit(random.normal(size=(MOST_PROBES, space.shape[1])) @ space.T @ space))

        probes = [space if len(space) <= MOST_PROBES else probe(space) for space in spaces]
        # Many spaces have more directions among them than the model has, so a basis for those stands in.
        shared = span(np.vstack(probes))

        def of(block: Block) -> dict[float, Floats]:
            return {
                key: inner(shared @ q, q) for key, q in by_key(half_of(block), block.times(basis)).items()
            }

        keys, sums = zip(*sorted(self.design.fold(of, grouped=True).items(), key=lambda item: item[0]))
        places, products, found = np.array(keys), np.array(sums), []
        for space, rows in zip(spaces, probes):
            part = (rows @ shared.T) @ products
            absorbed = float(_squared_by_window(places, part).sum()) / len(rows)
            overlap = float(_squared_by_window(places, part @ rows.T).sum()) / self._df_per_window
            found.append((max(1 - absorbed, 0.02), overlap if rows is space else np.inf))
        return found

    @cached_property
    def _long_run(self) -> tuple[Floats, Floats]:
        """The Bartlett sum of the scores, and the blind directions."""
        solution, lags = self.solution, self.lags

        def of(block: Block) -> tuple[_Run, list[Floats]]:
            q, residuals, leverage = project(solution, block, solution.basis)
            return _Run.of(q * residuals, lags), lone_rows(solution, block, leverage)

        run, lone = self.design.fold(of)
        return run.total, np.array(lone).reshape(-1, solution.rank)


class Periodic(Serial):
    """Rows that share a time are one period, in whatever order they come (Driscoll and Kraay, 1998)."""

    def __init__(self, solved: Solved, errors: Errors) -> None:
        design, solution, by = solved.design, solved.solution, str(errors.by)
        self.groups = Groups.of(design, solution, solution.basis, column_key(by), by)
        super().__init__(solved, errors)

    def _count_periods(self, solution: Solution) -> int:
        return len(self.groups.keys)

    def _period_of(self) -> Callable[[Block], Floats]:
        times, time_of = self.groups.keys, self.groups.key_of
        return lambda block: np.searchsorted(times, time_of(block)) * 1.0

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
    """Far more lags than the textbook rule, whose tests reject too often."""
    return min(int(1.3 * periods**0.5), periods - 1, MOST_LAGS)
