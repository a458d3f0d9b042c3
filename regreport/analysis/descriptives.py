"""The response's and the predictors' columns in the rows used, without weights. It takes one pass."""

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.preparation import Problem
from regreport.engine.chunks import Typed
from regreport.engine.summaries import Moments, Span
from regreport.gaps.imputation import observed
from regreport.results.descriptives import Description


def describe(problem: Problem) -> list[Description]:
    recipe, rows = problem.design.recipe, problem.design.rows
    readings = {name: rows.readings[name] for name in (*recipe.response.columns, *recipe.variables)}
    coded = {name: category for name in readings if (category := recipe.category(name))}
    texts = {n: len(r.levels) for n, r in readings.items() if r.kind == "category" and n not in coded}
    amounts = [name for name in readings if name not in coded and name not in texts]

    def of(chunk: Typed) -> tuple[dict[str, tuple[Moments, Span]], dict[str, Ints]]:
        values = {name: _seen(name, chunk) for name in (*amounts, *texts)}
        return (
            {
                name: (Moments.of(values[name]), Span.of(values[name]))
                for name in amounts
                if len(values[name])
            },
            {name: np.bincount(values[name].astype(int), minlength=size) for name, size in texts.items()},
        )

    measured, counted = rows.stream.fold(of)

    def description(name: str) -> Description:
        reading = readings[name]
        if name not in measured:
            levels = coded[name].levels if name in coded else reading.levels
            counts = coded[name].counts if name in coded else counted[name]
            return Description(name, counts={level: int(n) for level, n in zip(levels, counts) if n})
        moments, span = measured[name]
        if reading.kind == "date":
            return Description(name, low=reading.spell(span.low), high=reading.spell(span.high))
        return Description(name, moments.mean, moments.sd, float(span.low), float(span.high))

    return list(map(description, readings))


def _seen(name: str, chunk: Typed) -> Floats:
    """Without the values that were imputed."""
    values = observed(name, chunk)
    return values if values is chunk.columns[name] else values[~np.isnan(values)]
