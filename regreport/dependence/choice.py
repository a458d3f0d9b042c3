"""Which covariance the options, and failing them the data, call for."""

from regreport.covariance.kinds import in_order
from regreport.design.matrices import Block
from regreport.engine.summaries import Steps, Totals
from regreport.fitting.quality import Solved
from regreport.options import Options
from regreport.results.errors import Errors
from regreport.tolerances import SLACK

FEWEST_PERIODS = 20


MATERIAL_CORRELATION = 0.2


def choose_errors(solved: Solved, options: Options) -> Errors:
    if options.robust is None:
        return Errors("classical")
    if options.cluster:
        return Errors(
            options.robust.replace("HC", "CR"), options.cluster[0], also_by=(*options.cluster, None)[1]
        )
    if options.time or options.lags is not None:
        return Errors("Newey-West", options.time, lags=options.lags)
    if options.auto_time and options.robust == "HC3" and solved.quality.deviance:
        for calendar in solved.design.rows.calendars:
            if _correlated_along(calendar, solved):
                return Errors("Newey-West", calendar, automatic=True)
    return Errors(options.robust)


def _correlated_along(column: str, solved: Solved) -> bool:
    """Whether residuals resemble those of the period before, or of the same period, beyond doubt."""
    design, solution, quality = solved
    rising, has_gaps = in_order(column, design)
    if has_gaps:
        return False

    def by_period(block: Block) -> Totals:
        return Totals.of(block.rows.columns[column], solution.residuals(block)[None])

    if rising:
        steps = design.fold(lambda block: Steps.of(solution.residuals(block)))
        periods, squares = solution.n, quality.deviance
    else:
        sums = design.fold(by_period, grouped=True).compact()[1][0]
        steps = Steps.of(sums)
        periods = len(sums)
        squares = float(sums @ sums)
    if periods < FEWEST_PERIODS or squares < SLACK * quality.deviance:
        return False
    between, within = 1 - steps.squares / (2 * squares), squares / quality.deviance - 1
    return bool(
        between > max(MATERIAL_CORRELATION, 3 / periods**0.5) or within > max(0.5, 4 * (2 / periods) ** 0.5)
    )
