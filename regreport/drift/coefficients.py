"""How far a fit to new rows has moved from an earlier fit, against the sampling error of both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.significance import Test, covariance, test_spaces, trace_test
from regreport.design.blocks import Design
from regreport.design.factors import Category
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Chunk, Typed
from regreport.errors import RegreportError
from regreport.fitting.spaces import unit
from regreport.importance.players import Place, players_of
from regreport.inference.fit import Fit
from regreport.prediction.rule import PredictionRule
from regreport.reading.rows import Rows

CAUTIOUS_DF = 5


@dataclass(frozen=True)
class Shift:
    kind: str  # coefficient, variable (all its columns at once) or level (the mean prediction)
    name: str
    before: float
    after: float
    p_value: float
    size: float  # in standard deviations of the response


def shifts(earlier: PredictionRule, earlier_df: Mapping[str, float], current: Fit) -> list[Shift]:
    """The new rows are refitted with the earlier recipe, so knots, centres and reference levels match."""
    known, recipe = earlier.uncertainty, earlier.encode.recipe
    assert known
    design = Design(
        _recast(current.design.rows, recipe), replace(earlier.encode, weights=current.options.weights)
    )
    if design.rows.n <= len(recipe.columns):
        raise RegreportError("too few rows have levels that the baseline knows")
    fit = Fit.of(
        replace(
            current.problem, design=design, options=replace(current.options, aliased="drop", solver="direct")
        )
    )
    solution, before = fit.solution, np.append(earlier.slopes, 0.0)
    change = solution.projection - solution.coordinates @ before
    carried = solution.coordinates[:, :-1] @ known.basis.T
    earlier_meat, scale = carried @ known.meat @ carried.T, fit.quality.null_deviance**0.5

    subjects: list[tuple[Shift, Floats, float]] = []  # each with its space and its earlier degrees of freedom
    same_redundancy = np.array_equal(known.basis.any(axis=0), solution.is_kept[:-1])
    comparable = same_redundancy | (fit.aliasing.uninvolved[:-1] & ~known.relations.any(axis=0))
    spreads = np.linalg.norm(solution.triangle[int(solution.spans_constant) :], axis=0)
    for column in solution.kept[solution.kept > 0].tolist():
        if comparable[column]:
            name = recipe.names[column]
            values = (float(before[column]), float(solution.slopes[column]))
            shift = Shift(
                "coefficient", name, *values, np.nan, abs(values[1] - values[0]) * spreads[column] / scale
            )
            subjects.append((shift, unit(solution.basis[:, [column]].T), earlier_df.get(name, np.nan)))
    for player in players_of(recipe, {}):
        if len((place := Place(player, solution, fit.aliasing)).space) > 1:
            lift = place.lift @ place.space / scale
            old, new, size = (
                float(np.linalg.norm(lift @ v))
                for v in (solution.projection - change, solution.projection, change)
            )
            df = np.nanmedian(
                [known.least_df, *(earlier_df.get(recipe.names[c], np.nan) for c in player.columns)]
            )
            subjects.append((Shift("variable", player.name, old, new, np.nan, size), place.space, float(df)))
    if solution.spans_constant:
        constant, mean = unit(solution.coordinates[:, :1].T), float(solution.means[-1])
        gap = float(solution.coordinates[:, 0] @ change) / solution.total_weight
        level = Shift(
            "level", recipe.response.name, mean - gap, mean, np.nan, abs(float(constant[0] @ change)) / scale
        )
        subjects.append((level, constant, known.most_df))

    tests = test_spaces(fit.sandwich, [space for _, space, _ in subjects], change)
    return [
        replace(shift, p_value=_p_value(fit, test, space, change, earlier_meat, df))
        for (shift, space, df), test in zip(subjects, tests)
    ]


def _p_value(
    fit: Fit, test: Test, space: Floats, change: Floats, earlier_meat: Floats, earlier_df: float
) -> float:
    """Both fits' errors add, and their degrees of freedom combine as in Welch's test."""
    now, earlier = covariance(fit.sandwich, test, space), space @ earlier_meat @ space.T
    plain = np.trace(space @ fit.sandwich.meat @ space.T)
    earlier *= now.trace() / plain if plain > 0 else 1.0  # the same design needs the same correction
    if len(test.space) == len(space) and np.isfinite(test.p_value + earlier_df):
        own, old = now.trace(), earlier.trace()
        both = now + earlier
        df = (own + old) ** 2 / (own**2 / test.spread.df + old**2 / earlier_df)
    else:  # no residual shows its noise; that calls for caution, but must not let any shift through
        pooled = 2 * fit.quality.dispersion * np.eye(len(space))
        both, df = max(now + earlier, pooled, key=np.trace), CAUTIOUS_DF
    if not both.any():
        return 0.0  # two perfect fits have no sampling error to hide behind
    return trace_test(space, space @ change, both, df).p_value


def _recast(rows: Rows, recipe: Recipe) -> Rows:
    """The rows with the earlier recipe's codes, without those whose level it does not know."""
    earlier = recipe.evaluate.readings
    recoded = {
        name: np.array([reading.codes.get(level, np.nan) for level in rows.readings[name].levels])
        for name, reading in earlier.items()
        if reading.kind == "category"
    }
    categories = [factor for factor in recipe.factors if isinstance(factor, Category)]

    def step(chunk: Typed) -> Typed:
        columns = {
            **chunk.columns,
            **{name: codes[chunk.columns[name].astype(int)] for name, codes in recoded.items()},
        }
        known = np.ones(len(chunk), bool)
        for category in categories:
            known &= np.isin(recipe.evaluate.unchecked(category.expression, columns), category.values)
        return Chunk(chunk.positions, columns)[known]

    if not recoded and not categories:
        return rows
    stream = rows.stream.then(step)
    return replace(rows, stream=stream, n=stream.fold(len) or 0)
