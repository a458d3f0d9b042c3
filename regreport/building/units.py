"""Whether the rows' unit is absorbed, or left out."""

from dataclasses import replace

import numpy as np

from regreport.absorption.fitting import absorb
from regreport.arrays import are_whole
from regreport.building.plan import Plan
from regreport.building.recodings import MOST_CODES, is_determined
from regreport.building.search import FIRM
from regreport.covariance.significance import test_spaces
from regreport.dependence.units import are_few_and_long
from regreport.design.levels import Levels
from regreport.fitting.spaces import unique_space
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.reading.screening import FEWEST_EVIDENT, FEWEST_UNITS, names_a_unit
from regreport.results.choices import Choice

MOST_SINGLETONS = 0.05  # of the rows, which absorbing would lose


def absorb_unit(plan: Plan, fit: Fit) -> None:
    """Unless that would swallow a predictor, as chicks do their diet: then errors by unit must serve."""
    structure, recipe, rows = fit.structure, fit.recipe, fit.design.rows
    unit = structure.unit
    if not unit or fit.family.link or fit.options.missing == "impute" or plan.problem.by:
        return
    if not (structure.is_panel or (structure.clustered and names_a_unit(unit))):
        return
    levels = Levels.of(rows.stream, unit)
    others = [
        column
        for variables, columns in zip(recipe.term_variables, recipe.term_columns)
        if unit not in variables and variables <= plan.terms.keys()
        for column in columns
    ]
    is_thin = rows.n - len(levels) <= 2 * len(others)
    if is_thin or not others or np.count_nonzero(levels.counts == 1) > MOST_SINGLETONS * rows.n:
        return
    if absorb(fit.problem.design, [unit])[0].swallowed[[*others, -1]].any():
        return
    if are_few_and_long(len(levels), structure.periods or 0):  # absorbing would force errors by those few
        if unit in plan.amounts():
            plan.enter(Choice("category", unit, terms=(f"C({quote(unit)})",)))
            return
        if not structure.clustered:
            return
    choice = Choice("absorbed", unit)
    if unit not in plan.terms:
        plan.choices.append(choice)
    elif not plan.leave_out([unit], "absorbed", choice):
        return
    plan.problem = replace(plan.problem, formula=replace(plan.problem.formula, absorbed=(unit,)))


def leave_out_units(plan: Plan, fit: Fit) -> None:
    """A unit's number is no amount, and its dummies would hide whatever is constant within it."""
    unit = fit.structure.unit
    for name in list(plan.terms):
        if name in plan.amounts():
            distinct = len(np.unique(values := fit.sample.observed(name)))
            if names_a_unit(name):
                is_unit = name == unit or (distinct > MOST_CODES and are_whole(values))
            else:
                is_unit = name == unit and (fit.structure.is_panel or not _has_a_slope(fit, name))
        else:
            is_unit = name == unit and any(
                _is_constant_within(fit, other, name) for other in plan.terms if other != name
            )
        if is_unit or _are_replicates(plan, fit, name):
            plan.leave_out([name], "the unit", Choice("unit", name))


def _are_replicates(plan: Plan, fit: Fit, name: str) -> bool:
    """Whether a few units, of like sizes, were dealt out among fewer treatments."""
    if not names_a_unit(name):
        return False
    sizes = np.unique(fit.sample.observed(name), return_counts=True)[1]
    is_few = FEWEST_EVIDENT <= len(sizes) < FEWEST_UNITS and len(plan.terms) < len(sizes)
    if not is_few or sizes.max() > 2 * sizes.min():
        return False
    shared = (other for other in plan.terms if _is_constant_within(fit, other, name))
    return any(2 * len(np.unique(fit.sample.observed(other))) <= len(sizes) for other in shared)


def _has_a_slope(fit: Fit, name: str) -> bool:
    """Rows that share a dose may depend on each other, but a mere label has no firm effect in its order."""
    space = unique_space(fit.solution, fit.recipe.columns_of(name), [])
    return test_spaces(fit.sandwich, [space])[0].p_value < FIRM


def _is_constant_within(fit: Fit, name: str, unit: str) -> bool:
    return is_determined(*fit.sample.observed(name, unit))
