"""Tests of linear hypotheses written as text, such as `TV = Radio` or `a = 0, b + c = 1`."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.significance import estimate, test_spaces
from regreport.design.naming import respell
from regreport.errors import RegreportError, suggestion
from regreport.fitting.spaces import span, unit
from regreport.inference.fit import Fit
from regreport.results.records import Hypothesis
from regreport.tolerances import SLACK, ZERO_DIMENSION


def test_hypothesis(fit: Fit, text: str) -> Hypothesis:
    solution = fit.solution
    spelt = respell(text, fit.recipe)
    equations = _parse(spelt, fit.recipe.names, fit.recipe.columns)  # the last entry is the constant term
    contrasts = np.pad(equations[:, :-1], ((0, 0), (0, 1)))
    if not fit.aliasing.estimable(contrasts).all():
        raise RegreportError(
            f"`{text}` cannot be tested: it depends on how redundant columns share an effect."
        )
    gaps = contrasts @ solution.estimates + equations[:, -1]
    directions = contrasts @ solution.directions
    scaled_gaps = gaps / np.linalg.norm(directions, axis=1)
    departure = np.linalg.lstsq(unit(directions), scaled_gaps, rcond=ZERO_DIMENSION)[0]
    if not np.allclose(unit(directions) @ departure, scaled_gaps, atol=SLACK * np.abs(scaled_gaps).max()):
        raise RegreportError(f"The equations in `{text}` contradict each other.")
    space = span(unit(directions))
    (classical,) = test_spaces(fit.classical, [space], departure)
    (robust,) = test_spaces(fit.sandwich, [space], departure)
    single = estimate(fit.sandwich, gaps, directions, fit.options.level) if len(gaps) == 1 else None
    interval = (float(gaps[0]), float(single.ci_low[0]), float(single.ci_high[0])) if single else ()
    return Hypothesis(text, len(space), classical.f, classical.p_value, robust.f, robust.p_value, *interval)


def _parse(text: str, names: Sequence[str], columns: range) -> Floats:
    places = {names[column]: column for column in columns}
    spellings = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    code = re.sub(
        rf"`({spellings})`|(?<![\w.])({spellings})(?![\w.])", lambda m: f" _{places[m[1] or m[2]]}_ ", text
    )
    confusion = RegreportError(
        f"Cannot read the hypothesis `{text}`. Write it like `a = b` or `a = 0, 2*b + c = 1`."
    )

    def linear(node: ast.expr) -> Floats:
        vector = np.zeros(len(names) + 1)
        match node:
            case ast.Name(id=key):
                if not (re.fullmatch(r"_\d+_", key) and int(key[1:-1]) in columns):
                    raise RegreportError(f"`{key}` is not a coefficient. {suggestion(key, places)}")
                vector[int(key[1:-1])] = 1.0
            case ast.Constant(value=int() | float() as value):
                vector[-1] = value
            case ast.UnaryOp(op=ast.USub()):
                vector -= linear(node.operand)
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as operator):
                left, right = linear(node.left), linear(node.right)
                if isinstance(operator, ast.Add | ast.Sub):
                    return left + right if isinstance(operator, ast.Add) else left - right
                if isinstance(operator, ast.Mult) and not left[:-1].any():
                    return np.asarray(left[-1] * right)
                if right[:-1].any() or not right[-1]:
                    raise confusion
                return np.asarray(left * right[-1] if isinstance(operator, ast.Mult) else left / right[-1])
            case ast.Subscript(value=inner):
                linear(inner)
                raise confusion
            case _:
                raise confusion
        return vector

    equations: list[Floats] = []
    try:
        for statement in re.split("[,;]", code):
            sides = [linear(ast.parse(side.strip(), mode="eval").body) for side in re.split("==?", statement)]
            equations += [left - right for left, right in zip(sides, sides[1:])] or sides  # noqa: RUF007
    except (SyntaxError, RecursionError, OverflowError, MemoryError):
        raise confusion from None
    if not np.array(equations)[:, :-1].any(axis=1).all() or not np.isfinite(equations).all():
        raise confusion
    return np.array(equations)
