"""How a chance moves when each row's own predictors do."""

import numpy as np

from regreport.arrays import Floats
from regreport.design.matrices import Block
from regreport.effects.predictions import Averages
from regreport.fitting.links import LINKS
from regreport.inference.fit import Fit

LOGIT = LINKS["binomial"]


def average_slopes(fit: Fit, steps: Floats) -> Averages:
    """The derivative along each step in the design's columns: the average marginal effect."""

    def of(block: Block) -> tuple[Floats, Floats]:
        assert block.outcomes
        mean = block.outcomes.mean
        slopes = LOGIT.variance(mean)
        return np.asarray(slopes.sum()), block.dot(slopes * (1 - 2 * mean) / block.root_weights)

    slope, bend = (total / fit.solution.n for total in fit.design.fold(of, values=1))
    along = steps @ fit.solution.estimates
    return Averages(along * slope, steps * slope + np.outer(along, _unshifted(fit, bend)))


def average_move(fit: Fit, move: Floats, start: Floats, end: Floats) -> tuple[float, Floats]:
    """The change, and its gradient, as each row slides along `move` from where its leading variable would
    be at `start` to where it would be at `end`. All three are rows of the design.
    """
    whole, gauge = move @ fit.solution.estimates, (end - start) / np.square(end - start).sum()
    origin = gauge @ (start - fit.solution.shift)

    def of(block: Block) -> tuple[float, float, Floats]:
        assert block.outcomes
        gone = block.times(gauge) / block.root_weights - origin  # the share of the way
        high, low = (LOGIT.mean(block.outcomes.linear + share * whole) for share in (1 - gone, -gone))
        above, below = LOGIT.variance(high), LOGIT.variance(low)
        slope = above * (1 - gone) + below * gone
        return (high - low).sum(), slope.sum(), block.dot((above - below) / block.root_weights)

    change, slope, bend = fit.design.fold(of, values=1)
    return change / fit.solution.n, (move * slope + _unshifted(fit, bend)) / fit.solution.n


def _unshifted(fit: Fit, sums: Floats) -> Floats:
    """From sums over a block's columns to sums over the design's, as written."""
    written: Floats = sums + sums[0] * fit.solution.shift
    written[-1] = 0.0
    return written
