"""The values behind the plots: fitted effects with their bands, and the normal quantile plot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Floats
from regreport.distributions import t_critical
from regreport.effects.averaging import average_rows
from regreport.engine.chunks import Chunk, Typed
from regreport.errors import RegreportError
from regreport.importance.ranking import Predictor
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.reading.readings import Reading

MOST_LEVELS = 12
AVERAGED_ROWS = 2000


@dataclass(frozen=True)
class Curve:
    """The average prediction, had every row taken each value in `grid`."""

    reading: Reading
    grid: Floats
    is_category: bool
    mean: Floats
    margin: Floats
    omitted: int = 0  # rarer levels that are not in `grid`
    label: str = ""  # the value of a second variable
    x: Floats | None = None  # partial residuals; for a category, x is the level's place in `grid`
    y: Floats | None = None


def effect_curves(fit: Fit, predictors: Sequence[Predictor], most: int = 5) -> list[Curve]:
    found = []
    for predictor in [p for p in predictors if p.known_effect][:most]:
        variable = predictor.player.variables[0]
        values, residuals = fit.sample.column(variable), fit.sample.rows.residual
        if curve := _curve(fit, predictor, _rows_to_average(fit)):
            if curve.is_category:
                matches = values[:, None] == curve.grid
                shown = matches.any(axis=1)
                values = matches.argmax(axis=1)[shown].astype(float)
                residuals = residuals[shown]
            along = np.arange(len(curve.grid)) if curve.is_category else curve.grid
            found.append(replace(curve, x=values, y=np.interp(values, along, curve.mean) + residuals))
    return found


def interaction_curves(
    fit: Fit, predictors: Sequence[Predictor], most: int = 3
) -> list[tuple[str, list[Curve]]]:
    """For the leading two-way interactions: the second variable, and a curve at some of its values."""
    single = {p.name: p for p in predictors if p.player.variables == (p.name,)}
    order = list(single)
    pairs = {names for names in fit.recipe.term_variables if len(names) == 2 and names <= single.keys()}
    found, rows = [], _rows_to_average(fit)
    for pair in sorted(pairs, key=lambda names: sorted(map(order.index, names)))[:most]:
        along, by = sorted(pair, key=lambda name: (levels_of(fit, name) is not None, order.index(name)))
        if levels := levels_of(fit, by):
            values = levels.values[np.sort(levels.commonest(4))]
        else:
            values = np.unique(np.quantile(fit.sample.column(by), [0.1, 0.5, 0.9], method="inverted_cdf"))
        curves = []
        for value in values:
            fixed = Chunk(rows.positions, {**rows.columns, by: np.full(len(rows), value)})
            if curve := _curve(fit, single[along], fixed):
                curves.append(replace(curve, label=fit.design.rows.readings[by].spell(value)))
        if curves:
            found.append((by, curves))
    return found


def _rows_to_average(fit: Fit) -> Typed:
    return fit.sample.block.rows[:: max(1, fit.sample.size // AVERAGED_ROWS)]


def _curve(fit: Fit, predictor: Predictor, rows: Typed) -> Curve | None:
    variable, solution = predictor.player.variables[0], fit.solution
    values = fit.sample.column(variable)
    if levels := levels_of(fit, variable):
        effect, spell = predictor.effect, fit.design.rows.readings[variable].spell
        quoted = [i for i, v in enumerate(levels.values) if effect and spell(v) in (effect.start, effect.end)]
        grid = levels.values[
            sorted(list(dict.fromkeys([*quoted, *levels.commonest(MOST_LEVELS)]))[:MOST_LEVELS])
        ]
    else:
        grid = np.linspace(values.min(), values.max(), 40)
    try:
        typical = np.append(fit.recipe.matrix(rows, with_response=False).mean(axis=1), 0.0)
        averages = average_rows(fit.recipe, {variable: grid}, fit.design.rows.only(rows))[variable]
    except RegreportError:  # the formula is undefined for some value that no row really has
        return None
    typical[list(predictor.player.columns)] = 0.0
    contrasts = typical + np.pad(averages, ((0, 0), (0, 1)))
    if not np.isfinite(contrasts).all():
        return None
    directions = contrasts @ solution.directions
    variance = np.maximum(np.einsum("ij,ij->i", directions @ fit.sandwich.meat, directions), 0)
    df = np.fmin(predictor.evidence.test.spread.df, fit.sandwich.most_df)
    if levels:
        counts = levels.counts[np.isin(levels.values, grid)]
        df = np.minimum(fit.sandwich.most_df, np.maximum(counts - 1, 1))
    margin = t_critical(fit.options.level, df) * np.sqrt(variance)
    omitted = len(levels.values) - len(grid) if levels else 0
    reading = fit.design.rows.readings[variable]
    return Curve(reading, grid, bool(levels), contrasts @ solution.estimates, margin, omitted)
