"""The covariance matrix of the coefficients."""

import numpy as np
import pandas as pd

from regreport.arrays import ratio
from regreport.fitting.spaces import unit
from regreport.inference.fit import Fit


def covariance_matrix(fit: Fit, robust: bool) -> pd.DataFrame:
    """Its diagonal is the square of `robust_std_error` or `std_error`, and is missing where they are."""
    solution, columns = fit.solution, list(fit.recipe.columns)
    sandwich = fit.sandwich if robust else fit.classical
    shared_out = fit.options.aliased == "pinv" and fit.aliasing.columns
    identified = (fit.aliasing.uninvolved if shared_out else solution.is_kept)[columns]
    directions = solution.directions[columns][identified]
    known = directions @ sandwich.meat @ directions.T
    if sandwich.errors.also_by and not sandwich.errors.is_conventional:
        # Each standard error is the largest of three, so the meat gives only the correlations.
        variances = sandwich.lines(unit(directions)).variance * np.vecdot(directions, directions)
        scales = np.sqrt(ratio(variances, known.diagonal()))
        known *= np.outer(scales, scales)
    matrix = np.full((len(columns), len(columns)), np.nan)
    matrix[np.ix_(identified, identified)] = (known + known.T) / 2
    names = pd.Index([fit.recipe.names[column] for column in columns], name="name")
    return pd.DataFrame(matrix, names, names.rename(None))
