"""From a formula's text to its response and terms."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from regreport.errors import RegreportError
from regreport.formula import limits
from regreport.formula.absorbing import split_absorbed
from regreport.formula.checking import parse_expression
from regreport.formula.expansion import multiply_out
from regreport.formula.expressions import Expression, Lag, column, quote, unquote
from regreport.formula.foreign import advice_on_symbol, our_spelling
from regreport.formula.functions import ELEMENTWISE, LEARNED, TRANSFORMS, WHOLE_TERMS
from regreport.formula.offsets import read_term, split_offset
from regreport.formula.syntax import NAME, QUOTED, STRING, closing
from regreport.reading.survey import Role
from regreport.spelling.names import Names, tidy

_TOKEN = re.compile(
    rf"\s*(?:(?P<call>{NAME}\s*\(|\{{)|(?P<name>{QUOTED}|{NAME})|(?P<symbol>\*\*|%in%|\d+(?![\w.])|[-+*/:^().]))"
)
_POWER = re.compile(r"\s*(?:\^|\*\*)\s*(-?[\w.]+|\([^()]*\))")


@dataclass(frozen=True)
class Formula:
    text: str
    response: Expression
    terms: Sequence[tuple[Expression, ...]]
    intercept: bool = True
    optional: Sequence[str] = ()  # columns that only `.` brought in
    offset: tuple[Expression, ...] = ()
    absorbed: tuple[str, ...] = ()

    @property
    def factors(self) -> list[Expression]:
        return list({factor.text: factor for term in self.terms for factor in term}.values())

    def without(self, columns: Collection[str]) -> "Formula":
        kept = [
            term for term in self.terms if not any(n in columns for factor in term for n in factor.columns)
        ]
        return replace(self, terms=kept)

    def written(self, terms: Iterable[Sequence[str]]) -> str:
        """A formula for the same response, whose terms multiply these factors."""
        unique = {frozenset(term): ":".join(dict.fromkeys(term)) for term in terms}
        right = " + ".join(["0"] * (not self.intercept and bool(unique)) + list(unique.values()))
        offset = "".join(f" + offset({expression.text})" for expression in self.offset)
        return f"{self.response.text} ~ {right or 1}{offset}{self.bar}"

    def followed_by(self, operator: str, terms: Iterable[str]) -> str:
        """The text with these terms added or taken away."""
        return f" {operator} ".join([self.text.removesuffix(self.bar), *terms]) + self.bar

    @property
    def bar(self) -> str:
        """The end of the text, which names what is absorbed."""
        return f" | {' + '.join(map(quote, self.absorbed))}" if self.absorbed else ""

    @property
    def lags(self) -> dict[str, Lag]:
        expressions = (self.response, *self.factors, *self.offset)
        return {name: lag for factor in expressions for name, lag in factor.lags.items()}

    def roles(self) -> dict[str, Role]:
        """What each column has to be for the formula to make sense."""
        roles = roles_in([self.response, *self.factors, *self.offset])
        roles |= {part.value: "number" for part in self.offset if part.operation == "column"}
        roles |= {name: "label" for name in self.absorbed if roles.get(name) != "number"}
        return roles | {self.response.value: "number"} if self.response.operation == "column" else roles


def roles_in(expressions: Iterable[Expression]) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for expression in expressions:
        for name in expression.columns:
            roles.setdefault(name, "any")
        for node in expression.walk():
            for name in (a.value for a in node.arguments if a.operation == "column"):
                if node.needs_numbers:
                    roles[name] = "number"
                elif node.operation in ("C", "crossing") and roles[name] != "number":
                    roles[name] = "label"
    return roles


class _Columns:
    """Reads expressions against a table's names."""

    def __init__(self, names: Names, functions: Collection[str]) -> None:
        self.names, self.functions = names, functions
        self.truths = {"T", "F"} - set(names.all)
        self._spelt: dict[int | str, str] = {}

    def resolve(self, name: str) -> str:
        """A column goes by its first spelling in the formula, so a file's letter case changes no result."""
        try:
            key: int | str = self.names.place(name)
        except RegreportError:
            if name in self.names:  # a duplicate name, which is at fault only if it stays in the model
                key = tidy(name).casefold()
            elif (ours := our_spelling(name)) and name.partition(".")[2] in self.names:
                raise RegreportError(f"`{name}` is not in the data. Write `{ours}`.") from None
            else:
                raise
        return self._spelt.setdefault(key, tidy(name))

    def expression(self, source: str) -> Expression:
        source = source.strip()
        head = source.partition("(")[0]
        if source in self.names and not (head != source and (head in ELEMENTWISE or head in TRANSFORMS)):
            return column(self.resolve(source))
        return parse_expression(source, self.resolve, self.functions, self.truths)

    def name_or_expression(self, source: str) -> Expression:
        """Text with no operator in it can only be a name, however it is spelt."""
        if source in self.names or re.search(r"[-+*/^(<>=!&|%$]", re.sub(QUOTED, "", source)):
            return self.expression(source)
        return column(self.resolve(unquote(source.strip())))


def parse_rowwise(text: str, names: Names, functions: Collection[str], spaced: bool = True) -> Expression:
    """An option's expression, which learns nothing from the rows. A `spaced` name needs no backticks."""
    columns = _Columns(names, functions)
    expression = columns.name_or_expression(text) if spaced else columns.expression(text)
    for node in expression.walk():
        if node.operation in (*LEARNED, "C"):
            raise RegreportError(
                f"`{node.text}` depends on which rows are used. Write a number in its place."
            )
    return expression


def is_bare(text: object, names: Names) -> bool:
    """Whether the text is only a response, which asks for a model to be built."""
    return isinstance(text, str) and (text in names or "~" not in re.sub(QUOTED, "", text))


