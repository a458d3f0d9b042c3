"""Which covariance the options, and failing them the data, call for."""

from regreport.covariance.groups import GROUPING
from regreport.covariance.kinds import in_order
from regreport.covariance.sandwich import Errors
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.engine.summaries import Steps, Totals
from regreport.fitting.solution import Solution
from regreport.options import Options

FEWEST_PERIODS = 20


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


def _correlated_along(column: str, design: Design, solution: Solution) -> bool:
    """Whether residuals resemble those of the period before, or of the same period, beyond doubt."""
    rising, has_gaps = in_order(column, design)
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
