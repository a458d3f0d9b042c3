"""The likelihoods that need reweighting. Each has its canonical link, so the variance is the mean's slope."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from regreport.arrays import Floats
from regreport.tolerances import TINY

SUREST = 36.0  # log odds; past it, one minus a probability has no digits left
LARGEST_LOG = 150.0  # of a mean whose fourth power can be summed


class Link(ABC):
    """A row's log-likelihood is y η − cumulant(η) + constant(y), where η is the linear predictor."""

    trials: float  # that Firth's correction adds to a row of leverage one, along with half an event

    @abstractmethod
    def linear(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def mean(self, linear: Floats) -> Floats: ...

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def cumulant(self, linear: Floats, mean: Floats) -> Floats: ...

    @abstractmethod
    def saturated(self, y: Floats) -> Floats:
        """y η − cumulant(η), where the mean is y itself."""

    @abstractmethod
    def constant(self, y: Floats, weights: Floats) -> float:
        """Over all these rows."""

    def kernel(self, y: Floats, linear: Floats, mean: Floats) -> Floats:
        return y * linear - self.cumulant(linear, mean)


class Logit(Link):
    trials = 1.0

    def linear(self, mean: Floats) -> Floats:
        return np.asarray(special.logit(mean))

    def mean(self, linear: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-np.clip(linear, -SUREST, SUREST))))

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def cumulant(self, linear: Floats, mean: Floats) -> Floats:
        return np.asarray(np.maximum(linear, 0) - np.log(np.maximum(mean, 1 - mean)))

    def saturated(self, y: Floats) -> Floats:
        return _x_log_x(y) + _x_log_x(1 - y)

    def constant(self, y: Floats, weights: Floats) -> float:
        """A proportion's weight is its number of trials."""
        between = (y > 0) & (y < 1)
        trials, events = weights[between], (weights * y)[between]
        return -float((np.log1p(trials) + special.betaln(events + 1, trials - events + 1)).sum())


class Log(Link):
    trials = 0.0

    def linear(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, linear: Floats) -> Floats:
        return np.asarray(np.exp(np.clip(linear, -LARGEST_LOG, LARGEST_LOG)))

    def variance(self, mean: Floats) -> Floats:
        return mean

    def cumulant(self, linear: Floats, mean: Floats) -> Floats:
        return mean

    def saturated(self, y: Floats) -> Floats:
        return _x_log_x(y) - y

    def constant(self, y: Floats, weights: Floats) -> float:
        if y.max() < len(y) and ((counts := y.astype(np.intp)) == y).all():  # few values, each taken once
            weights = np.asarray(np.bincount(counts, weights), float)
            y = np.arange(len(weights), dtype=float)
        return -float(weights @ special.gammaln(y + 1))


def _x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log(np.maximum(x, TINY)))


LINKS: dict[str, Link] = {"binomial": Logit(), "poisson": Log()}
