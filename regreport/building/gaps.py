"""A curve must show in values that were observed, as well as in the completed table.

Neither is enough alone. Imputed values bend when the predictors are related in a way that the imputation
model misses, and complete rows bend when the response decides which rows are complete.
"""

from dataclasses import replace

from regreport.diagnostics.misfit import find_misfit
from regreport.diagnostics.missed_terms import MissedTerm
from regreport.errors import RegreportError
from regreport.gaps.imputation import as_read
from regreport.inference.fit import Fit
from regreport.reading.keeping import has_gap

CONFIRMED = 0.02  # lenient, as the completed table has made the case firmly already
SPARE_ROWS = 20
MOST_LOST = 0.8  # of the rows; past it, only gaps in the curve's own variable rule a row out


def seen_without_imputing(fit: Fit, curves: list[MissedTerm]) -> list[MissedTerm]:
    rows = as_read(fit.sample.block.rows)
    gappy = has_gap(fit.recipe.variables, rows)
    if not gappy.any():
        return curves

    def is_seen(curve: MissedTerm) -> bool:
        is_ample = gappy.mean() <= MOST_LOST and (~gappy).sum() >= fit.solution.rank + SPARE_ROWS
        kept = fit.sample.block.rows[~(gappy if is_ample else has_gap(curve.variables, rows))]
        if len(kept) <= fit.solution.rank:
            return False
        options = replace(fit.options, aliased="drop", solver="direct")
        problem = replace(fit.problem, design=fit.problem.design.only(kept), options=options)
        try:
            misfit = find_misfit(Fit.of(problem, fit.family, fit.structure), curve.variables, [])
        except RegreportError:  # too little varies in these rows to show anything
            return False
        return any(term.p_value < CONFIRMED for term in (*misfit.found, *misfit.rest))

    return list(filter(is_seen, curves))
