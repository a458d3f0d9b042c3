"""How well a model fits, in terms that every family has."""

from dataclasses import dataclass
from typing import NamedTuple

from regreport.design.blocks import Design
from regreport.fitting.solution import Solution


@dataclass(frozen=True)
class Quality:
    """Under least squares the deviances are sums of squares, and the dispersion is the noise's variance."""

    deviance: float  # exactly zero for a perfect fit
    null_deviance: float  # about the mean if the model can fit a constant, and about zero if it cannot
    dispersion: float
    log_likelihood: float

    @property
    def explained(self) -> float:
        return max(1 - self.deviance / self.null_deviance, 0.0)


class Solved(NamedTuple):
    """`solution` is least squares on the blocks of `design`, which carry any changes that the family made."""

    design: Design
    solution: Solution
    quality: Quality
