"""Every result for a fit that has tests and intervals."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from regreport.analysis.base import BaseAnalysis, result
from regreport.analysis.gaps import if_kept, imputed
from regreport.analysis.logarithms import in_logs
from regreport.design.preparation import Problem
from regreport.diagnostics.checks import run_checks
from regreport.diagnostics.computed import computed_from
from regreport.diagnostics.grading import Examined
from regreport.diagnostics.misfit import Misfit, find_misfit
from regreport.diagnostics.of_family import CALIBRATION_BINS
from regreport.diagnostics.residuals import binned, most_influential, observed_against_fitted, residual_plots
from regreport.diagnostics.timeline import over_time
from regreport.drift.fingerprint import sketch_noise, sketch_rows
from regreport.effects.curves import effect_curves, interaction_curves
from regreport.effects.moderation import moderations
from regreport.importance.adjustment import adjustments
from regreport.importance.ranking import rank_predictors
from regreport.inference import tables
from regreport.inference.absorption import absorption_of
from regreport.inference.fit import Fit
from regreport.inference.scoring import likelihood_stats
from regreport.prediction.cases import typical_cases
from regreport.prediction.noise import Noise
from regreport.prediction.rule import PredictionRule, fit_noise, prediction_rule
from regreport.results.checks import Check
from regreport.results.conclusions import Conclusions, Ranking
from regreport.results.details import Details
from regreport.results.gaps import IfKept, Imputed
from regreport.results.plots import Plots, Points
from regreport.results.sketch import Sketch
from regreport.results.statistics import ErrorBudget, LikelihoodStats, Stats

VARIED = 3  # variables, in the typical cases
RESIDUAL_BINS = 40


@dataclass(frozen=True)
class Analysis(BaseAnalysis):
    fit: Fit

    @property
    def problem(self) -> Problem:
        return self.fit.problem

    @result
    def stats(self) -> Stats:
        return tables.stats(self.fit)

    @result
    def likelihood(self) -> LikelihoodStats | None:
        return likelihood_stats(self.fit, self.stats)

    @result
    def coefficients(self) -> pd.DataFrame:
        return tables.coefficients(self.fit)

    @result
    def terms(self) -> pd.DataFrame:
        return tables.terms(self.fit)

    @result
    def ranking(self) -> Ranking:
        return rank_predictors(self.fit)

    @result
    def conclusions(self) -> Conclusions:
        fit = self.fit
        predictors = self.ranking.predictors
        absorption = absorption_of(fit)
        crossed = any(len(term.factors) > 1 for term in fit.recipe.terms)
        return Conclusions(
            setting=self.setting,
            stats=self.stats,
            errors=fit.sandwich.errors,
            structure=fit.structure,
            ranking=self.ranking,
            response_sd=fit.response_sd,
            spans_constant=fit.solution.spans_constant,
            moderations=moderations(fit, self.terms, predictors) if crossed else [],
            adjustments=adjustments(fit, predictors),
            computed=computed_from(fit),
            left_out=fit.sandwich.errors.by
            if fit.sandwich.errors.is_clustered and not (fit.family.link or absorption)
            else None,
            likelihood=self.likelihood,
            absorption=absorption,
            in_logs=in_logs(fit, self.ranking),
        )

    @result
    def imputed(self) -> Imputed | None:
        return imputed(self.fit)

    @result
    def if_kept(self) -> IfKept | None:
        return if_kept(self.fit, self.ranking)

    @result
    def misfit(self) -> Misfit:
        return find_misfit(self.fit, [name for p in self.ranking.predictors for name in p.variables])

    @result
    def noise(self) -> Noise:
        return fit_noise(self.fit)

    @result
    def checks(self) -> list[Check]:
        predictors, computed = self.ranking.predictors, self.conclusions.computed
        return run_checks(
            Examined(self.fit, self.stats, self.coefficients, predictors, self.misfit, self.noise, computed)
        )

    @result
    def rule(self) -> PredictionRule:
        return prediction_rule(self.fit, self.noise, self.coefficients.robust_df.to_numpy())

    @result
    def error_budget(self) -> ErrorBudget:
        noise = self.stats.sigma2 * self.stats.n / self.fit.solution.total_weight
        if self.fit.family.link:  # leaving a row out adds as much to its error as fitting it takes away
            noise = self.stats.loo_rmse**2 / (1 + self.stats.rank / self.stats.n)
        estimation = max(self.stats.loo_rmse**2 - noise, 0.0)
        return ErrorBudget(noise * self.misfit.share, estimation, noise * (1 - self.misfit.share))

    @result
    def sketch(self) -> Sketch:
        return replace(sketch_rows(self.problem), noise=sketch_noise(self.fit))

    @result
    def plots(self) -> Plots:
        fit, predictors, descent = self.fit, self.ranking.predictors, self.fit.solution.descent
        return Plots(
            effect_curves(fit, predictors),
            interaction_curves(fit, predictors),
            observed_against_fitted(fit),
            None if fit.solution.is_exact or fit.family.link else residual_plots(fit),
            None if descent is None else Points(*descent[descent[:, 1] > 0].T),
            over_time(fit),
            *(binned(fit, bins) for bins in (CALIBRATION_BINS, RESIDUAL_BINS) if fit.family.link),
        )

    @result
    def details(self) -> Details:
        fit = self.fit
        # A variable that others determine cannot be varied alone.
        leading = [name for p in self.ranking.predictors if p.df for name in p.variables]
        leading = [name for name in leading if name in fit.recipe.variables][:VARIED]
        return Details(
            solver=fit.solution.method,
            condition=fit.solution.condition,
            sampled=None if fit.sample.is_whole else fit.sample.size,
            plots=self.plots,
            typical=typical_cases(fit, self.rule, leading),
            budget=self.error_budget,
            influential=most_influential(fit),
        )

    def natural_size(self, coefficient: str) -> float:
        direction = self.fit.solution.directions[self.fit.recipe.names.index(coefficient)]
        return math.sqrt(self.fit.quality.null_deviance * direction @ direction)
