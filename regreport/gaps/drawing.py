"""Drawing values for the gaps in some rows, given one set of parameters.

A gap is drawn in proportion to how likely the other predictors make it, times how likely it makes the
response under the user's own formula. So a draw never contradicts a curve or an interaction.

Amounts that enter the formula as they are have a normal distribution, and are drawn together. Any other
variable is drawn in turn from a list of candidates: its levels, or a lattice of values in its domain.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from regreport.arrays import Bools, Floats, Ints
from regreport.design.factors import Category
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Chunk, Typed
from regreport.gaps.counts import Counts
from regreport.gaps.features import Features
from regreport.reading.profile import LARGEST
from regreport.tolerances import TINY, ZERO_LOAD, ZERO_VARIANCE

SWEEPS = 3  # over the variables that are drawn in turn, where a row has several gaps
LATTICE, REACH = 48, 4.5  # candidates for an amount, and the standard deviations that they span each way
TURNS = 4 * (SWEEPS + 1)  # independent numbers that one gap can need
MOST_CELLS = 2**21  # of candidates' design rows, at a time

# A number in (0, 1) for each of these rows and variables, by their places, on one of the `TURNS`.
Luck = Callable[[Ints, Ints | int, int], Floats]


@dataclass(frozen=True)
class Joint:
    """How the predictors go together, as a normal distribution of their features."""

    mean: Floats
    precision: Floats
    relations: Floats  # rows that combine the features exactly to their last entry, as parts and their total
    odds: Floats  # for each level, the line from its linear prediction to its log odds

    @cached_property
    def pull(self) -> Floats:
        return self.precision @ self.mean


class Outcome(NamedTuple):
    """What each row's response says: it is `slopes` times the design, plus noise of `variance`.

    With `counts`, the residual is minus the log of their mean, and `variance` is their dispersion.
    """

    values: Floats
    slopes: Floats
    variance: Floats
    counts: Counts | None = None

    def log_likelihood(self, residuals: Floats, rows: Ints) -> Floats:
        own = -(residuals**2) / 2 if self.counts is None else self.counts.log_likelihood(-residuals, rows)
        return np.nan_to_num(own / self.variance[rows])


class _Alike(NamedTuple):
    """Rows with the same number of missing amounts. `variables` and `places` have a row for each."""

    rows: Ints
    variables: Ints
    places: Ints
    patterns: Ints  # the distinct rows of `places`
    pattern_of: Ints


class Holes:
    """Rows with gaps, arranged once for any number of draws. What a row gets depends on no other row."""

    def __init__(self, features: Features, rows: Typed) -> None:
        self.features, self.rows, variables = features, rows, features.variables
        self._missing = np.array([np.isnan(rows.columns[variable.name]) for variable in variables])
        self.gaps = {i: at for i, row in enumerate(self._missing) if len(at := np.flatnonzero(row))}
        self.scores = features.encode(rows)
        for i, at in self.gaps.items():
            self.scores[features.places[i], at] = 0.0
        self.straight = [i for i in self.gaps if variables[i].name in features.straight]
        self.in_turn = [i for i in self.gaps if i not in self.straight]
        mixed = np.asarray(self._missing[self.in_turn].any(axis=0))
        self._starting = self._arranged([i for i in self.gaps if not variables[i].levels], mixed)
        self._mixed, self._plain = (self._arranged(self.straight, among) for among in (mixed, ~mixed))
        # With one gap in a row, the last sweep owes nothing to those before it.
        has_several = (self._missing[:, mixed].sum(axis=0) > 1).any()
        self._sweeps = range(1 if has_several else SWEEPS, SWEEPS + 1)

    def fill(
        self, joint: Joint, luck: Luck, outcome: Outcome | None = None, known: Floats | None = None
    ) -> Typed:
        """`known` holds further features of the rows, which `joint` has after the predictors' own."""
        draw = _Draw(self, joint, luck, outcome, known)
        for i in self.in_turn:
            if shares := self.features.variables[i].shares:
                chances = np.repeat(np.array(shares)[:, None], len(self.gaps[i]), axis=1)
                draw.set_level(i, _choose(chances, luck(self.gaps[i], i, 0)))
        draw.amounts(self._starting, 1, None)
        draw.write([i for i in self.gaps if not self.features.variables[i].levels])
        draw.find_residuals()
        for sweep in self._sweeps:
            for i in self.in_turn:
                draw.one(i, 4 * sweep)
            draw.amounts(self._mixed, 4 * sweep + 2, outcome)
            if np.isnan(draw.residuals).any():  # a start outside the formula's domain has none
                draw.write(self.straight)
                draw.find_residuals()
        draw.amounts(self._plain, 1, outcome)
        draw.restore_relations([*self._mixed, *self._plain])
        draw.write(self.straight)
        return draw.rows

    def _arranged(self, variables: list[int], among: Bools) -> list[_Alike]:
        if not (variables and among.any()):
            return []
        starts = np.array([place.start for place in self.features.places])
        rows, which = np.divmod(np.flatnonzero((self._missing[variables] & among).T), len(variables))
        counts, found = np.bincount(rows)[rows], []
        for count in np.flatnonzero(np.bincount(counts)):
            own = np.array(variables)[which[counts == count]].reshape(-1, count)
            pattern_of = np.zeros(len(own), np.intp)
            for column in own.T:
                pattern_of = pd.factorize(pattern_of * len(starts) + column)[0]
            patterns = np.empty((pattern_of.max() + 1, count), int)
            patterns[pattern_of] = starts[own]
            found.append(_Alike(rows[counts == count][::count], own, starts[own], patterns, pattern_of))
        return found


