"""Drift mode: new data may differ by chance, but not by an amount that is both beyond chance and material."""

from collections.abc import Iterator, Mapping

from regreport.design.factors import Category
from regreport.drift.coefficients import shifts
from regreport.drift.limits import COEFFICIENT_ALPHA, DROPPED_RISE, MEAN_SHIFT, Limits, Side
from regreport.errors import RegreportError, listing
from regreport.gate.findings import compared
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.report.formats import percent
from regreport.results.gate import Finding
from regreport.results.summary import InferentialSummary
from regreport.tolerances import TINY


def drift_findings(before: LoadedModel, after: LinearModel) -> Iterator[Finding]:
    old, new = _side(before), _side(after)
    structure = list(_structure(before, after, old, new))
    yield from structure
    if any(finding.status == "fail" for finding in structure):
        return
    yield from _columns(Limits(old, new))
    yield from _fit(Limits(old, new))
    yield from _coefficients(before, after)
    for name, verdict in before.predictors.get("verdict", {}).items():
        if (now := after.predictors.verdict.get(name, "absent")) != verdict:
            yield Finding("note", f"{name}: verdict", verdict, now, "fails only if its coefficients shifted")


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
    weights = before.options.weights, after.options.weights
    yield compared(
        weights[0] != weights[1], "weights", weights[0] or "none", weights[1] or "none", "the same"
    )
    for name in old.columns.keys() & new.columns.keys():
        if (was := old.columns[name].kind) != (now := new.columns[name].kind):
            yield compared(True, f"{name}: type", was, now, "the same")


def _coefficients(before: LoadedModel, after: LinearModel) -> Iterator[Finding]:
    try:
        found = shifts(before.rule, before.coefficients.robust_df.to_dict(), after.analysis.fit)  # type: ignore[arg-type]
    except RegreportError as error:
        yield compared(True, "coefficients", "", f"cannot be compared: {error}", "")
        return
    alpha, least = COEFFICIENT_ALPHA / max(len(found), 1), after.options.threshold / 2
    titles = {
        "coefficient": "{}: estimate",
        "variable": "{}: standardised effect",
        "level": "{}: mean prediction",
    }
    categories = [f for f in before.rule.encode.recipe.factors if isinstance(f, Category)]
    references = {c.expression.name: c.levels[c.reference] for c in categories}
    for shift in found:
        limit = (
            f"shift of {least:g} SD with p < {alpha:.1g}; found {shift.size:.2g} SD, "
            f"p = {max(shift.p_value, TINY):.1g}"
        )
        what = titles[shift.kind].format(shift.name)
        factor, is_contrast, _ = shift.name.partition("[T.")
        if is_contrast and factor in references:
            limit += f"; it may be the reference level, {references[factor]}, that moved"
        broken = shift.p_value < alpha and shift.size >= least
        yield compared(broken, what, shift.before, shift.after, limit)


def _fit(limits: Limits) -> Iterator[Finding]:
    old, new, factor = limits.old, limits.new, limits.noise_factor
    was, now = old.noise.sd, new.noise.sd
    yield compared(now > was * factor, "noise SD", was, now, f"at most {was * factor:.4g}")
    if now * factor * 2 < was:
        yield compared(True, "noise SD fell", was, now, "may mean that the response leaks", status="warn")
    was, now, least = old.stats.adj_r_squared, new.stats.adj_r_squared, limits.least_r_squared
    yield compared(now < least, "adjusted R²", was, now, f"at least {least:.3g}")
    limit = f"a rise of {DROPPED_RISE * 100:g} points, beyond chance"
    yield compared(
        limits.drops_more_rows, "rows dropped", percent(old.dropped_share), percent(new.dropped_share), limit
    )


def _columns(limits: Limits) -> Iterator[Finding]:
    for name, was, now in limits.columns:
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
