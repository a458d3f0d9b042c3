"""Computing an expression on a chunk of rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from regreport.arrays import Floats
from regreport.engine.chunks import Typed
from regreport.engine.stream import RowError
from regreport.errors import RegreportError, listing, suggestion
from regreport.formula import calendar
from regreport.formula.expressions import Expression
from regreport.formula.functions import ELEMENTWISE, LEARNED, LOGARITHMS, OPERATORS, Functions
from regreport.reading.profile import LARGEST
from regreport.reading.readings import Reading
from regreport.spelling import dates, numerals
from regreport.spelling.names import tidy

State = dict[str, Any]  # what a transform learned; plain enough to save as JSON


@dataclass(frozen=True)
class Evaluator:
    readings: Mapping[str, Reading]
    states: Mapping[str, State]
    functions: Functions

    def __call__(self, expression: Expression, chunk: Typed) -> Floats:
        """The values, which are finite: a row where they are not is an error, and is never dropped."""
        if expression.operation == "column":
            return chunk.columns[expression.value]
        values = self.unchecked(expression, chunk.columns)
        if not np.abs(values).max() <= LARGEST:
            row = int(np.argmin((np.abs(np.atleast_2d(values)) <= LARGEST).all(axis=0)))
            raise self._undefined(expression, chunk[row : row + 1])
        return values

    def unchecked(self, expression: Expression, columns: Mapping[str, Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self._compute(expression, columns), float)

    def with_gaps(self, expression: Expression, columns: Mapping[str, Floats]) -> Floats:
        """Missing only where an input is. Any other undefined value is infinite, and is refused if used."""
        values = self.unchecked(expression, columns)
        gaps = np.isnan([columns[name] for name in expression.columns]).any(axis=0)
        return np.where(np.isnan(values) & ~gaps, np.inf, values)

    def _compute(self, node: Expression, columns: Mapping[str, Floats]) -> Any:
        name = node.operation
        if name in ("column", "constant"):
            return columns[node.value] if name == "column" else node.value
        if node.is_season and node.text in columns:  # held at some value, to measure an effect
            return columns[node.text]
        values = [self._compute(argument, columns) for argument in node.arguments]
        match name:
            case "C":
                return values[0]
            case "date part" if self.readings[node.columns[0]].kind == "number":
                return calendar.month_of_year(values[0])
            case "date part":
                return calendar.part(node.value, values[0])
            case "any of":
                return np.any(np.equal(values, 1), axis=0).astype(float)
            case "is.na":
                return np.isnan(values[0]).astype(float)
            case "rounded to":
                return np.round(values[0], node.value)
            case "log" if node.options:
                return np.log(values[0]) / np.log(node.options["base"])
            case "summary":
                return np.full(np.shape(values[0]), self.states[node.text]["value"])
            case "interval of":
                return _intervals(node, values[0], self.states[node.text])
            case "crossing":
                return _crossing(values, self.states[node.text])
        if name in LEARNED:
            return transform(name, values[0], self.states[node.text])
        if name in OPERATORS:
            if isinstance(values[1], str):
                values[1] = self.value_of(values[1], self.readings[node.arguments[0].value], name)
            return np.asarray(OPERATORS[name](*values), float)
        return ELEMENTWISE[name][0](*values) if name in ELEMENTWISE else self.functions[name](*values)

    def value_of(self, text: str, reading: Reading, comparison: str) -> float:
        """The typed value of a level or a date that the formula names in quotes."""
        if reading.kind == "category" and comparison in ("==", "!="):
            if tidy(text) in reading.codes:
                return reading.codes[tidy(text)]
            raise RegreportError(
                f"Column `{reading.name}` has no level `{text}`. {suggestion(text, reading.levels)}"
            )
        if reading.kind == "date" and np.isfinite(
            day := dates.parse(pa.array([text]), reading.date_order)[0]
        ):
            return float(day)
        if reading.kind == "number" and np.isfinite(number := numerals.parse(pa.array([text]), ".")[0]):
            return float(number)
        raise RegreportError(
            f"Cannot compare the {reading.kind} column `{reading.name}` {comparison} {text!r}."
        )

    def _undefined(self, expression: Expression, row: Typed) -> RowError:
        culprit = next(
            node
            for node in expression.walk()
            if node.arguments and not (np.abs(self.unchecked(node, row.columns)) <= LARGEST).all()
        )
        values = [
            f"`{name}` is {self.readings[name].spell(row.columns[name][0])}" for name in culprit.columns
        ]
        way_out = "Correct the value, or change the formula."
        if culprit.operation in LOGARITHMS:
            way_out = (
                f"A logarithm needs positive values: for zeros, try `log1p({culprit.arguments[0].text})`."
            )
        elif culprit.operation == "interval of":
            way_out = "Widen the breaks, pass `include.lowest=TRUE`, or choose the rows with `where`."
        elif culprit.operation == "date part":
            way_out = (
                "It needs dates, such as 2024-01-31, or years with a fraction. To take the values as "
                f"categories, write `C({culprit.arguments[0].text})`."
            )
        elif culprit.operation == "crossing":
            way_out = "The model has never seen one of these levels."
        where = f", where {listing(values, mark='')}" if values else ""
        return RowError(int(row.positions[0]), f"`{culprit.text}` has no finite value", f"{where}. {way_out}")


def require_types(expression: Expression, readings: Mapping[str, Reading]) -> None:
    for node in expression.walk():
        for reading in (readings[a.value] for a in node.arguments if a.operation == "column"):
            takes_years = node.operation == "date part" and node.value == "month" and reading.kind == "number"
            if node.operation == "date part" and reading.kind != "date" and not takes_years:
                held = "numbers" if reading.kind == "number" else "text or is read as categories"
                raise RegreportError(
                    f"`{node.text}` needs dates, such as 2024-01-31, but `{reading.name}` holds {held}. "
                    f"To take its values as categories, write `C({node.arguments[0].text})`."
                )
            if node.needs_numbers and reading.kind == "category":
                raise RegreportError(
                    f"`{node.text}` needs numbers, but `{reading.name}` holds text or is read as categories."
                )


def breaks_of(node: Expression, state: State) -> Floats:
    """Breaks that the formula lists are not saved with the state, since they may be infinite."""
    return np.sort(np.array(state.get("breaks", node.options["breaks"]), float))


def _intervals(node: Expression, x: Floats, state: State) -> Floats:
    """The place of each value's interval, as R's `cut` finds it."""
    breaks, right = breaks_of(node, state), node.options.get("right", True)
    places = np.searchsorted(breaks, x, "left" if right else "right") - 1
    if node.options.get("include.lowest"):
        places = np.where(x == breaks[0 if right else -1], 0 if right else len(breaks) - 2, places)
    return np.where((places >= 0) & (places < len(breaks) - 1), places, np.nan)


def _crossing(parts: list[Floats], state: State) -> Floats:
    """One code for each combination of levels. The first part varies fastest."""
    codes = np.zeros(())
    for x, levels in zip(parts[::-1], map(np.array, state["values"][::-1])):
        places = np.minimum(np.searchsorted(levels, x), len(levels) - 1)
        codes = codes * len(levels) + np.where(levels[places] == x, places, np.nan)
    return codes


def transform(name: str, x: Floats, state: State) -> Floats:
    """Replay a learned transform."""
    if name == "poly":
        return polynomials(x, state)
    if name == "bs":
        return b_splines(x, state)
    if name == "natural spline":
        inside = np.clip(x, state["lower_bound"], state["upper_bound"])
        beyond = np.array([np.minimum(x - inside, 0), np.maximum(x - inside, 0)])
        return np.asarray(state["projection"] @ b_splines(inside, state) + state["slopes"] @ beyond)
    if name in ("cr", "cc"):
        from formulaic import transforms

        spline = transforms.cyclic_cubic_spline if name == "cc" else transforms.natural_cubic_spline
        constraints = np.array(state["constraints"]) if "constraints" in state else None
        # formulaic writes to the state, so it gets a copy.
        return np.array(list(spline(x, _state=state | {"constraints": constraints}).values()))
    return np.asarray((x - state["center"]) / state["scale"])


def b_splines(x: Floats, state: State) -> Floats:
    """Cox and de Boor's recurrence, for all columns at once. The end pieces extend beyond the knots."""
    knots, order = np.array(state["knots"])[:, None], state["degree"] + 1
    edges = np.vstack([-np.inf, knots[order:-order], np.inf])
    basis = ((x >= edges[:-1]) & (x < edges[1:])).astype(float)
    for degree in range(1, order):
        left, right = knots[order - degree : -order], knots[order : order + len(basis)]
        raised = np.zeros((len(basis) + 1, len(x)))
        rising = np.subtract(x, left, out=raised[1:])
        rising *= 1 / np.where(right > left, right - left, np.inf)
        rising *= basis
        basis -= rising
        raised[:-1] += basis
        basis = raised
    return basis[1:]  # the first is what the constant leaves of the others


def polynomials(x: Floats, state: State) -> Floats:
    """Raw powers, or orthonormal polynomials by their three-term recurrence."""
    if "alpha" not in state:
        return np.array([x**power for power in range(1, state["degree"] + 1)])
    alpha, beta = state["alpha"], state["beta"]
    rows = [np.zeros_like(x), np.full_like(x, 1 / beta[0])]
    for k in range(len(alpha)):
        rows.append(((x - alpha[k]) * rows[-1] - beta[k] * rows[-2]) / beta[k + 1])
    return np.array(rows[2:])
