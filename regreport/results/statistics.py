"""How well a model fits."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Stats:
    """AIC and BIC count the coefficients and not the variance, as statsmodels does.

    Outside least squares, `rss` is the deviance, each R² a share of the null deviance, `sigma2` Pearson's
    dispersion, and `f` the likelihood ratio statistic over its degrees of freedom.
    """

    n: int
    n_dropped: int
    rank: int
    df_resid: int
    rss: float
    sigma2: float
    sigma2_mle: float
    sigma: float
    r_squared: float
    adj_r_squared: float
    predicted_r_squared: float
    loo_rmse: float
    f: float
    f_p_value: float
    log_likelihood: float
    aic: float
    bic: float
    within_r_squared: float = math.nan  # of what absorbed effects leave; without any, it is R²


@dataclass(frozen=True)
class LikelihoodStats:
    """What only a logistic or Poisson model has. `auc` and `brier` are on rows left out."""

    family: str
    event: str  # the value whose chance is modelled
    mean: float
    deviance: float
    null_deviance: float
    auc: float | None = None
    brier: float | None = None


@dataclass(frozen=True)
class PenalisedStats:
    n: int
    n_dropped: int
    penalty: str
    strength: float
    l1_ratio: float
    effective_df: float
    n_nonzero: int
    rss: float
    r_squared: float
    cv_rmse: float
    cv_r_squared: float


@dataclass(frozen=True)
class ErrorBudget:
    """The expected squared error of a prediction, in three parts."""

    misfit: float  # which the curves and interactions that the checks found would remove
    estimation: float  # which more rows would shrink
    remainder: float  # an upper bound on the irreducible noise

    @property
    def total(self) -> float:
        return self.misfit + self.estimation + self.remainder
