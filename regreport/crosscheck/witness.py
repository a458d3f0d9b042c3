"""The same design built by formulaic itself, for the cross-check. It shares no learned state with ours."""

from typing import Any

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.design.factors import Category, Factor
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Typed
from regreport.formula.expressions import Expression
from regreport.formula.functions import ELEMENTWISE, OPERATORS, TRANSFORMS
from regreport.tolerances import TINY


def witness_matrices(recipe: Recipe, rows: Typed) -> tuple[Floats, Floats]:
    """X and y. formulaic runs code written from our checked trees, in which no user's text appears."""
    from formulaic import Formula

    keys = {name: f"v{place}" for place, name in enumerate(rows.columns)}
    context = {"np": np, **{f"do_{name}": function for name, (function, _) in ELEMENTWISE.items()}}
    own = {name: f"own{place}" for place, name in enumerate(recipe.evaluate.functions)}
    context |= {key: recipe.evaluate.functions[name] for name, key in own.items()}

    def code(node: Expression) -> str:
        if not node.arguments:
            return keys[node.value] if node.operation == "column" else f"np.float64({float(node.value)!r})"
        if (literal := node.compared_text) is not None:
            column = node.arguments[0].value
            value = recipe.evaluate.value_of(literal, recipe.evaluate.readings[column], node.operation)
            return f"(1.0 * ({keys[column]} {node.operation} {value!r}))"
        arguments = list(map(code, node.arguments))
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
    frame = pd.DataFrame({keys[name]: values for name, values in rows.columns.items()}, copy=False)

    def matrix(written: list[str]) -> Floats:
        built = Formula(written).get_model_matrix(frame, context=context, output="numpy", na_action="ignore")
        return np.asarray(built, float)

    with np.errstate(all="ignore"):
        return matrix(terms), matrix([f"{{{code(recipe.response)}}}"])[:, 0]


def gap(ours: Any, theirs: Any, scale: Any) -> float:
    return float(np.max(np.abs(np.asarray(ours) - theirs) / np.maximum(scale, TINY), initial=0.0))
