"""Made-up rows that stand in for a baseline's data. Each column is drawn from its own sketch alone."""

from collections.abc import Mapping

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.factors import Category
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Chunk, Typed
from regreport.engine.stream import scatter
from regreport.results.sketch import ColumnSketch, Sketch

ROWS = 200  # enough to give each level its share to half a percent


def described(baseline: Sketch, current: Sketch) -> dict[str, ColumnSketch]:
    """The baseline's columns. Version 1 has no quantiles, so there the current data's take their place."""
    return {
        name: current.columns.get(name, column) if column.sd is not None and not column.tenths else column
        for name, column in baseline.columns.items()
    }


def stand_ins(recipe: Recipe, columns: Mapping[str, ColumnSketch]) -> Typed:
    """In the recipe's own codes, so two recipes get the same rows however they number their levels."""
    positions, values = np.arange(ROWS), {}
    for seed, name in enumerate(sorted(recipe.variables)):
        choices, counts = _choices(recipe, name, columns[name])
        ranks = (scatter(positions, seed).argsort() + 0.5) / ROWS
        values[name] = choices[np.searchsorted(np.cumsum(counts) / counts.sum(), ranks)]
    return Chunk(positions, values)


def is_predictable(recipe: Recipe, rows: Typed) -> Bools:
    """A row may hold a level that the recipe lacks, or values of which a term is undefined."""
    known = np.ones(len(rows), bool)
    for factor in recipe.factors:
        values = recipe.evaluate.unchecked(factor.expression, rows.columns)
        fine = np.isin(values, factor.values) if isinstance(factor, Category) else np.isfinite(values)
        known &= np.atleast_2d(fine).all(axis=0)
    return known


def _choices(recipe: Recipe, name: str, column: ColumnSketch) -> tuple[Floats, Floats]:
    if column.levels and (category := recipe.category(name)):
        codes = dict(zip(category.levels, category.values))
        choices = np.array([codes.get(level, np.nan) for level in column.levels])
        return choices, np.array(list(column.levels.values()), float)
    # Text that the formula only compares with a level has no counts.
    choices = np.array(column.tenths or np.argsort(recipe.evaluate.readings[name].levels), float)
    return choices, np.ones(len(choices))
