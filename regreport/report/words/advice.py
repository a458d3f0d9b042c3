"""What each check found, in words. A kind of check registers one function, which yields its sentences."""

from collections.abc import Iterator
from functools import singledispatch

from regreport.errors import listing, sentence_case
from regreport.report.formats import agree, count, fixed, name, names, number, percent, rows
from regreport.report.words.absorption import swallowed_by
from regreport.report.words.effects import tell
from regreport.report.words.errors import dependence, describe_errors
from regreport.report.words.fit import computed_response
from regreport.results import checks
from regreport.results.checks import Check
from regreport.results.conclusions import Conclusions

ALL_CLEAR: dict[type[Check], str] = {
    checks.Curvature: "No curve in a predictor would clearly improve the fit.",
    checks.Interactions: "No interaction among the leading predictors would clearly improve the fit.",
    checks.UnequalVariance: "No sign that the noise differs enough between rows to matter.",
    checks.HeavyTails: "The residuals are close enough to normal.",
    checks.SerialCorrelation: "Neighbouring rows have largely unrelated residuals.",
    checks.SharedTime: "Allowing for the trend and the seasons overturns no verdict.",
    checks.Outliers: "No row lies far enough from the fit to matter.",
    checks.InfluentialRows: "No verdict rests on a few rows.",
    checks.Collinearity: "The predictors overlap little, so their effects can be told apart.",
    checks.Leakage: "No predictor looks like a copy of the response.",
    checks.Calibration: "No sign that predictions run too high or too low in any part of their range.",
    checks.Overdispersion: "The response varies no more than a Poisson model expects.",
    checks.Separation: "No predictor foretells the outcome without fail.",
    checks.CountResponse: "It is a count, but a Poisson model would not clearly improve the answer.",
}
MOST_TOLD = 3
TRY_LOG = "A logged response may fit better."


def advise(check: Check, found: Conclusions) -> str:
    if check.needs_residuals and not found.stats.rss:
        return "The fit is perfect, so there are no residuals to check."
    if check.needs_residuals and found.computed:
        return "The residuals are only rounding errors, so there is nothing to check."
    if check.status == "ok" and type(check) in ALL_CLEAR:
        return ALL_CLEAR[type(check)]
    return " ".join(_sentences(check, found))


@singledispatch
def _sentences(check: Check, found: Conclusions) -> Iterator[str]:
    raise NotImplementedError(check.name)


@_sentences.register
def _curvature(check: checks.Curvature, found: Conclusions) -> Iterator[str]:
    first, *others = check.variables
    yield f"The effect of {name(first)} is curved: allowing for that {_gain(check, found)}."
    if others:
        yield f"{names(others)} {agree(others, 'bends', 'bend')} too."
    if any(found.setting.variables[name].kind == "date" for name in check.variables):
        yield "A curve in time describes these dates only: leave it out if you will forecast."


@_sentences.register
def _interactions(check: checks.Interactions, found: Conclusions) -> Iterator[str]:
    first, second = map(name, check.found[0])
    best, *others = (" × ".join(map(name, pair)) for pair in check.found)
    yield f"The effect of {first} depends on {second}: adding {best} {_gain(check, found)}."
    if others:
        yield f"{listing(others, mark='')} would help too."


def _gain(check: checks.Curvature | checks.Interactions, found: Conclusions) -> str:
    r_squared = found.stats.r_squared
    if check.size < 0.015:
        return f"would remove {percent(check.share)} of the remaining error"
    if check.is_further:
        return f"would add a further {fixed(check.size, 2)} to R²"
    return f"would raise R² from {fixed(r_squared, 2)} to about {fixed(r_squared + check.size, 2)}"


@_sentences.register
def _unequal_variance(check: checks.UnequalVariance, found: Conclusions) -> Iterator[str]:
    drivers = ["the prediction" if driver is None else name(driver) for driver in check.drivers]
    if drivers and check.size >= 1.25:
        yield (
            f"The noise varies with {listing(drivers, mark='')}: it is {number(check.size, 2)} times as "
            "large in the noisiest third of the rows as in the quietest."
        )
    else:
        yield "The noise differs between rows."
    if check.error_ratio >= 1.25:
        yield f"Robust errors are up to {number(check.error_ratio, 2)} times the classical."
    if found.errors.kind == "classical":
        yield "Classical errors do not allow for that."
        return
    yield "The verdicts and default intervals allow for that; the classical columns do not."
    if check.remedy or check.beside_misfit:
        yield TRY_LOG if check.remedy else "A missed term can cause this."


