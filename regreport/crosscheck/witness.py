"""The same design built by formulaic itself, for the cross-check. It shares no learned state with ours."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.design.factors import Category, Factor
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Typed
from regreport.formula.calendar import NUDGE
from regreport.formula.expressions import Expression
from regreport.formula.functions import ELEMENTWISE, OPERATORS, TRANSFORMS
from regreport.inference.fit import Fit
from regreport.tolerances import TINY

# These learn from whatever rows they are given, so they cannot be asked about other rows.
RELEARNED = {"scale", "summary", "interval of", "crossing", "natural spline"}


class Matrices(NamedTuple):
    x: Floats
    y: Floats
    at: Callable[[Mapping[str, Floats]], Floats]  # X for other rows


def can_replay(recipe: Recipe, variable: str) -> bool:
    """Whether `Matrices.at` can tell what a change of this variable does."""
    factors = (factor for factor in recipe.factors if variable in factor.expression.columns)
    return not any(
        node.operation in RELEARNED or node.is_season for f in factors for node in f.expression.walk()
    )


def witness_matrices(recipe: Recipe, rows: Typed) -> Matrices:
    """formulaic runs code written from our checked trees, in which no user's text appears."""
    from formulaic import Formula

    keys = {name: f"v{place}" for place, name in enumerate(rows.columns)}
    context = {"np": np, **{f"do_{name}": function for name, (function, _) in ELEMENTWISE.items()}}
    own = {name: f"own{place}" for place, name in enumerate(recipe.evaluate.functions)}
    context |= {key: recipe.evaluate.functions[name] for name, key in own.items()}

    context |= {"scale": _scale}

    def code(node: Expression) -> str:
        if not node.arguments:
            return keys[node.value] if node.operation == "column" else f"np.float64({float(node.value)!r})"
        if (literal := node.compared_text) is not None:
            column = node.arguments[0].value
            value = recipe.evaluate.value_of(literal, recipe.evaluate.readings[column], node.operation)
            return f"(1.0 * ({keys[column]} {node.operation} {value!r}))"
        arguments = list(map(code, node.arguments))
        of_years = node.is_season and recipe.evaluate.readings[node.columns[0]].kind == "number"
        if function := _month_of_year if of_years else _in_pandas(node):
            context[key := f"other{len(context)}"] = function
            return f"{key}({', '.join(arguments)})"
        if node.operation in OPERATORS:
            left, right = (f"({side} != 0)" if node.operation in "&|" else side for side in arguments)
            return f"(1.0 * ({left} {node.operation} {right}))"
        if node.operation in TRANSFORMS:  # their options were checked to be numbers, or 'center'
            options = (
                f"{key}={bool(value) if key == 'raw' else value!r}" for key, value in node.options.items()
            )
            return f"{node.operation}({', '.join([*arguments, *options])})"
        return f"{own.get(node.operation) or 'do_' + node.operation}({', '.join(arguments)})"

    def factor_code(place: int, factor: Factor) -> str:
        expression = factor.expression
        if not isinstance(factor, Category):
            # The index keeps two spellings of one thing apart, as they are two columns of ours.
            return code(expression) if not expression.arguments else f"{{({code(expression)}, {place})[0]}}"
        kind = expression.contrasts[0]
        levels = factor.values.tolist()
        contrasts = (
            f"contr.treatment({levels[factor.reference]!r})" if kind == "treatment" else f"contr.{kind}"
        )
        context[f"levels{place}"] = levels
        return f"C({code(expression.subject)}, {contrasts}, levels=levels{place})"

    factors = [factor_code(place, factor) for place, factor in enumerate(recipe.factors)]
    terms = ["1"] * recipe.intercept + [":".join(factors[i] for i in term.factors) for term in recipe.terms]

    def build(spec: Any, columns: Mapping[str, Floats], **options: str) -> Any:
        frame = pd.DataFrame({keys[name]: values for name, values in columns.items()}, copy=False)
        with np.errstate(all="ignore"):
            return spec.get_model_matrix(frame, context=context, **options)

    x, y = (
        build(Formula(written), rows.columns, output="numpy", na_action="ignore")
        for written in (terms, [f"{{{code(recipe.response)}}}"])
    )
    return Matrices(
        np.asarray(x, float),
        np.asarray(y, float)[:, 0],
        lambda columns: np.asarray(build(x.model_spec, columns), float),
    )


