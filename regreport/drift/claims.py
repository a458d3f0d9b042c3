"""What a model claims: average changes in its prediction, which no choice of columns can alter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.design.recipe import Recipe
from regreport.effects.averaging import average_rows
from regreport.fitting.spaces import span, unit
from regreport.reading.rows import Rows
from regreport.results.sketch import ColumnSketch
from regreport.tolerances import TINY, ZERO_LOAD

LEAST_KEPT = 0.1  # of a move, once redundant columns have moved with it, for it to be the same claim


class Claim(NamedTuple):
    name: str
    variables: tuple[str, ...]  # the one that moves, and then any that is held
    row: Floats  # what the move does to the average row of the design
    between_levels: bool


class _Grid(NamedTuple):
    values: Floats
    labels: list[str]
    counts: Floats | None = None  # of a category's levels


@dataclass(frozen=True)
class Claims:
    recipe: Recipe
    columns: Mapping[str, ColumnSketch]
    rows: Rows  # over which the other variables are averaged
    current: Recipe  # a level that it lacks is left to the comparison of levels

    def __iter__(self) -> Iterator[Claim]:
        """Each variable's effect, and its effect at each value of one that it interacts with."""
        grids = {name: self._grid(name) for name in self.recipe.subjects}
        yield from self._of(grids, {}, "")
        for pair in dict.fromkeys(names for names in self.recipe.term_variables if len(names) == 2):
            moved, by = sorted(pair, key=lambda n: (grids[n].counts is not None, len(grids[n].values), n))
            for value, label in zip(grids[by].values.tolist(), grids[by].labels):
                yield from self._of({moved: grids[moved]}, {by: value}, f" where {by} is {label}")

    def _of(self, grids: Mapping[str, _Grid], held: Mapping[str, float], where: str) -> Iterator[Claim]:
        averages = average_rows(self.recipe, {n: grid.values for n, grid in grids.items()}, self.rows, held)
        for name, (values, labels, counts) in grids.items():
            rows, variables = averages[name], (name, *held)
            if len(values) == 2:
                is_flag = counts is not None or values.tolist() == [0, 1]
                title = f"{name}: effect from {labels[0]} to {labels[1]}{where}"
                yield Claim(title, variables, rows[1] - rows[0], is_flag)
            elif counts is not None and len(values) > 2:
                total = counts @ rows
                for label, row, count in zip(labels, rows, counts):
                    rest = (total - count * row) / (counts.sum() - count)
                    yield Claim(f"{name}: {label} against the rest{where}", variables, row - rest, True)

    def _grid(self, name: str) -> _Grid:
        if category := self.recipe.category(name):
            shared = np.isin(category.levels, (self.current.category(name) or category).levels)
            labels = np.array(category.levels)[shared].tolist()
            return _Grid(category.values[shared], labels, category.counts[shared].astype(float))
        reading = self.recipe.evaluate.readings.get(name)
        if reading is None:  # a season that enters as an amount
            ends = np.unique(self.recipe.values_of(name, self.rows.pilot))[[0, -1]]
            return _Grid(ends, [f"{end:g}" for end in ends])
        if size := len(reading.levels) * (reading.kind == "category"):
            return _Grid(np.arange(size, dtype=float), list(reading.levels), np.ones(size))
        ends = np.array(self.columns[name].span)
        return _Grid(ends, [reading.spell(end) if reading.kind == "date" else f"{end:.4g}" for end in ends])


def nearest_possible(rows: Floats, relations: Floats) -> Floats:
    """Each move, with redundant columns moving along as they must. It is zero if nothing like it can happen.

    In a full set of dummies, switching one on becomes switching it on and the others off.
    """
    rows = np.where(np.isfinite(rows).all(axis=1, keepdims=True), rows, 0.0)
    if not len(relations) or not len(rows):
        return rows
    units = np.abs(rows).max(axis=0)
    units[units == 0] = 1.0
    ties = relations * units
    ties[:, 0] = 0.0  # the constant never moves
    basis, moves = span(unit(ties[ties.any(axis=1)]), ZERO_LOAD), rows / units
    possible = moves - moves @ basis.T @ basis
    kept = np.vecdot(possible, moves) / np.maximum(np.vecdot(moves, moves), TINY)
    return np.asarray(possible * units / np.where(kept > LEAST_KEPT, kept, np.inf)[:, None])
