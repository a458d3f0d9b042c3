"""What imputation adds to a comparison of coefficients."""

import numpy as np

from regreport.arrays import Floats
from regreport.inference.fit import Fit


def carried_pooling(current: Fit, refitted: Fit) -> tuple[Floats, Floats]:
    """How far pooling moved `current` and what variance it added, in the coordinates of `refitted`.

    That is a fit to the first completed table under an earlier recipe, so columns are matched by name.
    """
    rank = refitted.solution.rank
    if not current.pool:
        return np.zeros(rank), np.zeros((rank, rank))
    same = np.equal.outer(refitted.recipe.names, current.recipe.names)
    carried = refitted.solution.coordinates[:, :-1] @ same @ current.solution.basis[:, :-1].T
    step = current.solution.projection - current.solved.solution.projection
    return carried @ step, carried @ current.pool.between @ carried.T
