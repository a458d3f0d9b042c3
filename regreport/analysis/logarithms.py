"""A second look, in logarithms, where a few huge values leave the leading predictor without a verdict."""

import numpy as np

from regreport.arrays import Floats
from regreport.diagnostics.missed_terms import WIDE_RANGE, is_worth_logging
from regreport.errors import RegreportError
from regreport.formula.expressions import quote
from regreport.importance.ranking import rank_predictors
from regreport.inference.fit import Fit
from regreport.results.conclusions import InLogs, Ranking

SKEWED = 1.0  # half that of an exponential distribution
FIRM = 0.02  # the first look spends little of its level on a response this skewed
LEADING = 0.05  # the share of R² that is worth a second look


def in_logs(fit: Fit, ranking: Ranking) -> InLogs | None:
    """It takes firm evidence, so that looking twice adds little to the false findings."""
    asked = [
        p for p in ranking.predictors if p.role == "focus" or (p.role != "block" and not fit.options.focus)
    ]
    found = {p.name for p in ranking.predictors if p.verdict == "matters"}
    found |= {member for together in ranking.sets for member in together.members}
    if not asked or asked[0].name in found or asked[0].confound or asked[0].shapley_r2 < LEADING:
        return None
    response = fit.recipe.response
    if fit.family.link or fit.pool or response.operation != "column" or not _is_skewed(fit, response.value):
        return None
    formula = _formula(fit)
    try:
        logged = rank_predictors(Fit.of(fit.problem.rewritten(formula)))
    except RegreportError:
        return None
    wanted = {predictor.name for predictor in asked} - found
    clear = [
        p.name
        for p in logged.predictors
        if p.name in wanted and p.verdict == "matters" and p.adjusted_p_value < FIRM
    ]
    return InLogs(formula, clear) if clear else None


def _formula(fit: Fit) -> str:
    """A skewed predictor that is in no interaction gives up all its terms for its logarithm."""
    recipe, formula = fit.recipe, fit.problem.formula
    crossed = {name for names in recipe.term_variables if len(names) > 1 for name in names}
    skewed = {
        n for n in recipe.variables if n not in crossed and not recipe.category(n) and _is_skewed(fit, n)
    }
    terms = (
        (_logged(fit, min(names)),) if names & skewed else tuple(factor.text for factor in term)
        for term, names in zip(formula.terms, recipe.term_variables)
    )
    text = formula.written(dict.fromkeys(terms))
    return f"{_logged(fit, recipe.response.value)}{text.removeprefix(recipe.response.text)}"


def _is_skewed(fit: Fit, name: str) -> bool:
    """Zeros are no bar if the values reach well above the one that `log1p` adds."""
    column = fit.design.rows.account.columns[name]
    is_wide = is_worth_logging(fit, name) or (column.low == 0 and column.high > WIDE_RANGE)
    return is_wide and column.reading.kind == "number" and _skewness(fit.sample.column(name)) > SKEWED


def _logged(fit: Fit, name: str) -> str:
    return f"{'log' if fit.design.rows.account.columns[name].low else 'log1p'}({quote(name)})"


def _skewness(values: Floats) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
