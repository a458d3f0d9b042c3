"""What every kind of analysis supplies."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np

from regreport.design.labelling import labels_given
from regreport.design.preparation import Problem
from regreport.drift.fingerprint import sketch_rows
from regreport.engine.threads import between_passes
from regreport.results.setting import Setting, Variable
from regreport.results.sketch import Sketch

Value = TypeVar("Value")
Owner = TypeVar("Owner", bound="BaseAnalysis")


def result(compute: Callable[[Owner], Value]) -> cached_property[Value]:
    """Computed on first use, and once."""

    def once(analysis: Owner) -> Value:
        with between_passes(len(analysis.problem.design.encode.shift)):
            return compute(analysis)

    return cached_property(once)


class BaseAnalysis(ABC):
    @property
    @abstractmethod
    def problem(self) -> Problem: ...

    @abstractmethod
    def natural_size(self, coefficient: str) -> float:
        """The size that the coefficient would have, were its column to explain all of the response."""

    @cached_property
    def setting(self) -> Setting:
        problem, rows = self.problem, self.problem.design.rows
        account = rows.account
        return Setting(
            formula=problem.formula.text,
            options=problem.options,
            scale=problem.design.recipe.scale,
            file=account.name,
            n=rows.n,
            total=account.total,
            variables={name: self._variable(name) for name in account.columns},
            set_aside=dict(account.set_aside),
            code_like=problem.code_like,
            notes=account.notes,
            choices=problem.choices,
            labels=labels_given(problem),
        )

    @cached_property
    def sketch(self) -> Sketch:
        return sketch_rows(self.problem)

    def _variable(self, name: str) -> Variable:
        column = self.problem.design.rows.account.columns[name]
        reading, category = column.reading, self.problem.design.recipe.category(name)
        pilot = self.problem.design.rows.pilot.columns[name]
        return Variable(
            name=name,
            kind=reading.kind,
            levels=category.levels if category else reading.levels,
            is_coded=bool(category),
            is_flag=not category
            and reading.kind == "number"
            and (column.low, column.high) == (0, 1)
            and bool(np.isin(pilot, (0, 1)).all()),
            low=reading.spell(column.low),
            high=reading.spell(column.high),
            missing=column.missing,
            costs=column.costs,
            missing_codes=reading.missing,
            notes=reading.notes,
        )