def gap(ours: Any, theirs: Any, scale: Any) -> float:
    return float(np.max(np.abs(np.asarray(ours) - theirs) / np.maximum(scale, TINY), initial=0.0))


def _in_pandas(node: Expression) -> Callable[..., Any] | None:
    """What formulaic lacks, written a second time with pandas and SciPy."""
    match node.operation:
        case "date part":
            return partial(_date_part, node.value)
        case "any of":
            return lambda *tests: 1.0 * (sum(tests) > 0)
        case "rounded to":
            return lambda x: np.round(x, node.value)
        case "log" if node.options:
            return lambda x: np.log2(x) / np.log2(node.options["base"])
        case "summary":
            return lambda x: np.full(len(x), pd.Series(x).agg({"sd": "std"}.get(node.value, node.value)))
        case "interval of":
            return partial(_cut, node)
        case "crossing":
            return _crossing
        case "natural spline":
            return partial(_natural_spline, **node.options)
    return None


def _scale(x: Any, center: float = True, scale: float = True) -> Any:
    middle = x.mean() if np.ptp(x) else x.min()  # the mean of a constant can miss it by rounding
    centred = x - (middle if center is True else center)
    return centred / ((np.sqrt((centred**2).sum() / (len(x) - 1)) if scale is True else scale) or 1.0)


def _month_of_year(years: Any) -> Floats:
    return np.digitize(np.modf(np.asarray(years) + NUDGE / 12)[0], np.arange(12) / 12).astype(float)


def _date_part(name: str, days: Any) -> Floats:
    moments = pd.DatetimeIndex(np.round(np.asarray(days) * 86_400_000).astype(np.int64).astype("M8[ms]"))
    return np.asarray(getattr(moments, name.replace("weekday", "day_of_week")) + (name == "weekday"), float)


def _cut(node: Expression, x: Any) -> Floats:
    """Every row is known to lie in an interval, so the outer breaks can be left open."""
    asked = node.options["breaks"]
    breaks = sorted(asked) if isinstance(asked, list) else np.linspace(x.min(), x.max(), asked + 1)
    bins = [-np.inf, *breaks[1:-1], np.inf]
    return np.asarray(pd.cut(x, bins, right=bool(node.options.get("right", True)), labels=False), float)


def _crossing(*parts: Any) -> Floats:
    codes, levels = zip(*(pd.factorize(np.asarray(part), sort=True) for part in parts))
    return np.asarray(np.ravel_multi_index(codes, list(map(len, levels)), order="F"), float)


def _natural_spline(
    x: Any, df: int = 1, knots: Any = None, lower_bound: Any = None, upper_bound: Any = None
) -> dict[int, Floats]:
    from scipy.interpolate import BSpline
    from scipy.linalg import qr

    ends = [x.min(), x.max()] if lower_bound is None else [lower_bound, upper_bound]
    inner = np.quantile(x, np.arange(1, df) / df) if knots is None else np.unique(knots)
    basis = BSpline(np.sort([*ends * 4, *inner]), np.eye(len(inner) + 4), 3)
    columns = basis(x)[:, 1:] @ qr(basis(ends, 2)[:, 1:].T)[0][:, 2:]
    return dict(enumerate(columns.T))


def orthogonality(fit: Fit) -> dict[str, float]:
    """Of the residuals to the design, which proves a fit that statsmodels does not repeat."""
    along = np.linalg.norm(fit.solution.basis @ fit.diagnostics.gradient)
    return {"orthogonality": float(along / fit.quality.null_deviance**0.5)}
