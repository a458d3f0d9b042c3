"""A variable's effect, the means of its levels and their pairs, overall or at each value of another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, ratio
from regreport.covariance.significance import Estimates
from regreport.distributions import tukey_critical, tukey_p_value
from regreport.effects.differences import Differences
from regreport.effects.intervals import corrected_error, robustly
from regreport.effects.moderation import values_of
from regreport.effects.predictions import Averages, average_predictions
from regreport.effects.shapes import form_of
from regreport.errors import RegreportError, flag, near_miss, suggestion
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.inference.naming import spelling
from regreport.results.conclusions import Effect
from regreport.results.margins import Margins, Mean, Pair
from regreport.results.scale import Scale
from regreport.spelling.names import tidy

MOST_PAIRS = 20_000  # each is a column of work in a pass, and nobody reads more


@dataclass(frozen=True)
class Question:
    """About `variable`, had every row taken each value of `by` in turn."""

    fit: Fit
    variable: str
    by: str | None = None

    @classmethod
    def of(cls, fit: Fit, variable: str, by: str | None = None) -> "Question":
        """From names as the user typed them. `variable` may be both, as in `dose by sex`."""
        if by is None and isinstance(variable, str) and tidy(variable) not in fit.recipe.subjects:
            words = variable.split(" by ")
            splits = [(" by ".join(words[:i]), " by ".join(words[i:])) for i in range(1, len(words))]
            known = (split for split in splits if tidy(split[0]) in fit.recipe.subjects)
            variable, by = next(known, splits[0] if splits else (variable, None))
        variable = _predictor(fit, variable)
        if by is not None:
            way_out = f" To see how `{variable}` depends on it, cross the two with `*` in the formula."
            if (by := _predictor(fit, by, way_out)) == variable:
                raise RegreportError(f"`{by}` cannot be taken by itself. Name another predictor, or none.")
        return cls(fit, variable, by)

    def effects(self) -> dict[str, Effect]:
        """Between the same two values as in the ranking of predictors."""
        differences = Differences(self.fit, [self.variable])
        if not (move := differences.headlines.get(self.variable)):
            raise RegreportError(f"`{self.variable}` has one value in the rows used, so it has no effect.")
        means, gradients = self._averages(differences.ends(move)).as_told(self.fit.recipe.scale)
        found = robustly(self.fit, means[:, 1] - means[:, 0], gradients[:, 1] - gradients[:, 0], move.level)
        numbers = np.column_stack([found.estimate, found.ci_low, found.ci_high, found.p_value]).tolist()
        effects = (differences.effect(move, row) for row in numbers)
        return dict(zip(self._withins, map(differences.bent, effects)))

    def means(self) -> Margins[Mean]:
        fit, (means, gradients), scale = self.fit, self._cells, self.fit.recipe.scale
        found = robustly(fit, means.ravel(), np.vstack(list(gradients)), fit.options.level)
        numbers = _as_means(scale, np.column_stack([found.estimate, found.ci_low, found.ci_high])).tolist()
        cells = ((within, level) for within in self._withins for level in self._names)
        rows = [
            Mean(*cell, mean, low, high, scale.is_logged) for cell, (mean, low, high) in zip(cells, numbers)
        ]
        return Margins(self.variable, self.by, rows, scale.in_points)

    def pairs(self) -> Margins[Pair]:
        """Each later level against each earlier one. A level that cannot be tested is not adjusted for."""
        fit, names, scale, level = self.fit, self._names, self.fit.recipe.scale, self.fit.options.level
        if (count := len(self._withins) * len(names) * (len(names) - 1) // 2) > MOST_PAIRS:
            raise RegreportError(
                f"`{self.variable}` has {count:,} pairs to compare, and the most is {MOST_PAIRS:,}. "
                "Ask for its means, or group its levels."
            )
        (means, gradients), (earlier, later) = self._cells.as_told(scale), np.triu_indices(len(names), 1)
        moved = np.vstack(list(gradients[:, later] - gradients[:, earlier]))
        every = robustly(fit, (means[:, later] - means[:, earlier]).ravel(), moved, level)
        rows = []
        for within, columns in zip(self._withins, np.split(np.array(every), len(means), axis=1)):
            found = Estimates(*columns)
            tested = np.isfinite(found.p_value)
            family, error = len(np.union1d(earlier[tested], later[tested])), corrected_error(found, level)
            margins = tukey_critical(level, family, found.df) * error
            p_values = tukey_p_value(ratio(found.estimate, error), family, found.df)
            for i, j, gap, margin, p in zip(later, earlier, found.estimate, margins, p_values.tolist()):
                gap, low, high = (scale.shown(float(end)) for end in (gap, gap - margin, gap + margin))
                rows.append(Pair(within, names[i], names[j], gap, low, high, p, scale.in_percent))
        return Margins(self.variable, self.by, rows, scale.in_points)

    @cached_property
    def _levels(self) -> Floats:
        if levels := levels_of(self.fit, self.variable):
            return levels.values
        if form_of(self.fit, self.variable) != "flag":
            raise RegreportError(
                f"`{self.variable}` is an amount, and means and pairs are of levels. Ask for its effects or, "
                f"if its values are categories, pass {flag('categorical', self.variable)}."
            )
        return np.array([0.0, 1.0])

    @cached_property
    def _names(self) -> list[str]:
        return list(map(spelling(self.fit, self.variable), self._levels))

    @cached_property
    def _by_values(self) -> Floats:
        assert self.by
        levels = levels_of(self.fit, self.by)
        return levels.values if levels else values_of(self.fit, self.by)

    @cached_property
    def _withins(self) -> list[str]:
        return list(map(spelling(self.fit, self.by), self._by_values)) if self.by else [self.variable]

    @cached_property
    def _cells(self) -> Averages:
        return self._averages(self._levels)

    def _averages(self, grid: Floats) -> Averages:
        """Indexed by the value of `by`, and then by the place in `grid`."""
        fit, variable, by = self.fit, self.variable, self.by
        if not by:
            each, axis = [average_predictions(fit, variable, grid)], 0
        elif len(self._by_values) <= len(grid):  # each value held takes a pass, so hold the fewer
            each, axis = [average_predictions(fit, variable, grid, {by: v}) for v in self._by_values], 0
        else:
            each, axis = [average_predictions(fit, by, self._by_values, {variable: v}) for v in grid], 1
        return Averages(*(np.stack(parts, axis) for parts in zip(*each)))


def _as_means(scale: Scale, values: Floats) -> Floats:
    """In the response's own units, and within its range."""
    return scale.original(values) if scale.is_linear else np.clip(values, 0, 1 if scale.in_points else np.inf)


def _predictor(fit: Fit, name: object, way_out: str = "") -> str:
    subjects = fit.recipe.subjects
    if not isinstance(name, str):
        raise RegreportError(f"Name one predictor at a time, as text, and not {name!r}.")
    if tidy(name) in subjects:
        return tidy(name)
    hint = near_miss(name, subjects) or (suggestion(name, subjects) + way_out if subjects else "It has none.")
    raise RegreportError(f"`{name}` is not a predictor in this model. {hint}")
