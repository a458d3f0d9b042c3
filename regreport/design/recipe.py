"""The recipe: an immutable value that turns any rows into the same design columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.evaluation import Evaluator
from regreport.design.factors import Category, Factor
from regreport.engine.chunks import Typed
from regreport.formula.expressions import Expression
from regreport.formula.scales import scale_of
from regreport.results.scale import Scale

Piece = tuple[tuple[int, bool], ...]  # factors to multiply: each one's place, and whether it omits a level


@dataclass(frozen=True)
class Term:
    factors: tuple[int, ...]
    pieces: tuple[Piece, ...]


class Slot(NamedTuple):
    """Where a piece goes in the design."""

    rows: slice
    width: int
    piece: Piece
    column: str | None  # if the piece is nothing but a column of the table
    one_entry: bool  # a row of the table has at most one value here that is not zero


class Event(NamedTuple):
    """The one of a response's two values whose chance is modelled."""

    value: float
    label: str


@dataclass(frozen=True)
class Recipe:
    """Column 0 is always the constant, whether or not the model has an intercept."""

    formula: str
    response: Expression
    intercept: bool
    factors: Sequence[Factor]
    terms: Sequence[Term]
    evaluate: Evaluator
    offset: tuple[Expression, ...] = ()  # their sum enters with a coefficient of one
    family: str = "gaussian"
    event: Event | None = None

    @cached_property
    def names(self) -> list[str]:
        return ["Intercept", *(name for term in self._piece_names for piece in term for name in piece)]

    @cached_property
    def term_columns(self) -> list[range]:
        ends = list(accumulate((sum(map(len, term)) for term in self._piece_names), initial=1))
        return [range(start, stop) for start, stop in zip(ends, ends[1:])]  # noqa: RUF007

    @cached_property
    def term_names(self) -> list[str]:
        return [":".join(self.factors[i].expression.name for i in term.factors) for term in self.terms]

    @cached_property
    def term_variables(self) -> list[frozenset[str]]:
        variables = [factor.expression.variables for factor in self.factors]
        return [frozenset(name for i in term.factors for name in variables[i]) for term in self.terms]

    @cached_property
    def variables(self) -> list[str]:
        """The source columns behind the predictors and the offset."""
        expressions = (*(factor.expression for factor in self.factors), *self.offset)
        return list(dict.fromkeys(name for expression in expressions for name in expression.columns))

    @cached_property
    def subjects(self) -> list[str]:
        """What conclusions are about: those columns, and any seasons taken from them."""
        return list(dict.fromkeys(name for factor in self.factors for name in factor.expression.variables))

    def terms_of(self, subject: str) -> list[int]:
        return self._terms_by_subject.get(subject, [])

    def columns_of(self, subject: str) -> list[int]:
        return [column for term in self.terms_of(subject) for column in self.term_columns[term]]

    def values_of(self, subject: str, chunk: Typed) -> Floats:
        return (
            chunk.columns[subject]
            if subject in chunk.columns
            else self.evaluate(self._seasons[subject], chunk)
        )

    @cached_property
    def scale(self) -> Scale:
        if self.family == "gaussian":
            return scale_of(self.response)
        return Scale.of_family(self.family, self.response.name, self.event.label if self.event else "")

    def responses(self, chunk: Typed) -> Floats:
        values = self.evaluate(self.response, chunk)
        return np.equal(values, self.event.value).astype(float) if self.event else values

    def offsets(self, chunk: Typed) -> Floats | float:
        return sum((self.evaluate(expression, chunk) for expression in self.offset), 0.0)

    @property
    def columns(self) -> range:
        """The columns that have coefficients."""
        return range(0 if self.intercept else 1, len(self.names))

    def spell(self, term: Term) -> str:
        """A term as it is written in a formula."""
        return ":".join(self.factors[i].expression.text for i in term.factors)

    def category(self, variable: str) -> Category | None:
        """The factor that takes this variable's own values as levels, if there is one."""
        return self._categories.get(variable)

    def matrix(self, chunk: Typed, with_response: bool = True, skip: Collection[int] = ()) -> Floats:
        """The design, transposed so that each column is contiguous, with the response last.

        `skip` leaves out those slots of the layout.
        """
        slots = [slot for i, slot in enumerate(self.layout) if i not in skip] if skip else self.layout
        width = len(self.names) - sum(self.layout[i].width for i in skip)
        out, row = np.empty((width + with_response, len(chunk))), 1
        out[0] = 1.0
        values: dict[int, Floats] = {}
        for slot in slots:
            if slot.column:
                out[row] = chunk.columns[slot.column]
            else:
                values |= {i: self._values(i, chunk) for i, _ in slot.piece if i not in values}
                encoded = [
                    self.factors[i].encode(values[i], omits, chunk.positions) for i, omits in slot.piece
                ]
                out[row : row + slot.width] = product(encoded)
            row += slot.width
        if with_response:
            out[-1] = self.responses(chunk)
        return out

    def entries(self, place: int, chunk: Typed) -> tuple[Ints, Floats]:
        """For a slot with one entry a row: the design column that it falls in, and its value."""
        slot, stride = self.layout[place], 1
        columns: Any = slot.rows.start
        values: Any = 1.0
        for i, omits in slot.piece:
            factor, found = self.factors[i], self._values(i, chunk)
            if not isinstance(factor, Category):
                values = values * found.ravel()
                continue
            codes = factor.codes(found, chunk.positions)
            if omits:  # the reference level's entry is a zero, in a neighbour's column
                values = values * (codes != factor.reference)
                codes = codes - (codes >= max(factor.reference, 1))
            columns = columns + stride * codes.astype(np.int32)
            stride *= len(factor.levels) - omits
        return np.broadcast_to(columns, len(chunk)), np.broadcast_to(values, len(chunk))

    @cached_property
    def layout(self) -> list[Slot]:
        layout, start = [], 1
        for term, names in zip(self.terms, self._piece_names):
            for piece, width in zip(term.pieces, map(len, names)):
                first = self.factors[piece[0][0]]
                plain = len(piece) == 1 and not isinstance(first, Category) and not first.expression.arguments
                one_entry = all(self.factors[i].has_one_entry(omits) for i, omits in piece)
                column = first.expression.value if plain else None
                layout.append(Slot(slice(start, start + width), width, piece, column, one_entry))
                start += width
        return layout

    def _values(self, factor: int, chunk: Typed) -> Floats:
        return self.evaluate(self.factors[factor].expression, chunk)

    @cached_property
    def _categories(self) -> dict[str, Category]:
        categories = (factor for factor in self.factors if isinstance(factor, Category))
        own = (
            c
            for c in categories
            if c.expression.subject.operation == "column" or c.expression.subject.is_season
        )
        return {category.expression.subject.name: category for category in own}

    @cached_property
    def _seasons(self) -> dict[str, Expression]:
        return {name: node for factor in self.factors for name, node in factor.expression.seasons.items()}

    @cached_property
    def _terms_by_subject(self) -> dict[str, list[int]]:
        terms: dict[str, list[int]] = {}
        for term, names in enumerate(self.term_variables):
            for name in names:
                terms.setdefault(name, []).append(term)
        return terms

    @cached_property
    def _piece_names(self) -> list[list[list[str]]]:
        def names(piece: Piece) -> list[str]:
            each = (self.factors[i].names(reduced) for i, reduced in piece)
            return reduce(lambda left, right: [f"{a}:{b}" for b in right for a in left], each)

        return [[names(piece) for piece in term.pieces] for term in self.terms]


def product(factors: Sequence[Any]) -> Floats:
    """Every product of one row from each factor. The first factor varies fastest, as in formulaic and R."""

    def pair(left: Any, right: Any) -> Any:
        both = left[None, :, :] * right[:, None, :]
        return both.reshape(len(left) * len(right), both.shape[-1])

    return np.asarray(reduce(pair, factors))
