"""A penalised fit against the conditions for an optimum, and against statsmodels where it is quick enough.

Only the reported coefficients are taken from the fit. Means and scales are measured again, from the rows.
"""

import numpy as np

from regreport.analysis.penalised import PenalisedAnalysis
from regreport.arrays import Bools, Floats
from regreport.crosscheck.witness import gap, witness_matrices
from regreport.results.crosscheck import CrossCheck
from regreport.settings import silenced
from regreport.tolerances import ROUNDING

TOLERANCE = 1e-6  # in standard deviations of the response
MOST_ROWS = 20_000
MOST_LASSO_COLUMNS, MOST_RIDGE_COLUMNS = 30, 300


def crosscheck_penalised(analysis: PenalisedAnalysis, full: bool) -> CrossCheck:
    stats, slopes = analysis.stats, analysis.estimates[1:]
    scales, spread, pulls = _measure(analysis)
    scaled, varying = slopes * scales, scales > 0
    reported = analysis.coefficients.standardized.to_numpy()[-len(slopes) :]
    differences = {
        "optimality": _slack(analysis, scaled, scales, pulls) / spread,
        "standardised coefficients": gap(reported, scaled, spread),
    }
    if not varying.all():
        differences["constant columns"] = float(slopes[~varying].any())
    if not full and (
        stats.n > MOST_ROWS or len(scaled) > (MOST_LASSO_COLUMNS if stats.l1_ratio else MOST_RIDGE_COLUMNS)
    ):
        return CrossCheck(
            stats.n, 0, TOLERANCE, differences, {"coefficients": "statsmodels is too slow at this size."}
        )
    with silenced():
        theirs = _statsmodels(analysis, scaled[varying], varying)
    differences["coefficients"] = gap(scaled[varying], theirs, spread)
    return CrossCheck(stats.n, stats.n, TOLERANCE, differences)


def _measure(analysis: PenalisedAnalysis) -> tuple[Floats, float, Floats]:
    """The spread of each column and of the response, and the mean of each column times the residual."""
    design, estimates = analysis.problem.design, analysis.estimates
    shift = design.encode.shift
    to_residual = np.concatenate(
        [[shift[-1] - estimates[0] - estimates[1:] @ shift[1:-1]], -estimates[1:], [1.0]]
    )
    sums, squares, pulls = design.fold(
        lambda block: (block.z @ block.z[0], np.vecdot(block.z, block.z), block.z @ (to_residual @ block.z))
    )
    centred = squares - sums**2 / sums[0] * design.recipe.intercept
    spreads = np.sqrt(np.where(centred > ROUNDING * squares, centred, 0) / sums[0])
    return spreads[1:-1], float(spreads[-1]), pulls[:-1] / sums[0]


def _slack(analysis: PenalisedAnalysis, scaled: Floats, scales: Floats, pulls: Floats) -> float:
    """How far the reported coefficients are from the Karush-Kuhn-Tucker conditions."""
    stats = analysis.stats
    pull = pulls[1:] / np.where(scales > 0, scales, np.inf) - stats.strength * (1 - stats.l1_ratio) * scaled
    bound = stats.strength * stats.l1_ratio
    slack = np.where(scaled != 0, np.abs(pull - bound * np.sign(scaled)), np.maximum(np.abs(pull) - bound, 0))
    return float(max(slack.max(), abs(pulls[0]) * analysis.problem.design.recipe.intercept))


def _statsmodels(analysis: PenalisedAnalysis, start: Floats, varying: Bools) -> Floats:
    """Its descent never revisits a coefficient once dropped, so it starts from ours, and must stay."""
    from statsmodels.regression.linear_model import OLS

    design, stats = analysis.problem.design, analysis.stats
    rows, intercept = design.rows.gather(), design.recipe.intercept
    x, y, _ = witness_matrices(design.recipe, rows)
    weights = rows.columns[design.encode.weights] if design.encode.weights else np.ones(len(y))
    both = np.column_stack([x[:, int(intercept) :][:, varying], y])
    both -= np.average(both, axis=0, weights=weights) * intercept
    both *= np.sqrt(weights / weights.mean())[:, None]
    scales = np.sqrt(np.mean(both**2, axis=0))
    model, unit = OLS(both[:, -1] / scales[-1], both[:, :-1] / scales[:-1]), scales[-1]
    # Its thresholds are absolute, so it gets a response of unit size, which rescales the lasso's part.
    lasso = stats.strength * stats.l1_ratio / unit
    ridge = stats.strength * (1 - stats.l1_ratio)
    result = model.fit_regularized(
        alpha=lasso + ridge, L1_wt=lasso / (lasso + ridge), start_params=start / unit
    )
    return np.asarray(result.params * unit)
