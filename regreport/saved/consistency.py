"""Version 1's checksum covers only the prediction rule, so the rest is checked against that rule."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regreport.options import CLUSTER_ERRORS, ROW_ERRORS
from regreport.prediction.rule import PredictionRule, Uncertainty
from regreport.results.checks import HeavyTails
from regreport.results.sketch import Sketch
from regreport.results.summary import InferentialSummary, Summary
from regreport.tolerances import SLACK

ERRORS = ("classical", "Newey-West", *ROW_ERRORS, *CLUSTER_ERRORS)
VERDICTS = ("matters", "small", "entangled", "unclear")


def contradictions(summary: Summary, sketch: Sketch, rule: PredictionRule) -> Iterator[str]:
    """The parts that cannot be as they were written."""
    recipe, shift, known = rule.encode.recipe, rule.encode.shift, rule.uncertainty
    if [row.name for row in summary.coefficients] != [recipe.names[column] for column in recipe.columns]:
        yield "coefficients' names"
    estimates, gross = rule.slopes.copy(), np.abs(rule.slopes)
    estimates[0] += shift[-1] - rule.slopes @ shift[:-1]
    gross[0] += abs(shift[-1]) + gross @ np.abs(shift[:-1])
    own = ~known.relations.any(axis=0) if known else np.ones(len(estimates), bool)  # `pinv` shares the rest
    written = np.array([0.0] * (not recipe.intercept) + [row.estimate for row in summary.coefficients])
    if not np.all((np.abs(written - estimates) <= SLACK * gross) | ~own):
        yield "estimates"
    for name in (*recipe.response.columns, *recipe.variables):
        column, category = sketch.columns[name], recipe.category(name)
        levels = dict(zip(category.levels, category.counts.tolist())) if category else None
        has_moments = column.kind == "category" or (column.mean is not None and (column.sd or 0) >= 0)
        if column.kind != recipe.evaluate.readings[name].kind or column.levels != levels or not has_moments:
            yield "data"
    if isinstance(summary, InferentialSummary) != bool(known):
        yield "options"
    elif isinstance(summary, InferentialSummary) and known:
        yield from _of_inference(summary, sketch, rule, known)


def _of_inference(
    summary: InferentialSummary, sketch: Sketch, rule: PredictionRule, known: Uncertainty
) -> Iterator[str]:
    stats, errors = summary.stats, summary.errors
    if _differ(
        [stats.sigma2, stats.sigma**2, stats.rss / stats.df_resid, stats.df_resid, stats.n - stats.rank],
        [known.sigma2] * 3 + [known.df_resid] * 2,
    ):
        yield "statistics"
    directions = known.basis.T.copy()
    directions[0] -= rule.encode.shift[:-1] @ known.basis.T
    classical = np.linalg.norm(directions[rule.encode.recipe.columns], axis=1) * known.sigma2**0.5
    if _differ([row.std_error for row in summary.coefficients], classical):
        yield "standard errors"
    if errors.kind not in ERRORS or (errors.groups or 0) < 0 or (errors.lags or 0) < 0:
        yield "errors"
    if not sketch.noise or _differ(sketch.noise.sd**2 * rule.typical_weight, known.sigma2):
        yield "data"
    if HeavyTails.name not in (check.name for check in summary.checks):
        yield "checks"
    if any(predictor.verdict not in VERDICTS for predictor in summary.predictors):
        yield "verdicts"


def _differ(written: Any, implied: Any) -> bool:
    """A missing number contradicts nothing."""
    return bool((np.abs(np.subtract(written, implied)) > SLACK * np.abs(implied)).any())
