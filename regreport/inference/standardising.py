"""Coefficients in standard deviations of the response per standard deviation of their column."""

import numpy as np

from regreport.inference.fit import Fit


def standardizers(fit: Fit) -> dict[str, float]:
    """What each coefficient is multiplied by. Without an intercept the fit does not know the means."""
    is_plain = fit.recipe.intercept and not (fit.family.link or fit.solution.absorbed)
    if not is_plain or not fit.quality.null_deviance:
        return {}
    spreads = np.linalg.norm(fit.solution.coordinates[1:], axis=0) / fit.quality.null_deviance**0.5
    return dict(zip(fit.recipe.names[1:], spreads[1:].tolist()))
