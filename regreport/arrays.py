"""Names for the array types that every layer passes around."""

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
