"""An independent refit: formulaic builds the design from the rows, and statsmodels fits it.

statsmodels loses digits on columns with large offsets, so it gets them centred, scaled and of full rank,
and its results are mapped back to the original units.
"""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from regreport.arrays import EPSILON, Floats
from regreport.data.chunks import Typed, concatenate
from regreport.data.rows import Rows
from regreport.design.blocks import Block
from regreport.design.witness import witness_matrices
from regreport.errors import RegreportError
from regreport.inference.analysis import Analysis
from regreport.inference.choosing import make_sandwich
from regreport.inference.fit import Fit
from regreport.inference.influence import OBSERVATION_COLUMNS, observations
from regreport.inference.shrinkage import Shrinkage
from regreport.inference.testing import estimate

LEAST_TOLERANCE, MOST_TOLERANCE = 1e-8, 1e-2
MOST_ROWS = 20_000
MOST_WORK = 2e8  # rows times columns squared
MOST_LAGS = 20  # on a sample; statsmodels passes over the rows once per lag


@dataclass(frozen=True)
class CrossCheck:
    """`differences` holds the largest for each quantity, relative to its size or its standard error."""

    n: int
    rows: int  # that statsmodels refitted
    tolerance: float
    differences: Mapping[str, float]
    skipped: Mapping[str, str] = field(default_factory=dict)  # quantity: why

    @property
    def failures(self) -> list[str]:
        return [name for name, difference in self.differences.items() if not difference <= self.tolerance]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def sampled(self) -> bool:
        return self.rows < self.n

    def to_dict(self) -> dict[str, Any]:
        differences = {name: value if np.isfinite(value) else None for name, value in self.differences.items()}
        return asdict(self) | {"passed": self.passed, "differences": differences}

    @property
    def summary(self) -> str:
        if self.failures:
            return f"The cross-check FAILED on {', '.join(self.failures)}. Do not rely on these results."
        if not self.rows:
            return "The fit meets the conditions for an optimum on all rows; statsmodels did not refit it."
        if self.sampled:
            return (
                f"statsmodels agrees on a seeded sample of {self.rows:,} rows, and the full fit's residuals "
                "are orthogonal to its design."
            )
        return f"statsmodels agrees on all {self.rows:,} rows."


def crosscheck(analysis: Analysis, full: bool) -> CrossCheck:
    fit, solution = analysis.fit, analysis.fit.solution
    most = max(min(MOST_ROWS, int(MOST_WORK / solution.rank**2)), 5 * solution.rank)
    if full or solution.n <= most:
        return _compare(analysis)
    rows, errors = fit.design.rows, fit.sandwich.errors
    options = replace(fit.options, auto_time=False, aliased="drop")
    if errors.lags is not None:
        options = replace(options, time=errors.by, lags=min(errors.lags, MOST_LAGS))
    try:
        sample = replace(fit.problem, options=options).on(rows.only(rows.sample(most, seed=2)))
        result = _compare(Analysis(Fit.of(sample)))
    except RegreportError as error:
        result = CrossCheck(0, 0, LEAST_TOLERANCE, {}, {"refit": f"A sample cannot stand for the data: {error}"})
    along = np.linalg.norm(solution.basis @ fit.diagnostics.gradient) / solution.tss**0.5
    return replace(result, n=solution.n, differences={**result.differences, "orthogonality": float(along)})


