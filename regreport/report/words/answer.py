"""The sentences that open a report: what matters, by how much, and how well the model fits."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from regreport.errors import listing, sentence_case
from regreport.report.formats import agree, count, name, names, number, percent
from regreport.report.words.absorption import swallowed_by
from regreport.report.words.effects import tell, tell_adjustment, tell_moderation
from regreport.report.words.fit import computed_response, how_well, lost_rows, spoilt_columns, typical_miss
from regreport.report.words.verdicts import CONFOUNDERS, account, bound, despite_zero
from regreport.results.conclusions import Conclusions, Predictor, PredictorSet
from regreport.results.records import Rival, ShrunkPredictor
from regreport.results.scale import Scale
from regreport.results.setting import Setting
from regreport.results.statistics import PenalisedStats

MOST_NAMED = 3  # predictors with a lesser verdict; more are counted
MOST_SETS = 3
PREDICTIVE = 0.3  # R² on rows left out, which noise next to never reaches
MOST_IN_FOCUS = 3
FEW_UNITS = 20
LONGEST_FORMULA = 120  # characters, within a sentence


def answer(found: Conclusions) -> list[str]:
    if found.computed:
        return [computed_response(found.setting.scale.subject, found.computed), how_well(found)]
    in_focus = [predictor for predictor in found.ranking.predictors if predictor.role == "focus"]
    opening = _of_focus(found, in_focus) if in_focus else _of_all(found)
    return [
        *opening,
        *_in_logs(found),
        *lost_rows(found.setting),
        *spoilt_columns(found.setting),
        how_well(found),
    ]


def _of_all(found: Conclusions) -> Iterator[str]:
    predictors, setting = found.ranking.predictors, found.setting
    if not predictors:
        yield "The model has no predictors, so it predicts the mean."
        return
    others = [predictor for predictor in predictors if predictor.role != "block"]
    asked = others or predictors
    findings = found.ranking.findings(asked)
    blocks = [p.name for p in predictors if p.role == "block" and p.verdict == "matters"]
    beside = [f"there are also differences by {names(blocks)}"] * bool(blocks and findings and others)
    yield sentence_case("; ".join([*_what_matters(found, findings), *beside, *_the_rest(found, asked)])) + "."
    told = {
        variable for moderation in found.moderations for variable in (moderation.variable, *moderation.by)
    }
    leading = next(iter(findings), None)
    if isinstance(leading, PredictorSet) and leading.effect and leading.effect.low * leading.effect.high > 0:
        yield f"{sentence_case(tell(setting, leading.effect))}."
    elif isinstance(leading, Predictor) and leading.known_effect and leading.name not in told:
        yield (
            sentence_case("other predictors being equal, " * (len(predictors) > 1) + account(found, leading))
            + "."
        )
        yield from despite_zero(found, leading)
    yield from (tell_moderation(setting, moderation) for moderation in found.moderations)


def _what_matters(found: Conclusions, findings: Sequence[Predictor | PredictorSet]) -> Iterator[str]:
    response = f" for {name(found.setting.scale.subject)}"
    alone = [finding for finding in findings if isinstance(finding, Predictor)]
    sets = [finding for finding in findings if isinstance(finding, PredictorSet)][:MOST_SETS]
    if not findings:
        yield from _nothing_matters(found, response)
    also = ""
    for finding in findings:
        if isinstance(finding, PredictorSet) and finding in sets:
            yield f"{names(finding.members, 6)} matter together{response}"
        elif finding is next(iter(alone), None):
            named = listing((_title(found, predictor) for predictor in alone), 5, mark="")
            yield f"{named} {also}{agree(alone, 'matters', 'matter')}{response}"
        response, also = "", "also "


def _nothing_matters(found: Conclusions, response: str) -> Iterator[str]:
    predictors = found.ranking.predictors
    blocks = [p.name for p in predictors if p.role == "block" and p.verdict == "matters"]
    slight = [p.name for p in predictors if p.verdict == "small" and p.detected]
    if slight:
        has = agree(slight, "has a detectable but small effect", "have detectable but small effects")
        yield f"{names(slight)} {has} on {name(found.setting.scale.subject)}"
    elif found.stats.predicted_r_squared >= PREDICTIVE and not (
        blocks or found.structure.time or found.errors.by
    ):
        led = f", led by {name(predictors[0].name)}," * (len(predictors) > 1)
        yield (
            f"the predictors{led} do predict {name(found.setting.scale.subject)}, but too few rows carry "
            "the evidence for a firm verdict"
        )
    elif found.moderations:
        yield (
            f"{names([found.moderations[0].variable, *found.moderations[0].by])} matter in "
            f"combination{response}"
        )
    else:
        yield (
            f"no predictor clearly matters{response}"
            + f", beyond the differences by {names(blocks)}" * bool(blocks)
            + _from_few_units(found)
        )


def _from_few_units(found: Conclusions) -> str:
    """Beside a close fit, a reader must be told why hundreds of rows prove nothing."""
    errors, predictors = found.errors, found.ranking.predictors
    if not (errors.is_clustered and errors.by and any(p.classical_verdict == "matters" for p in predictors)):
        return ""
    is_few = errors.groups is not None and errors.groups < FEW_UNITS
    return f", as the evidence comes from only {errors.groups} values of {name(errors.by)}" * is_few


def _the_rest(found: Conclusions, predictors: Sequence[Predictor]) -> Iterator[str]:
    in_sets = {member for together in found.ranking.sets for member in together.members}
    rest = [p for p in predictors if p.name not in in_sets and p.verdict != "matters"]
    if not found.ranking.findings(predictors):
        rest = [p for p in rest if not (p.verdict == "small" and p.detected)]
    if found.absorption and (gone := [p.name for p in rest if found.is_swallowed(p)]):
        yield f"{swallowed_by(found.absorption, gone)}, and cannot be judged"
        rest = [p for p in rest if p.name not in gone]
    for by, word in CONFOUNDERS.items():
        if shared := [p.name for p in rest if p.confound == by]:
            yield f"{names(shared, 4)} cannot be told apart from the {word}"
    if hidden := [p.name for p in rest if not p.removal.survives]:
        yield f"a gross outlier hides the effect of {names(hidden, 4)}"
    rest = [p for p in rest if not p.confound and p.removal.survives]
    for verdict, of_one, of_several in (
        (
            "entangled",
            "overlaps with {} too much to tell them apart",
            "overlap with others too much to separate",
        ),
        ("small", "has at most a small effect", "have at most a small effect"),
        ("unclear", "is unclear", "are unclear"),
    ):
        some = [predictor for predictor in rest if predictor.verdict == verdict]
        if len(some) == 1:
            yield f"{_title(found, some[0])} {of_one.format(names(some[0].partners, 3))}"
        elif len(some) > MOST_NAMED:
            yield f"{count(len(some), 'predictor')} {of_several}"
        elif some:
            yield f"{listing((_title(found, predictor) for predictor in some), mark='')} {of_several}"


def _in_logs(found: Conclusions) -> Iterator[str]:
    if not (logged := found.in_logs):
        return
    response = found.setting.scale.subject
    is_short = len(logged.formula) <= LONGEST_FORMULA and "`" not in logged.formula
    model = name(logged.formula) if is_short else "the logarithms instead"
    yield (
        f"A few very large values of {name(response)} drown the evidence. In logarithms, "
        f"{names(logged.clear, 4)} clearly {agree(logged.clear, 'matters', 'matter')}: fit {model}."
    )


def _title(found: Conclusions, predictor: Predictor) -> str:
    """Trend and season by those words, as no reader thinks of a date as a predictor."""
    variable = found.setting.variables.get(predictor.name)
    if not variable and predictor.variables == (predictor.name,):
        return f"the {'season' if predictor.name.startswith('month') else 'cycle'} ({name(predictor.name)})"
    return (
        f"the trend ({name(predictor.name)})"
        if variable and variable.kind == "date"
        else name(predictor.name)
    )


def _of_focus(found: Conclusions, in_focus: Sequence[Predictor]) -> Iterator[str]:
    setting, response = found.setting, name(found.setting.scale.subject)
    controls = [predictor.name for predictor in found.ranking.predictors if predictor.role != "focus"]
    allowing = f", allowing for {names(controls, 4)}" * bool(controls)
    for predictor in in_focus[:MOST_IN_FOCUS]:
        subject = name(predictor.name)
        verdict = {
            "matters": f"{subject} matters for {response}",
            "small": f"{subject} has at most a small effect on {response}",
            "entangled": (
                f"The effect of {subject} on {response} cannot be told apart from that of "
                f"{_rival(found, predictor)}"
            ),
            "unclear": f"No effect of {subject} on {response} is clear",
        }[predictor.verdict]
        if predictor.known_effect:
            yield f"{verdict}{allowing}: {account(found, predictor)}."
        else:
            yield f"{verdict}{allowing}" + (f": {bound(found, predictor)}." if predictor.df else ".")
        if (
            (steps := found.adjustments.get(predictor.name))
            and not steps[0].added
            and steps[0].effect.is_known
        ):
            yield tell_adjustment(setting, steps)
        allowing = ""
    if rest := in_focus[MOST_IN_FOCUS:]:
        matter = [predictor.name for predictor in rest if predictor.verdict == "matters"]
        yield (
            f"Of the other {len(rest)} in focus, {names(matter) or 'none'} "
            f"{agree(matter or [0], 'matters', 'matter')}."
        )
    asked = {variable for predictor in in_focus for variable in predictor.variables}
    yield from (
        tell_moderation(setting, moderation)
        for moderation in found.moderations
        if moderation.variable in asked
    )


def _rival(found: Conclusions, predictor: Predictor) -> str:
    if predictor.confound:
        return f"the {CONFOUNDERS[predictor.confound]}"
    members = (
        member
        for together in found.ranking.sets
        if predictor.name in together.members
        for member in together.members
    )
    return names(predictor.partners or [member for member in members if member != predictor.name], 3)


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
