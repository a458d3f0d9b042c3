"""Double-double arithmetic: a value as the unevaluated sum of two doubles, good for about 30 digits."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Twofold:
    high: Any
    low: Any = 0.0

    def __add__(self, other: "Twofold") -> "Twofold":
        """Knuth's two-sum."""
        total = self.high + other.high
        share = total - self.high
        error = (self.high - (total - share)) + (other.high - share)
        return Twofold(total, error + self.low + other.low)

    def __mul__(self, other: "Twofold") -> "Twofold":
        """Dekker's two-product."""
        product = self.high * other.high
        (a, b), (c, d) = _halves(self.high), _halves(other.high)
        error = ((a * c - product) + a * d + b * c) + b * d
        return Twofold(product, error + self.high * other.low + self.low * other.high)

    def sum(self, axis: int) -> "Twofold":
        """Leading parts are cut to a common grid, on which they add exactly (Rump, Ogita and Oishi)."""
        largest = np.abs(self.high).max(axis=axis, keepdims=True)
        grid = np.ldexp(1.0, np.frexp(largest * (self.high.shape[axis] + 2))[1])
        leading = (grid + self.high) - grid
        return Twofold(leading.sum(axis)) + Twofold(((self.high - leading) + self.low).sum(axis))

    @property
    def value(self) -> Any:
        return self.high + self.low


def _halves(x: Any) -> tuple[Any, Any]:
    spread = 134217729.0 * x  # 2**27 + 1
    high = spread - (spread - x)
    return high, x - high
