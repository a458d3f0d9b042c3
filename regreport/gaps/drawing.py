"""Drawing values for the gaps in some rows, given one set of parameters.

A gap is drawn in proportion to how likely the other predictors make it, times how likely it makes the
response under the user's own formula. So a draw never contradicts a curve or an interaction.

Amounts that enter the formula as they are have a normal distribution, and are drawn together. Any other
variable is drawn in turn from a list of candidates: its levels, or a lattice within its observed range.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from regreport.arrays import Floats, Ints
from regreport.design.factors import Category
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Chunk, Typed
from regreport.gaps.features import Features
from regreport.reading.profile import LARGEST
from regreport.tolerances import TINY, ZERO_LOAD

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


class Outcome(NamedTuple):
    """What each row's response says: it is `slopes` times the design, plus noise of `variance`."""

    values: Floats
    slopes: Floats
    variance: Floats


class _Alike(NamedTuple):
    """Rows with the same number of missing amounts. `variables` and `places` have a row for each."""

    rows: Ints
    variables: Ints
    places: Ints


class Holes:
    """Rows with gaps, arranged once for any number of draws."""

    def __init__(self, features: Features, rows: Typed) -> None:
        self.features, self.rows = features, rows
        self.missing = np.isnan([rows.columns[variable.name] for variable in features.variables])
        self.gaps = {i: at for i, row in enumerate(self.missing) if len(at := np.flatnonzero(row))}
        self.scores = features.encode(rows)
        self.in_turn = [i for i in self.gaps if features.variables[i].name not in features.straight]
        for i, at in self.gaps.items():
            self.scores[features.places[i], at] = 0.0

    def fill(
        self, joint: Joint, luck: Luck, outcome: Outcome | None = None, known: Floats | None = None
    ) -> Typed:
        """`known` holds further features of the rows, which `joint` has after the predictors' own."""
        draw = _Draw(self, joint, luck, outcome, known)
        for i in self.in_turn:
            if shares := self.features.variables[i].shares:
                chances = np.repeat(np.array(shares)[:, None], len(self.gaps[i]), axis=1)
                draw.set_level(i, _choose(chances, luck(self.gaps[i], i, 0)))
        draw.amounts(self._amounts, 1, use_outcome=not self.in_turn)
        for sweep in range(1, self._sweeps + 1):
            draw.refresh()
            for i in self.in_turn:
                draw.one(i, 4 * sweep)
            draw.amounts(self._straight, 4 * sweep + 2, use_outcome=True)
        draw.restore_relations(self._straight)
        return draw.rows

    @cached_property
    def _sweeps(self) -> int:
        if not self.in_turn:
            return 0
        return SWEEPS if (self.missing.sum(axis=0) > 1).any() else 1

    @cached_property
    def _amounts(self) -> list[_Alike]:
        return self._arranged([i for i in self.gaps if not self.features.variables[i].levels])

    @cached_property
    def _straight(self) -> list[_Alike]:
        return (
            self._arranged([i for i in self.gaps if i not in self.in_turn]) if self.in_turn else self._amounts
        )

    def _arranged(self, variables: list[int]) -> list[_Alike]:
        starts = np.array([place.start for place in self.features.places])
        rows, which = np.nonzero(self.missing[variables].T)
        counts, found = np.bincount(rows)[rows], []
        for count in np.flatnonzero(np.bincount(counts)):
            own = np.array(variables)[which[counts == count]].reshape(-1, count)
            found.append(_Alike(rows[counts == count][::count], own, starts[own]))
        return found


