"""The range of a new row's response, where the family has a link."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regreport.arrays import Floats
from regreport.inference.fit import Fit
from regreport.tolerances import TINY


@dataclass(frozen=True)
class Variance:
    """Of a row: `linear` times the family's, over its weight, plus `square` times its mean squared."""

    linear: float
    square: float
    is_whole: bool

    @classmethod
    def of(cls, fit: Fit) -> "Variance":
        """Both parts by least squares on the squared Pearson residuals, and neither negative."""
        likelihood, rows = fit.quality.likelihood, fit.sample.rows
        assert likelihood
        if fit.recipe.scale.in_points:
            return cls(likelihood.noise, 0.0, likelihood.is_whole)
        size, squares = fit.sample.block.root_weights**2, rows.weighted**2
        squares *= fit.solution.n / fit.solution.df_resid
        slope = max(float((size - size.mean()) @ squares) / max(len(size) * float(size.var()), TINY), 0.0)
        least = min(float(squares.mean()), 1.0) * likelihood.is_whole  # counting has a noise of its own
        square = min(slope, (float(squares.mean()) - least) / float(size.mean()))
        return cls(float(squares.mean() - square * size.mean()), square, likelihood.is_whole)

    def of_count(self, mean: Floats, weights: Floats, error: Floats, level: float) -> Floats:
        """Quantiles of the gamma distribution with this variance. `error` is that of the mean's logarithm."""
        relative = np.maximum(self.linear / (weights * mean) + self.square + error, TINY**0.1)
        ends = special.gammaincinv(1 / relative, _tails(level)) * relative * mean
        return np.array([np.floor(ends[0]), np.floor(ends[1] + 0.5)]) if self.is_whole else np.asarray(ends)

    def of_chance(self, mean: Floats, weights: Floats, error: Floats, level: float) -> Floats:
        """No, yes or either; or for a proportion, quantiles of the beta distribution with this variance."""
        if self.is_whole:
            return np.asarray(1.0 * (mean > 1 - _tails(level)))
        size = 1 / np.clip(self.linear / weights + error * mean * (1 - mean), TINY**0.1, 0.99) - 1
        return np.asarray(special.betaincinv(mean * size, (1 - mean) * size, _tails(level)))


def _tails(level: float) -> Floats:
    return np.array([[(1 - level) / 2], [(1 + level) / 2]])
