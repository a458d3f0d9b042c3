"""Interactions that were detected, told as one variable's effect at each value of the other."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.distributions import holm
from regreport.effects.differences import Differences
from regreport.effects.shapes import form_of
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.inference.naming import spelling
from regreport.results.conclusions import Moderation, Predictor

MOST_TOLD = 2
LIKELY = 2  # times the level, within which the robust test must still be
MOST_VALUES = 12


def moderations(fit: Fit, terms: pd.DataFrame, predictors: Sequence[Predictor]) -> list[Moderation]:
    """The clearest first. Where a predictor matters anyway, less evidence is enough to show its groups."""
    recipe = fit.recipe
    crossed = [
        place
        for place, (term, names) in enumerate(zip(recipe.terms, recipe.term_variables))
        if len(term.factors) > 1 and len(names) > 1
    ]
    ranked = [name for predictor in predictors for name in predictor.variables]
    mattering = {name for p in predictors if p.verdict == "matters" for name in p.variables}
    robust, classical = (holm(terms[column].to_numpy()[crossed]) for column in ("robust_p_value", "p_value"))
    alpha, detected = 1 - fit.options.level, dict[frozenset[str], Moderation]()
    for i in np.argsort(robust):
        names, is_firm = recipe.term_variables[crossed[i]], bool(robust[i] < alpha)
        is_likely = classical[i] < alpha and robust[i] < LIKELY * alpha and names & mattering
        if (is_firm or is_likely) and names not in detected and len(detected) < MOST_TOLD:
            detected[names] = _moderation(
                fit, [name for name in recipe.subjects if name in names], ranked, is_firm
            )
    return [moderation for moderation in detected.values() if len(moderation.effects) > 1]


def values_of(fit: Fit, variable: str) -> Floats:
    """The commonest levels of a category, or else the quartiles."""
    if levels := levels_of(fit, variable):
        return levels.values[np.sort(levels.commonest(MOST_VALUES))]
    (column,) = fit.sample.observed(variable)
    quartiles = np.unique(np.quantile(column, [0.25, 0.5, 0.75], method="inverted_cdf"))
    return quartiles if len(quartiles) > 1 else np.array([column.min(), column.max()])


def _moderation(fit: Fit, names: Sequence[str], ranked: Sequence[str], is_firm: bool) -> Moderation:
    def reluctance(name: str) -> tuple[bool, int, int]:
        """The effect told is of the focus; or else of an amount, or of the variable with fewest levels."""
        levels = levels_of(fit, name)
        count = len(levels.values) if levels else 2 if form_of(fit, name) == "flag" else 0
        return name not in fit.options.focus, count, 0 if count else ranked.index(name)

    variable, *others = sorted(names, key=reluctance)
    move = Differences(fit, [variable]).headlines[variable]
    effects = {}
    for values in list(product(*(values_of(fit, name) for name in others)))[:MOST_VALUES]:
        (effect,) = Differences(fit, [variable], dict(zip(others, values))).measure([move])
        if effect.is_known:
            effects[tuple(spelling(fit, name)(value) for name, value in zip(others, values))] = effect
    return Moderation(variable, tuple(others), is_firm, effects)
