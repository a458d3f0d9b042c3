"""What a test is about: a subspace of the model, as orthonormal rows in Q's coordinates."""

from collections.abc import Collection, Sequence

import numpy as np

from regreport.arrays import Floats
from regreport.fitting.solution import Solution
from regreport.tolerances import ZERO_DIMENSION, ZERO_LOAD

WIDE = 50  # from here, a space that is most of the model is found from the few directions outside it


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
    if _is_most(solution, own):
        space = _complement(solution.coordinates[:, np.setdiff1d(solution.kept, own)])
    else:
        directions = unit(solution.basis[:, own].T)
        space = directions if len(own) == 1 else np.linalg.qr(directions.T)[0].T
    others = [column for column in staying if column not in columns]
    return orthogonal_part(space, unit(solution.coordinates[:, others].T)) if others else space


def added_space(
    solution: Solution, columns: Sequence[int], before: Sequence[int], tolerance: float = ZERO_LOAD
) -> Floats:
    """What `columns` add to a model of only those `before`."""
    coordinates, both = solution.coordinates, [*columns, *before]
    if _is_most(solution, columns) and solution.is_kept[both].all():
        after = solution.basis[:, np.setdiff1d(solution.kept, both)]
        return _complement(np.hstack([coordinates[:, before], after]))
    fixed = span(unit(coordinates[:, before].T), ZERO_LOAD)
    return span(beside(unit(coordinates[:, list(columns)].T), fixed), tolerance)


def _is_most(solution: Solution, columns: Collection[int]) -> bool:
    return len(columns) > max(WIDE, solution.rank / 2)


def _complement(columns: Floats) -> Floats:
    """All that is orthogonal to these independent columns. It costs their number times the size squared."""
    return np.linalg.qr(columns, mode="complete")[0].T[columns.shape[1] :]
