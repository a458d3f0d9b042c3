"""Intervals and p-values for functions of the coefficients, from their gradients."""

import numpy as np
from scipy.sparse import csr_array

from regreport.arrays import Floats
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.significance import Estimates, estimate
from regreport.distributions import t_critical
from regreport.inference.fit import Fit

SPARSE = 0.01  # of the entries, as in the contrasts of a large category
AT_ONCE = 512  # estimates in a pass, unless the model is wide; it bounds the memory of the blocks


def robustly(
    fit: Fit, values: Floats, gradients: Floats, level: float | Floats, sandwich: Sandwich | None = None
) -> Estimates:
    """Inference for functions of the coefficients. Those that the data do not determine are missing."""
    known = np.isfinite(gradients).all(axis=1) & fit.aliasing.estimable(gradients) & gradients.any(axis=1)
    values = np.where(known, values, np.nan)
    gradients = np.where(known[:, None], gradients, 0.0)
    is_sparse = np.count_nonzero(gradients) < SPARSE * gradients.size
    directions = (csr_array(gradients) if is_sparse else gradients) @ fit.solution.directions
    levels, size = np.broadcast_to(level, len(values)), max(AT_ONCE, 2 * fit.solution.rank)
    batches = (slice(start, start + size) for start in range(0, len(values), size))
    found = (
        estimate(sandwich or fit.sandwich, values[some], directions[some], levels[some]) for some in batches
    )
    return Estimates(*map(np.concatenate, zip(*found)))


def corrected_error(found: Estimates, level: float) -> Floats:
    """The standard error behind the interval and the p-value: the reported one, less its bias."""
    return np.asarray((found.ci_high - found.ci_low) / (2 * t_critical(level, found.df)))