@_sentences.register
def _heavy_tails(check: checks.HeavyTails, found: Conclusions) -> Iterator[str]:
    shape = {0: "have heavy tails", 1: "are skewed to the right", -1: "are skewed to the left"}[check.skew]
    yield (
        f"The residuals {shape} (excess kurtosis {number(check.statistic, 2)}; "
        f"{percent(check.size)} lie where a normal curve puts 1%)."
    )
    yield "Use the default prediction intervals, not the classical ones."
    if check.remedy:
        yield TRY_LOG


@_sentences.register
def _serial_correlation(check: checks.SerialCorrelation, found: Conclusions) -> Iterator[str]:
    errors = found.errors
    if errors.automatic:
        yield dependence(errors)
        return
    yield f"Each residual has a correlation of {fixed(check.size, 2)} with the one above it."
    doubt = "Sorting a file can cause that. If the rows are in time order, allow for it."
    yield f"The verdicts use {describe_errors(errors)}." if errors.groups else doubt


@_sentences.register
def _shared_time(check: checks.SharedTime, found: Conclusions) -> Iterator[str]:
    yield (
        f"{names(check.variables)} {agree(check.variables, 'moves', 'move')} with time, as "
        f"{name(found.setting.scale.subject)} does. The verdicts allow for that, but the effects in the "
        "tables and figures do not."
    )
    changed = (p.effect_after_time for p in found.ranking.predictors if p.name in check.variables)
    if told := [tell(found.setting, effect) for effect in changed if effect][:MOST_TOLD]:
        yield f"Once time is allowed for, {'; '.join(told)}."


@_sentences.register
def _outliers(check: checks.Outliers, found: Conclusions) -> Iterator[str]:
    share = f"{percent(check.size)} of the squared error"
    if check.has_more:
        yield f"At least {len(check.rows)} rows lie far from the fit, above all {rows(check.rows[:3])}."
        yield f"They make up {share}, so look for what they have in common."
        return
    lie, make = agree(check.rows, ("lies", "makes"), ("lie", "make"))
    yield (
        f"{sentence_case(rows(check.rows))} {lie} up to {number(check.statistic, 2)} standard deviations "
        f"from the fit, and {make} up {share}."
    )
    yield "Check for mistakes, and leave out only what is wrong."


@_sentences.register
def _influential_rows(check: checks.InfluentialRows, found: Conclusions) -> Iterator[str]:
    if check.far:
        yield (
            f"{sentence_case(rows(check.far))} {agree(check.far, 'pulls', 'pull')} hard on the coefficients "
            f"(Cook's distance up to {number(check.statistic, 2)})."
        )
    if fragile := check.variables:
        verdicts, rest = agree(fragile, ("verdict", "rests"), ("verdicts", "each rest"))
        few = f"one {name(found.errors.by or '')}" if found.errors.is_clustered else "a few rows"
        yield f"The {verdicts} on {names(fragile)} {rest} on {few}."
    if check.lone:
        yield (
            f"{count(check.lone, 'row')} {'has' if check.lone == 1 else 'have'} leverage 1: the model passes "
            "through such a row whatever its value, so it counts as no evidence."
        )


@_sentences.register
def _collinearity(check: checks.Collinearity, found: Conclusions) -> Iterator[str]:
    if not (worst := check.worst):
        yield f"{count(check.redundant, 'design column')} turned out to be redundant."
        return
    if found.absorption and found.is_swallowed(worst):
        yield f"{swallowed_by(found.absorption, [worst.name])}."
        return
    if not worst.df and not worst.partners:
        yield f"{name(worst.name)} does not vary."
        return
    partners = names(worst.partners) or "the other predictors"
    if worst.df:
        wider = number(worst.inflation**0.5, 2)
        yield f"{name(worst.name)} overlaps with {partners}, so its interval is {wider} times as wide."
    else:
        yield f"{name(worst.name)} is an exact combination of {partners}."
    yield "Predictions are unharmed; judge them as a group, or keep one."


