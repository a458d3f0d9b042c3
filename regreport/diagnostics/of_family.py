"""Checks of what a family assumes: the right means, the right variance, and enough events."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from regreport.arrays import Floats, are_whole
from regreport.covariance.significance import test_spaces
from regreport.diagnostics.grading import Examined, grade
from regreport.diagnostics.residuals import binned
from regreport.distributions import chi2_p_value, holm
from regreport.engine.summaries import Totals
from regreport.errors import RegreportError
from regreport.importance.players import Place, players_of
from regreport.inference.fit import Fit
from regreport.inference.naming import spelling
from regreport.inference.refitting import refit
from regreport.results.checks import Calibration, CountResponse, FewEvents, Overdispersion, Remedy, Separation

CALIBRATION_BINS = 10
FEW_EVENTS, TOO_FEW_EVENTS = 10, 3  # for each coefficient
OVERDISPERSED = 1.5
MOST, NEARLY_ALL = 0.5, 0.8  # of the deviance; with less explained, separation is of a few rows only
SKEWED = 2.0  # standard deviations; a count whose mean is further from zero behaves like any amount
IMPOSSIBLE = 0.05  # of the rows, with a negative prediction
FIRM, ABSENT = 0.01, 0.2  # adjusted p-values, between which two models do not clearly disagree


def calibration(case: Examined) -> Calibration:
    """Hosmer and Lemeshow's comparison, with the variance that the rows show where that is the larger."""
    bins, scale = binned(case.fit, CALIBRATION_BINS), case.fit.recipe.scale
    if len(bins.fitted) < 3:
        return Calibration()
    gaps, mean = bins.observed - bins.fitted, float(bins.shares @ bins.observed)
    statistic = float(np.square(gaps / bins.errors).sum())
    p_value = chi2_p_value(statistic, len(gaps) - 2)
    size = float(bins.shares @ np.abs(gaps)) / (min(mean, 1 - mean) if scale.in_points else mean)
    worst = int(np.abs(gaps / bins.errors).argmax())
    is_independent = not case.fit.sandwich.errors.groups  # or else the test overstates the evidence
    status = grade(p_value < 0.001 and size >= 0.2 and is_independent, p_value < 0.005 and size >= 0.1)
    return Calibration(
        status,
        statistic,
        p_value,
        size,
        fitted=float(bins.fitted[worst]),
        observed=float(bins.observed[worst]),
    )


def overdispersion(case: Examined) -> Overdispersion:
    stats, is_classical = case.stats, case.fit.options.robust is None
    p_value = chi2_p_value(case.fit.quality.deviance, stats.df_resid)
    is_over = p_value < 0.01 and stats.sigma2 >= OVERDISPERSED
    remedy = Remedy(options={"robust": "auto"} if is_classical else {})
    return Overdispersion(
        grade(is_over and is_classical, is_over), stats.sigma2, p_value, stats.sigma2**0.5, remedy=remedy
    )


def few_events(case: Examined) -> FewEvents | None:
    fit, likelihood = case.fit, case.fit.quality.likelihood
    if not likelihood or not likelihood.is_whole:
        return None
    share = min(likelihood.mean, 1 - likelihood.mean) if fit.recipe.scale.in_points else likelihood.mean
    events = (
        share * likelihood.weight / (1 if fit.options.weights is None else likelihood.weight / case.stats.n)
    )
    each = events / max(case.stats.rank - fit.solution.spans_constant, 1)
    return FewEvents(grade(each < TOO_FEW_EVENTS, each < FEW_EVENTS), events, np.nan, each)


def separation(case: Examined) -> Separation:
    fit, recipe = case.fit, case.fit.recipe
    if not (columns := set(fit.quality.separated)):
        return Separation()
    terms = [term for term, own in enumerate(recipe.term_columns) if not columns.isdisjoint(own)]
    involved = [name for name in recipe.subjects if any(name in recipe.term_variables[t] for t in terms)]
    levels = [(name, *pure) for name in involved for pure in _pure_levels(fit, name)]
    is_suspect = case.stats.r_squared >= (NEARLY_ALL if levels else MOST)
    named = tuple(dict.fromkeys(name for name, _, _ in levels)) or tuple(involved)
    return Separation(grade(is_suspect, True), float(len(columns)), np.nan, np.nan, named, levels=levels)


def _pure_levels(fit: Fit, variable: str) -> list[tuple[str, bool]]:
    """Those in which the event never happens or always does, each with whether it does."""
    recipe, setting = fit.recipe, fit.design.rows.account.columns.get(variable)
    if not recipe.category(variable) and not (setting and (setting.low, setting.high) == (0, 1)):
        return []
    if not recipe.category(variable) and not np.isin(fit.sample.column(variable), (0, 1)).all():
        return []
    values, (events, rows) = fit.design.rows.stream.fold(
        lambda chunk: Totals.of(
            recipe.values_of(variable, chunk), np.array([recipe.responses(chunk), np.ones(len(chunk))])
        )
    ).compact()
    pure = (events == 0) | ((events == rows) & recipe.scale.in_points)
    return [(spelling(fit, variable)(value), bool(count)) for value, count in zip(values[pure], events[pure])]


def count_response(case: Examined) -> CountResponse | None:
    """Only for a skewed count that reaches zero, and whose family was left to us."""
    fit, sample = case.fit, case.fit.sample
    y = fit.recipe.responses(sample.block.rows)
    is_count = fit.diagnostics.response.low < 0.5 and y.min() == 0 and are_whole(y) and y.max() > 1
    if not is_count or fit.options.family != "auto" or fit.recipe.response.operation != "column":
        return None
    if not case.predictors or case.computed or fit.solution.is_exact or y.mean() > SKEWED * y.std():
        return None
    with suppress(RegreportError):
        problem = replace(fit.problem, design=sample.design)
        straight = fit if sample.is_whole else refit(fit, problem)
        encode = replace(sample.design.encode, recipe=replace(fit.recipe, family="poisson"))
        poisson = Fit.of(replace(problem, design=replace(sample.design, encode=encode)), told=fit.structure)
        low, high = np.sort([_adjusted_p_values(straight), _adjusted_p_values(poisson)], axis=0)
        players = players_of(fit.recipe, fit.options.groups)
        differing = tuple(p.name for p, differs in zip(players, (low < FIRM) & (high > ABSENT)) if differs)
        negative = float(np.mean(sample.rows.fitted < 0))
        before, after = (np.square(each.sample.rows.residual).mean() for each in (straight, poisson))
        gain = float(1 - after / before)
        status = grade(False, (differing or negative >= IMPOSSIBLE) and gain > 0)
        remedy = Remedy(options={"family": "poisson"})
        return CountResponse(status, negative, np.nan, gain, differing * (status != "ok"), remedy)
    return None


def _adjusted_p_values(fit: Fit) -> Floats:
    players = players_of(fit.recipe, fit.options.groups)
    spaces = [Place(player, fit.solution, fit.aliasing).space for player in players]
    return holm(np.array([test.p_value for test in test_spaces(fit.sandwich, spaces)]))
