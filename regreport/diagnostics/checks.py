"""The model's assumptions, graded by consequence: a `problem` needs both evidence and size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from regreport.arrays import ratio
from regreport.diagnostics.misfit import Misfit
from regreport.distributions import chi2_p_value, t_critical, t_p_value
from regreport.importance.ranking import Predictor
from regreport.inference.fit import Fit
from regreport.inference.tables import Stats
from regreport.prediction.noise import FITTED, Noise

SKEWED = 0.75


@dataclass(frozen=True)
class Check:
    name: str
    status: str = "ok"
    statistic: float = np.nan
    p_value: float = np.nan
    size: float = np.nan
    variables: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()  # positions
    facts: dict[str, Any] = field(default_factory=dict)  # what else its sentence needs


@dataclass(frozen=True)
class Case:
    """What the checks look at."""

    fit: Fit
    stats: Stats
    coefficients: pd.DataFrame
    predictors: Sequence[Predictor]
    misfit: Misfit
    noise: Noise


def run_checks(case: Case) -> list[Check]:
    of_residuals: list[Callable[[Case], Check]] = [
        curvature,
        interactions,
        unequal_variance,
        heavy_tails,
        serial_correlation,
        outliers,
        influential_rows,
    ]
    # A perfect fit leaves no residuals to look at.
    found = [
        check(case) if case.stats.rss else Check(check.__name__, facts={"perfect": True})
        for check in of_residuals
    ]
    return found + [check(case) for check in (collinearity, overfitting, dropped_rows, leakage)]


def grade(problem: object, note: object) -> str:
    return "problem" if problem else "note" if note else "ok"


def curvature(case: Case) -> Check:
    """Size: the R² that the best curve would add."""
    return _additions("curvature", case.misfit, variables=1)


def interactions(case: Case) -> Check:
    """Size: the R² that the best interaction would add."""
    return _additions("interactions", case.misfit, variables=2)


def _additions(name: str, misfit: Misfit, variables: int) -> Check:
    found, rest = (
        [a for a in additions if len(a.variables) == variables] for additions in (misfit.found, misfit.rest)
    )
    if not found + rest:
        return Check(name)
    best = (found + rest)[0]
    status = grade(any(addition.status == "problem" for addition in found), found)
    named = tuple(dict.fromkeys(variable for addition in found for variable in addition.variables))
    facts = {"found": found, "further": bool(found) and best is not misfit.found[0]}
    return Check(name, status, best.f, best.p_value, best.gain, named, facts=facts)


def unequal_variance(case: Case) -> Check:
    """Statistic: Breusch-Pagan, in Koenker's form. Size: the noisiest third's noise over the quietest's."""
    fit, sums, n = case.fit, case.fit.diagnostics, case.stats.n
    mean_square = case.stats.sigma2_mle
    explained = np.square(fit.solution.basis @ (sums.squares_along - mean_square * sums.ones_along)).sum()
    statistic = float(ratio(n * explained, max(sums.fourths - n * mean_square**2, 0.0)))
    p_value = chi2_p_value(statistic, case.stats.rank - fit.solution.spans_constant)

    block, rows = fit.sample.block, fit.sample.rows
    scale = case.noise.scale(block.z / block.root_weights, rows.fitted - fit.solution.shift[-1])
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
    facts = {"drivers": drivers, "error_ratio": error_ratio, "grows": grows, "misfit": misfit}
    return Check("unequal_variance", status, statistic, p_value, size, facts=facts)


def heavy_tails(case: Case) -> Check:
    """Statistic: excess kurtosis. Size: the share of residuals beyond the normal's central 99%."""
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
    return Check("heavy_tails", status, float(kurtosis), p_value, size, facts={"skewness": float(skewness)})


def serial_correlation(case: Case) -> Check:
    """Statistic: Durbin-Watson. Size: the correlation of each residual with the one above it."""
    statistic = case.fit.diagnostics.steps.squares / case.stats.rss
    size, errors = 1 - statistic / 2, case.fit.sandwich.errors
    p_value = float(t_p_value(size * case.stats.n**0.5, np.inf))
    # Sorting a file causes correlation in row order, so that alone is never a problem.
    status = grade(False, errors.automatic or (p_value < 0.002 and abs(size) >= 0.2))
    return Check("serial_correlation", status, statistic, p_value, size)


