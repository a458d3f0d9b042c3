"""The design's average row, had every row taken a given value of one variable."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from regreport.arrays import Floats
from regreport.design.factors import Category
from regreport.design.recipe import Piece, Recipe, product
from regreport.engine.chunks import Chunk, Typed
from regreport.reading.rows import Rows

Grids = Mapping[str, Floats]


def average_rows(
    recipe: Recipe, grids: Grids, rows: Rows, held: Mapping[str, float] | None = None
) -> dict[str, Floats]:
    """For each variable, a matrix with a row per value in its grid and a column per design column.

    Columns that do not involve the variable are zero, as they cancel from any comparison of two values.
    The variables in `held` take one value in every row.
    """
    pieces = _pieces_by_variable(recipe)
    shared = {name for names in recipe.term_variables if len(names) > 1 for name in names}
    alone = {name: grid for name, grid in grids.items() if name not in shared}
    averages = _sums(recipe, pieces, alone, rows.pilot[:1])
    if others := {name: grid for name, grid in grids.items() if name in shared}:
        sums = rows.stream.fold(lambda chunk: _sums(recipe, pieces, others, holding(chunk, held or {})))
        averages |= {name: total / rows.n for name, total in sums.items()}
    return averages


def holding(chunk: Typed, held: Mapping[str, float]) -> Typed:
    return Chunk(
        chunk.positions,
        {**chunk.columns, **{name: np.full(len(chunk), value) for name, value in held.items()}},
    )


def _pieces_by_variable(recipe: Recipe) -> dict[str, list[tuple[slice, Piece]]]:
    pieces = defaultdict(list)
    for slot in recipe.layout:
        for variable in {name for i, _ in slot.piece for name in recipe.factors[i].expression.variables}:
            pieces[variable].append((slot.rows, slot.piece))
    return pieces


def _sums(
    recipe: Recipe, pieces: Mapping[str, list[tuple[slice, Piece]]], grids: Grids, chunk: Typed
) -> dict[str, Floats]:
    sums: dict[str, Floats] = {
        variable: np.zeros((len(grid), len(recipe.names))) for variable, grid in grids.items()
    }
    for variable, grid in grids.items():
        for place, piece in pieces[variable]:
            sums[variable][:, place] = _piece_sums(recipe, piece, variable, grid, chunk).T
    return sums


def _piece_sums(recipe: Recipe, piece: Piece, variable: str, grid: Floats, chunk: Typed) -> Floats:
    """Factors of the variable alone come out of the sum over rows, so most pieces need it just once."""
    uses = [recipe.factors[i].expression.variables for i, _ in piece]
    own = [names == (variable,) for names in uses]

    def factors(columns: Mapping[str, Floats], inside: bool) -> list[Floats]:
        """The factors inside the sum, or those outside it, with ones in place of the rest."""
        encoded: list[Floats] = []
        for (i, reduced), is_own in zip(piece, own):
            factor = recipe.factors[i]
            if is_own == inside:
                encoded.append(np.ones((len(factor.names(reduced)), 1)))
                continue
            values = recipe.evaluate.unchecked(factor.expression, columns)
            positions = np.resize(chunk.positions, values.shape[-1])
            if isinstance(factor, Category) and not (seen := np.isin(values, factor.values)).all():
                # The model has no prediction for a level, or a combination, that no row has.
                known = factor.encode(np.where(seen, values, factor.values[0]), reduced, positions)
                encoded.append(np.where(seen, known, np.nan))
            else:
                encoded.append(factor.encode(values, reduced, positions))
        return encoded

    def total(value: float) -> Floats:
        rows = product(factors({**chunk.columns, variable: np.full(len(chunk), value)}, inside=True))
        return np.asarray(rows.mean(axis=1) * len(chunk))

    mixed = any(variable in columns and len(columns) > 1 for columns in uses)
    inside = np.column_stack([total(value) for value in (grid if mixed else grid[:1])])
    return np.asarray(product(factors({variable: grid}, inside=False)) * inside)
