"""Checks of the noise: its size, its shape and its order."""

import numpy as np

from regreport.arrays import ratio
from regreport.covariance.serial import default_lags
from regreport.diagnostics import remedies
from regreport.diagnostics.grading import Examined, grade
from regreport.distributions import chi2_p_value, t_critical, t_p_value
from regreport.prediction.noise import FITTED
from regreport.results.checks import (
    HeavyTails,
    Remedy,
    SerialCorrelation,
    UnequalVariance,
)

SKEWED = 0.75


def unequal_variance(case: Examined) -> UnequalVariance:
    fit, sums, n = case.fit, case.fit.diagnostics, case.stats.n
    mean_square = case.stats.sigma2_mle
    explained = np.square(fit.solution.basis @ (sums.squares_along - mean_square * sums.ones_along)).sum()
    statistic = float(ratio(n * explained, max(sums.fourths - n * mean_square**2, 0.0)))
    p_value = chi2_p_value(statistic, case.stats.rank - fit.solution.spans_constant)

    block, rows = fit.sample.block, fit.sample.rows
    scale = case.noise.scale_in(block, rows.fitted - fit.solution.shift[-1])
    grows = bool(np.ptp(scale) and np.ptp(rows.fitted) and np.corrcoef(scale, rows.fitted)[0, 1] > 0.7)
    scale = np.sort(scale)
    third = max(len(scale) // 3, 1)
    size = float(scale[-third:].mean() / scale[:third].mean())
    sound = case.coefficients[case.coefficients.robust_df >= 10]
    errors = sound.robust_std_error / sound.std_error
    error_ratio = float(errors.max()) if len(errors) and fit.sandwich.errors.kind.startswith("HC") else np.nan
    term_of = {column: term for term, columns in enumerate(fit.recipe.term_columns) for column in columns}
    drivers: dict[str | None, None] = {}  # the variables behind them, and None for the prediction
    for column in (driver.column for driver in case.noise.drivers):
        behind = [None] if column == FITTED else sorted(fit.recipe.term_variables[term_of[column]])
        drivers |= dict.fromkeys(behind)
    evidence = case.noise.p_value
    # A missed curve or interaction passes for unequal noise, and is the thing to mend first.
    misfit = case.misfit.is_problem
    status = grade(
        evidence < 0.002
        and not misfit
        and (size >= 3 or error_ratio >= 2 or (fit.options.robust is None and size >= 1.5)),
        (evidence < 0.05 and size >= 1.5) or (min(p_value, evidence) < 0.01 and error_ratio >= 1.25),
    )
    remedy = remedies.logged(fit) if grows else Remedy()
    if fit.options.robust is None:
        remedy = Remedy(options={"robust": "auto"})
    return UnequalVariance(status, statistic, p_value, size, (), remedy, list(drivers), error_ratio, misfit)


def heavy_tails(case: Examined) -> HeavyTails:
    sums, n, variance = case.fit.diagnostics, case.stats.n, case.stats.sigma2_mle
    skewness = sums.cubes / n / variance**1.5
    kurtosis = sums.fourths / n / variance**2 - 3
    p_value = chi2_p_value(n * (skewness**2 + kurtosis**2 / 4) / 6, 2)
    standardized = case.fit.sample.rows.standardized
    size = float(np.mean(np.abs(standardized) > t_critical(0.99, np.inf)))
    status = grade(
        p_value < 1e-6 and kurtosis >= 6 and size >= 0.015,
        p_value < 0.001 and size > 0 and (kurtosis >= 1.5 or abs(skewness) >= SKEWED),
    )
    skew = int(np.sign(skewness)) if abs(skewness) >= SKEWED else 0
    remedy = remedies.logged(case.fit) if skew > 0 else Remedy()
    return HeavyTails(status, float(kurtosis), p_value, size, remedy=remedy, skew=skew)


def serial_correlation(case: Examined) -> SerialCorrelation:
    statistic = case.fit.diagnostics.steps.squares / case.fit.quality.deviance
    size, errors = 1 - statistic / 2, case.fit.sandwich.errors
    p_value = float(t_p_value(size * case.stats.n**0.5, np.inf))
    # Sorting a file causes correlation in row order, so that alone is never a problem.
    is_centred = bool(case.fit.solution.absorbed) and size < 0  # a level's residuals add up to zero
    status = grade(False, errors.automatic or (p_value < 0.002 and abs(size) >= 0.2 and not is_centred))
    options: dict[str, object] = {"lags": default_lags(case.stats.n)} | (
        {} if errors.kind == "HC3" else {"robust": "auto"}
    )
    return SerialCorrelation(
        status, statistic, p_value, size, remedy=Remedy(options={} if errors.groups else options)
    )
