"""Whether a panel's unit is absorbed."""

from dataclasses import replace

import numpy as np

from regreport.absorption.fitting import absorb
from regreport.building.plan import Plan
from regreport.dependence.units import are_few_and_long
from regreport.design.levels import Levels
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.reading.screening import names_a_unit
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
