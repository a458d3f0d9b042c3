"""The array types that every layer passes around, and the small operations that several need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)


def ratio(numerator: Any, denominator: Any) -> Any:
    """A quotient that is missing, not infinite, where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def inner(left: Floats, right: Floats) -> Any:
    """left @ right.T, for a sum over a block's rows. `@` keeps the interpreter lock for a small result."""
    return np.dot(left, right.T)


def squared_norms(vectors: Floats) -> Floats:
    """Of each column."""
    return np.asarray(np.einsum("ij,ij->j", vectors, vectors))


def are_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())