def crosscheck_penalised(shrinkage: Shrinkage, full: bool) -> CrossCheck:
    """The conditions for an optimum on all rows, and statsmodels' own solver where it is quick enough."""
    design, stats, scales = shrinkage.problem.design, shrinkage.stats, shrinkage.data.scales
    estimates, weight = shrinkage.estimates, float(shrinkage.data.constant @ shrinkage.data.constant)
    shift, scaled = design.encode.shift, estimates[1:] * np.where(np.isfinite(scales), scales, 0)
    to_residual = np.concatenate([[shift[-1] - estimates[0] - estimates[1:] @ shift[1:-1]], -estimates[1:], [1.0]])

    def gradient(block: Block) -> Floats:
        return np.asarray(block.z[:-1] @ (to_residual @ block.z))

    sums, spread = design.fold(gradient) / weight, np.linalg.norm(shrinkage.data.y) / weight**0.5
    pull = sums[1:] / scales - stats.strength * (1 - stats.l1_ratio) * scaled
    bound = stats.strength * stats.l1_ratio
    slack = np.where(scaled != 0, np.abs(pull - bound * np.sign(scaled)), np.maximum(np.abs(pull) - bound, 0))
    differences = {"optimality": float(max(slack.max(), abs(sums[0]) * design.recipe.intercept) / spread)}
    if not full and (stats.n > MOST_ROWS or len(scaled) > (12 if stats.l1_ratio else 300)):
        return CrossCheck(stats.n, 0, 1e-6, differences, {"coefficients": "statsmodels' solver is too slow at this size."})

    from statsmodels.regression.linear_model import OLS

    rows = _gather(design.rows)
    x, y = witness_matrices(design.recipe, rows)
    weights = rows.columns[design.encode.weights] if design.encode.weights else np.ones(len(y))
    both = np.column_stack([x[:, int(design.recipe.intercept) :], y])
    both = (both - np.average(both, axis=0, weights=weights) * design.recipe.intercept) * np.sqrt(weights / weights.mean())[:, None]
    x, y = both[:, :-1] / np.where(np.isfinite(scales), np.sqrt(np.mean(both[:, :-1] ** 2, axis=0)), np.inf), both[:, -1]
    # From zero its descent never revisits a coefficient that it once dropped, so it starts from ours.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        real = np.isfinite(scales)
        theirs = OLS(y, x[:, real]).fit_regularized(alpha=stats.strength, L1_wt=stats.l1_ratio, start_params=scaled[real]).params
    return CrossCheck(stats.n, stats.n, 1e-6, differences | {"coefficients": _gap(scaled[real], theirs, spread)})


def _gather(rows: Rows) -> Typed:
    return concatenate(list(rows.stream.map(lambda chunk: chunk)))


def _gap(ours: Any, theirs: Any, scale: Any) -> float:
    return float(np.max(np.abs(np.asarray(ours) - theirs) / np.maximum(scale, 1e-300), initial=0.0))


