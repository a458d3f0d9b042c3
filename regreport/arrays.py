"""The array types that every layer passes around, and the small operations that several need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)


def ratio(numerator: Any, denominator: Any) -> Any:
    """A quotient that is missing, not infinite, where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


# NumPy's `@`, `vecdot` and `qr` keep the interpreter lock whenever their result is small, however long the
# input. That is the shape of every sum over a block's rows, so passes use `inner` and `triangular` instead.


def inner(left: Floats, right: Floats) -> Any:
    """left @ right.T: each row of one with each row of the other."""
    return np.dot(left, right.T)


def squared_norms(vectors: Floats) -> Floats:
    """Of each column."""
    return np.asarray(np.einsum("ij,ij->j", vectors, vectors))


def triangular(rows: Floats) -> Floats:
    """The R of a QR factorisation: as few rows as have the same cross-products."""
    return np.asarray(qr(rows, mode="raw", check_finite=False)[1])
