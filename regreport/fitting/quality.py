"""How well a model fits, in terms that every family has."""

from dataclasses import dataclass
from typing import NamedTuple

from regreport.design.blocks import Design
from regreport.fitting.solution import Solution


@dataclass(frozen=True)
class Likelihood:
    """What a reweighted fit knows beyond its last step of least squares."""

    deviance: float
    null_deviance: float
    noise: float  # a row's variance, over what the family and its weight imply
    mean: float  # of the response
    weight: float  # the sum of those given
    is_whole: bool  # every response is a whole number
    separated: tuple[int, ...] = ()  # the columns that predict some rows without fail
    correction: float = 0.0  # the weight that Firth's adds for each unit of leverage

    @property
    def explained(self) -> float:
        return max(1 - self.deviance / self.null_deviance, 0.0)


@dataclass(frozen=True)
class Quality:
    """Under least squares the deviances are sums of squares, and the dispersion is the noise's variance.

    Under reweighting they stay in the blocks' units: `deviance` is Pearson's, and `null_deviance` is such
    that the fitted sum of squares is the same share of it as the model explains of the true one.
    """

    deviance: float  # exactly zero for a perfect fit
    null_deviance: float  # about the mean if the model can fit a constant, and about zero if it cannot
    dispersion: float
    log_likelihood: float
    likelihood: Likelihood | None = None

    @property
    def noise(self) -> float:
        """The dispersion that the rows show, whatever the classical errors assume."""
        return self.likelihood.noise if self.likelihood else self.dispersion

    @property
    def is_understated(self) -> bool:
        """Whether so many rows are all but certain that Wald's tests lose half the evidence."""
        return self.likelihood is not None and 2 * self.null_deviance < self.likelihood.null_deviance

    @property
    def separated(self) -> tuple[int, ...]:
        return self.likelihood.separated if self.likelihood else ()

    @property
    def explained(self) -> float:
        if self.likelihood:
            return self.likelihood.explained
        return max(1 - self.deviance / self.null_deviance, 0.0)


class Solved(NamedTuple):
    """`solution` is least squares on the blocks of `design`, which carry any changes that the family made."""

    design: Design
    solution: Solution
    quality: Quality
