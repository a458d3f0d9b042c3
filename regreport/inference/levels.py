"""The levels of a categorical variable, as the analyses need them."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.inference.fit import Fit

FEWEST_ROWS = 5  # in a level, for its noise to be estimated at all well


@dataclass(frozen=True)
class Levels:
    values: Floats
    counts: Floats
    reference: int  # its place

    def commonest(self, most: int) -> Ints:
        """The places of the levels with most rows, largest first."""
        return np.argsort(-self.counts, kind="stable")[:most]


def levels_of(fit: Fit, variable: str) -> Levels | None:
    """`None` for an amount. Text that the formula only compares with a level is counted on the sample."""
    if category := fit.recipe.category(variable):
        return Levels(category.values, category.counts.astype(float), category.reference)
    if not (reading := fit.design.rows.readings.get(variable)) or reading.kind != "category":
        return None
    values, counts = np.unique(fit.sample.column(variable), return_counts=True)
    return Levels(values, counts * fit.solution.n / fit.sample.size, 0)
