"""Pooled coefficients beside statsmodels' fits to every completed table."""

from dataclasses import replace

import numpy as np

from regreport.crosscheck.witness import gap
from regreport.gaps.imputation import as_read, complete
from regreport.inference.fit import Fit
from regreport.results.crosscheck import CrossCheck
from regreport.tolerances import SLACK

LEAST_TOLERANCE = 1e-6  # a draw can leave a direction with next to no rows
MOST_WORK = 5e8  # draws times rows times columns squared


def with_pooling(first: CrossCheck, fit: Fit, full: bool) -> CrossCheck:
    """`first` is of the first completed table, where it has checked the design's columns too."""
    from statsmodels.regression.linear_model import OLS

    solution, imputation, pool = fit.solution, fit.imputation, fit.pool
    assert imputation
    assert pool
    if solution.is_exact or solution.descent is not None:
        return first
    if fit.family.link:
        reason = "The first completed table was compared. The others are each one Newton step from it."
        return replace(first, skipped={**first.skipped, "pooling": reason})
    if not full and (first.sampled or pool.draws * solution.n * solution.rank**2 > MOST_WORK):
        reason = "The first completed table was compared. A full cross-check refits every one."
        return replace(first, skipped={**first.skipped, "pooling": reason})
    rows, estimates = as_read(fit.design.rows.gather()), []
    for filler in imputation.fillers:
        block = fit.design.encode(complete(imputation.features, imputation.names, filler, rows))
        # In the first table's basis, where the columns are well conditioned.
        q = block.times(solution.basis).T
        if np.linalg.svd(q, compute_uv=False)[-1] < SLACK**0.5:
            reason = "The first completed table was compared. Another leaves a column without rows."
            return replace(first, skipped={**first.skipped, "pooling": reason})
        estimates.append(OLS(block.response, q).fit().params)
    mean = np.mean(estimates, axis=0)
    between = np.var(estimates, axis=0, ddof=1) * (1 + 1 / pool.draws)
    noise = fit.quality.dispersion
    differences = {
        "pooled coefficients": gap(solution.projection, mean, np.linalg.norm(mean)),
        "variance between draws": gap(pool.between.diagonal(), between, between + noise),
    }
    tolerance = max(first.tolerance, LEAST_TOLERANCE)
    return replace(first, tolerance=tolerance, differences={**first.differences, **differences})
