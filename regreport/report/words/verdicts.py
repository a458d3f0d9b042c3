"""Each predictor's verdict in words. They speak of association, and lead with size."""

import math
from collections.abc import Iterator

from regreport.errors import sentence_case
from regreport.report.formats import agree, name, names, number, p_clause, percent, rows
from regreport.report.words.absorption import swallowed_by
from regreport.report.words.amounts import across, outcome, size
from regreport.report.words.effects import tell
from regreport.results.conclusions import Conclusions, Predictor, PredictorSet

CONFOUNDERS = {"time": "trend", "season": "season"}


def explain(found: Conclusions, predictor: Predictor, in_full: bool = True) -> str:
    """Only `in_full` does it name rows, and say what other tests would."""
    say = {"matters": _matters, "small": _small, "entangled": _entangled, "unclear": _unclear}
    caveats = _caveats(found, predictor) if in_full else _brief_caveats(found, predictor)
    return " ".join([*say[predictor.verdict](found, predictor), *caveats])


def explain_set(found: Conclusions, together: PredictorSet) -> str:
    alike = (
        "They overlap too much to tell apart." if together.is_alike else "No one of them can be singled out."
    )
    if not together.effect or not together.effect.is_known:
        return alike
    return f"{sentence_case(tell(found.setting, together.effect))}. {alike}"


def account(found: Conclusions, predictor: Predictor) -> str:
    """The effect as a clause, which owns up where an average hides most of a curve or an interaction."""
    assert predictor.known_effect
    if (after := predictor.after_time) and after.effect:
        times = predictor.overstatement
        own = "has the other sign" if times < 0 else f"is {number(times, 2)} times as large"
        own = "is less sure" if predictor.keeps_its_size else own
        allowing = f"once {'the season' if after.cause == 'season' else 'time'} is allowed for"
        return f"{tell(found.setting, after.effect)}, {allowing}; the model's own figure {own}"
    caveat = ", but its effect is far from constant, and this average hides most of it"
    return tell(found.setting, predictor.known_effect) + caveat * _hides_most(found, predictor)


def _hides_most(found: Conclusions, predictor: Predictor) -> bool:
    effect = predictor.known_effect
    if not effect or effect.form != "curved" or effect.between_levels or effect.turns or effect.companions:
        return False
    return not effect.slope and abs(effect.change) < predictor.size * found.response_sd / 2


