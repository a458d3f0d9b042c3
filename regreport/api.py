"""The entry points: `fit`, `fit_arrays` and `load`."""

from collections.abc import Sequence
from typing import Any, overload

from regreport.analysis.inferential import Analysis
from regreport.analysis.penalised import PenalisedAnalysis
from regreport.building.model import build
from regreport.design.from_arrays import prepare_arrays
from regreport.design.labelling import require_labelled_columns
from regreport.design.preparation import Problem, prepare
from regreport.formula.functions import Functions
from regreport.formula.parsing import is_bare
from regreport.importance.players import players_of
from regreport.importance.roles import require_known
from regreport.inference.fit import Fit
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.models.penalised import PenalisedModel
from regreport.options import Options, are_values
from regreport.results.structure import Structure
from regreport.saved import document
from regreport.sources.opening import Source, open_source
from regreport.writing import Destination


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
    weights: Any = None,
    robust: str | None = "auto",
    cluster: str | Sequence[str] | None = None,
    time: str | None = None,
    lags: int | None = None,
    where: str | None = None,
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
    `cluster` and `time` name columns. `weights` is a column's name, an expression, a Series or an array,
    and `where` a condition that chooses the rows. `options` are the other fields of `regreport.Options`;
    a misspelt one is an error.
    """
    named, values = (None, weights) if are_values(weights) else (weights, None)
    options |= {
        "weights": named,
        "where": where,
        "robust": robust,
        "cluster": cluster,
        "time": time,
        "lags": lags,
    }
    options |= {"level": level, "aliased": aliased, "solver": solver}
    options |= {"penalty": penalty, "strength": strength}
    return fit_source(formula, open_source(data, Options.of(options)), functions or {}, values)


def fit_arrays(
    X: Any, y: Any, *, names: Sequence[str] | None = None, intercept: bool = True, **options: Any
) -> LinearModel | PenalisedModel:
    """Fit `y` to the columns of `X`, which are called x0, x1, ... unless `names` says otherwise.

    `weights`, `cluster` and `time` are arrays here. The other options are those of `fit`.
    """
    return model_of(prepare_arrays(X, y, names, intercept, options))


def load(path: Destination, functions: Functions | None = None) -> LoadedModel:
    """Read a model that `save` wrote. Pass the same `functions` as to `fit`, if its formula used any."""
    return LoadedModel(document.load(path, functions or {}))


def fit_source(
    formula: str, source: Source, functions: Functions, weights: Any = None, told: Structure | None = None
) -> LinearModel | PenalisedModel:
    """`told` is an earlier fit's structure, to replay in place of seeking units and time again."""
    builds = is_bare(formula, source.first.names) and not source.options.penalty
    (problem,) = prepare([formula], source, functions, weights, as_analyst=builds)
    if not builds:
        return model_of(problem, told)
    fit = build(problem, source, weights)
    _require_known_names(fit.problem)
    return LinearModel(Analysis(fit))


def model_of(problem: Problem, told: Structure | None = None) -> LinearModel | PenalisedModel:
    _require_known_names(problem)
    if problem.options.penalty:
        return PenalisedModel(PenalisedAnalysis.of(problem))
    problem.require_enough_rows()
    return LinearModel(Analysis(Fit.of(problem, told=told)))


def _require_known_names(problem: Problem) -> None:
    """A misspelt name is refused now, and not when a table is first used."""
    options = problem.options
    require_labelled_columns(problem)
    if options.groups or options.focus:
        require_known(options.focus, players_of(problem.design.recipe, options.groups))
