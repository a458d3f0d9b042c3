"""Testing a model against a smaller one inside it."""

import numpy as np

from regreport.arrays import inner
from regreport.covariance.significance import Test, test_spaces
from regreport.fitting.spaces import orthogonal_part, span
from regreport.inference.fit import Fit
from regreport.tolerances import ZERO_LOAD


def nested_tests(small: Fit, large: Fit) -> tuple[Test, Test] | None:
    """The classical and robust tests of what `large` adds, or `None` if it does not contain `small`.

    Nesting is read from the columns themselves, so `x + I(x**2)` is found inside `poly(x, 3)`.
    """
    if small.solution.rank >= large.solution.rank:
        return None
    if not set(small.recipe.variables) <= large.design.rows.readings.keys():
        return None
    encode, within, around = small.design.encode, small.solution.basis, large.solution.basis
    shared = large.design.fold(lambda block: inner(encode(block.rows).times(within), block.times(around)))
    if np.abs(np.vecdot(shared, shared) - 1).max() > ZERO_LOAD:
        return None
    added = orthogonal_part(np.eye(large.solution.rank), span(shared), 0.5)
    return test_spaces(large.classical, [added])[0], test_spaces(large.sandwich, [added])[0]
