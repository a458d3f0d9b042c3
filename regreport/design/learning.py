"""What transforms learn from the data. Each learns from all the rows, in passes that merge."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.design.evaluation import State, polynomials, transform
from regreport.engine.chunks import Typed
from regreport.engine.quantiles import quantiles
from regreport.engine.summaries import Distinct, Moments, Span
from regreport.errors import RegreportError
from regreport.formula import limits
from regreport.formula.expressions import Expression
from regreport.reading.rows import Rows

Values = Callable[[Typed], Floats]


def learn(node: Expression, values: Values, rows: Rows) -> State:
    """The state of the transform at `node`, whose argument `values` computes."""
    learner = {"poly": _polynomial, "bs": _basis_spline, "cr": _cubic_spline, "cc": _cubic_spline}
    return learner.get(node.operation, _scaling)(node, values, rows)


def _scaling(node: Expression, values: Values, rows: Rows) -> State:
    moments = rows.stream.fold(lambda chunk: Moments.of(values(chunk)))
    scale = {"center": 1.0, "scale": moments.sd, "standardize": (moments.squares / rows.n) ** 0.5}
    return {"center": moments.mean, "scale": scale[node.operation] or 1.0}


def _polynomial(node: Expression, values: Values, rows: Rows) -> State:
    """Stieltjes' procedure, a pass per degree, which stays accurate where moments of x would not."""
    degree = _whole(node, "degree", 1, 1, limits.DEGREE)
    if node.options.get("raw"):
        return {"degree": degree}
    distinct, moments = rows.stream.fold(
        lambda chunk: (Distinct.of(x := values(chunk), degree), Moments.of(x))
    )
    if len(distinct.values) <= degree:
        raise RegreportError(f"`{node.text}` needs more than {degree} distinct values. Lower the degree.")

    def next_moments(state: State, chunk: Typed) -> Floats:
        x = values(chunk)
        squares = polynomials(x, state)[-1] ** 2
        return np.array([squares.sum(), squares @ (x - moments.mean)])

    alpha, beta, centre = [], [rows.n**0.5], moments.mean
    for _ in range(degree):
        alpha.append(centre)
        norm, first = rows.stream.fold(partial(next_moments, {"alpha": alpha, "beta": [*beta, 1.0]}))
        beta.append(float(norm**0.5))
        centre = moments.mean + float(first / norm)
    return {"degree": degree, "alpha": alpha, "beta": beta}


def _basis_spline(node: Expression, values: Values, rows: Rows) -> State:
    degree = _whole(node, "degree", 3, 1, limits.DEGREE)
    span, low, high = _bounds(node, values, rows)
    inner = _knots(node, low, high)
    if inner is None:
        count = _whole(node, "df", degree, degree, limits.SPLINE_COLUMNS) - degree
        inner = quantiles(rows.stream, values, rows.n, span, np.linspace(0, 1, count + 2)[1:-1]).tolist()
    if inner and (inner[0] <= low or inner[-1] >= high):
        raise RegreportError(f"`{node.text}` has too many equal values to place its knots. Lower `df`.")
    knots = [low] * (degree + 1) + inner + [high] * (degree + 1)
    return {"degree": degree, "lower_bound": low, "upper_bound": high, "knots": knots}


def _cubic_spline(node: Expression, values: Values, rows: Rows) -> State:
    if node.options.get("constraints") not in (None, "center"):
        raise RegreportError(f"In `{node.text}`, `constraints` can only be 'center'.")
    centred, cyclic = bool(node.options.get("constraints")), node.operation == "cc"
    _, low, high = _bounds(node, values, rows)
    inner = _knots(node, low, high)
    if inner is None:
        count = _whole(node, "df", 0, 2, limits.SPLINE_COLUMNS) - 2 + centred + cyclic
        distinct = rows.stream.fold(lambda chunk: Distinct.of(values(chunk), limits.SPLINE_VALUES)).values
        limits.require(
            len(distinct), limits.SPLINE_VALUES, "The number of values", "Use `bs`, or give `knots`."
        )
        inner = np.quantile(distinct, np.linspace(0, 1, count + 2)[1:-1]).tolist()
    state = {"lower_bound": low, "upper_bound": high, "knots": [low, *inner, high], "cyclic": cyclic}
    if not centred:
        return state
    sums = rows.stream.fold(lambda chunk: transform(node.operation, values(chunk), state).sum(axis=1))
    return state | {"constraints": [(sums / rows.n).tolist()]}


def _bounds(node: Expression, values: Values, rows: Rows) -> tuple[Span, float, float]:
    span = rows.stream.fold(lambda chunk: Span.of(values(chunk)))
    low = node.options.get("lower_bound", span.low)
    high = node.options.get("upper_bound", span.high)
    if not (_is_number(low) and _is_number(high) and low <= span.low < span.high <= high):
        raise RegreportError(
            f"`{node.text}` needs values that vary, within its bounds; "
            f"they run from {span.low:g} to {span.high:g}."
        )
    return span, float(low), float(high)


def _knots(node: Expression, low: float, high: float) -> list[float] | None:
    if (knots := node.options.get("knots")) is None:
        return None
    listed = isinstance(knots, list | tuple) and all(_is_number(k) and low < k < high for k in knots)
    if "df" in node.options or not listed or len(knots) > limits.SPLINE_COLUMNS:
        raise RegreportError(f"`{node.text}` takes `df`, or a list of `knots` between {low:g} and {high:g}.")
    return sorted(map(float, set(knots)))


def _whole(node: Expression, option: str, default: int, least: int, most: int) -> int:
    value = node.options.get(option, default)
    if not isinstance(value, int) or not least <= value <= most:
        raise RegreportError(
            f"In `{node.text}`, `{option}` must be a whole number from {least} to the limit, {most}."
        )
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300
