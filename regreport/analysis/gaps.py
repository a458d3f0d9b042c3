"""What the gaps cost a fit that kept its rows, and what dropping them cost one that did not."""

import numpy as np

from regreport.errors import RegreportError
from regreport.fitting.spaces import unique_space
from regreport.importance.ranking import rank_predictors
from regreport.inference.fit import Fit
from regreport.results.conclusions import Ranking
from regreport.results.gaps import ChangedVerdict, Gap, IfKept, Imputed

TOGETHER = "matter together"
FINDINGS = {"matters", TOGETHER}


def imputed(fit: Fit) -> Imputed | None:
    if not (fit.imputation and fit.pool):
        return None
    recipe, between, gaps = fit.recipe, fit.pool.between, fit.imputation.gaps

    def lost(name: str) -> float | None:
        columns = recipe.columns_of(name)
        space = unique_space(fit.solution, columns, ())
        total = np.vdot(space @ fit.sandwich.meat, space)
        return float(np.vdot(space @ between, space) / total) if total > 0 else None

    columns = [Gap(name, count, lost(name)) for name, count in gaps.counts.items()]
    columns.sort(key=lambda gap: -gap.filled)
    return Imputed(gaps.rows, fit.pool.draws, columns, fit.imputation.unit)


def if_kept(fit: Fit, ranking: Ranking) -> IfKept | None:
    """Only findings count: between `small` and `unclear`, more rows would change nobody's mind."""
    if not fit.problem.keeping_rows:
        return None
    try:
        kept = Fit.of(fit.problem.keeping_rows())  # in which a yes or a no may gain a third value
        keeping = _verdicts(rank_predictors(kept))
    except RegreportError:  # the rows that were dropped need not be usable
        return None
    changes = [
        ChangedVerdict(name, verdict, keeping[name])
        for name, verdict in _verdicts(ranking).items()
        if keeping.get(name, verdict) != verdict and not FINDINGS.isdisjoint([verdict, keeping[name]])
    ]
    return IfKept(kept.solution.n, changes) if changes else None


def _verdicts(ranking: Ranking) -> dict[str, str]:
    in_sets = {member for together in ranking.sets for member in together.members}
    return {p.name: TOGETHER if p.name in in_sets else p.verdict for p in ranking.predictors}
