"""A penalised fit against the conditions for an optimum, and against statsmodels where it is quick enough."""

import warnings

import numpy as np

from regreport.analysis.penalised import PenalisedAnalysis
from regreport.arrays import Floats
from regreport.crosscheck.witness import gap, witness_matrices
from regreport.results.crosscheck import CrossCheck

TOLERANCE = 1e-6  # in standard deviations of the response
MOST_ROWS = 20_000
MOST_LASSO_COLUMNS, MOST_RIDGE_COLUMNS = 30, 300


def crosscheck_penalised(analysis: PenalisedAnalysis, full: bool) -> CrossCheck:
    stats, data = analysis.stats, analysis.data
    varying = np.isfinite(data.scales)
    scaled = analysis.estimates[1:] * np.where(varying, data.scales, 0)
    spread = float(np.sqrt(data.y @ data.y / data.weight))
    differences = {"optimality": _slack(analysis, scaled) / spread}
    if not full and (
        stats.n > MOST_ROWS or len(scaled) > (MOST_LASSO_COLUMNS if stats.l1_ratio else MOST_RIDGE_COLUMNS)
    ):
        return CrossCheck(
            stats.n, 0, TOLERANCE, differences, {"coefficients": "statsmodels is too slow at this size."}
        )
    differences["coefficients"] = gap(scaled[varying], _statsmodels(analysis, scaled[varying]), spread)
    return CrossCheck(stats.n, stats.n, TOLERANCE, differences)


def _slack(analysis: PenalisedAnalysis, scaled: Floats) -> float:
    """How far the reported coefficients are from the Karush-Kuhn-Tucker conditions, on a fresh pass."""
    design, stats, estimates = analysis.problem.design, analysis.stats, analysis.estimates
    shift = design.encode.shift
    to_residual = np.concatenate(
        [[shift[-1] - estimates[0] - estimates[1:] @ shift[1:-1]], -estimates[1:], [1.0]]
    )
    sums = design.fold(lambda block: block.z[:-1] @ (to_residual @ block.z)) / analysis.data.weight
    pull = sums[1:] / analysis.data.scales - stats.strength * (1 - stats.l1_ratio) * scaled
    bound = stats.strength * stats.l1_ratio
    slack = np.where(scaled != 0, np.abs(pull - bound * np.sign(scaled)), np.maximum(np.abs(pull) - bound, 0))
    return float(max(slack.max(), abs(sums[0]) * design.recipe.intercept))


def _statsmodels(analysis: PenalisedAnalysis, start: Floats) -> Floats:
    """Its descent never revisits a coefficient once dropped, so it starts from ours, and must stay."""
    from statsmodels.regression.linear_model import OLS

    design, stats = analysis.problem.design, analysis.stats
    rows, intercept = design.rows.gather(), design.recipe.intercept
    x, y = witness_matrices(design.recipe, rows)
    weights = rows.columns[design.encode.weights] if design.encode.weights else np.ones(len(y))
    both = np.column_stack([x[:, int(intercept) :][:, np.isfinite(analysis.data.scales)], y])
    both -= np.average(both, axis=0, weights=weights) * intercept
    both *= np.sqrt(weights / weights.mean())[:, None]
    scales = np.sqrt(np.mean(both**2, axis=0))
    model, unit = OLS(both[:, -1] / scales[-1], both[:, :-1] / scales[:-1]), scales[-1]
    # Its thresholds are absolute, so it gets a response of unit size, which rescales the lasso's part.
    lasso = stats.strength * stats.l1_ratio / unit
    ridge = stats.strength * (1 - stats.l1_ratio)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = model.fit_regularized(
            alpha=lasso + ridge, L1_wt=lasso / (lasso + ridge), start_params=start / unit
        )
    return np.asarray(result.params * unit)
