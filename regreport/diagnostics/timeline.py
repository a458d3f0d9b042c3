"""The observed and the fitted values along time."""

import numpy as np

from regreport.arrays import Floats
from regreport.dependence.periods import time_of
from regreport.design.matrices import Block
from regreport.engine.summaries import Totals
from regreport.inference.fit import Fit
from regreport.results.plots import OverTime

FEWEST_POINTS, MOST_POINTS = 5, 400


def over_time(fit: Fit) -> OverTime | None:
    time, periods, solution = fit.structure.time, fit.structure.periods or 0, fit.solution
    if not time or periods < FEWEST_POINTS:
        return None
    time_in = time_of(fit.design.rows, time)
    sampled = time_in(fit.sample.block.rows)
    step = (np.nanmax(sampled) - np.nanmin(sampled)) / MOST_POINTS if periods > MOST_POINTS else 0.0

    def sums(block: Block) -> Totals:
        times, weights = time_in(block.rows), block.root_weights
        keys: Floats = np.nan_to_num(times // step if step else times, nan=np.inf)
        if known := block.outcomes:
            values = np.array([np.ones(len(times)), times, known.observed, known.observed - known.mean])
            return Totals.of(keys, values if known.weights is None else values * known.weights)
        return Totals.of(
            keys, np.array([weights, weights * times, block.response, solution.residuals(block)]) * weights
        )

    keys, totals = fit.design.fold(sums, values=4).compact()
    times, observed, residuals = totals[1:, np.isfinite(keys)] / totals[0, np.isfinite(keys)]
    observed += solution.shift[-1]
    return OverTime(
        time.name, time.scale == "date", times, observed, observed - residuals, len(times) < solution.n
    )
