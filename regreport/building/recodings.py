"""Columns that only say again what another does."""

import numpy as np

from regreport.arrays import Floats
from regreport.building.plan import Plan
from regreport.formula import calendar
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.reading.calendars import named_part
from regreport.results.choices import Choice

MOST_CODES = 30


def leave_out_date_parts(plan: Plan, fit: Fit) -> None:
    """Beside a date, whose trend and season stand in for them."""
    date = next((name for name in plan.terms if fit.design.rows.readings[name].kind == "date"), None)
    if not date:
        return
    for name in list(plan.terms):
        if name != date and (part := named_part(name)) in ("year", "quarter", "month"):
            of_date = calendar.part("year" if part == "year" else "month", fit.sample.column(date))
            if is_determined(fit.sample.column(name), of_date):
                plan.leave_out([name], f"a part of `{date}`", Choice("duplicate", date, (name,)))


def leave_out_recodings(plan: Plan, fit: Fit) -> None:
    """A full set of flags for a column's values, or its values under other labels."""
    readings = fit.design.rows.readings
    related = [name for name in plan.terms if not _is_free(fit, name)]
    distinct = {name: len(np.unique(fit.sample.column(name))) for name in related}
    for name in sorted(related, key=lambda name: readings[name].kind != "category"):
        if name not in plan.terms or distinct[name] > min(MOST_CODES, fit.solution.n / 2):
            continue
        made = [
            other
            for other in related
            if other != name and other in plan.terms and distinct[other] in (2, distinct[name])
            if is_determined(fit.sample.column(other), fit.sample.column(name))
        ]
        # Fewer flags describe its levels, and may say more than it does.
        is_full = made and sum(distinct[other] - 1 for other in made) >= distinct[name] - 1
        is_gone = is_full and plan.leave_out(
            made, f"another coding of `{name}`", Choice("duplicate", name, tuple(made))
        )
        had_flags = distinct[name] > 2 and any(distinct[other] == 2 for other in made)
        if is_gone and had_flags and readings[name].kind == "number":
            plan.terms[name] = (f"C({quote(name)})",)


def is_determined(values: Floats, by: Floats) -> bool:
    _, first, group = np.unique(by, return_index=True, return_inverse=True)
    return bool((values == values[first][group]).all())


def _is_free(fit: Fit, name: str) -> bool:
    """Whether its columns are in no exact relation with others."""
    return bool(fit.aliasing.uninvolved[fit.recipe.columns_of(name)].all())
