"""The values behind the plots: fitted effects with their bands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.arrays import Floats
from regreport.distributions import t_critical
from regreport.effects.averaging import average_rows
from regreport.engine.chunks import Chunk, Typed
from regreport.errors import RegreportError
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.results.conclusions import Predictor
from regreport.results.plots import Curve, Interaction, Points

MOST_LEVELS = 12
AVERAGED_ROWS = 2000


def effect_curves(fit: Fit, predictors: Sequence[Predictor], most: int = 5) -> list[Curve]:
    found = []
    for predictor in [p for p in predictors if p.known_effect][:most]:
        if curve := _curve(fit, predictor, _rows_to_average(fit)):
            values, residuals = fit.sample.column(curve.variable), fit.sample.rows.residual
            if curve.levels:
                matches = values[:, None] == _grid(fit, predictor)
                shown = matches.any(axis=1)
                values, residuals = matches.argmax(axis=1)[shown].astype(float), residuals[shown]
            heights = np.interp(values, curve.grid, curve.mean) + residuals
            found.append(replace(curve, partial_residuals=Points(values, heights)))
    return found


def interaction_curves(fit: Fit, predictors: Sequence[Predictor], most: int = 3) -> list[Interaction]:
    """For the leading two-way interactions, a curve at some values of the second variable."""
    single = {p.name: p for p in predictors if p.variables == (p.name,)}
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
            found.append(Interaction(by, curves))
    return found


def _rows_to_average(fit: Fit) -> Typed:
    return fit.sample.block.rows[:: max(1, fit.sample.size // AVERAGED_ROWS)]


def _grid(fit: Fit, predictor: Predictor) -> Floats:
    """Of a category, the commonest levels and the two that its effect compares."""
    variable, effect = predictor.variables[0], predictor.effect
    if not (levels := levels_of(fit, variable)):
        return np.linspace(fit.sample.column(variable).min(), fit.sample.column(variable).max(), 40)
    spell = fit.design.rows.readings[variable].spell
    quoted = [i for i, v in enumerate(levels.values) if effect and spell(v) in (effect.start, effect.end)]
    return levels.values[sorted(list(dict.fromkeys([*quoted, *levels.commonest(MOST_LEVELS)]))[:MOST_LEVELS])]


def _curve(fit: Fit, predictor: Predictor, rows: Typed) -> Curve | None:
    variable, solution, recipe = predictor.variables[0], fit.solution, fit.recipe
    levels, grid = levels_of(fit, variable), _grid(fit, predictor)
    try:
        typical = np.append(fit.recipe.matrix(rows, with_response=False).mean(axis=1), 0.0)
        averages = average_rows(fit.recipe, {variable: grid}, fit.design.rows.only(rows))[variable]
    except RegreportError:  # the formula is undefined for some value that no row really has
        return None
    for names, columns in zip(recipe.term_variables, recipe.term_columns):
        if variable in names:
            typical[list(columns)] = 0.0
    contrasts = typical + np.pad(averages, ((0, 0), (0, 1)))
    if not np.isfinite(contrasts).all():
        return None
    directions = contrasts @ solution.directions
    variance = np.maximum(np.einsum("ij,ij->i", directions @ fit.sandwich.meat, directions), 0)
    df = np.fmin(predictor.robust_df, fit.sandwich.most_df)
    if levels:
        counts = levels.counts[np.isin(levels.values, grid)]
        df = np.minimum(fit.sandwich.most_df, np.maximum(counts - 1, 1))
    margin = t_critical(fit.options.level, df) * np.sqrt(variance)
    mean, reading = contrasts @ solution.estimates, fit.design.rows.readings[variable]
    curve = Curve(variable, grid, mean, mean - margin, mean + margin, is_date=reading.kind == "date")
    if not levels:
        return curve
    spelt, omitted = list(map(reading.spell, grid)), len(levels.values) - len(grid)
    return replace(curve, grid=np.arange(len(grid), dtype=float), levels=spelt, omitted=omitted)