@_sentences.register
def _overfitting(check: checks.Overfitting, found: Conclusions) -> Iterator[str]:
    fitted, left_out = fixed(found.stats.r_squared), fixed(found.stats.predicted_r_squared)
    yield f"R² is {fitted} on the rows fitted and {left_out} on rows left out."
    if check.status != "ok":
        cure = "fewer or a penalty" if check.remedy else "fewer"
        yield f"With {number(check.statistic, 2)} rows per coefficient, use {cure}."


@_sentences.register
def _dropped_rows(check: checks.DroppedRows, found: Conclusions) -> Iterator[str]:
    lacked = f"{count(int(check.statistic), 'row')} ({percent(check.size)}) lacked a value"
    if check.status == "ok":
        yield f"{lacked}." if check.statistic else "No row was dropped."
        return
    yield f"{lacked}, above all for {name(check.variables[0])}."
    yield "The results describe the remaining rows, which may differ."


@_sentences.register
def _leakage(check: checks.Leakage, found: Conclusions) -> Iterator[str]:
    if found.computed:
        yield computed_response(found.setting.scale.subject, found.computed)
        return
    yield f"{name(check.variables[0])} alone accounts for {percent(check.size)} of the variation."
    yield "If it is computed from the response, or known only afterwards, leave it out."


@_sentences.register
def _calibration(check: checks.Calibration, found: Conclusions) -> Iterator[str]:
    spell = percent if found.setting.scale.in_points else number
    yield f"Where the model predicts about {spell(check.fitted)}, the data show {spell(check.observed)}."
    yield "A missed curve or interaction can cause that; do not take single predictions at face value."


@_sentences.register
def _overdispersion(check: checks.Overdispersion, found: Conclusions) -> Iterator[str]:
    yield f"The variance is {number(check.statistic, 2)} times what a Poisson model expects."
    if found.errors.kind == "classical":
        yield f"Classical errors do not allow for that, and are {number(check.size, 2)} times too small."
    else:
        yield "The verdicts and default intervals allow for that; the classical columns and AIC do not."


@_sentences.register
def _few_events(check: checks.FewEvents, found: Conclusions) -> Iterator[str]:
    events = round(check.statistic)
    are = f"The rarer outcome has {count(events, 'row')}" if found.setting.scale.in_points else ""
    yield f"{are or f'The counts add up to {events:,}'}, or {number(check.size, 2)} for each coefficient."
    if check.status != "ok":
        yield "With under 10, effects tend to be exaggerated and real ones are missed: use fewer predictors."


@_sentences.register
def _separation(check: checks.Separation, found: Conclusions) -> Iterator[str]:
    scale = found.setting.scale
    for always in (False, True):
        if places := [f"{name(by)} is {name(level)}" for by, level, all_ in check.levels if all_ == always]:
            value = f"{'always' if always else 'never'} {name(scale.event)}" if scale.event else ""
            where = listing(places, 4, mark="", last="or")
            yield f"{name(scale.subject)} is {value or f'always {always:d}'} where {where}."
    if not check.levels:
        foretell = agree(check.variables, "foretells", "together foretell")
        yield f"{names(check.variables)} {foretell} {name(scale.subject)} without fail in some rows."
    yield (
        "The plain estimate would be infinite, so Firth's correction is used: trust the direction of that "
        "effect more than its size."
    )
    if check.status == "problem":
        yield "If a predictor is known only afterwards, leave it out."


@_sentences.register
def _count_response(check: checks.CountResponse, found: Conclusions) -> Iterator[str]:
    negative = f", and this model predicts below zero for {percent(check.statistic)} of the rows"
    yield f"{name(found.setting.scale.subject)} is a count{negative * bool(check.statistic)}."
    differs = f" and disagrees about {names(check.variables)}" * bool(check.variables)
    yield f"A Poisson model has {percent(check.size)} less squared error{differs}."
