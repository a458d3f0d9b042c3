"""A problem given as NumPy arrays, with no formula."""

from collections.abc import Mapping, Sequence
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


def prepare_arrays(
    X: Any, y: Any, names: Sequence[str] | None, intercept: bool, options: Mapping[str, Any]
) -> Problem:
    table = _stacked(X, y)
    rows, width = len(table), table.shape[1] - 1
    given = list(map(str, getattr(X, "columns", []) if names is None else names))
    if given and len(given) != width:
        raise RegreportError(f"There are {len(given)} names for the {width} columns of X.")
    extras, named = _extras(options, rows)
    predictors = given or [f"x{place}" for place in range(width)]
    response = "response" if "y" in predictors else "y"
    frame = pd.DataFrame(table, columns=[*predictors, response], copy=False).assign(**extras)
    text = f"{response} ~ {'.' if intercept else '0 + .'}"
    formula = Formula(text, column(response), [(column(name),) for name in predictors], intercept)
    source = open_source(frame, Options.of({**options, **named}))
    return prepare_parsed([formula], source, {})[0]


def _extras(options: Mapping[str, Any], rows: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that were given as arrays: their columns, and the options that name those."""
    columns: dict[str, Any] = {}
    named: dict[str, Any] = {}
    for key in ("weights", "cluster", "time"):
        if options.get(key) is None:
            continue
        values = np.asarray(options[key])
        if key == "cluster" and values.shape == (rows, 2):
            pair = pd.DataFrame(options[key])  # which keeps each column's own type
            named[key] = ("cluster", "cluster2")
            columns |= {name: pair.iloc[:, place].to_numpy() for place, name in enumerate(named[key])}
        elif values.shape == (rows,):
            named[key], columns[key] = key, values
        else:
            either = ", or two columns of them" if key == "cluster" else ""
            raise RegreportError(
                f"`{key}` must be an array with one value for each of the {rows:,} rows{either}."
            )
    return columns, named


def _stacked(X: Any, y: Any) -> Floats:
    """Our own copy of [X y], so that editing the caller's arrays changes nothing."""
    try:
        x, response = np.asarray(X, float), np.asarray(y, float)
    except (TypeError, ValueError) as error:
        raise RegreportError(f"X and y must hold numbers ({error}). For categories, use `fit`.") from None
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or response.shape not in ((len(x),), (len(x), 1)):
        raise RegreportError(
            f"X must have one row for each value of y, but their shapes are {x.shape} and {response.shape}."
        )
    table = np.empty((len(x), x.shape[1] + 1), order="F")
    table[:, -1] = response.ravel()
    for start in range(0, len(x), 2048):  # transposing a block at a time stays in the cache
        table[start : start + 2048, :-1] = x[start : start + 2048]
    return table
