"""The scale on which effects and misses are told."""

import math
import re
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats

LARGEST_POWER = 700  # of e, in a double


@dataclass(frozen=True)
class Scale:
    """The model fits `response`. If that is a logarithm, a reader wants percentages of what is inside it."""

    response: str
    subject: str  # what effects are effects on
    log_base: float = 0.0  # the natural logarithm of the base, or zero if the response is no logarithm
    added: float = 0.0  # to the original values, before the logarithm was taken

    @property
    def in_percent(self) -> bool:
        return bool(self.log_base)

    @property
    def sign(self) -> str:
        return "%" if self.in_percent else ""

    @property
    def original_name(self) -> str:
        """Of the values that `original` gives."""
        return re.sub(r"^[\d.]+ \+ | [-+] [\d.]+$", "", self.subject) if self.added else self.subject

    def shown(self, change: float) -> float:
        """A change in the response, as it is told."""
        return 100 * math.expm1(min(self.log_base * change, LARGEST_POWER)) if self.log_base else change

    def original(self, values: Floats, smearing: Floats | float = 0.0) -> Floats:
        """Values of the response in the original units. `smearing` turns a median into a mean."""
        if not self.log_base:
            return values
        with np.errstate(over="ignore"):
            power = self.log_base * values + smearing
            return np.asarray(np.expm1(power) if self.added == 1 else np.exp(power) - self.added)
