"""A variable's effect in the data's own units: the average change in prediction between two of its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.effects.averaging import average_rows
from regreport.effects.chances import average_move, average_slopes
from regreport.effects.intervals import robustly
from regreport.effects.predictions import Averages, affordable_rows, through_link
from regreport.effects.shapes import form_of, is_bent, turns_of
from regreport.inference.fit import Fit
from regreport.inference.levels import FEWEST_ROWS, Levels, levels_of
from regreport.inference.naming import spelling
from regreport.results.conclusions import Effect
from regreport.tolerances import ROUNDING

CURVE_POINTS = 25


class Move(NamedTuple):
    """Between two places in a variable's grid."""

    variable: str
    start: int
    end: int
    level: float  # of confidence


@dataclass(frozen=True)
class Differences:
    """The effects of `variables`, with those in `held` set to one value in every row."""

    fit: Fit
    variables: Sequence[str]
    held: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def headlines(self) -> dict[str, Move]:
        """Across the typical range of an amount, or between the lowest and highest common level."""
        level, moves = self.fit.options.level, {}
        for name, levels in self._levels.items():
            if not levels:
                moves[name] = Move(name, 0, 1, level)
            elif len(levels.values) == 2:
                moves[name] = Move(name, levels.reference, 1 - levels.reference, level)
            elif len(levels.values) > 2:
                averages = self._averages[name]._replace(gradients=self._rows[name])
                moves[name] = Move(name, *_widest_gap(self.fit, averages, levels, level))
        return moves

    @property
    def contrasts(self) -> list[Move]:
        """Of every level with its reference."""
        return [
            Move(name, levels.reference, place, self.fit.options.level)
            for name, levels in self._levels.items()
            if levels
            for place in range(len(levels.values))
            if place != levels.reference
        ]

    def row(self, move: Move) -> Floats:
        """What the move does to the average row of the design."""
        rows = self._rows[move.variable]
        return np.asarray(rows[move.end] - rows[move.start])

    def measure(self, moves: Sequence[Move], rows: Sequence[Floats] | None = None) -> list[Effect]:
        """All in one pass. `rows` replace the moves' own, where other variables move as well."""
        if not moves:
            return []
        fit, in_points = self.fit, self.fit.recipe.scale.in_points
        if rows is None:
            changes = Averages(*map(np.array, zip(*map(self._change, moves))))
        elif in_points:
            changes = Averages(*map(np.array, zip(*map(self._joint_change, moves, rows))))
        else:
            changes = Averages(np.array(rows) @ fit.solution.estimates, np.array(rows))
        effects = list(map(self.effect, moves, self._with_intervals(changes, [move.level for move in moves])))
        return self._of_chance(moves, effects, is_alone=rows is None) if in_points else effects

    def with_shape(self, effect: Effect) -> Effect:
        """Where the variable's own curve turns, which an average across its range would hide."""
        name = effect.variable
        if len(self._grids[name]) == 2 or self._levels[name]:
            return effect
        heights, gradients = self._averages[name]
        return replace(
            effect, turns=turns_of(self.fit, name, self._grids[name][2:], heights[2:], gradients[2:])
        )

    def _change(self, move: Move) -> tuple[float, Floats]:
        heights, gradients = self._averages[move.variable]
        gradient = gradients[move.end] - gradients[move.start]
        if not self.fit.family.link:
            return float(gradient @ self.fit.solution.estimates), gradient
        gradient[np.abs(gradient) < ROUNDING * np.abs(gradients[move.end])] = 0.0
        whole, own = self.fit.aliasing.estimable(np.array([gradient, self.row(move)]))
        if own and not whole and self._levels[move.variable]:
            return self._change_among_own_rows(move) or (np.nan, gradient)
        return float(heights[move.end] - heights[move.start]), gradient

    def _joint_change(self, move: Move, row: Floats) -> tuple[float, Floats]:
        start, end = self._rows[move.variable][[move.start, move.end]]
        return average_move(self.fit, row, start, end) if (start != end).any() else (np.nan, row)

    def _change_among_own_rows(self, move: Move) -> tuple[float, Floats] | None:
        """Other rows may be unable to take either level, as those with no phone cannot have two lines."""
        fit, name = self.fit, move.variable
        ends, rows = self.ends(move), affordable_rows(fit, len(self._grids[name]))
        values_of = fit.recipe.values_of
        if not (own := rows.where(lambda chunk: np.isin(values_of(name, chunk), ends))).n:
            return None
        found = through_link(fit, {name: ends}, self.held, own)
        heights, gradients = found[name].as_told(fit.recipe.scale)
        return float(heights[1] - heights[0]), gradients[1] - gradients[0]

    def _with_intervals(self, changes: Averages, levels: Sequence[float]) -> list[list[float]]:
        """Each change, its interval and its p-value."""
        found = robustly(self.fit, *changes, np.array(levels))
        return list(np.column_stack([found.estimate, found.ci_low, found.ci_high, found.p_value]).tolist())

    def _of_chance(self, moves: Sequence[Move], effects: list[Effect], is_alone: bool) -> list[Effect]:
        """No chance is straight in anything, so a straight term's effect per unit is its average slope."""
        straight = [
            i
            for i, effect in enumerate(effects)
            if effect.form == "straight" and effect.distance and is_alone
        ]
        effects = list(map(self.bent, effects))
        if straight:
            slopes = average_slopes(
                self.fit, np.array([self.row(moves[i]) / effects[i].distance for i in straight])
            )
            for i, numbers in zip(straight, self._with_intervals(slopes, [moves[i].level for i in straight])):
                effects[i] = replace(effects[i], slope=tuple(numbers[:3]))
        return effects

    def bent(self, effect: Effect) -> Effect:
        """A chance is straight in nothing, whatever its log-odds are."""
        return (
            replace(effect, form="curved")
            if self.fit.recipe.scale.in_points and effect.form != "flag"
            else effect
        )

    def ends(self, move: Move) -> Floats:
        return self._grids[move.variable][[move.start, move.end]]

    def effect(self, move: Move, numbers: Sequence[float]) -> Effect:
        name, (change, low, high, p_value) = move.variable, numbers
        start, end = self.ends(move).tolist()
        if self.fit.recipe.scale.in_points:
            # Where every row is all but certain the gradient vanishes, but no chance is known to one row.
            least = 1 / self.fit.solution.n if self.fit.quality.separated else 0.0
            ends = [np.minimum(low, change - least), np.maximum(high, change + least)]
            low, high = np.clip(ends, -1, 1).tolist()
        spell, is_amount = spelling(self.fit, name), not self._levels[name]
        effect = Effect(
            name, spell(start), spell(end), end - start if is_amount else np.nan, change, low, high, p_value
        )
        if not is_amount:
            return effect
        form = form_of(self.fit, name)
        return replace(
            effect, form=form, log_distance=float(np.log(end / start)) if form == "logged" else np.nan
        )

    @cached_property
    def _levels(self) -> dict[str, Levels | None]:
        return {name: levels_of(self.fit, name) for name in self.variables}

    @cached_property
    def _grids(self) -> dict[str, Floats]:
        """A category's levels. For an amount, its typical range, and then points along any curve."""

        def of_amount(name: str) -> Floats:
            ends = _typical_range(self.fit, name)
            if not is_bent(self.fit.recipe, name):
                return ends
            along = np.quantile(
                self.fit.sample.column(name), np.linspace(0.02, 0.98, CURVE_POINTS), method="inverted_cdf"
            )
            return np.append(ends, np.unique(along))

        return {name: levels.values if levels else of_amount(name) for name, levels in self._levels.items()}

    @cached_property
    def _averages(self) -> dict[str, Averages]:
        """Only their differences have a meaning."""
        fit = self.fit
        if not fit.family.link:
            return {name: Averages(rows @ fit.solution.estimates, rows) for name, rows in self._rows.items()}
        found = through_link(fit, self._grids, self.held)
        return {name: averages.as_told(fit.recipe.scale) for name, averages in found.items()}

    @cached_property
    def _rows(self) -> dict[str, Floats]:
        averages = average_rows(self.fit.recipe, self._grids, self.fit.design.rows, self.held)
        return {name: np.pad(rows, ((0, 0), (0, 1))) for name, rows in averages.items()}


