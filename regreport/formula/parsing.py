"""From a formula's text to its response and terms."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from regreport.errors import RegreportError
from regreport.formula import limits
from regreport.formula.expansion import multiply_out
from regreport.formula.expressions import NAME, QUOTED, STRING, Expression, column, parse_expression, unquote
from regreport.formula.functions import ELEMENTWISE, TRANSFORMS
from regreport.reading.survey import Role
from regreport.spelling.names import Names, tidy

_TOKEN = re.compile(
    rf"\s*(?:(?P<call>{NAME}\s*\(|\{{)|(?P<name>{QUOTED}|{NAME})|(?P<symbol>\*\*|%in%|\d+(?![\w.])|[-+*/:^().]))"
)
_BRACKET = re.compile(rf"{QUOTED}|{STRING}|[(\[{{)\]}}]")


@dataclass(frozen=True)
class Formula:
    text: str
    response: Expression
    terms: Sequence[tuple[Expression, ...]]
    intercept: bool = True
    optional: Sequence[str] = ()  # columns that only `.` brought in

    @property
    def factors(self) -> list[Expression]:
        return list({factor.text: factor for term in self.terms for factor in term}.values())

    def without(self, columns: Collection[str]) -> "Formula":
        kept = [
            term for term in self.terms if not any(n in columns for factor in term for n in factor.columns)
        ]
        return replace(self, terms=kept)

    def roles(self) -> dict[str, Role]:
        """What each column has to be for the formula to make sense."""
        roles: dict[str, Role] = dict.fromkeys(self.response.columns, "any")
        if self.response.operation == "column":
            roles[self.response.value] = "number"
        for factor in (self.response, *self.factors):
            for name in factor.columns:
                roles.setdefault(name, "any")
            for node in factor.walk():
                if node.compared_text is not None:
                    continue
                for name in (a.value for a in node.arguments if a.operation == "column"):
                    roles[name] = "label" if node.operation == "C" and roles[name] != "number" else "number"
        return roles


def parse_formula(text: str, names: Names, functions: Collection[str], reserved: Collection[str]) -> Formula:
    """`reserved` columns, such as the weights, are no part of `.`."""
    if not isinstance(text, str) or not text.strip():
        raise RegreportError("The formula must be text such as `y ~ x + z`, or the name of the response.")
    limits.require(len(text), limits.FORMULA_LENGTH, "The formula's length", "Use `.` for all other columns.")
    spelt: dict[int, str] = {}

    def resolve(name: str) -> str:
        """A column goes by its first spelling in the formula, so a file's letter case changes no result."""
        return spelt.setdefault(names.place(name), tidy(name))

    def factor(source: str) -> Expression:
        source = source.strip()
        head = source.partition("(")[0]
        is_name = source in names and not (head != source and (head in ELEMENTWISE or head in TRANSFORMS))
        return column(resolve(source)) if is_name else parse_expression(source, resolve, functions)

    left, right = (text, ".") if text in names else _sides(text)
    response = factor(left) if left in names or "(" in left else column(resolve(unquote(left.strip())))
    if response.operation in ("C", "poly", "bs", "cr", "cc"):
        raise RegreportError(f"The response must be one column of numbers, which `{response.text}` is not.")
    stand_ins: dict[str, str] = {}
    factors: dict[str, Expression] = {}

    def stand_in(expression: Expression) -> str:
        key = stand_ins.setdefault(expression.text, f"f{len(stand_ins)}")
        factors[key] = expression
        return key

    tokens = [stand_in(token) if isinstance(token, Expression) else token for token in _tokens(right, factor)]
    named = {name for expression in factors.values() for name in expression.columns}
    others = []
    if "." in tokens:
        taken = {names.place(name) for name in (*response.columns, *reserved)}
        others = [resolve(name) for place, name in enumerate(names.all) if place not in taken]
    keys = multiply_out(tokens, [stand_in(column(name)) for name in others], text)
    terms = [tuple(factors[key] for key in term) for term in sorted(keys, key=len) if term != ("1",)]
    if any(term == (response,) for term in terms):
        raise RegreportError(f"`{response.name}` is on both sides of the formula. Remove it from the right.")
    if not terms and ("1",) not in keys:
        raise RegreportError("The formula has no terms. Name a predictor after the `~`.")
    optional = [name for name in others if name not in named]
    return Formula(f"{response.text} ~ {' '.join(right.split())}", response, terms, ("1",) in keys, optional)


def _sides(text: str) -> tuple[str, str]:
    tildes = [match.start() for match in re.finditer(f"{QUOTED}|~", text) if match[0] == "~"]
    if not tildes:
        return text, "."
    left, right = text[: tildes[0]], text[tildes[0] + 1 :]
    if len(tildes) > 1 or not left.strip() or not right.strip():
        raise RegreportError("A formula has one `~`, with the response before it and predictors after it.")
    return left, right


def _tokens(text: str, factor: Callable[[str], Expression]) -> Iterator[Expression | str]:
    """Factors and operators, in order."""
    position, text, operand = 0, text.rstrip(), None
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match:
            raise RegreportError(
                f"Cannot read the formula from `{text[position:].strip()[:30]}` on. "
                "Put a name with spaces or "
                "symbols in backticks, and arithmetic inside I(...)."
            )
        end = _closing(text, match.end() - 1) if match["call"] else match.end()
        source = text[position:end].strip()
        following = _TOKEN.match(text, end)
        if match["name"] and following and following["name"]:
            raise RegreportError(
                f"The formula has no operator in `{source} {following['name']}`. Join terms with +, and put "
                "a name with spaces in backticks."
            )
        if source.isdigit() and source not in ("0", "1") and operand not in ("**", "^"):
            raise RegreportError(
                f"The number {source} cannot be a term. If it is a column, put it in backticks."
            )
        yield source if match["symbol"] else factor(f"I({source[1:-1]})" if source[0] == "{" else source)
        position, operand = end, source


def _closing(text: str, opening: int) -> int:
    depth = 0
    for match in _BRACKET.finditer(text, opening):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        limits.require(
            depth, limits.NESTING, "The nesting of brackets", "Compute the expression as a column."
        )
        if depth == 0:
            return match.end()
    raise RegreportError(
        f"A bracket in the formula is never closed: `{text[max(0, opening - 20) :][:60].strip()}`."
    )
