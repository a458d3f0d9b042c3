"""The sentences that open a report: which predictors matter, by how much, and how well the model fits."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from regreport.report.formats import count, name, names, number, percent
from regreport.report.words.amounts import Teller
from regreport.results.conclusions import Conclusions, Predictor
from regreport.results.errors import Errors
from regreport.results.records import Rival, ShrunkPredictor
from regreport.results.scale import Scale
from regreport.results.setting import Setting
from regreport.results.statistics import PenalisedStats

# verdict: what is said of one predictor, and of several
LESSER = {
    "entangled": ("overlaps with {} too much to tell them apart", "overlap with others too much to separate"),
    "small": ("has at most a small effect", "have at most a small effect"),
    "unclear": ("is unclear", "are unclear"),
}


def answer(found: Conclusions) -> list[str]:
    scale, predictors = found.setting.scale, found.ranking.predictors
    sentences = ["; ".join(_which(predictors, name(scale.subject))) + "."]
    leading = next((predictor for predictor in predictors if predictor.verdict == "matters"), None)
    if leading and leading.known_effect:
        effect = Teller(found.setting).account(leading, leading.known_effect, found.response_sd)
        held = f"Other predictors being equal, {effect[0].lower()}{effect[1:]}"
        sentences.append(held if len(predictors) > 1 else effect)
    return [*sentences, _how_well(found)]


def _which(predictors: Sequence[Predictor], response: str) -> Iterator[str]:
    matter = [predictor.name for predictor in predictors if predictor.verdict == "matters"]
    if not predictors:
        yield "The model has no predictors, so it predicts the mean"
    elif matter:
        yield f"{names(matter)} {'matter' if len(matter) > 1 else 'matters'} for {response}"
    else:
        yield f"No predictor on its own clearly matters for {response}"
    for verdict, (of_one, of_several) in LESSER.items():
        found = [predictor for predictor in predictors if predictor.verdict == verdict]
        if len(found) == 1:
            yield f"{name(found[0].name)} {of_one.format(names(found[0].partners, 3))}"
        elif len(found) > 3:
            yield f"{count(len(found), 'predictor')} {of_several}"
        elif found:
            yield f"{names(predictor.name for predictor in found)} {of_several}"


def _how_well(found: Conclusions) -> str:
    stats, response = found.stats, name(found.setting.scale.response)
    if not stats.rss:
        return f"The fit is perfect: the predictors reproduce {response} exactly, leaving no noise to test."
    about = "" if found.spans_constant else " about zero"
    fits = f"The model accounts for {percent(stats.r_squared)} of the variation in {response}{about}"
    misses = typical_miss(found.setting.scale, stats.loo_rmse)
    if found.errors.lags is None:
        return f"{fits}, and a prediction for a new row {misses}."
    # A row left out of a series keeps its neighbours, which a later one will not have.
    return f"{fits}, and a prediction within the same span of time {misses}; a forecast can miss by far more."


def describe_errors(errors: Errors) -> str:
    if errors.kind == "classical":
        return "classical errors"
    if errors.kind.startswith("HC"):
        return f"{errors.kind} robust errors"
    if errors.kind.startswith("CR"):
        return f"{errors.kind} errors over {count(errors.groups or 0, 'cluster')} of {name(errors.by or '')}"
    along = (
        f"{count(errors.groups or 0, 'period')} of {name(errors.by)}" if errors.by else "the rows in order"
    )
    return f"Newey-West errors with {count(errors.lags or 0, 'lag')} over {along}"


def typical_miss(scale: Scale, error: float) -> str:
    return f"typically misses by {number(scale.shown(error))}{scale.sign}"


def penalised_answer(
    setting: Setting, stats: PenalisedStats, predictors: Sequence[ShrunkPredictor]
) -> list[str]:
    response = name(setting.scale.response)
    kept = [predictor.name for predictor in predictors if predictor.selected]
    chosen = "chosen by cross-validation" if setting.options.strength is None else "as given"
    does = f"keeps {len(kept):,} of" if stats.l1_ratio else "shrinks"
    return [
        f"The largest contributions to {response} come from {names(kept[:3])}."
        if kept
        else f"No predictor helps to predict {response}.",
        f"The {stats.penalty} penalty (strength {number(stats.strength)}, "
        f"{chosen}) {does} {count(len(predictors), 'predictor')}.",
        f"On held-out rows the model accounts for {percent(max(stats.cv_r_squared, 0))} of the "
        f"variation, and {typical_miss(setting.scale, stats.cv_rmse)}.",
    ]


def comparison_answer(scale: Scale, rivals: Sequence[Rival]) -> str:
    best, by_aic, by_bic = (min(rivals, key=attrgetter(key)) for key in ("loo_rmse", "aic", "bic"))
    return (
        f"Model {best.model} predicts left-out rows best, and {typical_miss(scale, best.loo_rmse)}. "
        f"AIC prefers model {by_aic.model}, and BIC model {by_bic.model}."
    )
