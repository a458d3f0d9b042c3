"""Fits that allow for time: one to a whitened series, and one within periods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.absorption.fitting import fit_within
from regreport.arrays import Bools, Floats
from regreport.covariance.kinds import make_sandwich
from regreport.covariance.significance import Test, test_spaces
from regreport.design.blocks import Design, Values
from regreport.design.building import learn_recipe
from regreport.engine.chunks import Chunk
from regreport.engine.stream import Stream
from regreport.fitting.families import GAUSSIAN
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import unique_space
from regreport.formula.expressions import column
from regreport.formula.parsing import Formula
from regreport.options import DEFAULTS
from regreport.reading.accounts import Account
from regreport.reading.calendars import Calendar
from regreport.reading.readings import Reading
from regreport.reading.rows import Rows
from regreport.results.errors import Errors

Predictors = Mapping[str, Sequence[int]]  # each one's design columns
PERIOD = " period"  # the names of columns are trimmed, so none is this


class Effect(NamedTuple):
    p_value: float
    estimate: float = np.nan  # for one column
    error: float = np.nan  # and its standard error, as the test has it
    df: float = np.nan


def effects(refit: Solved, errors: Errors, predictors: Predictors) -> dict[str, Effect]:
    """Of each predictor that can be tested."""
    solution = refit.solution
    if not predictors or not refit.quality.deviance:
        return {}
    spaces = list(spaces_of(solution, predictors).values())
    return {
        name: _of_column(solution, own[0], test) if len(own) == 1 else Effect(test.p_value)
        for (name, own), test in zip(predictors.items(), test_spaces(make_sandwich(refit, errors), spaces))
        if np.isfinite(test.p_value)
    }


def _of_column(solution: Solution, column: int, test: Test) -> Effect:
    error = np.linalg.norm(solution.directions[column]) * test.spread.trace**0.5
    return Effect(test.p_value, float(solution.estimates[column]), float(error), test.spread.df)


def spaces_of(solution: Solution, predictors: Predictors) -> dict[str, Floats]:
    others = range(1, len(solution.shift) - 1)
    return {name: unique_space(solution, own, others) for name, own in predictors.items()}


def solve(x: Floats, y: Floats) -> Solved:
    """Least squares through the origin. Row j of `x` is design column j + 1."""
    names = [f"x{place}" for place in range(len(x))]
    chunk = Chunk(np.arange(len(y)), dict(zip([*names, "y"], [*x, y])))
    readings = {name: Reading(name) for name in chunk.columns}
    rows = Rows(Stream.of([chunk]), len(y), chunk, readings, Account(None, len(y), {}, {}, []))
    formula = Formula("y ~ 0 + .", column("y"), [(column(name),) for name in names], False)
    return GAUSSIAN.fit(Design.of(rows, learn_recipe(formula, rows, {}, len(x), {}), None), DEFAULTS)


def within_periods(design: Design, calendar: Calendar, times: Floats, means: Floats, varies: Bools) -> Solved:
    """The fit with an effect for each period. `means` are those of the columns as written."""
    changed = design.changed(partial(_centre, calendar, times, means, varies))
    return GAUSSIAN.fit(
        replace(changed, encode=replace(changed.encode, shift=0 * design.encode.shift)), DEFAULTS
    )


def absorbing_periods(solved: Solved, calendar: Calendar) -> Solved:
    """The same, for a fit that has absorbed effects already: the periods join them."""
    design, absorbed = solved.design, solved.solution.absorbed
    assert absorbed
    stream = design.rows.stream.then(partial(_with_periods, calendar))
    changes = tuple(change for change in design.encode.changes if change is not absorbed)
    plain = Design(replace(design.rows, stream=stream), replace(design.encode, changes=changes))
    return fit_within(plain, [*absorbed.names, PERIOD], GAUSSIAN, DEFAULTS)


def _with_periods(calendar: Calendar, rows: Chunk[Floats]) -> Chunk[Floats]:
    return Chunk(rows.positions, {**rows.columns, PERIOD: period_keys(calendar, rows)})


def period_keys(calendar: Calendar, rows: Chunk[Floats]) -> Floats:
    """Rows without a time make one period more, after the last."""
    return np.nan_to_num(calendar(rows), nan=np.inf)


def _centre(calendar: Calendar, times: Floats, means: Floats, varies: Bools, values: Values) -> Values:
    matrix = (values.matrix - means[:, np.searchsorted(times, period_keys(calendar, values.rows))]) * varies[
        :, None
    ]
    matrix[0] = 1.0
    return values._replace(matrix=matrix)
