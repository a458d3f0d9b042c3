"""What a test is about: a subspace of the model, as orthonormal rows in Q's coordinates."""

from collections.abc import Collection

import numpy as np

from regreport.arrays import Floats
from regreport.fitting.solution import Solution
from regreport.tolerances import ZERO_DIMENSION, ZERO_LOAD


def span(vectors: Floats, tolerance: float = ZERO_DIMENSION) -> Floats:
    """An orthonormal basis for the rows, which should be of order one or else negligible."""
    if len(vectors) < 2:
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / norms) if (norms > tolerance).all() else vectors[:0]
    _, sizes, rows = np.linalg.svd(vectors, full_matrices=False)
    return rows[sizes > tolerance]


def unit(vectors: Floats) -> Floats:
    """Rows scaled to length one. A row of zeros stays one."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(norms == 0, 1, norms))


def beside(vectors: Floats, basis: Floats) -> Floats:
    """What is left of the rows once an orthonormal `basis` is projected out."""
    return vectors - (vectors @ basis.T) @ basis if len(basis) else vectors


def orthogonal_part(space: Floats, vectors: Floats, tolerance: float = ZERO_LOAD) -> Floats:
    """The largest subspace of `space` that is orthogonal to the unit rows of `vectors`."""
    if not len(space) or not len(vectors):
        return space
    loads = space @ vectors.T
    if np.linalg.norm(loads) <= tolerance:
        return space
    turns, sizes, _ = np.linalg.svd(loads, full_matrices=len(space) > len(vectors))
    return np.asarray(turns[:, int((sizes > tolerance).sum()) :].T @ space)


def unique_space(solution: Solution, columns: Collection[int], staying: Collection[int]) -> Floats:
    """What the model loses without `columns`. Redundant columns in `staying` take over what they can."""
    own = [column for column in columns if solution.is_kept[column]]
    if not own:
        return np.zeros((0, solution.rank))
    directions = unit(solution.basis[:, own].T)
    space = directions if len(own) == 1 else np.linalg.qr(directions.T)[0].T
    others = [column for column in staying if column not in columns]
    return orthogonal_part(space, unit(solution.coordinates[:, others].T)) if others else space
