"""What the gaps cost a fit that kept its rows, and what dropping them cost one that did not."""

from collections.abc import Sequence

import numpy as np

from regreport.errors import RegreportError
from regreport.fitting.spaces import unique_space
from regreport.importance.ranking import rank_predictors
from regreport.inference.fit import Fit
from regreport.results.conclusions import Predictor
from regreport.results.gaps import ChangedVerdict, Gap, IfKept, Imputed


def imputed(fit: Fit) -> Imputed | None:
    if not (fit.imputation and fit.pool):
        return None
    recipe, between, gaps = fit.recipe, fit.pool.between, fit.imputation.gaps

    def lost(name: str) -> float | None:
        columns = [column for term in recipe.terms_of(name) for column in recipe.term_columns[term]]
        space = unique_space(fit.solution, columns, ())
        total = np.vdot(space @ fit.sandwich.meat, space)
        return float(np.vdot(space @ between, space) / total) if total > 0 else None

    columns = [Gap(name, count, lost(name)) for name, count in gaps.counts.items()]
    columns.sort(key=lambda gap: -gap.filled)
    return Imputed(gaps.rows, fit.pool.draws, columns, fit.imputation.unit)


def if_kept(fit: Fit, predictors: Sequence[Predictor]) -> IfKept | None:
    """Only findings count: between `small` and `unclear`, more rows would change nobody's mind."""
    if not fit.problem.keeping_rows:
        return None
    try:
        kept = Fit.of(fit.problem.keeping_rows(), fit.family)
        verdicts = {predictor.name: predictor.verdict for predictor in rank_predictors(kept).predictors}
    except RegreportError:  # the rows that were dropped need not be usable
        return None
    changes = [
        ChangedVerdict(p.name, p.verdict, verdicts[p.name])
        for p in predictors
        if p.name in verdicts and (p.verdict == "matters") != (verdicts[p.name] == "matters")
    ]
    return IfKept(kept.solution.n, changes) if changes else None
