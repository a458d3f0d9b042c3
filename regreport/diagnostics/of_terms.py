"""Checks of the formula: terms that it misses, and terms that it has too many of."""

from typing import TypeVar

import numpy as np

from regreport.diagnostics import remedies
from regreport.diagnostics.grading import Examined, grade
from regreport.results.checks import (
    Collinearity,
    Curvature,
    Interactions,
    Leakage,
    Overfitting,
    Remedy,
    SharedTime,
)

Missed = TypeVar("Missed", Curvature, Interactions)


def curvature(case: Examined) -> Curvature:
    return _missed(Curvature, case, variables=1)


def interactions(case: Examined) -> Interactions:
    return _missed(Interactions, case, variables=2)


def _missed(kind: type[Missed], case: Examined, variables: int) -> Missed:
    found, rest = (
        [term for term in terms if len(term.variables) == variables]
        for terms in (case.misfit.found, case.misfit.rest)
    )
    if not found + rest:
        return kind()
    best = (found + rest)[0]
    return kind(
        grade(any(term.status == "problem" for term in found), found),
        best.f,
        best.p_value,
        best.gain,
        tuple(dict.fromkeys(variable for term in found for variable in term.variables)),
        remedies.extended(case.fit, found),
        [term.variables for term in found],
        best.share,
        bool(found) and best is not case.misfit.found[0],
    )


def collinearity(case: Examined) -> Collinearity:
    worst = max((p.inflation for p in case.predictors), default=np.nan)
    overlapping = sorted((p for p in case.predictors if p.inflation >= 5), key=lambda p: -p.inflation)
    hidden = [p for p in overlapping if p.verdict == "entangled" and p.inflation >= 10]
    status = grade(hidden, overlapping or case.fit.redundant)
    named, remedy = hidden or overlapping, Remedy()
    if first := next(iter(named), None):
        by_name = {p.name: p for p in case.predictors}
        remedy = remedies.grouping(case.fit, [first, *(by_name[partner] for partner in first.partners)])
        if not first.df and not first.partners:  # it does not vary
            remedy = remedies.without(case.fit, first.variables[0])
    names = tuple(p.name for p in named)
    return Collinearity(status, worst, np.nan, worst**0.5, names, remedy, first, len(case.fit.redundant))


def shared_time(case: Examined) -> SharedTime | None:
    if not any(p.after_time for p in case.predictors):
        return None
    changed = tuple(p.name for p in case.predictors if p.confound or not p.keeps_its_size)
    return SharedTime(grade(False, changed), len(changed), np.nan, len(changed), changed)


def overfitting(case: Examined) -> Overfitting:
    stats = case.stats
    rows_each, size = stats.n / stats.rank, stats.r_squared - stats.predicted_r_squared
    status = grade(rows_each < 5 and size >= 0.25, rows_each < 20 and size >= 0.1)
    remedy = Remedy() if case.fit.family.link else Remedy(options={"penalty": "ridge"})
    return Overfitting(status, rows_each, np.nan, size, remedy=remedy)


def leakage(case: Examined) -> Leakage:
    if computed := case.computed:
        parts, explained = tuple(computed.weights), case.stats.r_squared
        return Leakage("problem", explained, np.nan, explained, parts, remedies.without(case.fit, *parts))
    best = max(case.predictors, key=lambda predictor: predictor.alone_r2, default=None)
    if best is None or not case.fit.solution.spans_constant:
        return Leakage()
    has_rivals = len(case.predictors) > 1 and case.stats.df_resid >= 10
    status = grade(has_rivals and best.alone_r2 >= 0.99, has_rivals and best.alone_r2 >= 0.95)
    return Leakage(
        status,
        best.alone_r2,
        np.nan,
        best.alone_r2,
        (best.name,) * (status != "ok"),
        remedies.without(case.fit, best.name),
    )
