"""The entry points: `fit`, `fit_arrays` and `load`."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.data.sources.opening import open_source
from regreport.data.writing import Destination
from regreport.design.expressions import column
from regreport.design.formula import Formula
from regreport.design.functions import Functions
from regreport.design.preparation import Problem, prepare, prepare_parsed
from regreport.errors import RegreportError
from regreport.fitting.folds import Folds, fold_of
from regreport.fitting.penalties import Standardised
from regreport.inference.analysis import Analysis
from regreport.inference.fit import Fit
from regreport.inference.players import players_of
from regreport.inference.shrinkage import Shrinkage
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.models.penalised import PenalisedModel
from regreport.options import Options


@overload
def fit(
    formula: str, data: Any, *, penalty: None = None, functions: Functions | None = None, **options: Any
) -> LinearModel: ...
@overload
def fit(
    formula: str, data: Any, *, penalty: str, functions: Functions | None = None, **options: Any
) -> PenalisedModel: ...
def fit(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    robust: str | None = "HC3",
    cluster: str | None = None,
    time: str | None = None,
    lags: int | None = None,
    level: float = 0.95,
    aliased: str = "drop",
    solver: str = "direct",
    penalty: str | None = None,
    strength: float | None = None,
    functions: Functions | None = None,
    **options: Any,
) -> LinearModel | PenalisedModel:
    """Fit a linear model.

    `formula` is as in R, or just the response's name. `data` is a pandas, Polars, Arrow or Dask frame, a
    path, a folder or a glob. `functions` lets the formula call your own, which must work row by row.
    `weights`, `cluster` and `time` name columns. `options` are the other fields of `regreport.Options`; a
    misspelt one is an error.
    """
    options |= {"weights": weights, "robust": robust, "cluster": cluster, "time": time, "lags": lags}
    options |= {
        "level": level,
        "aliased": aliased,
        "solver": solver,
        "penalty": penalty,
        "strength": strength,
    }
    source = open_source(data, Options.of(options))
    return model_of(prepare([formula], source, functions or {})[0])


def fit_arrays(
    X: Any, y: Any, *, names: Sequence[str] | None = None, intercept: bool = True, **options: Any
) -> LinearModel | PenalisedModel:
    """Fit `y` to the columns of `X`, which are called x0, x1, ... unless `names` says otherwise.

    `weights`, `cluster` and `time` are arrays here. The other options are those of `fit`.
    """
    table = _stacked(X, y)
    width = table.shape[1] - 2
    given = list(getattr(X, "columns", []) if names is None else names)
    if given and len(given) != width:
        raise RegreportError(f"There are {len(given)} names for the {width} columns of X.")
    extras = {
        key: np.asarray(options[key])
        for key in ("weights", "cluster", "time")
        if options.get(key) is not None
    }
    if wrong := [key for key, values in extras.items() if values.shape != (len(table),)]:
        raise RegreportError(
            f"`{wrong[0]}` must be an array with one value for each of the {len(table):,} rows."
        )
    settings = Options.of(options | {key: key for key in extras})

    def labels() -> list[str]:
        return ["Intercept", *(map(str, given) if given else (f"x{place}" for place in range(width)))]

    def problem(x_and_y: Floats) -> Problem:
        predictors = labels()[1:]
        response = "response" if "y" in predictors else "y"
        frame = pd.DataFrame(x_and_y, columns=[*predictors, response], copy=False).assign(**extras)
        terms = [(column(name),) for name in predictors]
        formula = Formula(f"{response} ~ {'' if intercept else '0 + '}.", column(response), terms, intercept)
        return prepare_parsed([formula], open_source(frame, settings), {})[0]

    plain = set(settings.changed()) <= {"penalty", "strength", "l1_ratio", "level"}
    if not (settings.penalty and plain and width >= len(table) and np.isfinite(table.sum())):
        return model_of(problem(np.asfortranarray(table[:, 1:])))
    # With tens of thousands of columns, naming and profiling each one would take far longer than the fit.
    data = Standardised.of(Folds(table, fold_of(np.arange(len(table))) * 1.0), intercept)
    shift, counts = np.zeros(width + 2), (len(table), 0)
    return PenalisedModel(Shrinkage.of(data, shift, settings, counts, labels, lambda: problem(table[:, 1:])))


def load(path: Destination, functions: Functions | None = None) -> LoadedModel:
    """Read a model that `save` wrote. Pass the same `functions` as to `fit`, if its formula used any."""
    return LoadedModel.read(path, functions or {})


def model_of(problem: Problem) -> LinearModel | PenalisedModel:
    design, options = problem.design, problem.options
    if options.groups:
        players_of(design.recipe, options.groups)  # so that a misspelt member is refused now
    if not options.penalty:
        return LinearModel(Analysis(Fit.of(problem)))
    data = Standardised.of(Folds.of(design), design.recipe.intercept)
    counts = design.rows.n, design.rows.account.total - design.rows.n
    return PenalisedModel(
        Shrinkage.of(data, design.encode.shift, options, counts, lambda: design.recipe.names, lambda: problem)
    )


def _stacked(X: Any, y: Any) -> Floats:
    """Our own copy of [1 X y], so that editing the caller's arrays changes nothing."""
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
