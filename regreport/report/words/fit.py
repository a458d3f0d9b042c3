"""How well a model fits, and what a reader must know of its rows."""

import math
import re
from collections.abc import Iterator

from regreport.report.formats import count, name, names, number, percent
from regreport.report.words.amounts import event, size
from regreport.results.conclusions import Computed, Conclusions
from regreport.results.scale import Scale
from regreport.results.setting import Setting
from regreport.results.statistics import LikelihoodStats

OVERFITTED = 0.15  # R² that is lost on rows left out
MANY_LOST = 0.2  # of the rows


def how_well(found: Conclusions) -> str:
    stats, errors, response = found.stats, found.errors, name(found.setting.scale.response)
    if found.likelihood:
        return _how_well_it_tells(found, found.likelihood)
    if not stats.rss:
        return f"The fit is perfect: the predictors reproduce {response} exactly, leaving no noise to test."
    variation = f"of the variation in {response}{'' if found.spans_constant else ' about zero'}"
    fits = f"The model accounts for {percent(stats.r_squared)} {variation}"
    if stats.r_squared - stats.predicted_r_squared >= OVERFITTED:
        left_out = percent(stats.predicted_r_squared) if stats.predicted_r_squared > 0 else "none"
        fits = (
            f"On rows left out the model accounts for {left_out} {variation} ({percent(stats.r_squared)} on "
            "those fitted)"
        )
    if found.absorption:
        fits = (
            f"Once the differences by {names(found.absorption.levels)} are absorbed, the predictors "
            f"account for {percent(stats.within_r_squared)} of the remaining variation in {response}"
        )
    misses = typical_miss(found.setting.scale, stats.loo_rmse)
    if (
        errors.lags is not None
    ):  # a row left out of a series keeps its neighbours, which a later one will not have
        return (
            f"{fits}, and a prediction within the same span of time {misses}; a forecast can miss by far "
            "more."
        )
    new = name(found.left_out) if found.left_out else "row"
    new += f" of a known {name(next(iter(found.absorption.levels)))}" if found.absorption else ""
    return f"{fits}, and a prediction for a new {new} {misses}."


def _how_well_it_tells(found: Conclusions, likelihood: LikelihoodStats) -> str:
    stats, scale = found.stats, found.setting.scale
    if likelihood.auc is not None:
        overall = f"Overall, the chance of {event(scale)} is {percent(likelihood.mean)}."
        if not found.ranking.predictors:
            return overall
        return (
            f"{overall} Given one new row with that outcome and one without, the model picks the right one "
            f"{percent(likelihood.auc)} of the time, where guessing gets 50%."
        )
    left_out = percent(stats.predicted_r_squared) if stats.predicted_r_squared > 0 else "none"
    return (
        f"On rows left out the model accounts for {left_out} of the variation (deviance) in "
        f"{name(scale.response)}, and {typical_miss(scale, stats.loo_rmse)}."
    )


def miss_size(scale: Scale, error: float) -> str:
    """A count's errors are counts, though its effects are percentages."""
    return number(error) if scale.family == "poisson" else size(scale, error)


def typical_miss(scale: Scale, error: float) -> str:
    return f"typically misses by {miss_size(scale, error)}"


def lost_rows(setting: Setting) -> Iterator[str]:
    if (lost := setting.total - setting.n) >= MANY_LOST * setting.total:
        gappy = sorted((v for v in setting.variables.values() if v.missing), key=lambda v: -v.missing)
        if setting.options.missing == "impute":
            gappy = [variable for variable in gappy if variable.costs] or gappy
        worst = [variable.name for variable in gappy if variable.missing >= gappy[0].missing / 2]
        yield (
            f"This describes only {setting.n:,} of {count(setting.total, 'row')}: "
            f"{percent(lost / setting.total)} were dropped for missing values, above all in "
            f"{names(worst, 3)}."
        )


def spoilt_columns(setting: Setting) -> Iterator[str]:
    """One stray cell can cost the model its best predictor."""
    spoilt = {
        column: found[0]
        for column, why in setting.set_aside.items()
        if (found := re.match(".* among its (number|date)s", why))
    }
    if spoilt:
        column, why = next(iter(spoilt.items()))
        yield f"{names(spoilt, 3)} could not be used: {name(column) if len(spoilt) > 1 else 'it'} has {why}."


def computed_response(response: str, computed: Computed) -> str:
    """As a sum or a product, if the weights are plain enough to show."""
    weights = computed.weights
    if len(weights) == 1:
        return (
            f"{name(response)} is computed from {names(weights)}: but for rounding, it is the same thing on "
            "another scale. Leave that out to learn what drives it."
        )
    said = f"a {'product of powers' if computed.is_product else 'weighted sum'} of {names(weights)}"
    if len(weights) <= 6 and all(math.isclose(abs(weight), 1, abs_tol=0.01) for weight in weights.values()):
        signs = (" × ", " / ") if computed.is_product else (" + ", " − ")
        ordered = sorted(weights, key=lambda column: weights[column] < 0)
        if weights[ordered[0]] > 0:
            said = name(ordered[0]) + "".join(
                signs[weights[column] < 0] + name(column) for column in ordered[1:]
            )
            said += "" if computed.is_plain else ", up to a constant"
    return (
        f"{name(response)} is computed from other columns: but for rounding, it is {said}. Leave them out "
        "to learn what drives it."
    )