def _typical_range(fit: Fit, variable: str) -> Floats:
    """The quartiles or, where most rows share one value, a wider range that does vary."""
    values = np.sort(fit.sample.observed(variable)[0])
    for tail in (0.25, 0.05):
        ends = np.quantile(values, [tail, 1 - tail], method="inverted_cdf")
        if ends[0] < ends[1]:
            return ends
    column = None if fit.sample.is_whole else fit.design.rows.account.columns.get(variable)
    return np.array([column.low, column.high]) if column else values[[0, -1]]


def _widest_gap(fit: Fit, averages: Averages, levels: Levels, level: float) -> tuple[int, int, float]:
    """The lowest and highest of the common levels. Chosen by looking, so the interval covers every pair."""
    counts = levels.counts
    enough = max(FEWEST_ROWS, counts.sum() / max(100, 2 * len(counts)))
    common: Ints = np.flatnonzero(counts >= min(enough, np.sort(counts)[-2]))
    estimable = fit.aliasing.estimable(averages.gradients[common] - averages.gradients[counts.argmax()])
    common = common[estimable] if estimable.sum() > 1 else common
    order = common[np.argsort(averages.means[common], kind="stable")]
    return int(order[0]), int(order[-1]), 1 - (1 - level) / (len(common) * (len(common) - 1) / 2)