def outliers(case: Case) -> Check:
    """Statistic: the largest studentised residual. Size: the outliers' share of the squared error."""
    solution, sums = case.fit.solution, case.fit.diagnostics
    rows = sums.extremes(case.fit.solved, sums.outlying)
    p_values = np.minimum(t_p_value(rows.studentized, solution.df_resid - 1) * solution.n, 1)
    found = p_values < 0.05
    size = min(float((rows.weighted * rows.left_out)[found].sum() / case.fit.quality.deviance), 1.0)
    status = grade(p_values[0] < 0.001 and size >= 0.2, size >= 0.02)
    positions = tuple(rows.positions[found].tolist())
    return Check(
        "outliers",
        status,
        abs(float(rows.studentized[0])),
        float(p_values[0]),
        size,
        rows=positions,
        facts={"more": bool(found.all())},
    )


def influential_rows(case: Case) -> Check:
    """Statistic: the largest Cook's distance. Size: the number of verdicts that rest on a few rows."""
    solution, sums = case.fit.solution, case.fit.diagnostics
    rows = sums.extremes(case.fit.solved, sums.influential)
    distance = float(rows.cooks_distance[0])
    fragile = [p for p in case.predictors if p.verdict == "matters" and not p.removal.survives]
    # Any borderline verdict can be undone by choosing rows; a clear one that vanishes is another matter.
    collapsed = [p for p in fragile if not p.removal.p_value <= 0.3 and p.evidence.adjusted_p_value < 0.01]
    far = rows.positions[rows.cooks_distance > min(0.5 * distance, 1.0)].tolist() if distance > 0.5 else []
    surprising = t_p_value(rows.studentized[0], solution.df_resid - 1) < 0.01
    status = grade(
        collapsed or (distance > 1 and surprising and solution.df_resid >= 10), fragile or far or sums.lone
    )
    named = collapsed or fragile
    facts = {"lone": sums.lone, "far": far}
    positions = tuple(far) or (named[0].removal.positions if named else ())
    return Check(
        "influential_rows",
        status,
        distance,
        np.nan,
        len(fragile),
        tuple(p.name for p in named),
        positions,
        facts,
    )


def collinearity(case: Case) -> Check:
    """Statistic: the largest centred inflation factor. Size: how much wider it makes that interval."""
    worst = max((p.inflation for p in case.predictors), default=np.nan)
    overlapping = sorted((p for p in case.predictors if p.inflation >= 5), key=lambda p: -p.inflation)
    hidden = [p for p in overlapping if p.verdict == "entangled" and p.inflation >= 10]
    status = grade(hidden, overlapping or case.fit.redundant)
    named = tuple(p.name for p in hidden or overlapping)
    return Check(
        "collinearity", status, worst, np.nan, worst**0.5, named, facts={"redundant": len(case.fit.redundant)}
    )


def overfitting(case: Case) -> Check:
    """Statistic: rows per coefficient. Size: the R² that is lost on rows left out."""
    stats = case.stats
    rows_each, size = stats.n / stats.rank, stats.r_squared - stats.predicted_r_squared
    status = grade(rows_each < 5 and size >= 0.25, rows_each < 20 and size >= 0.1)
    return Check("overfitting", status, rows_each, np.nan, size)


def dropped_rows(case: Case) -> Check:
    """Statistic: rows dropped. Size: their share of the table."""
    account = case.fit.design.rows.account
    size = case.stats.n_dropped / account.total
    costly = sorted((c for c in account.columns.values() if c.missing), key=lambda c: (-c.costs, -c.missing))
    variables = tuple(column.reading.name for column in costly)
    return Check(
        "dropped_rows", grade(size >= 0.2, size >= 0.05), case.stats.n_dropped, np.nan, size, variables
    )


def leakage(case: Case) -> Check:
    """Statistic and size: the highest R² of one predictor alone."""
    best = max(case.predictors, key=lambda predictor: predictor.alone_r2, default=None)
    if best is None or not case.fit.solution.spans_constant:
        return Check("leakage")
    has_rivals = len(case.predictors) > 1 and case.stats.df_resid >= 10
    status = grade(has_rivals and best.alone_r2 >= 0.99, has_rivals and best.alone_r2 >= 0.95)
    return Check("leakage", status, best.alone_r2, np.nan, best.alone_r2, (best.name,) * (status != "ok"))