def _compare(analysis: Analysis) -> CrossCheck:
    from statsmodels.regression.linear_model import WLS

    fit, stats, solution = analysis.fit, analysis.stats, analysis.fit.solution
    rows, intercept = _gather(fit.design.rows), fit.recipe.intercept
    raw, y = witness_matrices(fit.recipe, rows)
    if raw.shape[1] != len(fit.recipe.columns):
        return CrossCheck(stats.n, stats.n, LEAST_TOLERANCE, {"design columns": np.inf})
    weights = rows.columns[fit.options.weights] if fit.options.weights else np.ones(len(y))
    kept = solution.is_kept[list(fit.recipe.columns)]
    means, y_mean = raw.mean(axis=0) * intercept, y.mean() * intercept
    means[0] = 0.0
    scales = np.sqrt(np.mean((raw - means) ** 2, axis=0))
    scales[scales <= 8 * EPSILON * np.abs(means)] = np.inf
    x = (raw - means) / scales
    back = np.diag(1 / scales[kept])
    back[0] -= (means / scales)[kept]

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        model = WLS(y - y_mean, x[:, kept], weights, hasconst=solution.spans_constant)
        result = model.fit()
        estimates = back @ result.params + y_mean * (np.arange(solution.rank) == 0)
        errors = np.linalg.norm(back @ model.pinv_wexog, axis=1) * result.scale**0.5
        condition = float(model.wexog_singular_values.max() / model.wexog_singular_values.min())
        offset = max(np.abs(means / scales).max(), abs(y_mean) / y.std(), 1.0)
        signal = (solution.tss / stats.rss) ** 0.5 if stats.rss else 1.0
        # Its cluster and Newey-West errors go through X'X, which squares the condition number.
        power = 2 if fit.sandwich.errors.groups else 1
        bound = EPSILON * (100 * condition**power + 10 * offset * condition) * signal
        tolerance = float(np.clip(bound, 1e-6 if solution.descent is not None else LEAST_TOLERANCE, MOST_TOLERANCE))

        ours = analysis.coefficients[kept]
        known = ours.std_error.notna().to_numpy()  # not those that `aliased="pinv"` shares out
        leverage = np.hstack([values[OBSERVATION_COLUMNS.index("leverage")] for _, values in observations(fit.design, solution)])
        unit_errors = np.linalg.norm(back @ model.pinv_wexog, axis=1) * solution.tss**0.5
        noisy = bool(stats.rss) and bound < MOST_TOLERANCE
        size = np.maximum(np.abs(estimates), errors if noisy else unit_errors)
        differences = {
            "coefficients": _gap(ours.estimate[known], estimates[known], size[known]),
            "R²": _gap(stats.r_squared, max(result.rsquared, 0), 1),
            "leverage": _gap(leverage, np.einsum("ij,ji->i", model.wexog, model.pinv_wexog), 1),
        }
        if not kept.all():
            dropped = model.whiten(x[:, ~kept])
            remains = np.linalg.norm(dropped - model.wexog @ (model.pinv_wexog @ dropped), axis=0)
            differences["redundant columns"] = _gap(remains, 0, np.linalg.norm(dropped, axis=0))
        if not noisy:
            reason = "The residuals are within rounding of zero." if signal > condition or not stats.rss else "The design is too ill-conditioned for statsmodels."
            return CrossCheck(stats.n, stats.n, tolerance, differences, {"errors, tests and likelihood": reason})

        t, skipped = (estimates / errors)[known], dict[str, str]()
        differences |= {
            "standard errors": _gap(ours.std_error[known], errors[known], errors[known]),
            "t": _gap(ours.t[known], t, np.maximum(np.abs(t), 1)),
            "p": _gap(ours.p_value[known & (np.arange(len(known)) >= intercept)], result.pvalues[known & (np.arange(len(known)) >= intercept)], 1),
            "noise variance": _gap(stats.sigma2, result.scale, result.scale),
            "log-likelihood": _gap(stats.log_likelihood, result.llf, stats.n),
        }
        if solution.rank > solution.spans_constant:
            differences["F"] = _gap(stats.f, result.fvalue, max(result.fvalue, 1))
        if fit.options.robust:
            robust, covariance = _robust(analysis, result, rows, skipped)
            theirs = np.sqrt(np.abs(np.einsum("ij,jk,ik->i", back, covariance, back)))
            # Compared as variances, as the root of a variance that is zero but for rounding is not small.
            differences["robust errors"] = _gap(robust[kept][known] ** 2, theirs[known] ** 2, 2 * np.maximum(theirs, errors)[known] ** 2)
    return CrossCheck(stats.n, stats.n, tolerance, differences, skipped)


def _robust(analysis: Analysis, result: Any, rows: Typed, skipped: dict[str, str]) -> tuple[Floats, Floats]:
    """Our robust errors and statsmodels' covariance, of the nearest kind that it computes soundly."""
    from statsmodels.stats import sandwich_covariance as sandwiches

    fit = analysis.fit
    errors, solution = fit.sandwich.errors, fit.solution
    ours, kind = analysis.coefficients.robust_std_error.to_numpy(), errors.kind
    if kind in ("CR2", "CR3"):
        kind, skipped[kind] = "CR1", "statsmodels would refit once per cluster, so CR1 from the same scores was compared."
    elif kind in ("HC2", "HC3") and fit.diagnostics.remote.scores[0] > 1 - 1e-5:
        kind, skipped[kind] = "HC1", "With leverage 1 statsmodels divides by rounding noise, so HC1 was compared."
    if kind != errors.kind:
        sandwich = make_sandwich(fit.design, solution, replace(errors, kind=kind))
        columns = list(fit.recipe.columns)
        ours = estimate(sandwich, solution.estimates[columns], solution.directions[columns], 0.95).std_error
    if kind.startswith("HC"):
        return ours, getattr(result, f"cov_{kind}")
    groups = np.unique(rows.columns[errors.by], return_inverse=True)[1] if errors.by else np.arange(len(rows))
    if kind.startswith("CR"):
        return ours, sandwiches.cov_cluster(result, groups, use_correction=kind == "CR1")
    return ours, sandwiches.cov_nw_groupsum(result, errors.lags, groups, use_correction=False) * solution.n / solution.df_resid