def despite_zero(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    """Why it matters, though the interval that the reader was just shown includes zero."""
    effect = predictor.known_effect
    if not effect or effect.turns or predictor.effect_after_time or not effect.low < 0 < effect.high:
        return
    if predictor.df > 1 and effect.between_levels:
        yield "That one gap is uncertain; the verdict rests on all its levels together."
    elif predictor.df > 1 and not _hides_most(found, predictor):
        yield "The verdict rests on all its terms together, not on that average."
    elif predictor.df == 1 and predictor.after_time:
        yield (
            f"The {CONFOUNDERS[predictor.after_time.cause]} blurs that; once it is allowed for, the effect "
            "is clear."
        )
    elif predictor.df == 1 and found.likelihood:
        yield "Its size is uncertain; the verdict rests on how much worse the model fits without it."


def _matters(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if not predictor.known_effect:
        yield f"It accounts for {percent(predictor.unique_r2)} of the variation that nothing else does."
        return
    yield f"{sentence_case(account(found, predictor))}."
    partners = [
        m.by if m.variable == predictor.name else (m.variable,)
        for m in found.moderations
        if predictor.name in (m.variable, *m.by)
    ]
    if partners:
        yield (
            "That is an average: it depends on "
            f"{names(dict.fromkeys(name for by in partners for name in by))}."
        )
    else:
        yield from despite_zero(found, predictor)
    if predictor.partners and predictor.inflation >= 10:
        yield f"It overlaps with {names(predictor.partners, 3)}, which blurs how they share the effect."


def _small(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if not found.stats.rss:
        yield "It plays no part in the perfect fit."
    elif predictor.detected and predictor.known_effect:
        yield f"The effect is detectable but small: {tell(found.setting, predictor.known_effect)}."
    elif predictor.detected:
        yield f"The effect is detectable but small: {bound(found, predictor)}."
    else:
        yield f"{_undetected(found, predictor)}, and any is small: {bound(found, predictor)}."


def _entangled(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    together = next((each for each in found.ranking.sets if predictor.name in each.members), None)
    if confound := predictor.confound:
        name_of = CONFOUNDERS[confound]
        yield (
            f"It moves with the {name_of} in {name(found.setting.scale.subject)}: once that is allowed for, "
            "no effect is detected."
        )
    elif not predictor.df:
        yield (
            f"It is an exact combination of {names(predictor.partners)}, so no data could tell their "
            "effects apart."
        )
    elif together:
        others = names(member for member in together.members if member != predictor.name)
        overlap = "It overlaps with" if together.is_alike else "It goes with"
        yield f"{overlap} {others}: they matter together, but the data cannot separate them."
    else:
        partners, them = names(predictor.partners), agree(predictor.partners, "that", "those")
        yield (
            f"It overlaps with {partners}: it would matter without {them}, but adds nothing clear beside "
            f"{them}."
        )


def _unclear(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if found.absorption and found.is_swallowed(predictor):
        yield f"{swallowed_by(found.absorption, [predictor.name])}, so its own effect cannot be estimated."
    elif not predictor.df:
        yield "It does not vary in the rows used, so its effect cannot be estimated."
    elif math.isnan(predictor.p_value):
        unit = "clusters or periods" if found.errors.by else "rows"
        yield f"It cannot be tested: it is determined by single {unit}, whose noise no residual shows."
    else:
        yield f"{_undetected(found, predictor)}, but one is possible: {bound(found, predictor)}."
        if predictor.partners:
            yield f"It overlaps with {names(predictor.partners, 3)}."


def _undetected(found: Conclusions, predictor: Predictor) -> str:
    """Beside an interval that excludes zero, it says why that is not enough."""
    effect = predictor.known_effect
    if predictor.p_value < 1 - found.setting.options.level:
        return "No effect was detected after allowing for the number of tests"
    if effect and (effect.low > 0 or effect.high < 0):
        is_joint = predictor.df > 1 and not predictor.after_time
        return "No effect was detected " + (
            "when all its terms are tested at once" if is_joint else "after allowing for time"
        )
    return "No effect was detected"


def bound(found: Conclusions, predictor: Predictor) -> str:
    """How large the effect could still be."""
    scale, effect = found.setting.scale, predictor.effect
    response = outcome(scale)
    if (
        effect
        and not math.isnan(effect.low)
        and (predictor.df == 1 or (effect.between_levels and effect.change))
    ):
        amount = across(scale, effect)
        low, high = (number(end, 2) + scale.sign for end in (amount.low, amount.high))
        where = (
            f"for {name(effect.end)} against {name(effect.start)}"
            if effect.between_levels
            else f"from {amount.unit}"
        )
        return (
            f"{'for yes against no' if effect.form == 'flag' else where}, {response} changes by between "
            f"{low} and {high}"
        )
    return (
        f"it typically moves {response} by at most {size(scale, predictor.size_high * found.response_sd, 2)}"
    )


def _brief_caveats(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if predictor.thin_levels:
        yield f"This rests on levels with under five rows: {names(predictor.thin_levels)}."
    if not (removal := predictor.removal).survives:
        if predictor.verdict != "matters":
            yield "A gross outlier hides its effect."
        else:
            yield (
                f"This rests on one {name(found.errors.by or '')}."
                if removal.is_unit
                else "This rests on a few rows."
            )


def _caveats(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    yield from _brief_caveats(found, predictor)
    if not (removal := predictor.removal).survives:
        whose = f"the {name(found.errors.by or '')} of " * removal.is_unit
        without = name(removal.unit) if removal.unit else whose + rows(removal.rows)
        after = (
            "would not be detected"
            if predictor.verdict == "matters"
            else "is clear, so check for a mistake there"
        )
        known = (
            ""
            if math.isnan(removal.p_value)
            else f" ({p_clause(removal.p_value)} before allowing for the number of tests)"
        )
        yield f"Without {without}, it {after}{known}."
    if predictor.classical_verdict != predictor.verdict:
        yield f"Classical errors would say “{predictor.classical_verdict}”."
