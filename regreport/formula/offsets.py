"""`offset(...)`: a term whose coefficient is one."""

import re
from collections.abc import Callable, Sequence

from regreport.errors import RegreportError
from regreport.formula.expressions import Expression
from regreport.formula.functions import WHOLE_TERMS

Token = Expression | str


def read_term(read: Callable[[str], Expression], source: str) -> Expression:
    if not (match := re.fullmatch(r"offset\s*\((.*)\)", source, re.DOTALL)):
        return read(source)
    inner = read(match[1])
    if inner.operation in WHOLE_TERMS:
        raise RegreportError(f"An offset must be one column of numbers, which `{inner.text}` is not.")
    return Expression(f"offset({inner.text})", "offset", arguments=(inner,))


def split_offset(tokens: Sequence[Token]) -> tuple[list[Token], tuple[Expression, ...]]:
    """The other tokens, and what is inside each offset."""
    rest: list[Token] = []
    found: dict[str, Expression] = {}
    padded: list[Token] = ["+", *tokens, "+"]
    for before, token, after in zip(padded, tokens, padded[2:]):
        if not isinstance(token, Expression) or token.operation != "offset":
            rest.append(token)
        elif before != "+" or after not in ("+", "-") or rest.count("(") != rest.count(")"):
            raise RegreportError(f"`{token.text}` can only be added to the other terms, with `+`.")
        else:
            found[token.text] = token.arguments[0]
            rest = rest[:-1] if rest else ["1"]
    return rest, tuple(found.values())