class _Draw:
    """One completion in the making. `scores` are features less their means, and agree with `rows`."""

    def __init__(
        self, holes: Holes, joint: Joint, luck: Luck, outcome: Outcome | None, known: Floats | None
    ) -> None:
        self.features, self.gaps = holes.features, holes.gaps
        self.joint, self.luck, self.outcome = joint, luck, outcome
        self.scores = (holes.scores if known is None else np.vstack([holes.scores, known])) - joint.mean[
            :, None
        ]
        own = {
            name: holes.rows.columns[name].copy()
            for name in (self.features.variables[i].name for i in self.gaps)
        }
        self.rows = Chunk(holes.rows.positions, {**holes.rows.columns, **own})
        self.residuals = np.zeros(len(self.rows))

    def refresh(self) -> None:
        if self.outcome:
            self.residuals = self.outcome.values - _fitted(
                self.features.recipe, self.outcome.slopes, self.rows
            )

    def amounts(self, groups: list[_Alike], turn: int, use_outcome: bool) -> None:
        """From the other predictors, and then moved by as much of the residual as they could explain."""
        if not groups:
            return
        precision, covariances = self.joint.precision, []
        needed = np.flatnonzero(np.bincount(np.concatenate([group.places.ravel() for group in groups])))
        pulls = precision[needed] @ self.scores
        for rows, variables, places in groups:
            covariance, root = _inverses(precision, places)
            noise = ndtri(self.luck(rows[:, None], variables, turn))
            pull = pulls[np.searchsorted(needed, places), rows[:, None]]
            self.scores[places, rows[:, None]] += _times(root, noise) - _times(covariance, pull)
            covariances.append(covariance)
        drawn = [i for i in self.gaps if self.features.places[i].start in needed]
        self._write(drawn)
        if not (use_outcome and self.outcome):
            return
        self.refresh()
        straight, variance = self.features.straight, self.outcome.variance
        slopes = np.array(
            [
                self.outcome.slopes[straight[v.name]] * v.scale if v.name in straight else 0
                for v in self.features.variables
            ]
        )
        for (rows, variables, places), covariance in zip(groups, covariances):
            along = _times(covariance, own := slopes[variables])
            noise = ndtri(self.luck(rows, variables[:, 0], turn + 1)) * np.sqrt(variance[rows])
            surprise = np.nan_to_num(self.residuals[rows]) - noise
            step = surprise / (np.einsum("ij,ij->i", along, own) + variance[rows])
            self.scores[places, rows[:, None]] += along * step[:, None]
        self._write(drawn)

    def one(self, i: int, turn: int) -> None:
        variable, place, at = self.features.variables[i], self.features.places[i], self.gaps[i]
        precision = self.joint.precision[place]
        expected = self.scores[place, at] + self.joint.mean[place, None]
        expected -= np.linalg.solve(precision[:, place], precision @ self.scores[:, at])
        if variable.levels:
            line = self.joint.odds[:, place, None]
            with np.errstate(divide="ignore"):
                prior = np.log(
                    (expit(line[0] + line[1] * expected) + TINY) * np.sign(variable.shares)[:, None]
                )
            candidates = np.broadcast_to(np.array(variable.levels)[:, None], prior.shape)
        else:
            spread, (least, most) = precision[0, place.start] ** -0.5, variable.bounds
            middle = np.clip(expected, least, most)
            low, high = np.maximum(middle - REACH * spread, least), np.minimum(middle + REACH * spread, most)
            lattice = (
                low + (high - low) * (np.arange(LATTICE)[:, None] + self.luck(at, i, turn + 1)) / LATTICE
            )
            prior, candidates = -0.5 * ((lattice - expected) / spread) ** 2, variable.decode(lattice)
        fitted = self._tried(variable.name, np.vstack([self.rows.columns[variable.name][at], candidates]), at)
        residuals = self.residuals[at] + fitted[0] - fitted[1:]
        if self.outcome:
            prior = prior - np.nan_to_num(residuals**2 / (2 * self.outcome.variance[at]))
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
        width = self.features.width
        misses = relations[:, -1:] - relations[:, :-1] @ (self.scores[:width] + self.joint.mean[:width, None])
        for rows, _, places in groups:
            undo = np.linalg.pinv(relations[:, places].transpose(1, 0, 2), ZERO_LOAD)
            self.scores[places, rows[:, None]] += _times(undo, misses.T[rows])
        self._write([i for i in self.gaps if self.features.variables[i].name in self.features.straight])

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
        self.scores[place, at] = variable.encode(values) - self.joint.mean[place, None]

    def _write(self, amounts: list[int]) -> None:
        for i in amounts:
            variable, place, at = self.features.variables[i], self.features.places[i].start, self.gaps[i]
            values = variable.decode(self.scores[place, at] + self.joint.mean[place])
            if variable.name in self.features.straight:
                self.rows.columns[variable.name][at] = values
            else:
                self._set(i, np.clip(values, variable.low, variable.high))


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


def _inverses(precision: Floats, places: Ints) -> tuple[Floats, Floats]:
    """For each row, the covariance of its gaps given the rest, and a root of it. Rows share patterns."""
    if len(precision) ** places.shape[1] < len(places):
        shape = (len(precision),) * places.shape[1]
        codes = np.ravel_multi_index(tuple(places.T), shape)
        used = np.bincount(codes) > 0
        patterns, back = (
            np.column_stack(np.unravel_index(np.flatnonzero(used), shape)),
            (used.cumsum() - 1)[codes],
        )
    else:
        patterns, back = places, np.arange(len(places))
    covariance = np.linalg.inv(precision[patterns[:, :, None], patterns[:, None, :]])
    return covariance[back], np.linalg.cholesky(covariance)[back]


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("ijk,ik->ij", matrices, vectors))


def _choose(chances: Floats, luck: Floats) -> Ints:
    """A row for each column, in proportion to its entries."""
    running = chances.cumsum(axis=0)
    return np.asarray((running[:-1] <= luck * running[-1]).sum(axis=0))
