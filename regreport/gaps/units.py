"""Rows of one unit resemble each other, and their gaps must too, or clustered errors come out too small."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.engine.chunks import Typed
from regreport.engine.summaries import Totals
from regreport.gaps.features import Features
from regreport.tolerances import TINY


@dataclass(frozen=True)
class Units:
    column: str
    keys: Floats  # in order
    varying: tuple[int, ...]  # the variables with gaps that differ within units
    is_constant: Bools  # for each variable: whether it has gaps and describes the unit as a whole

    @classmethod
    def of(cls, column: str, features: Features, sample: Typed) -> "Units":
        keys, varying = sample.columns[column], []
        is_constant = np.zeros(len(features.variables), bool)
        for i, variable in enumerate(features.variables):
            values = sample.columns[variable.name]
            if not (seen := ~np.isnan(values)).all():
                units = len(np.unique(keys[seen]))
                is_constant[i] = len(np.unique(keys[seen] + 1j * values[seen])) == units < seen.sum()
                varying += [] if is_constant[i] else [i]
        return cls(column, np.unique(keys), tuple(varying), is_constant)

    def places(self, rows: Typed) -> Ints:
        """One past the last, for a unit that the sample missed."""
        keys = rows.columns[self.column]
        places = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[places] == keys, places, len(self.keys))

    def shared(self, rows: Typed, places: Ints, variables: Ints | int, ids: Ints) -> Ints:
        """The seeds `ids`, but one for all of a unit's rows where the variable is the unit's own."""
        if not self.is_constant.any():
            return ids
        return np.where(self.is_constant[variables], self.places(rows)[places], ids)

    def draw(self, rows: Typed, residuals: Floats, random: np.random.Generator) -> "Effects":
        """A random intercept in each row of `residuals`, with variances from a one-way analysis."""
        keys, count = rows.columns[self.column], len(self.keys)
        centred = residuals - residuals.mean(axis=1, keepdims=True)
        totals = Totals.of(keys, np.vstack([np.ones(len(keys)), centred])).compact()[1]
        sizes, means = totals[0], totals[1:] / totals[0]
        between = means**2 @ sizes
        within = np.maximum(np.vecdot(centred, centred) - between, TINY) / max(len(keys) - count, 1)
        spread = (between - (count - 1) * within) / max(len(keys) - sizes @ sizes / len(keys), 1)
        signal = np.maximum(spread, 0)[:, None] * sizes * (len(keys) > count)
        trust = signal / (signal + within[:, None])
        values = trust * means + np.sqrt(trust * within[:, None] / sizes) * random.standard_normal(
            means.shape
        )
        if self.is_constant.any():  # the response's intercepts would absorb what such a variable does
            values[-1] = 0.0
        return Effects(self, np.pad(values, ((0, 0), (0, 1))))


@dataclass(frozen=True)
class Effects:
    """A row for each feature that varies within units, and then one for the response."""

    units: Units
    values: Floats

    def of(self, rows: Typed) -> Floats:
        return self.values[:, self.units.places(rows)]
