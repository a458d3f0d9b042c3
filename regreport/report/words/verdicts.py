"""Each predictor's verdict in words. They speak of association, and lead with size."""

import math
from collections.abc import Iterator

from regreport.report.formats import name, names, number, p_clause, percent, rows
from regreport.report.words.amounts import Teller
from regreport.results.conclusions import Conclusions, Predictor

AFTER_REMOVAL = {"matters": "it would not be detected", "small": "it might not be small"}


def explain(found: Conclusions, predictor: Predictor) -> str:
    say = {"matters": _matters, "small": _small, "entangled": _entangled, "unclear": _unclear}
    return " ".join([*say[predictor.verdict](found, predictor), *_caveats(found, predictor)])


def _matters(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if not (effect := predictor.known_effect):
        yield f"It accounts for {percent(predictor.unique_r2)} of the variation that nothing else does."
        return
    yield Teller(found.setting).account(predictor, effect, found.response_sd)
    if effect.between_levels and effect.low < 0 < effect.high and predictor.df > 1:
        yield "That one gap is uncertain; the verdict rests on all its levels together."
    if predictor.partners and predictor.inflation >= 10:
        yield f"It overlaps with {names(predictor.partners, 3)}, which blurs how they share the effect."


def _small(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if not found.stats.rss:
        yield "It plays no part in the perfect fit."
    elif predictor.detected:
        yield f"The effect is detectable but small: {_bound(found, predictor)}."
    else:
        yield f"{_undetected(found, predictor)}, and any is small: {_bound(found, predictor)}."


def _entangled(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    partners = names(predictor.partners)
    if predictor.df:
        yield f"It overlaps with {partners}: they matter together, but the data cannot separate them."
    else:
        yield f"It is an exact combination of {partners}, so no data could tell their effects apart."


def _unclear(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if not predictor.df:
        yield "It does not vary in the rows used, so its effect cannot be estimated."
    elif math.isnan(predictor.p_value):
        unit = "clusters or periods" if found.errors.by else "rows"
        yield f"It cannot be tested: it is determined by single {unit}, whose noise no residual shows."
    else:
        yield f"{_undetected(found, predictor)}, but one is possible: {_bound(found, predictor)}."
        if predictor.size_high < found.setting.options.threshold:
            yield "At its rarest values the effect could be much larger."
        if predictor.partners:
            yield f"It overlaps with {names(predictor.partners, 3)}."


def _undetected(found: Conclusions, predictor: Predictor) -> str:
    if predictor.p_value < 1 - found.setting.options.level:
        return "No effect was detected after allowing for the number of tests"
    return "No effect was detected"


def _bound(found: Conclusions, predictor: Predictor) -> str:
    """How large the effect could still be."""
    teller, scale, effect = Teller(found.setting), found.setting.scale, predictor.effect
    response = name(scale.subject)
    if effect and predictor.df == 1 and not math.isnan(effect.low):
        amount = teller.across(effect)
        levels = f"for {name(effect.end)} against {name(effect.start)}"
        low, high = (number(end, 2) + scale.sign for end in (amount.low, amount.high))
        where = levels if effect.between_levels else f"from {amount.unit}"
        return f"{where}, {response} changes by between {low} and {high}"
    largest = scale.shown(predictor.size_high * found.response_sd)
    typical = f"it typically moves {response} by at most {number(largest, 2)}{scale.sign}"
    wide_gap = effect and effect.between_levels and abs(teller.across(effect).value) > 2 * largest
    return f"{typical}, though its rarer levels differ by more" if wide_gap else typical


def _caveats(found: Conclusions, predictor: Predictor) -> Iterator[str]:
    if predictor.thin_levels:
        yield f"This rests on levels with under five rows: {names(predictor.thin_levels)}."
    if predictor.classical_verdict != predictor.verdict:
        yield f"Classical errors would say “{predictor.classical_verdict}”."
    if not (removal := predictor.removal).survives:
        after = AFTER_REMOVAL.get(predictor.verdict, "it would matter")
        if predictor.verdict != "small" and not math.isnan(removal.p_value):
            after += f" ({p_clause(removal.p_value)} before allowing for the number of tests)"
        yield f"Without {rows(removal.rows)}, {after}."
