"""Choices that the columns themselves call for: codes, and copies of the response."""

import re
from collections import Counter
from itertools import pairwise, starmap

import numpy as np

from regreport.arrays import Bools, Floats, are_whole
from regreport.building.plan import Plan
from regreport.building.recodings import MOST_CODES
from regreport.diagnostics.missed_terms import ROWS_A_COLUMN
from regreport.formula.expressions import quote
from regreport.gaps.imputation import known_for_one_outcome, observed
from regreport.inference.fit import Fit
from regreport.reading.screening import looks_like_codes, names_a_unit, names_no_unit, words
from regreport.results.choices import Choice

ROWS_A_DESIGNED_COLUMN = 1.5
NARROW = 10  # columns of a category that is kept, however few the events
FEWEST_ITEMS = 3  # columns with the same few values, for them to be ratings on one scale
FEWEST_ROWS = 20  # for a match with the response to be no accident
EXACT = 1e-5  # of the variance, which rounding to a few digits can leave
BAND_GAP = 0.25  # standard deviations of the response, between bands that were cut from it
VALLEY = 2.0  # how much thinner the values lie between two true kinds than within either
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
        if not is_sorted or not len(ends) or not np.diff(y[order])[ends].all() or kind == "date":
            continue
        if distinct > 0.9 * len(np.unique(y[order])) and kind == "number" and _is_function(x, y[order]):
            plan.leave_out([name], "the response in another form", Choice("copy", name))
        elif distinct <= MOST_CODES and distinct < len(y) / 5 and _were_cut(np.split(y[order], ends + 1)):
            plan.leave_out([name], "a band of the response", Choice("band", name))


def _leave_out_sources(plan: Plan, fit: Fit, events: Bools) -> None:
    for name in plan.amounts() if min(events.sum(), (~events).sum()) >= FEWEST_ROWS / 2 else []:
        x = fit.sample.column(name)
        low, high = sorted((x[events], x[~events]), key=np.min)
        if low.max() < high.min() and _were_cut([np.sort(low), np.sort(high)]):
            plan.leave_out([name], "what the response was cut from", Choice("source", name))


def _were_cut(bands: list[Floats]) -> bool:
    """Of sorted values. A cut leaves no gap in them, while true kinds thin out where they meet."""

    def thinning(low: Floats, high: Floats) -> float:
        near = max(min(len(low), len(high)) // 4, 1)
        within = [np.ptp(np.quantile(band, [0.25, 0.75])) / (len(band) / 2) for band in (low, high)]
        between = (high[near - 1] - low[-near]) / (2 * near - 1)
        return float(between / max(within)) if min(within) else 0.0  # a heap on one value is no kind

    gap = max(high[0] - low[-1] for low, high in pairwise(bands))
    is_thin = np.median([*starmap(thinning, pairwise(bands))]) > VALLEY
    return bool(gap < BAND_GAP * np.concatenate(bands).std() and not is_thin)


def _is_function(x: Floats, y: Floats) -> bool:
    """Two series that both keep rising are in the same order too, so it takes an exact form."""
    with np.errstate(all="ignore"):
        pairs = ((x, y), (x, np.log(y)), (np.log(x), y), (x, np.log1p(y)), (x, y * y), (x * x, y), (x, 1 / y))
        return any(np.corrcoef(*pair)[0, 1] ** 2 > 1 - EXACT for pair in pairs)


def leave_out_aftermath(plan: Plan) -> None:
    for name in known_for_one_outcome(plan.problem.design):
        plan.leave_out([name], "recorded for only one value of the response", Choice("aftermath", name))


def make_room(plan: Plan) -> None:
    """Where there are more coefficients than rows, leave out the widest categories until half are left.

    A yes or a no has only as much to say as its rarer value, which then bars a category of many levels.
    """
    design = plan.problem.design
    recipe, rows, narrow = design.recipe, float(design.rows.n), 0
    widths = {name: len(recipe.columns_of(name)) for name in plan.terms}
    if (columns := len(recipe.names)) < rows and recipe.event and max(widths.values()) > NARROW:
        events = design.rows.stream.fold(lambda chunk: recipe.responses(chunk).sum())
        rows, narrow = min(events, rows - events), NARROW
    if columns < rows:
        return
    for name in sorted(widths, key=lambda name: -widths[name]):
        is_needed = columns > rows / 2 and widths[name] > max(rows / ROWS_A_COLUMN / 2, narrow)
        if is_needed and plan.leave_out([name], "too many levels for the rows", Choice("wide", name)):
            columns -= widths[name]


def read_codes_as_categories(plan: Plan, fit: Fit) -> None:
    columns, width = fit.design.rows.account.columns, len(fit.recipe.names)
    amounts = plan.amounts()
    ranges = Counter((columns[name].low, columns[name].high) for name in amounts)
    for name in amounts:
        values, low, high = fit.sample.observed(name)[0], columns[name].low, columns[name].high
        if not are_whole(values) or not 3 <= len(counts := np.unique_counts(values).counts) <= MOST_CODES:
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
