"""A logistic or Poisson fit beside statsmodels' GLM, which gets its columns made orthonormal."""

from dataclasses import replace
from typing import Any

import numpy as np

from regreport.analysis.inferential import Analysis
from regreport.arrays import EPSILON, Floats
from regreport.covariance.kinds import make_sandwich
from regreport.covariance.significance import estimate
from regreport.crosscheck.witness import gap, orthogonality, witness_matrices
from regreport.inference.fit import Fit
from regreport.results.crosscheck import CrossCheck
from regreport.settings import silenced

LEAST_TOLERANCE, MOST_TOLERANCE = 1e-6, 1e-2  # two iterations agree less closely than two direct solutions
LEAST_LOG = -33  # of the chance of what happened; statsmodels rounds up any that is smaller
SEPARATED = "The likelihood has no maximum, so statsmodels refitted the rows with Firth's correction added."


def compare(analysis: Analysis) -> CrossCheck:
    with silenced():
        try:
            return _compare(analysis)
        except ValueError:  # its means overflow, or reach zero, on a very remote row
            return _without_refit(analysis.fit)


def _without_refit(fit: Fit) -> CrossCheck:
    skipped = {"refit": "statsmodels cannot fit these rows."}
    return CrossCheck(0, fit.solution.n, LEAST_TOLERANCE, orthogonality(fit), skipped)


def _compare(analysis: Analysis) -> CrossCheck:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    fit, recipe, solution = analysis.fit, analysis.fit.recipe, analysis.fit.solution
    rows, kept = fit.design.rows.gather(), solution.is_kept[list(recipe.columns)]
    raw, y, _ = witness_matrices(recipe, rows)
    raw, y = raw[:, kept], 1.0 * (y == recipe.event.value) if recipe.event else y
    offset = sum((witness_matrices(replace(recipe, response=e), rows)[1] for e in recipe.offset), 0 * y)
    weights = fit.design.encode.given_weights(rows)
    means = raw.mean(axis=0) * recipe.intercept
    means[0] = 0.0
    scales = np.sqrt(np.mean((raw - means) ** 2, axis=0))
    x, back = (raw - means) / scales, np.diag(1 / scales)
    back[0] -= means / scales

    family = families.Binomial() if recipe.scale.in_points else families.Poisson()
    ours, deviance = solution.estimates[solution.kept], analysis.stats.rss
    padded, padded_weights = y, weights
    start = np.linalg.solve(back, ours)
    linear = x @ start + offset
    if (linear * (2 * y - 1) if recipe.scale.in_points else linear).min() < LEAST_LOG:
        return _without_refit(fit)
    # statsmodels' sandwich squares the condition number twice, and would lose every digit.
    triangle = np.linalg.qr(x, mode="r") / len(x) ** 0.5
    x, back, start = x @ (inverse := np.linalg.inv(triangle)), back @ inverse, triangle @ start
    if fit.quality.separated:
        mean = family.fitted(linear)
        q = np.linalg.qr(x * np.sqrt(weights * family.variance(mean))[:, None])[0]
        assert fit.quality.likelihood
        added = fit.quality.likelihood.correction * np.vecdot(q, q)
        padded_weights = weights + added * recipe.scale.in_points
        padded = (weights * y + added / 2) / padded_weights
    model = GLM(padded, x, family, offset=offset, var_weights=padded_weights)
    # From its own start it can overflow. The maximum is unique, so from any other point it would move away.
    rough = model.fit(start, tol=1e-10, tol_criterion="params")
    result = model.fit(tol=0, maxiter=1, start_params=rough.params)
    root = np.linalg.pinv(x * np.sqrt(padded_weights * family.variance(result.mu))[:, None])
    covariance = root @ root.T
    estimates, errors = back @ result.params, np.sqrt(np.vecdot(back @ covariance, back))
    table = analysis.coefficients[kept]
    known = table.std_error.notna().to_numpy()  # not those that `aliased="pinv"` shares out
    theirs = family.deviance(y, result.mu, weights)
    differences = {
        "coefficients": gap(ours, estimates, np.maximum(np.abs(estimates), errors * fit.quality.noise**0.5)),
        "standard errors": gap(table.std_error[known], errors[known], errors[known]),
        "deviance": gap(deviance, theirs, max(theirs, solution.total_weight * LEAST_TOLERANCE)),
    }
    skipped = {"robust errors and likelihood": SEPARATED} if fit.quality.separated else {}
    is_proportion = recipe.scale.in_points and not recipe.event  # statsmodels would count one trial a row
    if not fit.quality.separated and not is_proportion:
        likelihood = family.loglike(y, result.mu, weights)
        differences["log-likelihood"] = gap(
            analysis.stats.log_likelihood, likelihood, max(abs(likelihood), 1)
        )
    if fit.options.robust and not fit.quality.separated:
        kind, robust = _robust(
            fit, rows.columns, rows.positions, x * (weights * (y - result.mu))[:, None], covariance
        )
        sandwich = make_sandwich(fit.solved, replace(fit.sandwich.errors, kind=kind))
        own = estimate(sandwich, ours, solution.directions[solution.kept], 0.95).std_error
        variances = np.maximum(np.vecdot(back @ robust, back), 0)
        differences["robust errors"] = gap(
            own**2, variances, 2 * np.maximum(variances, fit.quality.noise * errors**2)
        )
        if kind != (asked := fit.sandwich.errors.kind):
            skipped[asked] = f"statsmodels' GLM has no {asked}, so {kind} from the same scores was compared."
    rounding = 100 * EPSILON * np.linalg.cond(triangle) * np.linalg.cond(covariance)
    rounding *= 1 + np.abs(means / scales).max()
    tolerance = float(np.clip(rounding, LEAST_TOLERANCE, MOST_TOLERANCE))
    return CrossCheck(solution.n, solution.n, tolerance, differences, skipped)


def _robust(fit: Fit, columns: Any, positions: Any, scores: Floats, covariance: Floats) -> tuple[str, Floats]:
    """The nearest kind of robust covariance that statsmodels has for a GLM."""
    from statsmodels.stats import sandwich_covariance as sandwiches

    errors, solution = fit.sandwich.errors, fit.solution
    parts = scores, covariance
    if errors.kind.startswith("HC"):
        return "HC0", sandwiches.cov_white_simple(parts, use_correction=False)
    groups = np.unique(columns[errors.by] if errors.by else positions, return_inverse=True)[1]
    if errors.also_by:
        others = np.unique(columns[errors.also_by], return_inverse=True)[1]
        return "CR0", sandwiches.cov_cluster_2groups(parts, groups, others, use_correction=False)[0]
    if errors.kind.startswith("CR"):
        return "CR0", sandwiches.cov_cluster(parts, groups, use_correction=False)
    long_run = sandwiches.cov_nw_groupsum(parts, errors.lags, groups, use_correction=False)
    return errors.kind, long_run * solution.n / solution.df_resid
