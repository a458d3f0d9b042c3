"""Each predictor's verdict in words. They speak of association, and lead with size."""

import math
from collections.abc import Iterator, Sequence

from regreport.errors import listing
from regreport.importance.ranking import Predictor
from regreport.inference.fit import Fit
from regreport.report.formats import name, names, number, p_clause, percent
from regreport.report.words.amounts import Scale

AFTER_REMOVAL = {"matters": "it would not be detected", "small": "it might not be small"}


def explain(fit: Fit, predictor: Predictor) -> str:
    say = {"matters": _matters, "small": _small, "entangled": _entangled, "unclear": _unclear}
    return " ".join([*say[predictor.verdict](fit, predictor), *_caveats(fit, predictor)])


def name_rows(fit: Fit, positions: Sequence[int]) -> str:
    labels = listing(map(fit.design.rows.stream.name_row, positions), 6, mark="")
    return f"rows {labels}" if len(positions) > 1 else f"row {labels}"


def _matters(fit: Fit, predictor: Predictor) -> Iterator[str]:
    if not (effect := predictor.known_effect):
        yield f"It accounts for {percent(predictor.unique_r2)} of the variation that nothing else does."
        return
    yield Scale(fit).account(predictor, effect)
    if effect.between_levels and effect.low < 0 < effect.high and predictor.df > 1:
        yield "That one gap is uncertain; the verdict rests on all its levels together."
    if predictor.partners and predictor.inflation >= 10:
        yield f"It overlaps with {names(predictor.partners, 3)}, which blurs how they share the effect."


def _small(fit: Fit, predictor: Predictor) -> Iterator[str]:
    if not fit.quality.deviance:
        yield "It plays no part in the perfect fit."
    elif predictor.detected:
        yield f"The effect is detectable but small: {_bound(fit, predictor)}."
    else:
        yield f"{_undetected(fit, predictor)}, and any is small: {_bound(fit, predictor)}."


def _entangled(fit: Fit, predictor: Predictor) -> Iterator[str]:
    partners = names(predictor.partners)
    if predictor.df:
        yield f"It overlaps with {partners}: they matter together, but the data cannot separate them."
    else:
        yield f"It is an exact combination of {partners}, so no data could tell their effects apart."


def _unclear(fit: Fit, predictor: Predictor) -> Iterator[str]:
    if not predictor.df:
        yield "It does not vary in the rows used, so its effect cannot be estimated."
    elif math.isnan(predictor.evidence.test.p_value):
        unit = "clusters or periods" if fit.sandwich.errors.by else "rows"
        yield f"It cannot be tested: it is determined by single {unit}, whose noise no residual shows."
    else:
        yield f"{_undetected(fit, predictor)}, but one is possible: {_bound(fit, predictor)}."
        if predictor.evidence.size + predictor.evidence.margin < fit.options.threshold:
            yield "At its rarest values the effect could be much larger."
        if predictor.partners:
            yield f"It overlaps with {names(predictor.partners, 3)}."


def _undetected(fit: Fit, predictor: Predictor) -> str:
    if predictor.evidence.test.p_value < 1 - fit.options.level:
        return "No effect was detected after allowing for the number of tests"
    return "No effect was detected"


def _bound(fit: Fit, predictor: Predictor) -> str:
    """How large the effect could still be."""
    scale, effect = Scale(fit), predictor.effect
    response = name(scale.response)
    if effect and predictor.df == 1 and not math.isnan(effect.low):
        amount = scale.across(effect)
        levels = f"for {name(effect.end)} against {name(effect.start)}"
        low, high = (number(end, 2) + scale.sign for end in (amount.low, amount.high))
        where = levels if effect.between_levels else f"from {amount.unit}"
        return f"{where}, {response} changes by between {low} and {high}"
    largest = scale.shown((predictor.evidence.size + predictor.evidence.margin) * fit.response_sd)
    typical = f"it typically moves {response} by at most {number(largest, 2)}{scale.sign}"
    wide_gap = effect and effect.between_levels and abs(scale.across(effect).value) > 2 * largest
    return f"{typical}, though its rarer levels differ by more" if wide_gap else typical


def _caveats(fit: Fit, predictor: Predictor) -> Iterator[str]:
    if predictor.thin_levels:
        yield f"This rests on levels with under five rows: {names(predictor.thin_levels)}."
    if predictor.classical_verdict != predictor.verdict:
        yield f"Classical errors would say “{predictor.classical_verdict}”."
    if not (removal := predictor.removal).survives:
        after = AFTER_REMOVAL.get(predictor.verdict, "it would matter")
        if predictor.verdict != "small" and not math.isnan(removal.p_value):
            after += f" ({p_clause(removal.p_value)} before allowing for the number of tests)"
        yield f"Without {name_rows(fit, removal.positions)}, {after}."
