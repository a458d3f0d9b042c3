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
    family: str = "gaussian"
    event: str = ""  # the value whose chance is modelled

    @classmethod
    def of_family(cls, family: str, response: str, event: str = "") -> "Scale":
        """A change in a count is the logarithm of a ratio, and a change in a chance is a difference."""
        return cls(response, response, float(family == "poisson"), family=family, event=event)

    @property
    def is_linear(self) -> bool:
        return self.family == "gaussian"

    @property
    def in_points(self) -> bool:
        return self.family == "binomial"

    @property
    def is_logged(self) -> bool:
        """Whether predictions are logarithms. Those of a Poisson model are counts."""
        return self.in_percent and self.is_linear

    @property
    def in_percent(self) -> bool:
        return bool(self.log_base)

    @property
    def sign(self) -> str:
        return "%" if self.in_percent else " points" if self.in_points else ""

    @property
    def original_name(self) -> str:
        """Of the values that `original` gives."""
        return re.sub(r"^[\d.]+ \+ | [-+] [\d.]+$", "", self.subject) if self.added else self.subject

    def shown(self, change: float) -> float:
        """A change in the response, as it is told."""
        if self.in_points:
            return 100 * change
        return 100 * math.expm1(min(self.log_base * change, LARGEST_POWER)) if self.log_base else change

    def original(self, values: Floats, smearing: Floats | float = 0.0) -> Floats:
        """Values of the response in the original units. `smearing` turns a median into a mean."""
        if not self.is_logged:
            return values
        with np.errstate(over="ignore"):
            power = self.log_base * values + smearing
            return np.asarray(np.expm1(power) if self.added == 1 else np.exp(power) - self.added)
