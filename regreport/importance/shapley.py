"""Shapley shares of R²: each variable's gain in fit, averaged over every order of entry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular

from regreport.arrays import Floats, Ints
from regreport.engine.summaries import Totals
from regreport.fitting.spaces import beside, span, unit
from regreport.importance.players import Player
from regreport.importance.subsets import all_subsets, is_affordable
from regreport.inference.fit import Fit
from regreport.tolerances import ROUNDING

TARGET_ERROR = 0.001
FEWEST_BATCHES = 8
MOST_WORK = 1e10
RIDGE = 1e-11  # lets Cholesky pass over a redundant column, which then gains nothing


@dataclass(frozen=True)
class Shares:
    raw: Floats  # sum to R²
    adjusted: Floats  # sum to adjusted R², so a many-level factor pays for what it earns by chance
    error: float  # 95% bound on the length of the error in `raw`; zero when exact


@dataclass(frozen=True)
class Game:
    """The model's columns, grouped by the players that they need and made orthonormal within groups."""

    fit: Fit
    players: Sequence[Player]

    @cached_property
    def _columns(self) -> tuple[Floats, list[tuple[int, ...]]]:
        solution, recipe = self.fit.solution, self.fit.recipe
        owners: list[list[int]] = [[] for _ in recipe.terms]
        for index, player in enumerate(self.players):
            for term in player.terms:
                owners[term].append(index)
        groups: dict[tuple[int, ...], list[int]] = {}
        for needed, columns in zip(owners, recipe.term_columns):
            groups.setdefault(tuple(needed), []).extend(columns)
        bases: dict[tuple[int, ...], Floats] = {}
        for team in sorted(groups, key=len):
            below = (
                [basis for other, basis in bases.items() if set(other) < set(team)] if len(team) > 1 else []
            )
            fixed = span(np.vstack([self._constant, *below]))
            bases[team] = span(beside(unit(solution.coordinates[:, groups[team]].T), fixed), ROUNDING)
        return np.vstack(list(bases.values())), [team for team, basis in bases.items() for _ in basis]

    @cached_property
    def _constant(self) -> Floats:
        return unit(self.fit.solution.coordinates[:, self.fit.solution.constant_columns].T)

    @cached_property
    def _fitted(self) -> Floats:
        return beside(self.fit.solution.projection / self.fit.quality.null_deviance**0.5, self._constant)

    @cached_property
    def gram(self) -> Floats:
        vectors = np.vstack([self._columns[0], self._fitted])
        gram = vectors @ vectors.T
        gram[-1, -1] = 1.0
        return gram

    @cached_property
    def _teams(self) -> Ints:
        """For each column, the players that it needs, padded by repeating them."""
        width = max(map(len, self._columns[1]), default=1)
        return np.array([np.resize(team, width) for team in self._columns[1]], int).reshape(-1, width)

    def alone(self) -> Floats:
        """The R² of each player on its own."""
        single = (self._teams == self._teams[:, :1]).all(axis=1)
        return np.bincount(self._teams[single, 0], self.gram[-1, :-1][single] ** 2, len(self.players)) * 1.0

    def shares(self) -> Shares:
        count = len(self.players)
        widths = np.bincount(self._teams.ravel(), minlength=count)
        bit = np.argsort(np.argsort(-widths, kind="stable"))  # wide players first, where the tree is narrow
        needs = [sum(1 << int(bit[player]) for player in team) for team in self._columns[1]]
        if not is_affordable(needs, count):
            return self.sampled()
        rss, ranks = all_subsets(self.gram, needs, count)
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
        batches: list[Floats] = []
        error = np.inf
        while error > target and (len(batches) + 1) * len(rotations) <= affordable:
            turns = random.permutation(count)
            batches.append(np.mean([self._gains((turns + step) % count) for step in rotations], axis=0))
            if len(batches) >= FEWEST_BATCHES:
                variance = np.var(batches, axis=0, ddof=1)[0].sum() / len(batches)
                error = 1.96 * float(np.sqrt(variance))
        raw, adjusted = np.mean(batches, axis=0)
        return Shares(raw, adjusted, error)

    def rank_ranges(self, shares: Shares) -> tuple[Ints, Ints]:
        """The best and worst rank that sampling error allows each player, by the delta method."""
        sample, solution = self.fit.sample, self.fit.solution
        count = len(self.players)
        rows = slice(None, None, max(1, sample.size // max(1000, 100_000 // count)))
        x = self._columns[0] @ sample.q[:, rows]
        y = (
            self._fitted @ sample.q[:, rows]
            + sample.rows.weighted[rows] / self.fit.quality.null_deviance**0.5
        )
        random, influence = np.random.default_rng(1), np.zeros((count, len(y)))
        orders = [
            turns
            for _ in range(6)
            for order in [random.permutation(count)]
            for turns in (order, count - 1 - order)
        ]
        for turns in orders if len(x) else []:
            order, entry, root = self._factor(turns)
            steps = np.zeros((count, len(order)))
            steps[entry, np.arange(len(order))] = root[-1, :-1]
            weights = solve_triangular(root[:-1, :-1], np.cumsum(steps, axis=0).T, trans="T", lower=True)
            squares = np.square(np.vstack([y, y - weights[np.argsort(order)].T @ x]))
            influence -= np.diff(squares, axis=0)[turns] / len(orders)
        influence -= influence.sum(axis=1, keepdims=True) / (y @ y) * y * y
        if group_of := self.fit.sandwich.grouping():  # rows of one unit, or one stretch of time, count once
            covariance = _clustered(influence, group_of(sample.block)[rows], len(y) / solution.n)
        else:
            covariance = influence @ influence.T * solution.n / len(y)
        variance = covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance
        lead = shares.adjusted[:, None] - shares.adjusted
        ahead = lead > 1.96 * np.sqrt(np.maximum(variance, 0)) + shares.error / count**0.5 + ROUNDING
        return 1 + ahead.sum(axis=0), count - ahead.sum(axis=1)

    def _per_df(self, rss: Floats, ranks: Ints) -> Floats:
        df = self.fit.solution.n - self.fit.solution.spans_constant
        return np.asarray(rss * (df / np.maximum(df - np.arange(len(self.gram)), 1))[ranks])

    def _factor(self, turns: Ints) -> tuple[Ints, Ints, Floats]:
        """The columns in order of entry, the turn at which each enters, and their Cholesky factor."""
        entry = turns[self._teams].max(axis=1)
        order = np.argsort(entry, kind="stable")
        places = np.append(order, -1)
        gram = self.gram.take(places, 0).take(places, 1)
        gram.flat[:: len(gram) + 1] += RIDGE
        gram[-1, -1] = 2.0
        return order, entry[order], lapack.dpotrf(gram.T, lower=True, overwrite_a=True)[0]

    def _gains(self, turns: Ints) -> Floats:
        _, entry, root = self._factor(turns)
        gains = np.bincount(entry, root[-1, :-1] ** 2, len(turns))
        ranks = np.bincount(entry, root.diagonal()[:-1] ** 2 > 1e3 * RIDGE, len(turns)).cumsum().astype(int)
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
