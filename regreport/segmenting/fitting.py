"""A fit for each segment, from one reading of the table and one recipe."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.blocks import Design, Values
from regreport.design.factors import Category, Factor
from regreport.design.preparation import Problem
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Typed
from regreport.engine.summaries import Distinct
from regreport.errors import RegreportError, flag
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.reading.dealing import deal
from regreport.reading.rows import Rows

MOST_SEGMENTS = 500  # more are units, such as customers, and want a model that pools them
WAY_OUT = " Simplify the model, or use larger segments."


@dataclass(frozen=True)
class Segment:
    key: float  # its typed value of `by`
    fit: Fit  # as its rows alone would give it
    aligned: Fit  # with a column for every level of the whole table, so that one contrast serves all
    lacks: dict[str, list[str]]


def fit_segments(problem: Problem, by: str) -> tuple[dict[str, Segment], dict[str, str]]:
    """The segments that could be fitted, and why each other could not."""
    rows, fitted, skipped = problem.design.rows, {}, {}
    _require_segments(problem, by)
    for key, own in deal(rows, by).items():
        reading = rows.readings[by]
        name = reading.spell(key)
        where = f"{quote(by)} == {name if reading.kind == 'number' else repr(name)}"
        where = f"({problem.options.where}) & ({where})" if problem.options.where else where
        try:
            fitted[name] = _segment(replace(problem, options=replace(problem.options, where=where)), key, own)
        except RegreportError as error:
            skipped[name] = str(error)
    if not fitted:
        name, reason = next(iter(skipped.items()))
        raise RegreportError(f"No segment of `{by}` can be fitted. The first is `{name}`. {reason}" + WAY_OUT)
    return fitted, skipped


def fit_to_residuals(problem: Problem, by: str, segments: Mapping[str, Segment]) -> Fit:
    """All rows, each less its own segment's fit. What dependence is left is shared by the segments."""
    if problem.design.recipe.family != "gaussian":  # a likelihood has no residuals to refit
        return Fit.of(replace(problem, options=replace(problem.options, aliased="drop")))
    keys = np.array([segment.key for segment in segments.values()])
    estimates = np.array([segment.aligned.solution.estimates[:-1] for segment in segments.values()])
    design = problem.design.changed(partial(_less_own_fit, by, keys, estimates))
    design = replace(design, encode=replace(design.encode, shift=np.append(design.encode.shift[:-1], 0.0)))
    is_exact = all(segment.fit.solution.is_exact for segment in segments.values())
    options = replace(problem.options, solver="direct", aliased="drop")
    return Fit.of(replace(problem, design=problem.design if is_exact else design, options=options))


def _less_own_fit(by: str, keys: Floats, estimates: Floats, values: Values) -> Values:
    column, matrix = values.rows.columns[by], values.matrix
    places = np.minimum(np.searchsorted(keys, column), len(keys) - 1)
    matrix[-1] -= np.einsum("ij,ji->i", estimates[places], matrix[:-1])
    matrix[-1, keys[places] != column] = 0.0  # a segment that was not fitted
    return values


def _require_segments(problem: Problem, by: str) -> None:
    if by in (*problem.design.recipe.variables, *problem.formula.response.columns):
        raise RegreportError(
            f"`{by}` has one value within a segment, so it cannot be in the formula too. Leave it out there."
        )
    found = problem.design.rows.stream.fold(lambda chunk: Distinct.of(chunk.columns[by], MOST_SEGMENTS))
    if len(found.values) > MOST_SEGMENTS:
        raise RegreportError(
            f"`{by}` has over {MOST_SEGMENTS} values, which is too many segments. Group them, choose some "
            f"with `where` or, if they are units such as customers, fit one model with {flag('cluster', by)}."
        )
    if len(found.values) < 2:
        raise RegreportError(f"`{by}` has one value in the rows used, so there are no segments to compare.")


def _segment(problem: Problem, key: float, rows: Rows) -> Segment:
    shared = problem.design.recipe
    counts = rows.stream.fold(partial(_level_counts, shared)) or {}
    counted = [
        replace(factor, counts=counts[i]) if isinstance(factor, Category) and rows.n else factor
        for i, factor in enumerate(shared.factors)
    ]
    lacks = {
        factor.expression.subject.name: [level for level, n in zip(factor.levels, factor.counts) if not n]
        for factor in counted
        if isinstance(factor, Category) and not factor.counts.all()
    }
    own = replace(shared, factors=list(map(_without_empty_levels, counted)))
    if rows.n <= len(own.columns):
        raise RegreportError(
            f"It has {rows.n:,} complete row{'s' * (rows.n != 1)}, and needs more than its "
            f"{len(own.columns):,} coefficients."
        )

    def fitted(recipe: Recipe, aliased: str) -> Fit:
        design = Design.of(rows, recipe, problem.options.weights)
        return Fit.of(replace(problem, design=design, options=replace(problem.options, aliased=aliased)))

    fit = fitted(own, problem.options.aliased)
    aligned = replace(fitted(replace(shared, factors=counted), "drop"), told=fit.structure) if lacks else fit
    _ = aligned.sandwich  # errors that cannot be had, as of one cluster, set the segment aside now
    return Segment(key, fit, aligned, lacks)


def _level_counts(recipe: Recipe, chunk: Typed) -> dict[int, Ints]:
    return {
        i: np.bincount(
            factor.codes(recipe.evaluate(factor.expression, chunk), chunk.positions), None, len(factor.levels)
        )
        for i, factor in enumerate(recipe.factors)
        if isinstance(factor, Category)
    }


def _without_empty_levels(factor: Factor) -> Factor:
    """They stay, as redundant columns, if one level would be left or the formula names one as its base."""
    if not isinstance(factor, Category) or factor.counts.all():
        return factor
    kept = np.flatnonzero(factor.counts)
    if len(kept) < 2 or (factor.expression.contrasts[1] is not None and factor.reference not in kept):
        return factor
    levels = [factor.levels[place] for place in kept.tolist()]
    return replace(factor, values=factor.values[kept], levels=levels, counts=factor.counts[kept])
