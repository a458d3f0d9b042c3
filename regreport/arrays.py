"""The array types that every layer passes around, and the small operations that several need."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)
FEW_DIMENSIONS = 300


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


def largest_eigenvalue(times: Callable[[Floats], Floats], size: int) -> float:
    """Of the symmetric matrix that `times` multiplies by. Lanczos' method spares forming a large one."""
    if size <= FEW_DIMENSIONS:
        return float(np.linalg.eigvalsh(times(np.eye(size)))[-1])
    from scipy.sparse.linalg import LinearOperator, eigsh

    start = np.random.default_rng(0).normal(size=size)
    if not times(start).any():
        return 0.0
    matrix = LinearOperator((size, size), times, dtype=float)
    return float(eigsh(matrix, 1, which="LA", v0=start, tol=1e-6, return_eigenvectors=False)[0])


def cholesky(matrix: Floats) -> Floats | None:
    """The lower factor of a symmetric matrix, if that is positive definite."""
    try:
        return np.linalg.cholesky(matrix.T)
    except np.linalg.LinAlgError:
        return None
