"""The array types that every layer passes around, and two small operations that several need."""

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


def triangular(rows: Floats) -> Floats:
    """The R of a QR factorisation: as few rows as have the same cross-products."""
    return np.asarray(np.linalg.qr(rows, mode="r"))
