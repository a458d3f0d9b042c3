"""A variable's effect in the data's own units: the average change in prediction between two of its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.covariance.significance import estimate
from regreport.effects.averaging import average_rows
from regreport.effects.shapes import form_of, is_bent, turns_of
from regreport.inference.fit import Fit
from regreport.inference.levels import FEWEST_ROWS, Levels, levels_of
from regreport.inference.naming import spelling
from regreport.results.conclusions import Effect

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
                moves[name] = Move(name, *_widest_gap(self.fit, self._averages[name], levels, level))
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
        averages = self._averages[move.variable]
        return np.asarray(averages[move.end] - averages[move.start])

    def measure(self, moves: Sequence[Move], rows: Sequence[Floats] | None = None) -> list[Effect]:
        """All in one pass. `rows` replace the moves' own, where other variables move as well."""
        if not moves:
            return []
        fit, contrasts = self.fit, np.array(list(map(self.row, moves)) if rows is None else rows)
        known = np.isfinite(contrasts).all(axis=1) & fit.aliasing.estimable(contrasts) & contrasts.any(axis=1)
        contrasts[~known] = 0.0
        values = np.where(known, contrasts @ fit.solution.estimates, np.nan)
        levels = np.array([move.level for move in moves])
        found = estimate(fit.sandwich, values, contrasts @ fit.solution.directions, levels)
        numbers = np.column_stack([values, found.ci_low, found.ci_high, found.p_value]).tolist()
        return list(map(self.effect, moves, numbers))

    def with_shape(self, effect: Effect) -> Effect:
        """Where the variable's own curve turns, which an average across its range would hide."""
        name = effect.variable
        if len(self._grids[name]) == 2 or self._levels[name]:
            return effect
        return replace(
            effect, turns=turns_of(self.fit, name, self._grids[name][2:], self._averages[name][2:])
        )

    def ends(self, move: Move) -> Floats:
        return self._grids[move.variable][[move.start, move.end]]

    def effect(self, move: Move, numbers: Sequence[float]) -> Effect:
        name, (change, low, high, p_value) = move.variable, numbers
        start, end = self.ends(move).tolist()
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
    def _averages(self) -> dict[str, Floats]:
        averages = average_rows(self.fit.recipe, self._grids, self.fit.design.rows, self.held)
        return {name: np.pad(rows, ((0, 0), (0, 1))) for name, rows in averages.items()}


def _typical_range(fit: Fit, variable: str) -> Floats:
    """The quartiles or, where most rows share one value, a wider range that does vary."""
    values = np.sort(fit.sample.column(variable))
    for tail in (0.25, 0.05):
        ends = np.quantile(values, [tail, 1 - tail], method="inverted_cdf")
        if ends[0] < ends[1]:
            return ends
    column = None if fit.sample.is_whole else fit.design.rows.account.columns.get(variable)
    return np.array([column.low, column.high]) if column else values[[0, -1]]


def _widest_gap(fit: Fit, averages: Floats, levels: Levels, level: float) -> tuple[int, int, float]:
    """The lowest and highest of the common levels. Chosen by looking, so the interval covers every pair."""
    counts = levels.counts
    common: Ints = np.flatnonzero(counts >= max(FEWEST_ROWS, counts.sum() / max(100, 2 * len(counts))))
    common = common if len(common) > 1 else levels.commonest(2)
    rows = averages[common] - averages[counts.argmax()]
    estimable = fit.aliasing.estimable(rows)
    if estimable.sum() > 1:
        common, rows = common[estimable], rows[estimable]
    order = common[np.argsort(rows @ fit.solution.estimates, kind="stable")]
    return int(order[0]), int(order[-1]), 1 - (1 - level) / (len(common) * (len(common) - 1) / 2)
