"""Least squares beside statsmodels.

statsmodels loses digits on columns with large offsets, so it gets them centred, scaled and of full rank,
and its results are mapped back to the original units.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regreport.analysis.inferential import Analysis
from regreport.arrays import EPSILON, Floats
from regreport.covariance.kinds import make_sandwich
from regreport.covariance.significance import Estimates, estimate
from regreport.crosscheck import likelihood
from regreport.crosscheck.absorbed import demeaned
from regreport.crosscheck.effects import average_moves
from regreport.crosscheck.pooled import with_pooling
from regreport.crosscheck.sampling import is_affordable, part_to_refit
from regreport.crosscheck.witness import gap, orthogonality, witness_matrices
from regreport.errors import RegreportError
from regreport.fitting.descent import ACCURACY
from regreport.inference.fit import Fit
from regreport.results.crosscheck import CrossCheck
from regreport.settings import silenced

LEAST_TOLERANCE, DESCENT_TOLERANCE, MOST_TOLERANCE = 1e-8, 1e-6, 1e-2
SOUND_LEVERAGE = 1 - 1e-5
SOUND_VARIANCE = 1e-8  # of the classical one; a robust variance below this may be rounding noise
TOO_WIDE = "The model is too wide to refit whole, so its sample has only the leading terms."
NEGLIGIBLE_RESIDUALS = "The residuals are within rounding of zero, or the design is too ill-conditioned."
NO_EFFECTS = "No predictor has an effect of its own that formulaic can compute for other rows."
UNABSORBED = "statsmodels cannot allow for absorbed effects in these, so {} was compared."
ABSORBED_ERROR = 1e3  # in roundings
SUBSTITUTES = {
    "CR1": "statsmodels would refit once per cluster, so CR1 from the same scores was compared.",
    "HC1": "With leverage 1 statsmodels divides by rounding noise, so HC1 was compared.",
}


def crosscheck(analysis: Analysis, full: bool) -> CrossCheck:
    if analysis.fit.imputation:
        first = analysis.fit.unpooled
        if first.recipe.evaluate.states:  # knots were learned before the gaps were filled
            first = Fit.of(first.problem.on(first.design.rows), first.family, first.structure)
        return with_pooling(crosscheck(Analysis(first), full), analysis.fit, full)
    fit, solution = analysis.fit, analysis.fit.solution
    leading = [name for predictor in analysis.ranking.predictors for name in predictor.variables]
    if full or is_affordable(fit):
        return _compare(analysis, leading)
    try:
        part = Fit.of(part_to_refit(fit, leading), fit.family, fit.structure)
        result = _compare(Analysis(part), leading)
        if absent := len(fit.recipe.terms) - len(part.recipe.terms):
            result = replace(result, skipped={**result.skipped, f"the last {absent:,} terms": TOO_WIDE})
    except RegreportError as error:
        result = CrossCheck(
            0, 0, LEAST_TOLERANCE, {}, {"refit": f"A sample cannot stand for the data: {error}"}
        )
    return replace(result, n=solution.n, differences={**result.differences, **orthogonality(fit)})


def _compare(analysis: Analysis, leading: Sequence[str]) -> CrossCheck:
    solution, quality = analysis.fit.solution, analysis.fit.quality
    if quality.likelihood:
        return likelihood.compare(analysis)
    with silenced():
        witness = _Witness(analysis)
        bound, skipped = witness.rounding(power=1), {}
        noisy = bool(quality.deviance) and bound < MOST_TOLERANCE
        differences = witness.fit_differences(noisy)
        if (effects := witness.effect_difference(leading, noisy)) is None:
            skipped["average effects"] = NO_EFFECTS
        else:
            differences["average effects"] = effects
        if not noisy:
            skipped["errors, tests and likelihood"] = NEGLIGIBLE_RESIDUALS
        else:
            differences |= witness.test_differences()
        # Its robust errors go through X'X, which squares the condition number.
        if noisy and analysis.fit.options.robust and witness.rounding(power=2) >= MOST_TOLERANCE:
            skipped["robust errors"] = "The design is too ill-conditioned for statsmodels' sandwich."
        elif noisy and analysis.fit.options.robust:
            bound = witness.rounding(power=2)
            asked, kind = analysis.fit.sandwich.errors.kind, witness.nearest_kind()
            differences |= witness.robust_differences(kind)
            reason = UNABSORBED.format(kind) if solution.absorbed else SUBSTITUTES.get(kind, "")
            skipped |= {asked: reason} if kind != asked else {}
    least = LEAST_TOLERANCE if solution.descent is None else DESCENT_TOLERANCE
    return CrossCheck(
        solution.n, solution.n, float(np.clip(bound, least, MOST_TOLERANCE)), differences, skipped
    )


def _offset(values: Floats) -> float:
    return float(abs(values.mean()) / values.std()) if np.ptp(values) else 0.0


class _Witness:
    """statsmodels' fit, and its differences from ours."""

    def __init__(self, analysis: Analysis) -> None:
        from statsmodels.regression.linear_model import WLS

        self.analysis, fit = analysis, analysis.fit
        self.rows = fit.design.rows.gather()
        self.matrices = witness_matrices(fit.recipe, self.rows)
        raw, y, _ = self.matrices
        weights = self.rows.columns[fit.options.weights] if fit.options.weights else np.ones(len(y))
        self.absorbed_df, spreads = 0, np.append(raw.std(axis=0), y.std())
        if names := fit.problem.formula.absorbed:
            within, self.absorbed_df = demeaned(np.column_stack([raw, y]), self.rows, names, weights)
            raw, y = within[:, :-1], within[:, -1]
        self.kept = kept = fit.solution.is_kept[list(fit.recipe.columns)]
        means = raw.mean(axis=0) * fit.recipe.intercept
        y_mean = y.mean() * fit.recipe.intercept
        means[0] = 0.0
        scales = np.sqrt(np.mean((raw - means) ** 2, axis=0))
        scales[scales <= 64 * EPSILON * np.abs(means)] = np.inf
        self.scales = scales
        self.x = (raw - means) / scales
        # A transform hides its column's offset, but loses the digits all the same.
        inside = {name for f in fit.recipe.factors if f.expression.arguments for name in f.expression.columns}
        hidden = [_offset(self.rows.columns[name]) for name in inside]
        # Dummies that stand in for the intercept carry the response's offset into every sum over the rows.
        is_carried = fit.solution.spans_constant and not fit.recipe.intercept
        self.offset = max(np.abs(means / scales).max(), _offset(y) * len(y) ** (is_carried / 2), *hidden)
        if names:  # effects are found to an accuracy that is relative to the columns as they were
            self.offset += ABSORBED_ERROR * (spreads / np.append(scales, y.std())).max()
        self.back = np.diag(1 / scales[kept])
        self.back[0] -= (means / scales)[kept]

        self.model = WLS(y - y_mean, self.x[:, kept], weights, hasconst=fit.solution.spans_constant)
        if names:
            self.model.df_resid -= self.absorbed_df
        self.result = self.model.fit()
        self.total = self.result.centered_tss if fit.solution.spans_constant else self.result.uncentered_tss
        self.leverages = np.einsum("ij,ji->i", self.model.wexog, self.model.pinv_wexog)
        ours = analysis.coefficients[kept]
        self.known = ours.std_error.notna().to_numpy()  # not those that `aliased="pinv"` shares out
        self.ours = ours[self.known]
        self.estimates = (self.back @ self.result.params + y_mean * (np.arange(len(ours)) == 0))[self.known]
        self.unit_errors = np.linalg.norm(self.back @ self.model.pinv_wexog, axis=1)[self.known]
        self.errors = self.unit_errors * self.result.scale**0.5

    def rounding(self, power: int) -> float:
        """A bound on the differences that rounding alone can cause."""
        solution, singular_values = self.analysis.fit.solution, self.model.wexog_singular_values
        condition = singular_values.max() / singular_values.min()
        # From statsmodels' own fit, so that a fault in ours cannot widen the tolerance.
        signal = (self.total / self.result.ssr) ** 0.5 if self.result.ssr and not solution.is_exact else 1.0
        leverages = self.leverages
        rest = 1 - leverages.max(where=leverages <= SOUND_LEVERAGE, initial=0)  # HC3 divides by this
        descent = 0 if solution.descent is None else 10 * ACCURACY * signal * solution.n**0.5
        return descent + float(
            EPSILON
            * ((100 + 10 * self.offset) * condition * signal + (power == 2) * 100 * condition**2 / rest)
        )

    def fit_differences(self, noisy: bool) -> dict[str, float]:
        fit, model = self.analysis.fit, self.model
        solution = fit.solution
        leverage = np.concatenate(list(fit.design.map(solution.column_leverages)))
        floor = self.errors if noisy else self.unit_errors * self.total**0.5
        differences = {
            "coefficients": gap(
                self.ours.estimate, self.estimates, np.maximum(np.abs(self.estimates), floor)
            ),
            "R²": gap(
                fit.quality.explained if solution.absorbed else self.analysis.stats.r_squared,
                max(self.result.rsquared, 0),
                1,
            ),
            "leverage": gap(leverage, self.leverages, 1),
        }
        if not self.kept.all():
            dropped = model.whiten(self.x[:, ~self.kept])
            remains = np.linalg.norm(dropped - model.wexog @ (model.pinv_wexog @ dropped), axis=0)
            differences["redundant columns"] = gap(remains, 0, np.linalg.norm(dropped, axis=0))
        return differences

    def effect_difference(self, leading: Sequence[str], noisy: bool) -> float | None:
        ours, moves = average_moves(self.analysis.fit, self.rows, self.matrices, leading)
        if not len(ours):
            return None
        moves = (moves / self.scales)[:, self.kept]
        theirs, noise = moves @ self.result.params, self.result.scale if noisy else self.total
        floor = np.linalg.norm(moves @ self.model.pinv_wexog, axis=1) * noise**0.5
        return gap(ours, theirs, np.maximum(np.abs(theirs), floor))

    def test_differences(self) -> dict[str, float]:
        stats, result = self.analysis.stats, self.result
        t = self.estimates / self.errors
        slopes = self.ours.index != "Intercept"  # centring changes what its intercept's test is about
        differences = {
            "standard errors": gap(self.ours.std_error, self.errors, self.errors),
            "t": gap(self.ours.t, t, np.maximum(np.abs(t), 1)),
            "p": gap(self.ours.p_value[slopes], result.pvalues[self.known][slopes], 1),
            "noise variance": gap(stats.sigma2, result.scale, result.scale),
            "log-likelihood": gap(stats.log_likelihood, result.llf, stats.n),
        }
        return differences | (
            {"F": gap(stats.f, result.fvalue, max(result.fvalue, 1))} if result.df_model else {}
        )

    def nearest_kind(self) -> str:
        """The kind of robust errors nearest to ours that statsmodels computes soundly."""
        fit, kind = self.analysis.fit, self.analysis.fit.sandwich.errors.kind
        if fit.solution.absorbed and kind[:2] in ("HC", "CR"):
            return "CR0" if kind.startswith("CR") else min(kind, "HC1")
        if kind in ("HC2", "HC3") and fit.diagnostics.remote.scores[0] > SOUND_LEVERAGE:
            return "HC1"
        return "CR1" if kind in ("CR2", "CR3") else kind

    def robust_differences(self, kind: str) -> dict[str, float]:
        fit = self.analysis.fit
        columns = ("estimate", *(f"robust_{name}" for name in Estimates._fields[1:]))
        ours = Estimates(*(self.ours[column].to_numpy() for column in columns))
        if kind != fit.sandwich.errors.kind:
            sandwich = make_sandwich(fit.solved, replace(fit.sandwich.errors, kind=kind))
            kept, solution = fit.solution.kept[self.known], fit.solution
            ours = estimate(sandwich, solution.estimates[kept], solution.directions[kept], fit.options.level)
        theirs = np.vecdot(self.back @ self._covariance(kind), self.back)[self.known]
        theirs = np.maximum(theirs, 0)  # two-way clusters can make it negative
        # Compared as variances: the root of one that is zero but for rounding is not small.
        scale = 2 * np.maximum(theirs, self.errors**2)
        tested = np.isfinite(ours.p_value) & (theirs > SOUND_VARIANCE * scale)
        differences = {"robust errors": gap(ours.std_error**2, theirs, scale)}
        if tested.any():
            p_values = self._p_values(kind, ours, theirs**0.5)
            differences["robust p"] = gap(ours.p_value[tested], p_values[tested], (scale / theirs)[tested])
        return differences

    def _p_values(self, kind: str, ours: Estimates, std_errors: Floats) -> Floats:
        """statsmodels has no small-sample adjustment, so beyond the conventional kinds ours is borrowed."""
        from scipy.stats import t

        fit = self.analysis.fit
        errors = replace(fit.sandwich.errors, kind=kind)
        df: Any = ours.df
        if not errors.is_conventional:
            margin = t.isf((1 - fit.options.level) / 2, df) * ours.std_error
            std_errors = std_errors * (ours.ci_high - ours.ci_low) / 2 / margin
        elif errors.is_clustered:
            df = min(len(np.unique(self.rows.columns[by])) for by in (errors.by, errors.also_by) if by) - 1
        else:
            df = self.result.df_resid
        return np.asarray(2 * t.sf(np.abs(self.estimates) / std_errors, df))

    def _covariance(self, kind: str) -> Floats:
        from statsmodels.stats import sandwich_covariance

        errors, solution = self.analysis.fit.sandwich.errors, self.analysis.fit.solution
        if kind.startswith("HC"):
            return np.asarray(getattr(self.result, f"cov_{kind}"))
        keys: Any = self.rows.columns[errors.by] if errors.by else self.rows.positions
        groups = np.unique(keys, return_inverse=True)[1]
        if errors.also_by:
            others = np.unique(self.rows.columns[errors.also_by], return_inverse=True)[1]
            both = sandwich_covariance.cov_cluster_2groups(self.result, groups, others, kind == "CR1")
            return np.asarray(both[0])
        if kind.startswith("CR"):
            return np.asarray(
                sandwich_covariance.cov_cluster(self.result, groups, use_correction=kind == "CR1")
            )
        long_run = sandwich_covariance.cov_nw_groupsum(self.result, errors.lags, groups, use_correction=False)
        return np.asarray(long_run * solution.n / solution.df_resid)
