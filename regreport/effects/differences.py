"""A variable's effect in the data's own units: the average change in prediction between two of its values."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.covariance.significance import estimate
from regreport.effects.averaging import average_rows
from regreport.inference.fit import Fit
from regreport.inference.levels import FEWEST_ROWS, Levels, levels_of
from regreport.results.conclusions import Effect


def effects(fit: Fit, variables: Sequence[str]) -> tuple[dict[str, Effect], list[Effect]]:
    """Each variable's headline effect, and every level's contrast with its reference level."""
    recipe, level = fit.recipe, fit.options.level
    levels = {variable: levels_of(fit, variable) for variable in variables}
    grids = {name: found.values if found else _typical_range(fit, name) for name, found in levels.items()}
    averages = average_rows(recipe, grids, fit.design.rows)

    headlines, contrasts = [], []  # variable, from, to, confidence
    for name, found in levels.items():
        if not found:
            headlines.append((name, 0, 1, level))
            continue
        count, reference = len(found.values), found.reference
        contrasts += [(name, reference, i, level) for i in range(count) if i != reference]
        if count == 2:
            headlines.append(contrasts[-1])
        elif count > 2:
            headlines.append((name, *_widest_gap(fit, averages[name], found, level)))
    wanted = headlines + contrasts
    if not wanted:
        return {}, []

    rows = np.array(
        [np.append(averages[name][end] - averages[name][start], 0.0) for name, start, end, _ in wanted]
    )
    known = np.isfinite(rows).all(axis=1) & fit.aliasing.estimable(rows) & rows.any(axis=1)
    rows[~known] = 0.0
    values = np.where(known, rows @ fit.solution.estimates, np.nan)
    result = estimate(
        fit.sandwich, values, rows @ fit.solution.directions, np.array([want[3] for want in wanted])
    )
    bent = [
        len(term.factors) > 1 or recipe.factors[term.factors[0]].expression.arguments for term in recipe.terms
    ]
    curved = {name for names in compress(recipe.term_variables, bent) for name in names}
    numbers = np.column_stack([values, result.ci_low, result.ci_high, result.p_value]).tolist()
    every = []
    for (name, start, end, _), (change, low, high, p_value) in zip(wanted, numbers):
        grid, spell = grids[name], fit.design.rows.readings[name].spell
        distance = np.nan if levels[name] else float(grid[end] - grid[start])
        ends = spell(grid[start]), spell(grid[end])
        every.append(Effect(name, *ends, distance, change, low, high, p_value, name not in curved))
    return {effect.variable: effect for effect in every[: len(headlines)]}, every[len(headlines) :]


def _typical_range(fit: Fit, variable: str) -> Floats:
    """The quartiles or, where most rows share one value, a wider range that does vary."""
    values = np.sort(fit.sample.column(variable))
    for tail in (0.25, 0.05):
        ends = np.quantile(values, [tail, 1 - tail], method="inverted_cdf")
        if ends[0] < ends[1]:
            return ends
    column = fit.design.rows.account.columns[variable]
    return values[[0, -1]] if fit.sample.is_whole else np.array([column.low, column.high])


def _widest_gap(fit: Fit, averages: Floats, levels: Levels, level: float) -> tuple[int, int, float]:
    """The lowest and highest of the common levels. Chosen by looking, so the interval covers every pair."""
    counts = levels.counts
    common: Ints = np.flatnonzero(counts >= max(FEWEST_ROWS, counts.sum() / max(100, 2 * len(counts))))
    common = common if len(common) > 1 else levels.commonest(2)
    rows = np.pad(averages[common] - averages[counts.argmax()], ((0, 0), (0, 1)))
    estimable = fit.aliasing.estimable(rows)
    if estimable.sum() > 1:
        common, rows = common[estimable], rows[estimable]
    order = common[np.argsort(rows @ fit.solution.estimates, kind="stable")]
    return int(order[0]), int(order[-1]), 1 - (1 - level) / (len(common) * (len(common) - 1) / 2)
