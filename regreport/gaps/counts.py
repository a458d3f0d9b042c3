"""The response's part in imputing for a Poisson model, whose counts no straight line with even noise fits.

Their variance is taken to be proportional to μ + αμ², as a negative binomial's is.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints, inner
from regreport.design.blocks import Encoder
from regreport.engine.chunks import Typed, concatenate
from regreport.fitting.links import LINKS
from regreport.gaps.response import ResponseModel
from regreport.tolerances import TINY, ZERO_DIMENSION

LOG = LINKS["poisson"]
PADDING = 0.01  # of an event, added to each count so that a level with none has a finite slope
EXCESSES = (1e-6, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 1e3)  # values of α to try, times the mean count
MOST_STEPS, SHORTEST_STEP, LONGEST_STEP = 10, 0.1, 3.0  # the lengths are in the linear predictor


class Counts(NamedTuple):
    values: Floats
    excess: float  # α

    def log_likelihood(self, linear: Floats, rows: Ints) -> Floats:
        y = self.values[rows]
        return np.asarray(y * linear - (y + 1 / self.excess) * np.log1p(self.excess * LOG.mean(linear)))

    def information(self, rows: Ints) -> Floats:
        """About the linear predictor, where the likelihood is highest."""
        return self.values[rows] / (1 + self.excess * self.values[rows])


class CountModel(ResponseModel):
    """Follows the maximum of the likelihood from one completed table to the next."""

    def __init__(self, encode: Encoder, whole: Typed) -> None:
        super().__init__(replace(encode, shift=np.append(encode.shift[:-1], 0.0)), whole)
        self._slopes: Floats | None = None

    def residuals(self, slopes: Floats, design: Floats, rows: Typed) -> Floats:
        """About the working residuals where those are small, and bounded where a mean is near zero."""
        counts, mean = design[-1], LOG.mean(slopes @ design[:-1] + self.encode.recipe.offsets(rows))
        return np.asarray(2 * np.log((counts + counts.mean()) / (mean + counts.mean())))

    def _gram(self, design: Floats, rows: Typed, power: float, effects: Floats | None) -> Floats:
        """Of the columns and the working response, under the working weights."""
        every, design = concatenate([self.whole, rows]), np.hstack([self.whole_design, design])
        offsets = (np.zeros(len(every)) if effects is None else effects) + self.encode.recipe.offsets(every)
        x, y = design[:-1], design[-1] + PADDING * min(design[-1].mean(), 1)
        weights = self.encode.given_weights(every) ** power
        if self._slopes is None:
            self._slopes = np.log(y.sum() / LOG.mean(offsets).sum()) * np.eye(1, len(x))[0]
        for _ in range(MOST_STEPS):
            linear = self._slopes @ x
            mean = LOG.mean(linear + offsets)
            self.excess = _excess(y, mean, weights)
            z = np.vstack([x, linear + y / mean - 1]) * np.sqrt(weights * mean / (1 + self.excess * mean))
            gram: Floats = inner(z, z)
            norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))[:-1]
            scaled = gram[:-1, :-1] / np.outer(norms, norms) + ZERO_DIMENSION * np.eye(len(x))
            step = np.linalg.solve(scaled, gram[-1, :-1] / norms) / norms - self._slopes
            move = np.abs(step @ x).max()
            self._slopes += step / max(move / LONGEST_STEP, 1)
            if move < SHORTEST_STEP:
                break
        return gram


def _excess(y: Floats, mean: Floats, weights: Floats) -> float:
    """The α under which the residuals are likeliest, were they normal."""
    squares, candidates = weights * np.square(y - mean) / mean, np.array(EXCESSES) / y.mean()
    factors = 1 + np.outer(candidates, mean)
    misfits = np.log((squares / factors).mean(axis=1) + TINY) + np.log(factors).mean(axis=1)
    return float(candidates[misfits.argmin()])
