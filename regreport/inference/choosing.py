"""Which covariance the options, and failing them the data, call for."""

from dataclasses import replace

import numpy as np

from regreport.data.summaries import Steps, Totals
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.fitting.solution import Solution
from regreport.inference.clustered import Clustered
from regreport.inference.groups import GROUPING
from regreport.inference.heteroskedastic import Heteroskedastic
from regreport.inference.sandwich import Errors, Sandwich
from regreport.inference.serial import Periodic, Serial
from regreport.options import Options

FEWEST_PERIODS, MOST_PERIODS = 20, 200_000
MATERIAL_CORRELATION = 0.2


def choose_errors(design: Design, solution: Solution, options: Options) -> Errors:
    if options.robust is None:
        return Errors("classical")
    if options.cluster:
        return Errors(options.robust.replace("HC", "CR"), options.cluster)
    if options.time or options.lags is not None:
        return Errors("Newey-West", options.time, lags=options.lags)
    if options.auto_time and options.robust == "HC3" and solution.rss:
        for calendar in design.rows.calendars:
            if _correlated_along(calendar, design, solution):
                return Errors("Newey-West", calendar, automatic=True)
    return Errors(options.robust)


def make_sandwich(design: Design, solution: Solution, errors: Errors) -> Sandwich:
    if errors.kind != "Newey-West":
        kinds = {"HC": Heteroskedastic, "CR": Clustered}
        return kinds.get(errors.kind[:2], Sandwich)(design, solution, errors)
    # A sum for each period takes memory, which a long series that is in order can do without.
    in_row_order = not errors.by or (solution.n > MOST_PERIODS and _in_order(errors.by, design)[0])
    return (Serial if in_row_order else Periodic)(design, solution, errors)


def remake(sandwich: Sandwich, design: Design, solution: Solution) -> Sandwich:
    """The same kind of covariance for a fit to fewer rows, which may have fewer periods."""
    errors = sandwich.errors
    lags = errors.lags and min(errors.lags, max((errors.groups or 0) - 6, 0))
    return type(sandwich)(design, solution, replace(errors, lags=lags))


def _in_order(column: str, design: Design) -> tuple[bool, bool]:
    """Whether the column rises strictly down the table, and whether it has gaps."""
    steps = design.rows.stream.fold(lambda chunk: Steps.of(chunk.columns[column]))
    return steps.rising, bool(np.isnan(steps.squares))


def _correlated_along(column: str, design: Design, solution: Solution) -> bool:
    """Whether residuals resemble those of the period before, or of the same period, beyond doubt."""
    rising, has_gaps = _in_order(column, design)
    if has_gaps:
        return False

    def by_period(block: Block) -> Totals:
        return Totals.of(block.rows.columns[column], solution.residuals(block)[None])

    if rising:
        steps = design.fold(lambda block: Steps.of(solution.residuals(block)))
        periods, squares = solution.n, solution.rss
    else:
        sums = design.fold(by_period, GROUPING).compact()[1][0]
        steps = Steps.of(sums)
        periods = len(sums)
        squares = float(sums @ sums)
    if periods < FEWEST_PERIODS or squares < 1e-6 * solution.rss:
        return False
    between, within = 1 - steps.squares / (2 * squares), squares / solution.rss - 1
    return bool(
        between > max(MATERIAL_CORRELATION, 3 / periods**0.5) or within > max(0.5, 4 * (2 / periods) ** 0.5)
    )
