"""The values behind the plots: fitted effects with their bands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from regreport.arrays import Floats
from regreport.distributions import t_critical
from regreport.effects.moderation import values_of
from regreport.effects.predictions import average_predictions
from regreport.effects.shapes import form_of
from regreport.errors import RegreportError
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.inference.naming import spelling
from regreport.reading.rows import Rows
from regreport.results.conclusions import Predictor
from regreport.results.plots import Curve, Interaction, Points

MOST_LEVELS = 12
MOST_LINES = 4
AVERAGED_ROWS = 2000


def effect_curves(fit: Fit, predictors: Sequence[Predictor], most: int = 5) -> list[Curve]:
    found = []
    for predictor in [p for p in predictors if p.known_effect and len(p.variables) == 1][:most]:
        curve = _curve(fit, predictor, {})
        if curve and fit.family.link:
            found.append(curve)
        elif curve:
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
    found = []
    for pair in sorted(pairs, key=lambda names: sorted(map(order.index, names)))[:most]:
        along, by = sorted(pair, key=lambda name: (levels_of(fit, name) is not None, order.index(name)))
        values = values_of(fit, by)
        if levels := levels_of(fit, by):
            values = levels.values[np.sort(levels.commonest(MOST_LINES))]
        curves = [
            replace(curve, label=spelling(fit, by)(value))
            for value in values
            if (curve := _curve(fit, single[along], {by: value}))
        ]
        if curves:
            found.append(Interaction(by, curves))
    return found


def _rows_to_average(fit: Fit) -> Rows:
    return fit.design.rows.only(fit.sample.block.rows[:: max(1, fit.sample.size // AVERAGED_ROWS)])


def _grid(fit: Fit, predictor: Predictor) -> Floats:
    """Of a category, the commonest levels and the two that its effect compares."""
    variable, effect = predictor.variables[0], predictor.effect
    if not (levels := levels_of(fit, variable)):
        values, form = fit.sample.column(variable), form_of(fit, variable)
        spaced = np.geomspace if form == "logged" else np.linspace
        return spaced(values.min(), values.max(), 2 if form == "flag" else 40)
    spell = spelling(fit, variable)
    quoted = [i for i, v in enumerate(levels.values) if effect and spell(v) in (effect.start, effect.end)]
    return levels.values[sorted(list(dict.fromkeys([*quoted, *levels.commonest(MOST_LEVELS)]))[:MOST_LEVELS])]


def _curve(fit: Fit, predictor: Predictor, held: Mapping[str, float]) -> Curve | None:
    variable, solution = predictor.variables[0], fit.solution
    levels, grid = levels_of(fit, variable), _grid(fit, predictor)
    try:
        mean, contrasts = average_predictions(fit, variable, grid, held, _rows_to_average(fit))
    except RegreportError:  # the formula is undefined for some value that no row really has
        return None
    if not np.isfinite(contrasts).all():
        return None
    directions = contrasts @ solution.directions
    variance = np.maximum(np.einsum("ij,ij->i", directions @ fit.sandwich.meat, directions), 0)
    df = np.fmin(predictor.robust_df, fit.sandwich.most_df)
    if levels:
        counts = levels.counts[np.isin(levels.values, grid)]
        df = np.minimum(fit.sandwich.most_df, np.maximum(counts - 1, 1))
    margin = t_critical(fit.options.level, df) * np.sqrt(variance)
    reading, form = fit.design.rows.readings.get(variable), form_of(fit, variable)
    is_date = reading is not None and reading.kind == "date"
    low, high = mean - margin, mean + margin
    if link := fit.family.link:  # on the link's scale, so that the band stays among the possible values
        low, high = link.mean(link.linear(mean) + np.outer([-1, 1], margin / link.variance(mean)))
    curve = Curve(variable, grid, mean, low, high, is_date=is_date, is_logged=form == "logged")
    if not levels:
        return replace(curve, levels=("no", "yes")) if form == "flag" else curve
    spelt, omitted = list(map(spelling(fit, variable), grid)), len(levels.values) - len(grid)
    return replace(curve, grid=np.arange(len(grid), dtype=float), levels=spelt, omitted=omitted)
