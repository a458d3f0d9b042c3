"""Multiplying out a formula's operators into terms.

formulaic does it, but sees only operators and stand-in names (f0, f1, ...): given the user's own text it
would run it, some of it while parsing.
"""

import re
from collections.abc import Iterator

from regreport.errors import RegreportError
from regreport.formula import limits

_PLAIN_SUM = re.compile(r"(f\d+|\.)(\+(f\d+|\.))*")


def multiply_out(tokens: list[str], dot: list[str], text: str) -> list[tuple[str, ...]]:
    """Each term's stand-ins, and ("1",) for the intercept. `dot` is what `.` stands for."""
    size = _most_products(iter(tokens), len(dot), depth=0)
    limits.require(size, limits.EXPANSION, "The number of terms", "Use fewer or lower-order interactions.")
    if _PLAIN_SUM.fullmatch("".join(tokens)):  # formulaic would take quadratic time over it
        keys = (key for token in tokens[::2] for key in (dot if token == "." else [token]))
        return [("1",), *((key,) for key in dict.fromkeys(keys))]
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    try:
        context = {"__formulaic_variables_available__": dot}
        parsed = DefaultFormulaParser().get_terms("y ~ " + " ".join(tokens), context=context)
        terms = [tuple(factor.expr for factor in term.factors) for term in parsed.rhs]
    except (FormulaicError, StopIteration, TypeError, ValueError, SyntaxError, AttributeError):
        raise RegreportError(
            f"Cannot read the formula `{text[:200]}`: check its operators and brackets."
        ) from None
    terms = [tuple(key for key in term if key[0] == "f") or ("1",) for term in terms]
    order = max(map(len, terms), default=0)
    limits.require(order, limits.INTERACTION_ORDER, "The order of an interaction", "Multiply fewer factors.")
    return list({frozenset(term): term for term in terms}.values())


def _most_products(tokens: Iterator[str], dot: int, depth: int) -> float:
    """A bound on the work of multiplying out, up to the closing bracket."""
    limits.require(depth, limits.NESTING, "The nesting of brackets", "Use fewer brackets.")
    total, product, last, operator = 0.0, 0.0, 1.0, "+"
    for token in tokens:
        if token == ")":
            break
        if token in ("+", "-", "*", "/", ":", "%in%", "**", "^"):
            operator = token
        elif operator in ("**", "^"):
            power = int(token) if token.isdigit() and len(token) < 3 else 99
            limits.require(
                power, limits.INTERACTION_ORDER, "The power after `**`", "For a square, write I(x**2)."
            )
            product, last = product * last ** (power - 1), last**power
        else:
            last = (
                _most_products(tokens, dot, depth + 1) if token == "(" else float(dot if token == "." else 1)
            )
            if operator in "+-":
                total, product = total + product, last
            else:
                product = product * last if operator == ":" else (product + 1) * (last + 1) - 1
        product, last = min(product, 1e12), min(last, 1e12)
    return total + product
