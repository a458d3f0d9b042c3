"""Every result for one fit. Each is computed on first use, and once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import pandas as pd

from regreport.diagnostics.checks import Case, Check, run_checks
from regreport.diagnostics.misfit import Misfit, find_misfit
from regreport.engine.threads import between_passes
from regreport.importance.ranking import Ranking, rank_predictors
from regreport.inference import tables
from regreport.inference.fit import Fit
from regreport.prediction.noise import Noise
from regreport.prediction.rule import PredictionRule, fit_noise, prediction_rule

Value = TypeVar("Value")


@dataclass(frozen=True)
class ErrorBudget:
    """The expected squared error of a prediction, in three parts."""

    misfit: float  # which the curves and interactions that the checks found would remove
    estimation: float  # which more rows would shrink
    remainder: float  # an upper bound on the irreducible noise

    @property
    def total(self) -> float:
        return self.misfit + self.estimation + self.remainder


def _result(compute: Callable[["Analysis"], Value]) -> cached_property[Value]:
    def once(analysis: "Analysis") -> Value:
        with between_passes(analysis.fit.solution.rank):
            return compute(analysis)

    return cached_property(once)


@dataclass(frozen=True)
class Analysis:
    fit: Fit

    @_result
    def stats(self) -> tables.Stats:
        return tables.stats(self.fit)

    @_result
    def coefficients(self) -> pd.DataFrame:
        return tables.coefficients(self.fit)

    @_result
    def terms(self) -> pd.DataFrame:
        return tables.terms(self.fit)

    @_result
    def ranking(self) -> Ranking:
        return rank_predictors(self.fit)

    @_result
    def misfit(self) -> Misfit:
        return find_misfit(self.fit, [name for p in self.ranking.predictors for name in p.player.variables])

    @_result
    def noise(self) -> Noise:
        return fit_noise(self.fit)

    @_result
    def checks(self) -> list[Check]:
        return run_checks(
            Case(self.fit, self.stats, self.coefficients, self.ranking.predictors, self.misfit, self.noise)
        )

    @_result
    def rule(self) -> PredictionRule:
        return prediction_rule(self.fit, self.noise, self.coefficients.robust_df.to_numpy())

    @_result
    def error_budget(self) -> ErrorBudget:
        noise = self.stats.sigma2 * self.stats.n / self.fit.solution.total_weight
        estimation = max(self.stats.loo_rmse**2 - noise, 0.0)
        return ErrorBudget(noise * self.misfit.share, estimation, noise * (1 - self.misfit.share))