def parse_formula(text: str, names: Names, functions: Collection[str], reserved: Collection[str]) -> Formula:
    """`reserved` columns, such as the weights, are no part of `.`."""
    if not isinstance(text, str) or not text.strip():
        raise RegreportError("The formula must be text such as `y ~ x + z`, or the name of the response.")
    limits.require(len(text), limits.FORMULA_LENGTH, "The formula's length", "Use `.` for all other columns.")
    columns = _Columns(names, functions)
    left, right = (text, ".") if text in names else _sides(text)
    response = columns.name_or_expression(left)
    if response.operation in WHOLE_TERMS and response.operation not in functions:
        raise RegreportError(f"The response must be one column of numbers, which `{response.text}` is not.")
    right, absorbed = split_absorbed(right, columns.expression)
    if set(absorbed) & set(response.columns):
        raise RegreportError(f"The response `{response.name}` cannot be absorbed. Remove it from the right.")
    stand_ins: dict[str, str] = {}
    factors: dict[str, Expression] = {}

    def stand_in(expression: Expression) -> str:
        key = stand_ins.setdefault(expression.text, f"f{len(stand_ins)}")
        factors[key] = expression
        return key

    _refuse_foreign(right)
    written, offset = split_offset(list(_tokens(right, partial(read_term, columns.expression))))
    _refuse_idle_products(written)
    tokens = [stand_in(token) if isinstance(token, Expression) else token for token in written]
    named = {name for expression in (*factors.values(), *offset) for name in expression.columns}
    others = []
    if "." in tokens:
        taken = {names.place(name) for name in (*response.sources, *reserved, *absorbed)}
        others = [columns.resolve(name) for place, name in enumerate(names.columns) if place not in taken]
    keys = multiply_out(tokens, [stand_in(column(name)) for name in others], text)
    terms = [tuple(factors[key] for key in term) for term in sorted(keys, key=len) if term != ("1",)]
    if any(term == (response,) for term in terms):
        raise RegreportError(f"`{response.name}` is on both sides of the formula. Remove it from the right.")
    if not terms and ("1",) not in keys:
        raise RegreportError(
            f"`{right.strip()[:200]}` leaves no terms and no intercept, so there is nothing to estimate. "
            f"Name a predictor or, for the mean alone, write `{response.text} ~ 1`."
        )
    optional = [name for name in others if name not in named]
    formula = Formula(
        f"{response.text} ~ {' '.join(right.split())}", response, terms, ("1",) in keys, optional, offset
    )
    if absorbed:  # the effects span the constant
        formula = replace(formula, absorbed=absorbed, intercept=True)
        formula = replace(formula, text=formula.text + formula.bar)
    for expression in (response, *formula.factors, *offset):
        for name in expression.sources:
            names.place(name)  # refuses a duplicate name
        if any(node.operation == "is.na" for node in expression.walk()):
            raise RegreportError(
                f"`{expression.text}` cannot be a term, as rows with a missing value are dropped. "
                "Compute it as a column."
            )
    return formula


def _refuse_foreign(right: str) -> None:
    """Symbols that say more about what was meant than any name before them does."""
    if match := re.search(r"[#$]", re.sub(f"{QUOTED}|{STRING}|\\([^()]*\\)", "", right)):
        raise RegreportError(
            f"A formula has no `{match[0]}`, except in a name in backticks. {advice_on_symbol(match[0])}"
        )


def _refuse_idle_products(tokens: Sequence[Expression | str]) -> None:
    """Among terms, a factor times itself is that factor, so `x^2` and `x:x` would quietly be `x`."""
    padded = ["+", "+", *tokens, "+", "+", "+"]
    for before, factor, operator, other, after in zip(*(padded[start:] for start in range(1, 6))):
        if not isinstance(factor, Expression):
            continue
        squared = (
            operator in (":", "*") and other == factor and before in ("+", "(") and after in ("+", "-", ")")
        )
        if squared or (before == "(" and operator == ")" and other in ("^", "**")):
            raise _idle(
                f"{factor.text}{operator}{factor.text}" if squared else f"({factor.text})^{after}",
                factor.text,
                "2" if squared else str(after),
            )


def _idle(written: str, factor: str, power: str) -> RegreportError:
    return RegreportError(
        f"`{written}` adds nothing to `{factor}`: among terms, it crosses `{factor}` with itself. "
        f"For the power, write `I({factor}^{power})`."
    )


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
            rest = text[position:].strip()
            advice = advice_on_symbol(rest[0]) if rest[0] not in "=~" else advice_on_symbol("<")
            advice = advice or "Put a name with spaces or symbols in backticks, and arithmetic inside I(...)."
            raise RegreportError(f"Cannot read the formula from `{rest[:30]}` on. {advice}")
        end = closing(text, match.end() - 1) if match["call"] else match.end()
        source = text[position:end].strip()
        following = _TOKEN.match(text, end)
        if match["name"] and following and following["name"]:
            raise RegreportError(
                f"The formula has no operator in `{source} {following['name']}`. Join terms with +, and put "
                "a name with spaces in backticks."
            )
        if not match["symbol"] and (power := _POWER.match(text, end)) and power[1] != "1":
            raise _idle(source + power[0], source, power[1])
        if match["name"] and text[end : end + 1] == "[":
            raise RegreportError(f"Cannot read `{text[position:].strip()[:30]}`. {advice_on_symbol('[')}")
        if source.isdigit() and source not in ("0", "1") and operand not in ("**", "^"):
            raise RegreportError(
                f"The number {source} cannot be a term. If it is a column, put it in backticks."
            )
        yield source if match["symbol"] else factor(f"I({source[1:-1]})" if source[0] == "{" else source)
        position, operand = end, source
