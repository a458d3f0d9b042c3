"""The things that a term multiplies together: numbers, bases such as splines, and categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.engine.stream import RowError
from regreport.errors import listing
from regreport.formula.expressions import Expression
from regreport.reading.readings import unseen_level
from regreport.spelling.labels import spell
from regreport.spelling.names import tidy


@dataclass(frozen=True)
class Numeric:
    expression: Expression
    fields: Sequence[str] = ()  # what tells its columns apart, if it is a basis

    def names(self, reduced: bool) -> list[str]:
        name = self.expression.name
        return [f"{name}[{field}]" for field in self.fields] or [name]

    def encode(self, values: Floats, reduced: bool, positions: Ints) -> Any:
        return np.atleast_2d(values)

    def has_one_entry(self, reduced: bool) -> bool:
        return len(self.fields) <= 1


@dataclass(frozen=True)
class Category:
    expression: Expression
    values: Floats  # the typed value of each level
    levels: Sequence[str]
    counts: Ints
    labels: Sequence[str] = ()  # of every code of a text column, seen by the model or not

    @property
    def reference(self) -> int:
        base = self.expression.contrasts[1]
        return 0 if base is None else self.levels.index(level_name(base))

    def names(self, reduced: bool) -> list[str]:
        """As formulaic names them."""
        contrasts, levels = self._contrasts, list(self.levels)
        pattern = contrasts.get_factor_format(levels, reduced_rank=reduced)
        fields = contrasts.get_coding_column_names(levels, reduced_rank=reduced)
        return [pattern.format(name=self.expression.name, field=field) for field in fields]

    def encode(self, values: Floats, reduced: bool, positions: Ints) -> Any:
        codes = self.codes(values, positions)
        if not self.has_one_entry(reduced):
            return self._coding[:, codes]
        levels = np.arange(len(self.levels), dtype=codes.dtype)
        return codes == (levels[levels != self.reference] if reduced else levels)[:, None]

    def has_one_entry(self, reduced: bool) -> bool:
        return not reduced or self._kind == "treatment"

    def codes(self, values: Floats, positions: Ints) -> Ints:
        """Each row's place among the levels."""
        if self.labels:
            codes = self._by_label.take(values.astype(np.intp))
        else:
            codes = self._order[np.searchsorted(self.values[self._order[:-1]], values)]
        unseen = codes < 0 if self.labels else self.values[codes] != values
        if unseen.any():
            if self.expression.subject.operation != "column":
                raise RowError(
                    int(positions[unseen.argmax()]),
                    f"`{self.expression.text}` has a level that the model has never seen",
                    f". It knows {listing(self.levels, most=12)}.",
                )
            value = values[unseen.argmax()]
            level = self.labels[int(value)] if self.labels else spell(value)
            raise unseen_level(
                self.expression.columns[0], level, self.levels, int(positions[unseen.argmax()])
            )
        return codes

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.values).astype(np.int16)

    @cached_property
    def _by_label(self) -> Ints:
        places = np.full(len(self.labels), -1, np.int16)
        places[self.values.astype(int)] = np.arange(len(self.values))
        return places

    @property
    def _kind(self) -> str:
        return self.expression.contrasts[0]

    @cached_property
    def _contrasts(self) -> Any:
        from formulaic.transforms import ContrastsRegistry

        base = {"base": self.levels[self.reference]} if self._kind == "treatment" else {}
        return getattr(ContrastsRegistry, self._kind)(**base)

    @cached_property
    def _coding(self) -> Floats:
        return np.array(self._contrasts.get_coding_matrix(list(self.levels)).T, float, order="C")


Factor = Numeric | Category


def level_name(literal: object) -> str:
    """A level as the formula names it, spelt as the data's levels are."""
    return tidy(spell(literal))
