"""Factorisations that several layers need."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import qr

from regreport.arrays import Floats

FEW_DIMENSIONS = 300


def triangular(rows: Floats) -> Floats:
    """The R of a QR factorisation: as few rows as have the same cross-products.

    NumPy's `qr` would keep the interpreter lock.
    """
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
