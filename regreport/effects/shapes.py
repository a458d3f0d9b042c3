"""The shape of an amount's effect: the form that the formula gives it, and where its curve turns."""

from itertools import pairwise

import numpy as np

from regreport.arrays import Floats
from regreport.design.recipe import Recipe
from regreport.formula.functions import LOGARITHMS
from regreport.inference.fit import Fit
from regreport.inference.naming import spelling
from regreport.results.conclusions import Form, Turn

# A leg of the curve counts if it is this share of the curve's whole height, and this many standard errors.
LEAST_LEG, LEAST_ERRORS = 0.15, 3.0


def form_of(fit: Fit, variable: str) -> Form:
    recipe, column = fit.recipe, fit.design.rows.account.columns.get(variable)
    if column and (column.low, column.high) == (0, 1) and np.isin(fit.sample.column(variable), (0, 1)).all():
        return "flag"
    terms = [recipe.terms[term] for term in recipe.terms_of(variable)]
    if len(terms) > 1 or len(terms[0].factors) > 1:
        return "curved"
    expression = recipe.factors[terms[0].factors[0]].expression
    if not expression.arguments or (expression.operation == "I" and not expression.arguments[0].arguments):
        return "straight"
    is_own_logarithm = (
        expression.operation in LOGARITHMS.keys() - {"log1p"} and not expression.arguments[0].arguments
    )
    return "logged" if is_own_logarithm else "curved"


def is_bent(recipe: Recipe, variable: str) -> bool:
    """Whether the formula does anything to the variable but multiply it by others."""
    factors = (
        recipe.factors[i].expression for term in recipe.terms_of(variable) for i in recipe.terms[term].factors
    )
    return any(factor.arguments and variable in factor.variables for factor in factors)


def turns_of(fit: Fit, variable: str, grid: Floats, heights: Floats, gradients: Floats) -> tuple[Turn, ...]:
    """The ends and the turning points, or none if the curve only rises or only falls."""
    directions = gradients @ fit.solution.directions
    if not np.isfinite(heights).all():
        return ()
    least = LEAST_LEG * np.ptp(heights)

    def is_clear(start: int, end: int) -> bool:
        gap, along = abs(heights[end] - heights[start]), directions[end] - directions[start]
        return bool(gap > least and gap**2 > LEAST_ERRORS**2 * (along @ fit.sandwich.meat @ along))

    rising = np.diff(heights) > 0
    places = [0, *(np.flatnonzero(rising[1:] != rising[:-1]) + 1).tolist(), len(grid) - 1]
    while faint := [leg for leg in pairwise(places) if not is_clear(*leg)]:
        start, end = min(faint, key=lambda leg: abs(heights[leg[1]] - heights[leg[0]]))
        # A faint leg inside the curve goes with both its turns; at an end, the end goes.
        gone = {start, end} & {places[0], places[-1]} or {start, end}
        places = [place for place in places if place not in gone]
    if len(places) < 3:
        return ()
    changes = np.diff(heights[places], prepend=heights[places[0]]).tolist()
    return tuple(Turn(spelling(fit, variable)(grid[place]), change) for place, change in zip(places, changes))