class _Draw:
    """One completion in the making. `scores` are its features, and `write` copies amounts to `rows`."""

    def __init__(
        self, holes: Holes, joint: Joint, luck: Luck, outcome: Outcome | None, known: Floats | None
    ) -> None:
        self.features, self.gaps = holes.features, holes.gaps
        self.joint, self.luck, self.outcome = joint, luck, outcome
        self.scores = holes.scores.copy() if known is None else np.vstack([holes.scores, known])
        names = (self.features.variables[i].name for i in self.gaps)
        own = {name: holes.rows.columns[name].copy() for name in names}
        self.rows = Chunk(holes.rows.positions, {**holes.rows.columns, **own})
        self.residuals = np.zeros(len(self.rows))

    def find_residuals(self) -> None:
        if outcome := self.outcome:
            self.residuals = outcome.values - _fitted(self.features.recipe, outcome.slopes, self.rows)

    def amounts(self, groups: list[_Alike], turn: int, outcome: Outcome | None) -> None:
        """From the other predictors, and then moved by as much of the residual as they could explain."""
        precision, straight = self.joint.precision, self.features.straight
        for rows, variables, places, patterns, pattern_of in groups:
            covariances = np.linalg.inv(precision[patterns[:, :, None], patterns[:, None, :]])
            pull = _times(precision[places], self.scores.T[rows]) - self.joint.pull[places]
            noise = ndtri(self.luck(rows[:, None], variables, turn))
            scatter = _times(np.linalg.cholesky(covariances)[pattern_of], noise)
            move = scatter - _times(covariance := covariances[pattern_of], pull)
            if outcome:
                each = [
                    outcome.slopes[straight[v.name]] * v.scale if v.name in straight else 0.0
                    for v in self.features.variables
                ]
                slopes, variance = np.array(each)[variables], outcome.variance[rows]
                along, left = _times(covariance, slopes), self.residuals[rows] - _dots(slopes, move)
                luck, explained = self.luck(rows, variables[:, 0], turn + 1), _dots(along, slopes)
                if outcome.counts is None:
                    step = (left - ndtri(luck) * np.sqrt(variance)) / (explained + variance)
                else:
                    mean, explained = left + _dots(slopes, scatter), np.maximum(explained, ZERO_VARIANCE)
                    step = (left - _residual(outcome, rows, mean, explained, luck)) / explained
                step = np.where(np.isnan(left), 0.0, step)
                move += along * step[:, None]
                self.residuals[rows] = left - explained * step
            self.scores[places, rows[:, None]] += move

    def one(self, i: int, turn: int) -> None:
        variable, place, at = self.features.variables[i], self.features.places[i], self.gaps[i]
        precision = self.joint.precision[place]
        pull = precision @ self.scores[:, at] - self.joint.pull[place, None]
        expected = self.scores[place, at] - np.linalg.solve(precision[:, place], pull)
        if variable.levels:
            line = self.joint.odds[:, place, None]
            prior = np.where(np.array(variable.shares)[:, None] > 0, line[0] + line[1] * expected, -np.inf)
            candidates = np.broadcast_to(np.array(variable.levels)[:, None], prior.shape)
        else:
            spread, (least, most) = precision[0, place.start] ** -0.5, variable.bounds
            middle = np.clip(expected, least, most)
            low, high = np.maximum(middle - REACH * spread, least), np.minimum(middle + REACH * spread, most)
            steps = np.arange(LATTICE)[:, None] + self.luck(at, i, turn + 1)
            lattice = low + (high - low) * steps / LATTICE
            prior, candidates = -0.5 * ((lattice - expected) / spread) ** 2, variable.decode(lattice)
        fitted = self._tried(variable.name, np.vstack([self.rows.columns[variable.name][at], candidates]), at)
        residuals = self.residuals[at] + fitted[0] - fitted[1:]
        if self.outcome:
            prior = prior + self.outcome.log_likelihood(residuals, at)
        prior = np.where(np.isnan(fitted[1:]), -LARGEST, prior)
        chosen = _choose(np.exp(prior - prior.max(axis=0)), self.luck(at, i, turn)), np.arange(len(at))
        self.residuals[at] = residuals[chosen]
        self._set(i, candidates[chosen])

    def set_level(self, i: int, levels: Ints) -> None:
        self._set(i, np.array(self.features.variables[i].levels)[levels])

    def restore_relations(self, groups: list[_Alike]) -> None:
        """A total that missed its parts by a hair would give the model a column made of that hair."""
        if not len(relations := self.joint.relations):
            return
        misses = relations[:, -1:] - relations[:, :-1] @ self.scores[: self.features.width]
        for rows, _, places, patterns, pattern_of in groups:
            undo = np.linalg.pinv(relations[:, patterns].transpose(1, 0, 2), ZERO_LOAD)
            self.scores[places, rows[:, None]] += _times(undo[pattern_of], misses.T[rows])

    def _tried(self, name: str, candidates: Floats, at: Ints) -> Floats:
        """What the variable's terms add to the fit, for each row of candidates."""
        part, columns = self.features.terms_with(name)
        slopes = self.outcome.slopes[columns] if self.outcome else np.zeros(len(columns))
        used = {n for term in part.terms for i in term.factors for n in part.factors[i].expression.columns}
        rows, size = self.rows.select(used), max(MOST_CELLS // (len(columns) * len(candidates)), 1)
        fitted = []
        for start in range(0, len(at), size):
            repeated = rows[np.tile(at[start : start + size], len(candidates))]
            tried = Chunk(
                repeated.positions, {**repeated.columns, name: candidates[:, start : start + size].ravel()}
            )
            fitted.append(_fitted(part, slopes, tried).reshape(len(candidates), -1))
        return np.hstack(fitted)

    def _set(self, i: int, values: Floats) -> None:
        variable, place, at = self.features.variables[i], self.features.places[i], self.gaps[i]
        self.rows.columns[variable.name][at] = values
        self.scores[place, at] = variable.encode(values)

    def write(self, amounts: list[int]) -> None:
        for i in amounts:
            variable, place, at = self.features.variables[i], self.features.places[i].start, self.gaps[i]
            if variable.is_bounded:
                self.scores[place, at] = np.clip(self.scores[place, at], *variable.bounds)
            self.rows.columns[variable.name][at] = variable.decode(self.scores[place][at])


def _residual(outcome: Outcome, rows: Ints, mean: Floats, variance: Floats, luck: Floats) -> Floats:
    """From a normal distribution times the counts' likelihood, which is even within a lattice's cells."""
    assert outcome.counts is not None
    counts, information = outcome.counts.values[rows], outcome.counts.information(rows)
    # A large count pins the residual down, and the lattice with it, though not so tightly as to cut a tail.
    trust = 1 - 1 / (1 + variance * information / outcome.variance[rows] / 4)
    middle, reach = mean - trust * (np.log(counts + TINY) + mean), REACH * np.sqrt(variance * (1 - trust))
    lattice = middle + reach * ((2 * np.arange(LATTICE)[:, None] + 1) / LATTICE - 1)
    heights = outcome.log_likelihood(lattice, rows) - (lattice - mean) ** 2 / (2 * variance)
    chances = np.exp(heights - heights.max(axis=0))
    below = np.clip((luck * chances.sum(axis=0) - chances.cumsum(axis=0)) / (chances + TINY) + 1, 0, 1)
    return np.asarray(middle + reach * (2 * below.mean(axis=0) - 1))


def _fitted(recipe: Recipe, slopes: Floats, rows: Typed) -> Floats:
    """Missing for a row whose values lie outside the formula's domain."""
    columns: Mapping[str, Floats] = rows.columns
    if all(slot.column for slot in recipe.layout):  # no matrix is needed
        return np.asarray(
            sum((slopes[s.rows.start] * columns[str(s.column)] for s in recipe.layout), slopes[0])
        )
    defined = np.ones(len(rows), bool)
    for factor in (recipe.factors[i] for i in {i for term in recipe.terms for i in term.factors}):
        if factor.expression.subject.arguments:
            values = np.atleast_2d(recipe.evaluate.unchecked(factor.expression, columns))
            is_level = isinstance(factor, Category) and np.isin(values, factor.values)
            defined &= np.all(is_level if isinstance(factor, Category) else np.abs(values) <= LARGEST, axis=0)
    fitted = np.full(len(rows), np.nan)
    if defined.any():
        fitted[defined] = slopes @ recipe.matrix(
            rows if defined.all() else rows[defined], with_response=False
        )
    return fitted


def _dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", left, right))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("ijk,ik->ij", matrices, vectors))


def _choose(chances: Floats, luck: Floats) -> Ints:
    """A row for each column, in proportion to its entries."""
    running = chances.cumsum(axis=0)
    return np.asarray((running[:-1] <= luck * running[-1]).sum(axis=0))
