"""Shapley shares of R²: each variable's gain in fit, averaged over every order of entry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from regreport.arrays import Floats, Ints
from regreport.engine.summaries import Totals
from regreport.engine.threads import in_threads
from regreport.fitting.spaces import WIDE, added_space, beside, unit
from regreport.importance.players import Player
from regreport.importance.subsets import all_subsets, is_affordable
from regreport.inference.fit import Fit
from regreport.inference.sample import SAMPLE_CELLS
from regreport.tolerances import ROUNDING

TARGET_ERROR = 0.001
FEWEST_BATCHES = 8
MOST_WORK = 1e10
FEW_COLUMNS = 200  # with no more, threads would only wait for the interpreter
RIDGE = 1e-11  # lets Cholesky pass over a redundant column, which then gains nothing


@dataclass(frozen=True)
class Shares:
    raw: Floats  # sum to R²
    adjusted: Floats  # sum to adjusted R², so a many-level factor pays for what it earns by chance
    error: float  # 95% bound on the length of the error in `raw`; zero when exact


class _Columns(NamedTuple):
    vectors: Floats
    teams: list[tuple[int, ...]]  # the players that each needs
    df: Ints


@dataclass(frozen=True)
class Game:
    """The model's columns, grouped by the players that they need and made orthonormal within groups."""

    fit: Fit
    players: Sequence[Player]

    @cached_property
    def _bases(self) -> dict[tuple[int, ...], Floats]:
        solution, recipe = self.fit.solution, self.fit.recipe
        owners: list[list[int]] = [[] for _ in recipe.terms]
        for index, player in enumerate(self.players):
            for term in player.terms:
                owners[term].append(index)
        groups: dict[tuple[int, ...], list[int]] = {}
        for needed, columns in zip(owners, recipe.term_columns):
            groups.setdefault(tuple(needed), []).extend(columns)

        def basis(team: tuple[int, ...]) -> Floats:
            below = (groups[other] for other in groups if set(other) < set(team)) if len(team) > 1 else ()
            return added_space(solution, groups[team], [*solution.constant_columns, *chain(*below)], ROUNDING)

        return {team: basis(team) for team in sorted(groups, key=len)}

    @cached_property
    def _columns(self) -> _Columns:
        """Few directions of a very wide group bear on the rest. One of zeros stands for all its others."""
        bases = dict(self._bases)
        widest = max(bases, key=lambda team: len(bases[team]))
        others = np.vstack([self._fitted, *(basis for team, basis in bases.items() if team != widest)])
        df = {team: np.ones(len(basis), int) for team, basis in bases.items()}
        if (idle := len(bases[widest]) - len(others)) > WIDE:
            bearing = np.linalg.qr(bases[widest] @ others.T)[0].T @ bases[widest]
            bases[widest] = np.pad(bearing, ((0, 1), (0, 0)))
            df[widest] = np.append(df[widest][:-idle], idle)
        teams = [team for team, basis in bases.items() for _ in basis]
        return _Columns(np.vstack(list(bases.values())), teams, np.concatenate(list(df.values())))

    @cached_property
    def _constant(self) -> Floats:
        return unit(self.fit.solution.coordinates[:, self.fit.solution.constant_columns].T)

    @cached_property
    def _fitted(self) -> Floats:
        return beside(self.fit.solution.projection / self.fit.quality.null_deviance**0.5, self._constant)

    @cached_property
    def gram(self) -> Floats:
        vectors = np.vstack([self._columns.vectors, self._fitted])
        gram = vectors @ vectors.T
        np.fill_diagonal(gram, 1.0)
        return gram

    @cached_property
    def _teams(self) -> Ints:
        """For each column, the players that it needs, padded by repeating them."""
        width = max(map(len, self._columns.teams), default=1)
        return np.array([np.resize(team, width) for team in self._columns.teams], int).reshape(-1, width)

    def alone(self) -> Floats:
        """The R² of each player on its own."""
        single = (self._teams == self._teams[:, :1]).all(axis=1)
        return np.bincount(self._teams[single, 0], self.gram[-1, :-1][single] ** 2, len(self.players)) * 1.0

    def shares(self) -> Shares:
        count = len(self.players)
        widths = np.bincount(self._teams.ravel(), minlength=count)
        bit = np.argsort(np.argsort(-widths, kind="stable"))  # wide players first, where the tree is narrow
        needs = [sum(1 << int(bit[player]) for player in team) for team in self._columns.teams]
        if not is_affordable(needs, count):
            return self.sampled()
        rss, ranks = all_subsets(self.gram, needs, count, self._columns.df)
        return Shares(shapley_values(-rss)[bit], shapley_values(-self._per_df(rss, ranks))[bit], 0.0)

    def sampled(self, target: float = TARGET_ERROR) -> Shares:
        """Seeded random orders, until the error is small or the work great.

        A gain depends above all on how early the player enters, so each order comes with its rotations,
        which give every player an even spread of turns.
        """
        random = np.random.default_rng(0)
        count = len(self.players)
        size = len(self.gram)
        affordable = max(32, int(MOST_WORK / (size**3 / 3 + 30 * size**2 + 3e5)))
        rotations = np.linspace(0, count, min(count, affordable // FEWEST_BATCHES), endpoint=False).astype(
            int
        )
        orders = (random.permutation(count) for _ in range(affordable // len(rotations)))

        def gains(turns: Ints) -> Floats:
            return np.asarray(np.mean([self._gains((turns + step) % count) for step in rotations], axis=0))

        batches: list[Floats] = []
        error = np.inf
        for batch in in_threads(gains, zip(orders)) if size > FEW_COLUMNS else map(gains, orders):
            batches.append(batch)
            if len(batches) >= FEWEST_BATCHES:
                error = 1.96 * float(np.sqrt(np.var(batches, axis=0, ddof=1)[0].sum() / len(batches)))
            if error <= target:
                break
        raw, adjusted = np.mean(batches, axis=0)
        return Shares(raw, adjusted, error)

    def rank_ranges(self, shares: Shares) -> tuple[Ints, Ints]:
        """The best and worst rank that sampling error allows each player, by the delta method."""
        sample, solution = self.fit.sample, self.fit.solution
        count = len(self.players)
        enough = max(1000, min(100_000 // count, SAMPLE_CELLS // len(self.gram)))
        rows = slice(None, None, max(1, sample.size // enough))
        block = sample.design.encode(sample.block.rows[rows])
        x = block.times(self._columns.vectors @ solution.basis)
        y = block.times(self._fitted @ solution.basis)
        y += sample.rows.weighted[rows] / self.fit.quality.null_deviance**0.5
        random = np.random.default_rng(1)
        orders = [
            turns
            for _ in range(6)
            for order in [random.permutation(count)]
            for turns in (order, count - 1 - order)
        ]

        def gains(turns: Ints) -> Floats:
            order, entry, root = self._factor(turns)
            steps = np.zeros((count, len(order)))
            steps[entry, np.arange(len(order))] = root[-1, :-1]
            weights = solve_triangular(root[:-1, :-1], np.cumsum(steps, axis=0).T, trans="T", lower=True)
            squares = np.square(y - weights[np.argsort(order)].T @ x)
            return np.asarray(np.diff(squares, axis=0, prepend=np.square(y)[None])[turns] / -len(orders))

        influence = sum(in_threads(gains, zip(orders)) if len(x) else (), np.zeros((count, len(y))))
        influence -= influence.sum(axis=1, keepdims=True) / (y @ y) * y * y
        if group_of := self.fit.sandwich.grouping():  # rows of one unit, or one stretch of time, count once
            covariance = _clustered(influence, group_of(block), len(y) / solution.n)
        else:
            covariance = influence @ influence.T * solution.n / len(y)
        variance = covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance
        lead = shares.adjusted[:, None] - shares.adjusted
        ahead = lead > 1.96 * np.sqrt(np.maximum(variance, 0)) + shares.error / count**0.5 + ROUNDING
        return 1 + ahead.sum(axis=0), count - ahead.sum(axis=1)

    def _per_df(self, rss: Floats, ranks: Ints) -> Floats:
        df = self.fit.solution.n - self.fit.solution.spans_constant
        return np.asarray(rss * df / np.maximum(df - ranks.astype(float), 1))

    def _factor(self, turns: Ints) -> tuple[Ints, Ints, Floats]:
        """The columns in order of entry, the turn at which each enters, and their Cholesky factor."""
        entry = turns[self._teams].max(axis=1)
        order = np.argsort(entry, kind="stable")
        places = np.append(order, len(order))
        gram = self.gram[np.ix_(places, places)]
        gram.flat[:: len(gram) + 1] += RIDGE
        gram[-1, -1] = 2.0
        return order, entry[order], lapack.dpotrf(gram.T, lower=True, overwrite_a=True)[0]

    def _gains(self, turns: Ints) -> Floats:
        order, entry, root = self._factor(turns)
        gains = np.bincount(entry, root[-1, :-1] ** 2, len(turns))
        counted = self._columns.df[order] * (root.diagonal()[:-1] ** 2 > 1e3 * RIDGE)
        ranks = np.bincount(entry, counted, len(turns)).cumsum().astype(int)
        adjusted = -np.diff(self._per_df(1 - gains.cumsum(), ranks), prepend=1.0)
        return np.array([gains[turns], adjusted[turns]])


def _clustered(influence: Floats, keys: Floats, rate: float) -> Floats:
    """Of sums over groups, from a sample with a share `rate` of the rows, and so rate² of their pairs."""
    sums, alone = Totals.of(keys, influence).compact()[1], influence @ influence.T
    return np.asarray(alone / rate + (sums @ sums.T - alone) / rate**2)


def shapley_values(worth: Floats) -> Floats:
    """The Shapley value of each bit, from the worth of every bit mask."""
    count = len(worth).bit_length() - 1
    weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0.0])
    sizes = np.bitwise_count(np.arange(len(worth), dtype=np.uint32))
    worth = worth - worth[0]
    # A subset counts for a player that is in it, and against one that is not.
    folded, values = worth * (weights + np.roll(weights, 1))[sizes], np.empty(count)
    for bit in reversed(range(count)):
        without, within = folded.reshape(2, -1)
        values[bit], folded = within.sum(), without + within
    return np.asarray(values - worth @ weights[sizes])
