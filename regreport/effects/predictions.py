"""Average predictions with their gradients, from which means, gaps and plotted curves all follow."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.effects.averaging import average_rows, holding
from regreport.inference.fit import Fit
from regreport.reading.rows import Rows


class Averages(NamedTuple):
    """One for each value in a grid. A gradient is with respect to `solution.estimates`."""

    means: Floats
    gradients: Floats


def average_predictions(
    fit: Fit, variable: str, grid: Floats, held: Mapping[str, float] | None = None, rows: Rows | None = None
) -> Averages:
    """Had every row taken each value in `grid`, and the values in `held`. `rows` may be a sample."""
    recipe, held, rows = fit.recipe, held or {}, rows or fit.design.rows
    sums = rows.stream.fold(
        lambda chunk: recipe.matrix(holding(chunk, held), with_response=False).sum(axis=1)
    )
    for term in recipe.terms_of(variable):
        sums[list(recipe.term_columns[term])] = 0.0
    averages = sums / rows.n + average_rows(recipe, {variable: grid}, rows, held)[variable]
    gradients = np.pad(averages, ((0, 0), (0, 1)))
    return Averages(gradients @ fit.solution.estimates, gradients)
