"""A problem given as NumPy arrays, with no formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.design.preparation import Problem, prepare_parsed
from regreport.errors import RegreportError
from regreport.formula.expressions import column
from regreport.formula.parsing import Formula
from regreport.options import Options
from regreport.sources.opening import open_source


@dataclass(frozen=True)
class Arrays:
    table: Floats  # our own copy of [1 X y], so that editing the caller's arrays changes nothing
    given_names: Sequence[object]
    intercept: bool
    extras: Mapping[str, Any]  # weights, clusters or times
    options: Options

    @classmethod
    def of(
        cls, X: Any, y: Any, names: Sequence[str] | None, intercept: bool, options: Mapping[str, Any]
    ) -> "Arrays":
        table = _stacked(X, y)
        rows, width = len(table), table.shape[1] - 2
        given = list(getattr(X, "columns", []) if names is None else names)
        if given and len(given) != width:
            raise RegreportError(f"There are {len(given)} names for the {width} columns of X.")
        keys = [key for key in ("weights", "cluster", "time") if options.get(key) is not None]
        extras = {key: np.asarray(options[key]) for key in keys}
        for key, values in extras.items():
            if values.shape != (rows,):
                raise RegreportError(
                    f"`{key}` must be an array with one value for each of the {rows:,} rows."
                )
        return cls(table, given, intercept, extras, Options.of({**options, **{key: key for key in keys}}))

    @property
    def can_skip_the_design(self) -> bool:
        """Naming and profiling tens of thousands of columns takes far longer than a penalised fit."""
        plain = set(self.options.changed()) <= {"penalty", "strength", "l1_ratio", "level"}
        rows, width = self.table.shape
        return bool(self.options.penalty and plain and width - 2 >= rows and np.isfinite(self.table.sum()))

    def names(self) -> list[str]:
        numbered = (f"x{place}" for place in range(self.table.shape[1] - 2))
        return ["Intercept", *map(str, self.given_names or numbered)]

    def problem(self) -> Problem:
        predictors = self.names()[1:]
        response = "response" if "y" in predictors else "y"
        frame = pd.DataFrame(
            np.asfortranarray(self.table[:, 1:]), columns=[*predictors, response], copy=False
        )
        text = f"{response} ~ {'.' if self.intercept else '0 + .'}"
        formula = Formula(text, column(response), [(column(name),) for name in predictors], self.intercept)
        return prepare_parsed([formula], open_source(frame.assign(**self.extras), self.options), {})[0]


def _stacked(X: Any, y: Any) -> Floats:
    try:
        x, response = np.asarray(X, float), np.asarray(y, float)
    except (TypeError, ValueError) as error:
        raise RegreportError(f"X and y must hold numbers ({error}). For categories, use `fit`.") from None
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or response.shape not in ((len(x),), (len(x), 1)):
        raise RegreportError(
            f"X must have one row for each value of y, but their shapes are {x.shape} and {response.shape}."
        )
    table = np.empty((len(x), x.shape[1] + 2), order="C" if x.shape[1] >= len(x) else "F")
    table[:, 0], table[:, -1] = 1.0, response.ravel()
    for start in range(0, len(x), 2048):  # transposing a block at a time stays in the cache
        table[start : start + 2048, 1:-1] = x[start : start + 2048]
    return table
