"""Drift mode: new data may differ by chance, but not by an amount that is both beyond chance and material."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from regreport.drift.claims import Claim
from regreport.drift.limits import (
    DROPPED_RISE,
    MEAN_SHIFT,
    ROWS_FACTOR,
    SHIFT_ALPHA,
    SUSPECT_ALPHA,
    Limits,
    Side,
)
from regreport.drift.shifts import Shift, Shifts
from regreport.drift.standins import described
from regreport.errors import RegreportError, listing
from regreport.gate.findings import compared
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.report.formats import number, percent
from regreport.results.gate import Finding
from regreport.results.sketch import ColumnSketch
from regreport.results.summary import InferentialSummary
from regreport.tolerances import TINY

LEADING = 0.5  # of the largest standardised effect
NAMED, REMNANT = 3, 0.1  # with such a share of the rows left, all that an answer would name must be visible


def drift_findings(before: LoadedModel, after: LinearModel) -> Iterator[Finding]:
    limits, focus = Limits(_side(before), _side(after)), _members(after, after.options.focus)
    structure = list(_structure(before, after, limits.old, limits.new))
    yield from structure
    if any(finding.status == "fail" for finding in structure):
        return
    yield from _rows(limits)
    yield from _model(before, after, limits, focus)
    for name, was, now in limits.columns:
        yield from _about([name], focus, _column(limits, name, was, now))
    yield from _about([], focus, _fit(limits, not after.rule.scale.in_points))
    verdicts = after.predictors.verdict
    for predictor, verdict in before.predictors.verdict.items():
        if (current := verdicts.get(predictor, "absent")) != verdict:
            yield Finding(
                "note", f"{predictor}: verdict", verdict, current, "fails only if its effect shifted"
            )


def _members(model: LinearModel | LoadedModel, names: Iterable[str]) -> list[str]:
    return [member for name in names for member in model.options.groups.get(name, (name,))]


def _about(variables: Sequence[str], focus: Sequence[str], findings: Iterable[Finding]) -> Iterator[Finding]:
    """With a focus, a change in anything else only warns."""
    is_aside = focus and set(variables).isdisjoint(focus)
    return (replace(f, status="warn") if is_aside and f.status == "fail" else f for f in findings)


def _side(model: LoadedModel | LinearModel) -> Side:
    saved = model.as_saved()
    if not isinstance(saved.summary, InferentialSummary):
        raise RegreportError("The baseline is of a penalised model, which drift mode cannot use.")
    return Side.of(saved.summary, saved.sketch, saved.rule.encode.recipe)


def _structure(before: LoadedModel, after: LinearModel, old: Side, new: Side) -> Iterator[Finding]:
    def terms(model: LoadedModel | LinearModel) -> dict[object, str]:
        recipe = model.rule.encode.recipe
        fixed = [f"{recipe.response.text} ~", *(["the intercept"] if recipe.intercept else [])]
        return {frozenset(name.split(":")): name for name in (*fixed, *recipe.term_names)}

    def alone(own: Mapping[object, str], other: Mapping[object, str]) -> str:
        extra = listing((name for key, name in own.items() if key not in other), mark="")
        return f"has {extra}" if extra else "no others"

    earlier, later = terms(before), terms(after)
    limit = "the same terms"
    if before.formula == after.formula and earlier.keys() != later.keys():
        limit += "; `.` follows the data, so name the predictors"
    yield compared(
        earlier.keys() != later.keys(), "terms", alone(earlier, later), alone(later, earlier), limit
    )
    for what, was, now in zip(("family", "event", "offset", "absorbed"), _kind(before), _kind(after)):
        if was != now:
            yield compared(True, what, was or "none", now or "none", "the same")
    weights = before.options.weights, after.options.weights
    yield compared(
        weights[0] != weights[1], "weights", weights[0] or "none", weights[1] or "none", "the same"
    )
    for name in old.columns.keys() & new.columns.keys():
        if (was := old.columns[name].kind) != (now := new.columns[name].kind):
            yield compared(True, f"{name}: type", was, now, "the same")


def _kind(model: LoadedModel | LinearModel) -> tuple[str, str, str, str]:
    recipe, summary = model.recipe, model.summary()
    absorbed = sorted(summary.absorbed) if isinstance(summary, InferentialSummary) else []
    return (
        recipe.family,
        recipe.scale.event,
        " + ".join(part.text for part in recipe.offset),
        " + ".join(absorbed),
    )


def _rows(limits: Limits) -> Iterator[Finding]:
    sides = limits.old, limits.new
    was, now = (f"{side.stats.n:,}" for side in sides)
    changed = not 1 / ROWS_FACTOR < limits.growth < ROWS_FACTOR
    yield compared(changed, "rows", was, now, f"within a factor of {ROWS_FACTOR}", status="warn")
    was, now = (percent(side.repeats.share) if side.repeats else "not recorded" for side in sides)
    padded, limit = limits.is_copied or limits.is_padded, "no more than by chance; look for a double load"
    yield compared(
        padded or limits.repeats_more, "repeated rows", was, now, limit, status="fail" if padded else "warn"
    )


def _model(before: LoadedModel, after: LinearModel, limits: Limits, focus: list[str]) -> Iterator[Finding]:
    columns = described(before.as_saved().sketch, after.analysis.sketch)
    df = {str(name): value for name, value in before.coefficients.robust_df.items()}
    try:
        shifts = Shifts.of(before.rule, df, columns, after.analysis.fit)
        found = shifts.measured(focus)
    except RegreportError as error:
        yield compared(True, "effects", "", f"cannot be compared: {error}", "")
        return
    alpha = SHIFT_ALPHA / max(len(found), 1)
    moved = set(filter(limits.has_moved, before.rule.encode.recipe.variables))
    suspects = sum(not moved.isdisjoint(shift.variables[:1]) for shift in found)
    for shift in found:
        own = alpha if moved.isdisjoint(shift.variables[:1]) else SUSPECT_ALPHA / suspects
        yield from _about(shift.variables[:1], focus, [_shift(shift, own, after)])
    for claim, was_known in shifts.incomparable():
        yield from _about(claim.variables[:1], focus, [_incomparable(claim, was_known, limits)])
    for name in _leading(before, focus, NAMED * (limits.growth <= REMNANT)):
        members = set(_members(before, [name]))
        flips = [s.flip_p_value for s in found if members.intersection(s.variables[:1])]
        if not any(p_value < alpha for p_value in flips):
            was, now = (f"{side.stats.n:,} rows" for side in (limits.old, limits.new))
            # With as many rows as the baseline had, more cannot be asked of the new data.
            status = "fail" if limits.growth * ROWS_FACTOR <= 1 else "warn"
            yield Finding(status, f"{name}: too few rows to tell", was, now, "a flipped sign must show")


def _shift(shift: Shift, alpha: float, after: LinearModel) -> Finding:
    scale, size = after.rule.scale, "material" if shift.is_material else "small"
    limit = (
        f"small, or p ≥ {alpha:.1g}; it is {size} ({shift.size:.2g} SD), p = {max(shift.p_value, TINY):.1g}"
    )

    def told(value: float) -> str:
        return (
            f"{number(value, 4)} in log-odds"
            if scale.in_points
            else number(scale.shown(value), 4) + scale.sign
        )

    was, now = (told(value) if shift.is_effect else value for value in (shift.before, shift.after))
    return compared(shift.is_material and not shift.p_value >= alpha, shift.name, was, now, limit)


def _incomparable(claim: Claim, was_known: bool, limits: Limits) -> Finding:
    if not was_known:
        return Finding("note", claim.name, "unknown", "not compared", "the baseline has no estimate of it")
    # A rare flag, a level or a cell may be missing by chance, which the columns' own limits judge.
    column = limits.old.columns.get(claim.variables[0])
    is_gone = column and not column.levels and len(claim.variables) == 1 and not limits.may_vanish(column)
    return Finding("fail" if is_gone else "warn", claim.name, "known", "unknown", "must vary by itself")


def _leading(before: LoadedModel, focus: Sequence[str], fewest: int) -> list[str]:
    """Of the baseline's predictors that matter, those in focus, or else the largest."""
    predictors = before.predictors
    sizes = predictors.standardized_effect.astype(float)[predictors.verdict == "matters"]
    if focus:
        return [name for name in sizes.index if set(_members(before, [name])).intersection(focus)]
    return list(sizes.nlargest(max(fewest, int((sizes >= LEADING * sizes.max()).sum()))).index)


