"""Checks of single rows: those far from the fit, those that pull on it, and those that were dropped."""

import numpy as np

from regreport.diagnostics import remedies
from regreport.diagnostics.grading import Examined, grade
from regreport.distributions import t_p_value
from regreport.inference.naming import name_rows
from regreport.inference.outliers import outlying
from regreport.results.checks import (
    DroppedRows,
    InfluentialRows,
    Outliers,
    Remedy,
)


def outliers(case: Examined) -> Outliers:
    found = outlying(case.fit)
    named = name_rows(case.fit, found.positions)
    remedy = Remedy() if found.has_more else remedies.excluding(case.fit, named)
    status = grade(found.is_grave, found.share >= 0.02)
    return Outliers(status, found.furthest, found.p_value, found.share, (), remedy, named, found.has_more)


def influential_rows(case: Examined) -> InfluentialRows:
    solution, sums = case.fit.solution, case.fit.diagnostics
    rows = sums.extremes(case.fit.solved, sums.influential)
    distances = rows.cooks_distance * case.fit.quality.dispersion / case.fit.quality.noise
    distance = float(distances[0])
    fragile = [p for p in case.predictors if p.verdict == "matters" and not p.removal.survives]
    # Any borderline verdict can be undone by choosing rows; a clear one that vanishes is another matter.
    collapsed = [p for p in fragile if not p.removal.p_value <= 0.3 and p.adjusted_p_value < 0.01]
    far = name_rows(case.fit, rows.positions[distances > min(0.5 * distance, 1.0)] if distance > 0.5 else [])
    surprising = t_p_value(rows.studentized[0], solution.df_resid - 1) < 0.01
    status = grade(
        collapsed or (distance > 1 and surprising and solution.df_resid >= 10), fragile or far or sums.lone
    )
    named = collapsed or fragile
    remedy = remedies.excluding(case.fit, far or (named[0].removal.rows if named else ()))
    return InfluentialRows(
        status, distance, np.nan, float(len(fragile)), tuple(p.name for p in named), remedy, far, sums.lone
    )


def dropped_rows(case: Examined) -> DroppedRows:
    account = case.fit.design.rows.account
    size = case.stats.n_dropped / account.total
    costly = sorted((c for c in account.columns.values() if c.missing), key=lambda c: (-c.costs, -c.missing))
    imputed = case.fit.imputation.names if case.fit.imputation else []
    variables = tuple(column.reading.name for column in costly if column.reading.name not in imputed)
    remedy = remedies.without(case.fit, variables[0]) if variables else Remedy()
    if case.fit.problem.keeping_rows:
        remedy = Remedy(options={"missing": "impute"})
    return DroppedRows(
        grade(size >= 0.2, size >= 0.05), float(case.stats.n_dropped), np.nan, size, variables, remedy
    )
