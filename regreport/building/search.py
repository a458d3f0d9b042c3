"""Seasons and curves. The response calls for these, so each needs firm evidence to keep the error rate."""

from collections.abc import Iterator, Sequence

import numpy as np

from regreport.building.gaps import seen_without_imputing
from regreport.building.plan import Plan
from regreport.diagnostics.misfit import find_misfit
from regreport.diagnostics.missed_terms import ROWS_A_COLUMN, Candidate, MissedTerm
from regreport.errors import RegreportError
from regreport.formula import calendar
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.inference.tables import stats
from regreport.results.choices import Choice

FIRM = 0.005  # after adjusting for all that was tried
LARGE = 0.2  # of the remaining error
FEW_ROWS = 5000
PARTS = {"year": "month", "week": "weekday", "day": "hour"}  # the part of a date that shows each season


def add_shapes(plan: Plan, fit: Fit) -> None:
    """A season can hide a curve, and a trend that bends can hide a season."""
    time = fit.structure.time.columns if fit.structure.time else ()
    _add_curves(plan, _add_seasons(plan, fit), time)
    if any(choice.kind == "curve" and choice.variable in time for choice in plan.choices):
        _add_seasons(plan, plan.trial())


def _add_seasons(plan: Plan, fit: Fit) -> Fit:
    """Returns a fit of the plan as it then stands."""
    found = _firm(fit, [], list(_seasons(plan, fit)))
    for term in found:
        date = fit.structure.time.columns[0] if fit.structure.time else ""
        plan.enter(Choice("season", date, terms=term.adds), (*plan.terms[date], *term.adds))
    return plan.trial() if found else fit


def _add_curves(plan: Plan, fit: Fit, time: Sequence[str]) -> None:
    """A spline that falls far short gets more knots, but not one in time, which would absorb real effects."""
    readings = fit.design.rows.readings
    found = _firm(fit, [name for name in plan.terms if not readings[name].places], [])
    found = seen_without_imputing(fit, found)
    fit = _add_those_that_predict(plan, fit, found)
    bent = [
        choice.variable for choice in plan.choices if choice.kind == "curve" and choice.variable not in time
    ]
    _add_those_that_predict(plan, fit, [term for term in _firm(fit, bent, []) if term.status == "problem"])


def _add_those_that_predict(plan: Plan, fit: Fit, found: Sequence[MissedTerm]) -> Fit:
    """In a small table a curve can merely chase its outermost rows, which left-out error shows."""
    is_small = fit.solution.n <= FEW_ROWS
    for term in found:
        (name,), before = term.variables, (dict(plan.terms), list(plan.choices))
        terms = [*(term.replaces.get(old, old) for old in plan.terms[name]), *term.adds]
        plan.choices = [
            choice for choice in plan.choices if (choice.kind, choice.variable) != ("curve", name)
        ]
        plan.enter(
            Choice("curve", name, terms=tuple(dict.fromkeys([*term.replaces.values(), *term.adds]))), terms
        )
        try:
            problem = plan.as_problem()  # which may find no room for a spline's knots
            if is_small and _left_out_error(trial := Fit.of(problem).unpooled) >= _left_out_error(fit):
                plan.terms, plan.choices = before
            elif is_small:
                fit = trial
        except RegreportError:
            plan.terms, plan.choices = before
    return plan.trial() if found and not is_small else fit


def _left_out_error(fit: Fit) -> float:
    return stats(fit).loo_rmse if fit.family.link else fit.diagnostics.press


def _firm(fit: Fit, amounts: list[str], others: list[Candidate]) -> list[MissedTerm]:
    spare, firm = (fit.solution.df_resid + fit.solution.rank) / ROWS_A_COLUMN - fit.solution.rank, []
    for term in find_misfit(fit, amounts, others).found if amounts or others else []:
        spare -= term.columns
        # Slow noise makes the test cautious, though it cannot imitate a large season.
        is_large_season = bool(others) and term.p_value < 10 * FIRM and term.share >= LARGE
        if (term.p_value < FIRM or is_large_season) and spare >= 0:
            firm.append(term)
    return firm


def _seasons(plan: Plan, fit: Fit) -> Iterator[Candidate]:
    time = fit.structure.time
    if not time or (date := time.columns[0]) not in plan.terms:
        return
    times, kind = fit.sample.column(date), fit.design.rows.readings[date].kind
    parts = {}
    if time.parts == ("date",):
        parts = {PARTS[season]: calendar.part(PARTS[season], times) for season in fit.structure.seasons}
    elif time.parts == ("year",) and kind == "number" and "year" in fit.structure.seasons:
        parts = {"month": calendar.month_of_year(times)}
    for part, values in parts.items():
        if len(levels := np.unique(values)) > 1 and np.isfinite(levels).all():
            term = f"{part}({quote(date)})"
            yield MissedTerm((term,), (term,)), 1.0 * (values == levels[1:, None])
