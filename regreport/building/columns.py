"""Choices that the columns themselves call for: codes, units, and copies of the response."""

import re
from collections import Counter

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.building.plan import Plan
from regreport.building.search import FIRM
from regreport.covariance.significance import test_spaces
from regreport.diagnostics.missed_terms import ROWS_A_COLUMN
from regreport.fitting.spaces import unique_space
from regreport.formula.expressions import quote
from regreport.gaps.imputation import known_for_one_outcome, observed
from regreport.inference.fit import Fit
from regreport.reading.screening import looks_like_codes, names_a_unit, names_no_unit, words
from regreport.results.choices import Choice

MOST_CODES = 30
ROWS_A_DESIGNED_COLUMN = 1.5
FEWEST_ITEMS = 3  # columns with the same few values, for them to be ratings on one scale
FEWEST_ROWS = 20  # for a match with the response to be no accident
EXACT = 1e-5  # of the variance, which rounding to a few digits can leave
BAND_GAP = 0.25  # standard deviations of the response, between bands that were cut from it
_CODED = re.compile(
    "diet|treat(ment)?|trt|arm|condition|variety|race|ethnic(ity)?|religion|marital|occ(upation)?|ind(ustry)?|sector"
    "|species|breed|colou?r|brand|method|season|month|mnth|quarter|qtr|weekday|dow|hour|hr|rep|zip(code)?"
    "|lot|machine|operator|product|item|panell?ist|judge|observer|assay"
)


def leave_out_constants(plan: Plan, fit: Fit) -> None:
    """A column may vary only in rows that were dropped."""
    for name in list(plan.terms):
        category = fit.recipe.category(name)
        if category and len(category.levels) < 2:
            plan.leave_out([name], "constant in the rows used", Choice("constant", name))


def leave_out_copies(plan: Plan, fit: Fit) -> None:
    """A column that only relabels the response, in order, would take all the credit."""
    rows = fit.sample.block.rows
    y = fit.recipe.evaluate(fit.recipe.response, rows)
    ranked = np.argsort(y, kind="stable")
    if fit.recipe.event:
        _leave_out_sources(plan, fit, y == fit.recipe.event.value)
    if len(y) < FEWEST_ROWS or len(np.unique(y)) < 10:
        return
    for name in list(plan.terms):
        order = ranked[~np.isnan(observed(name, rows)[ranked])]
        x, kind = fit.sample.column(name)[order], fit.design.rows.readings[name].kind
        steps = np.diff(x)
        ends = np.flatnonzero(steps)
        distinct = len(np.unique(x)) if kind == "category" else len(ends) + 1
        is_sorted = (
            len(ends) + 1 == distinct if kind == "category" else (steps >= 0).all() or (steps <= 0).all()
        )
        gaps = np.diff(y[order])[ends]
        if not is_sorted or not len(ends) or not gaps.all() or kind == "date":
            continue
        if distinct > 0.9 * len(np.unique(y[order])) and kind == "number" and _is_function(x, y[order]):
            plan.leave_out([name], "the response in another form", Choice("copy", name))
        elif distinct <= MOST_CODES and gaps.max() < BAND_GAP * y.std() and distinct < len(y) / 5:
            plan.leave_out([name], "a band of the response", Choice("band", name))


def _leave_out_sources(plan: Plan, fit: Fit, events: Bools) -> None:
    """A yes or no that was cut from an amount leaves no gap in it, as two true kinds would."""
    for name in plan.amounts() if min(events.sum(), (~events).sum()) >= FEWEST_ROWS / 2 else []:
        x = fit.sample.column(name)
        gap = max(x[events].min() - x[~events].max(), x[~events].min() - x[events].max())
        if 0 < gap < BAND_GAP * x.std():
            plan.leave_out([name], "what the response was cut from", Choice("source", name))


def _is_function(x: Floats, y: Floats) -> bool:
    """Two series that both keep rising are in the same order too, so it takes an exact form."""
    with np.errstate(all="ignore"):
        pairs = ((x, y), (x, np.log(y)), (np.log(x), y), (x, np.log1p(y)), (x, y * y), (x * x, y), (x, 1 / y))
        return any(np.corrcoef(*pair)[0, 1] ** 2 > 1 - EXACT for pair in pairs)


def leave_out_aftermath(plan: Plan) -> None:
    for name in known_for_one_outcome(plan.problem.design):
        plan.leave_out([name], "recorded for only one value of the response", Choice("aftermath", name))


def make_room(plan: Plan) -> None:
    """Where there are more coefficients than rows, leave out the widest categories until half are left."""
    recipe, rows = plan.problem.design.recipe, plan.problem.design.rows.n
    widths = {name: len(recipe.columns_of(name)) for name in plan.terms}
    if (columns := len(recipe.names)) < rows:
        return
    for name in sorted(widths, key=lambda name: -widths[name]):
        is_needed = columns > rows / 2 and widths[name] > rows / ROWS_A_COLUMN / 2
        if is_needed and plan.leave_out([name], "too many levels for the rows", Choice("wide", name)):
            columns -= widths[name]


def leave_out_units(plan: Plan, fit: Fit) -> None:
    """A unit's number is no amount, and its dummies would hide whatever is constant within it."""
    unit = fit.structure.unit
    for name in list(plan.terms):
        if name in plan.amounts():
            distinct = len(np.unique(values := fit.sample.observed(name)))
            if names_a_unit(name):
                is_unit = name == unit or (distinct > MOST_CODES and _is_whole(values))
            else:
                is_unit = name == unit and (fit.structure.is_panel or not _has_a_slope(fit, name))
        else:
            is_unit = name == unit and any(
                _is_constant_within(fit, other, name) for other in plan.terms if other != name
            )
        if is_unit:
            plan.leave_out([name], "the unit", Choice("unit", name))


def _has_a_slope(fit: Fit, name: str) -> bool:
    """Rows that share a dose may depend on each other, but a mere label has no firm effect in its order."""
    space = unique_space(fit.solution, fit.recipe.columns_of(name), [])
    return test_spaces(fit.sandwich, [space])[0].p_value < FIRM


def _is_constant_within(fit: Fit, name: str, unit: str) -> bool:
    pairs = np.unique(fit.sample.observed(unit, name), axis=1)
    return len(np.unique(pairs[0])) == len(pairs[0])


def read_codes_as_categories(plan: Plan, fit: Fit) -> None:
    columns, width = fit.design.rows.account.columns, len(fit.recipe.names)
    amounts = plan.amounts()
    ranges = Counter((columns[name].low, columns[name].high) for name in amounts)
    for name in amounts:
        values, low, high = fit.sample.observed(name)[0], columns[name].low, columns[name].high
        if not _is_whole(values) or not 3 <= len(counts := np.unique_counts(values).counts) <= MOST_CODES:
            continue
        said = [word for word in words(name) if not word.isdigit()]
        is_named = names_a_unit(name) or (len(said) == 1 and bool(_CODED.fullmatch(said[0])))
        is_amount = ranges[low, high] >= FEWEST_ITEMS or names_no_unit(name)
        # An experiment's blocks and treatments are laid out evenly, and it has few rows by design.
        rows_a_column = ROWS_A_DESIGNED_COLUMN if is_named and not np.ptp(counts) else ROWS_A_COLUMN
        if width + len(counts) - 2 > fit.solution.n / rows_a_column:
            continue
        if is_named or (looks_like_codes(name, values, low, high) and not is_amount):
            plan.enter(Choice("category", name, terms=(f"C({quote(name)})",)))
            width += len(counts) - 2


def _is_whole(values: Floats) -> bool:
    return not (values % 1).any()