def _fit(limits: Limits, has_noise: bool) -> Iterator[Finding]:
    """The noise of a yes/no response only follows its chances."""
    old, new, factor = limits.old, limits.new, limits.noise_factor
    was, now = old.noise.sd, new.noise.sd
    if has_noise:
        yield compared(now > was * factor, "noise SD", was, now, f"at most {was * factor:.4g}")
    if now * factor * 2 < was:
        yield compared(True, "noise SD fell", was, now, "may mean that the response leaks", status="warn")
    was, now, least = old.stats.adj_r_squared, new.stats.adj_r_squared, limits.least_r_squared
    yield compared(now < least, "adjusted R²", was, now, f"at least {least:.3g}")
    limit = f"a rise of {DROPPED_RISE * 100:g} points, beyond chance"
    yield compared(
        limits.drops_more_rows, "rows dropped", percent(old.dropped_share), percent(new.dropped_share), limit
    )


def _column(limits: Limits, name: str, was: ColumnSketch, now: ColumnSketch) -> Iterator[Finding]:
    if was.levels and now.levels:
        for _, level, before, after, beyond_chance in limits.level_changes(name):
            rows, limit = (f"{before:,} rows", f"{after:,} rows"), "appears or vanishes beyond chance"
            yield compared(
                True, f"{name}: level {level}", *rows, limit, status="fail" if beyond_chance else "note"
            )
    elif was.kind == "number" and was.sd and now.sd:
        factor = limits.spread_factor(was, now)
        broken = not 1 / factor <= now.sd / was.sd <= factor
        yield compared(broken, f"{name}: scale (SD)", was.sd, now.sd, f"within a factor of {factor:.2g}")
        if not broken and abs((now.mean or 0) - (was.mean or 0)) > MEAN_SHIFT * max(was.sd, now.sd):
            yield compared(
                True, f"{name}: mean", was.mean, now.mean, f"within {MEAN_SHIFT} SD", status="warn"
            )
    elif was.kind == "number" and was.sd:
        yield compared(not limits.may_vanish(was), f"{name}: scale (SD)", was.sd, now.sd, "must vary")
