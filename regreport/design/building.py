"""Learning a recipe from a formula and the rows."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from regreport.arrays import Floats, Ints
from regreport.design.evaluation import Evaluator, State, require_types
from regreport.design.factors import Category, Factor, Numeric, level_name
from regreport.design.learning import learn, level_name_of
from regreport.design.recipe import Piece, Recipe, Term
from regreport.engine.chunks import Typed
from regreport.engine.summaries import Distinct, Totals
from regreport.errors import RegreportError, listing, suggestion
from regreport.formula import limits
from regreport.formula.expressions import Expression
from regreport.formula.functions import BASES, LEARNED, Functions
from regreport.formula.parsing import Formula
from regreport.reading.rows import Rows
from regreport.reading.survey import MOST_LEVELS


def learn_recipe(
    formula: Formula, rows: Rows, functions: Functions, most_columns: int, clocks: Mapping[str, State]
) -> Recipe:
    """`clocks` say how each lag was taken."""
    states = {name: clocks[name] for name in formula.lags}
    evaluate = Evaluator(rows.readings, states, functions)
    expressions = formula.factors
    for expression in (formula.response, *expressions, *formula.offset):
        require_types(expression, rows.readings)
        for node in expression.walk():
            if node.operation in LEARNED and node.text not in states:
                states[node.text] = learn(node, evaluate, rows)
    categories = _categories([e for e in expressions if _is_category(e, rows)], evaluate, rows)
    factors: list[Factor] = [categories.get(e.text) or _numeric(e, evaluate, rows) for e in expressions]
    place = {expression.text: i for i, expression in enumerate(expressions)}
    places = [tuple(place[factor.text] for factor in term) for term in formula.terms]

    widths = [len(f.levels) if isinstance(f, Category) else len(f.fields) or 1 for f in factors]
    way_out = "Leave out a many-level column or an interaction."
    reduced = [width - isinstance(factor, Category) for width, factor in zip(widths, factors)]
    least = sum(math.prod(reduced[i] for i in term) for term in places)
    limits.require(least, most_columns, f"The number of design columns, at least {least:,},", way_out)
    terms = [Term(*pair) for pair in zip(places, _pieces(places, factors, formula.intercept))]
    pieces = (piece for term in terms for piece in term.pieces)
    total = sum(math.prod(widths[i] - omits for i, omits in piece) for piece in pieces)
    limits.require(total, most_columns, f"The number of design columns, {total:,},", way_out)
    return Recipe(formula.text, formula.response, formula.intercept, factors, terms, evaluate, formula.offset)


def _is_category(expression: Expression, rows: Rows) -> bool:
    bare = expression.operation == "column"
    return expression.operation == "C" or (bare and rows.readings[expression.value].kind == "category")


def _numeric(expression: Expression, evaluate: Evaluator, rows: Rows) -> Numeric:
    if expression.operation not in BASES:
        return Numeric(expression)
    first = 0 if expression.options.get("raw") else 1  # formulaic's numbering
    return Numeric(expression, [str(first + i) for i in range(len(evaluate(expression, rows.pilot[:1])))])


def _categories(expressions: Sequence[Expression], evaluate: Evaluator, rows: Rows) -> dict[str, Category]:
    """The levels that occur among the rows used, with their counts."""
    if not expressions:
        return {}
    inner = [expression.subject for expression in expressions]
    labels = [rows.readings[e.value].levels if e.operation == "column" else () for e in inner]
    way_out = "It looks like an identifier or a measurement: leave it out, or group its values."
    for expression, levels in zip(inner, labels):
        limits.require(len(levels), MOST_LEVELS, f"The number of levels of `{expression.name}`", way_out)
    if numeric := [expression for expression, levels in zip(inner, labels) if not levels]:
        found = rows.stream.fold(
            lambda chunk: tuple(Distinct.of(evaluate(e, chunk), MOST_LEVELS) for e in numeric)
        )
        for expression, distinct in zip(numeric, found):
            limits.require(
                len(distinct.values), MOST_LEVELS, f"The number of levels of `{expression.name}`", way_out
            )

    def count(chunk: Typed) -> tuple[Ints | Totals, ...]:
        values = (evaluate(expression, chunk) for expression in inner)
        return tuple(
            np.bincount(x.astype(np.intp), minlength=len(levels))
            if levels
            else Totals.of(x, np.ones((1, len(x))))
            for x, levels in zip(values, labels)
        )

    categories = {}
    for expression, source, levels, counted in zip(expressions, inner, labels, rows.stream.fold(count)):
        if isinstance(counted, Totals):
            values, sums = counted.compact()
            counts = sums[0].astype(int)
        else:
            values, counts = np.flatnonzero(counted).astype(float), counted[counted > 0]
        names = [level_name_of(source, evaluate, value) for value in values]
        categories[expression.text] = _ordered(expression, values, names, counts, levels)
    return categories


def _ordered(
    expression: Expression, values: Floats, names: list[str], counts: Ints, labels: Sequence[str]
) -> Category:
    """Honour the `levels` and the reference level that the formula asks for."""
    wanted = expression.options.get("levels", names)
    wanted = [level_name(level) for level in wanted] if isinstance(wanted, list | tuple) else []
    if left_out := set(names) - set(wanted):
        raise RegreportError(f"The levels in `{expression.text}` must include {listing(sorted(left_out))}.")
    given = expression.options.get("labels", wanted)
    shown = dict(zip(wanted, map(level_name, given))) if isinstance(given, list) else {}
    if "labels" in expression.options and not len(set(shown.values())) == len(wanted) == np.size(given):
        raise RegreportError(f"`{expression.text}` needs a different label for each of {len(wanted)} levels.")
    present = {name: i for i, name in enumerate(names)}
    place = {label: present[name] for name, label in shown.items() if name in present}
    levels, first = list(place), expression.options.get("ref")
    if type(first) is int:  # as in R, a number is a place among the levels
        if not 1 <= first <= len(levels):
            raise RegreportError(
                f"In `{expression.text}`, a number is a place from 1 to {len(levels)}. "
                f"To name a level, put it in quotes: `ref='{first}'`."
            )
        first = levels[first - 1]
    for base in (expression.contrasts[1], first):
        if base is not None and level_name(base) not in place:
            raise RegreportError(
                f"`{expression.text}` has no level `{base}`. {suggestion(str(base), levels)}"
            )
    if first is not None:
        levels = list(dict.fromkeys([level_name(first), *levels]))
    order = [place[level] for level in levels]
    return Category(expression, values[order], levels, counts[order], labels)


def _pieces(
    terms: Sequence[tuple[int, ...]], factors: Sequence[Factor], intercept: bool
) -> list[tuple[Piece, ...]]:
    """Which categories omit a level in each term.

    Beside an intercept, a category on its own omits one. Any other case depends on what earlier terms
    span, which formulaic works out on two stand-in rows.
    """
    is_category = [isinstance(factor, Category) for factor in factors]
    pieces: dict[tuple[int, ...], tuple[Piece, ...]] = {
        term: (tuple((i, is_category[i]) for i in term),) for term in terms
    }
    subtle = [
        term for term in terms if any(is_category[i] for i in term) and (len(term) > 1 or not intercept)
    ]
    if subtle:
        import formulaic

        involved = {i for term in subtle for i in term}
        asked = [term for term in terms if involved.issuperset(term)]
        stand_in = {f"f{i}": pd.Categorical([0, 1]) if is_category[i] else [0, 1] for i in involved}
        written = ["1"] * intercept + [":".join(f"f{i}" for i in term) for term in asked]
        matrix = formulaic.Formula(written).get_model_matrix(pd.DataFrame(stand_in), output="numpy")
        for term, structure in zip(asked, matrix.model_spec.structure[intercept:]):
            pieces[term] = tuple(
                tuple((int(scoped.factor.expr[1:]), scoped.reduced) for scoped in piece.factors)
                for piece in structure.scoped_terms
            )
    return [tuple(piece for piece in pieces[term] if piece) for term in terms]
