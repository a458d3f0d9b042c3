"""What transforms learn from the data. Each learns from all the rows, in passes that merge."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.design.evaluation import Evaluator, State, breaks_of, polynomials, transform
from regreport.engine.chunks import Typed
from regreport.engine.quantiles import quantiles
from regreport.engine.summaries import Distinct, Moments, Span
from regreport.errors import RegreportError
from regreport.formula import calendar, limits
from regreport.formula.expressions import Expression
from regreport.reading.rows import Rows
from regreport.reading.survey import MOST_LEVELS
from regreport.spelling.labels import spell

Values = Callable[[Typed], Floats]

CUT_MARGIN = 0.001  # of the range, by which R's `cut` moves its outer breaks out
CUT_DIGITS = range(3, 13)  # it tries these until the breaks' names differ


def learn(node: Expression, evaluate: Evaluator, rows: Rows) -> State:
    """The state of the transform at `node`. `evaluate` knows those of the nodes inside it."""
    if node.operation == "crossing":
        return _crossing(node, evaluate, rows)
    learner = {
        **{"poly": _polynomial, "bs": _basis_spline, "cr": _cubic_spline, "cc": _cubic_spline},
        **{"natural spline": _natural_spline, "summary": _summary, "interval of": _intervals},
    }
    return learner.get(node.operation, _scaling)(node, partial(evaluate, node.arguments[0]), rows)


def level_name_of(node: Expression, evaluate: Evaluator, value: float) -> str:
    """What a value of `node` is called as a level."""
    if node.operation == "column":
        return evaluate.readings[node.value].spell(value)
    if node.operation == "date part" and node.value in calendar.NAMES:
        return calendar.NAMES[node.value][int(value) - 1]
    if node.operation == "crossing":
        names = evaluate.states[node.text]["names"]
        places = np.unravel_index(int(value), list(map(len, names)), order="F")
        return str(node.value.join(levels[place] for levels, place in zip(names, places)))
    names = (evaluate.states[node.text] if node.operation == "interval of" else node.options).get("names")
    return str(names[int(value)]) if names else spell(value)


def _scaling(node: Expression, values: Values, rows: Rows) -> State:
    moments = rows.stream.fold(lambda chunk: Moments.of(values(chunk)))
    centre, scale = node.options.get("center", True), node.options.get("scale", node.operation != "center")
    if not (_is_number(centre) and _is_number(scale)) or (scale is not False and scale <= 0):
        raise RegreportError(f"In `{node.text}`, `center` and `scale` must be TRUE, FALSE or a number.")
    centre = moments.mean if centre is True else float(centre)
    if scale is True:  # about the centre, whatever that is, as in R
        squares = moments.squares + rows.n * (moments.mean - centre) ** 2
        scale = (squares / max(rows.n - (node.operation == "scale"), 1)) ** 0.5
    return {"center": centre, "scale": float(scale) or 1.0}


def _summary(node: Expression, values: Values, rows: Rows) -> State:
    moments, span = rows.stream.fold(lambda chunk: (Moments.of(x := values(chunk)), Span.of(x)))
    if node.value == "median":
        return {"value": float(quantiles(rows.stream, values, rows.n, span, np.array([0.5]))[0])}
    found = {"mean": moments.mean, "sum": moments.mean * rows.n, "sd": moments.sd, "var": moments.sd**2}
    return {"value": float((found | {"min": span.low, "max": span.high})[node.value])}


def _intervals(node: Expression, values: Values, rows: Rows) -> State:
    asked, state = node.options.get("breaks"), {}
    if not isinstance(asked, list):
        count = _whole(node, "breaks", 0, 2, limits.SPLINE_COLUMNS)
        _, low, high = _bounds(node, values, rows)
        even = np.linspace(low, high, count + 1)
        even[[0, -1]] += CUT_MARGIN * (high - low) * np.array([-1, 1])
        state["breaks"] = even.tolist()
    elif not all(_is_number(b) or b in (-np.inf, np.inf) for b in asked) or not 2 < len(set(asked)) == len(
        asked
    ):
        raise RegreportError(f"`{node.text}` needs three or more different numbers as its `breaks`.")
    breaks = breaks_of(node, state)
    names = node.options.get("labels")
    if names is None:
        spelt = ([f"{b:.{digits}g}".replace("inf", "Inf") for b in breaks] for digits in CUT_DIGITS)
        ends = next((ends for ends in spelt if len(set(ends)) == len(ends)), list(map(str, breaks)))
        right = node.options.get("right", True)
        names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
        if node.options.get("include.lowest"):
            place = 0 if right else -1
            names[place] = f"[{names[place][1:-1]}]"
    if not isinstance(names, list) or not len(set(map(spell, names))) == len(names) == len(breaks) - 1:
        raise RegreportError(
            f"`{node.text}` needs a different label for each of {len(breaks) - 1} intervals."
        )
    return state | {"names": list(map(spell, names))}


def _crossing(node: Expression, evaluate: Evaluator, rows: Rows) -> State:
    parts = node.arguments
    found = rows.stream.fold(lambda chunk: tuple(Distinct.of(evaluate(p, chunk), MOST_LEVELS) for p in parts))
    values = [distinct.values.tolist() for distinct in found]
    combinations = math.prod(map(len, values))
    limits.require(
        combinations, MOST_LEVELS, f"The number of levels of `{node.text}`", "Cross fewer columns."
    )
    names = [[level_name_of(part, evaluate, value) for value in own] for part, own in zip(parts, values)]
    return {"values": values, "names": names}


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
    return _spline_knots(node, values, rows, degree, fewest=degree)


def _natural_spline(node: Expression, values: Values, rows: Rows) -> State:
    """R's `ns`: the combinations of cubic B-splines that have no curvature at either end."""
    from scipy.interpolate import BSpline

    state = _spline_knots(node, values, rows, degree=3, fewest=1)
    ends = [state["lower_bound"], state["upper_bound"]]
    basis = BSpline(state["knots"], np.eye(len(state["knots"]) - 4)[:, 1:], 3)
    projection = np.linalg.qr(basis(ends, 2).T, "complete")[0][:, 2:].T
    return state | {"projection": projection.tolist(), "slopes": (projection @ basis(ends, 1).T).tolist()}


def _spline_knots(node: Expression, values: Values, rows: Rows, degree: int, fewest: int) -> State:
    """`fewest` is the number of columns that the spline has without an inner knot."""
    span, low, high = _bounds(node, values, rows)
    inner = _knots(node, low, high)
    if inner is None:
        count = _whole(node, "df", fewest, fewest, limits.SPLINE_COLUMNS) - fewest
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
