"""Testing a model against a smaller one inside it."""

import numpy as np

from regreport.arrays import Floats, inner
from regreport.covariance.significance import Test, test_spaces
from regreport.design.matrices import Block
from regreport.fitting.spaces import orthogonal_part, span
from regreport.inference.fit import Fit
from regreport.inference.tables import classical_df
from regreport.tolerances import ZERO_LOAD


def nested_tests(small: Fit, large: Fit) -> tuple[Test, Test] | None:
    """The classical and robust tests of what `large` adds, or `None` if it does not contain `small`.

    Nesting is read from the columns themselves, so `x + I(x**2)` is found inside `poly(x, 3)`.
    """
    if small.solution.rank >= large.solution.rank:
        return None
    if {part.text for part in small.recipe.offset} != {part.text for part in large.recipe.offset}:
        return None
    if set(small.problem.formula.absorbed) != set(large.problem.formula.absorbed):
        return None
    if not set(small.recipe.variables) <= large.design.rows.readings.keys():
        return None
    encode, within, around = small.design.encode, small.solution.basis, large.solution.basis

    def of(block: Block) -> tuple[Floats, Floats]:
        own = encode(block.rows)
        q = own.times(within) * (block.root_weights / own.root_weights)  # working weights differ by model
        return inner(q, q), inner(q, block.times(around))

    gram, shared = large.design.fold(of)
    shared = np.linalg.solve(np.linalg.cholesky(gram), shared)
    if np.abs(np.vecdot(shared, shared) - 1).max() > ZERO_LOAD:
        return None
    added = orthogonal_part(np.eye(large.solution.rank), span(shared), 0.5)
    classical = test_spaces(large.classical, [added])[0]
    if small.quality.likelihood and large.quality.likelihood:  # the likelihood ratio test
        gain = max(small.quality.likelihood.deviance - large.quality.likelihood.deviance, 0.0)
        classical = Test(added, gain, classical.spread._replace(df=classical_df(large)))
    return classical, test_spaces(large.sandwich, [added])[0]
