"""An expression's text as a syntax tree, with R's operators and their precedence.

Python's own parser will not do: it binds `&` tighter than `==`, and has no `%in%`. The nodes are Python's,
so that `ast.unparse` gives each expression one spelling, which this module reads back.
"""

import ast
import re
from collections.abc import Iterator

from regreport.errors import RegreportError
from regreport.formula import limits
from regreport.formula.foreign import advice_on_symbol

QUOTED = r"`(?:[^`]|``)+`"
STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NAME = r"[^\W\d][\w.\u0300-\u036f]*"
LITERALS = {"True": True, "False": False, "TRUE": True, "FALSE": False, "None": None}
_NUMBER = r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?"
_TOKEN = re.compile(rf"{QUOTED}|{STRING}|{_NUMBER}|not\s+in\b|{NAME}|%in%|%/?%|\*\*|//|&&|\|\||[<>=!]=|\S")
_BRACKET = re.compile(rf"{QUOTED}|{STRING}|[(\[{{)\]}}]")

_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SPECIAL, _RANGE, _SIGN, _POWER = range(1, 11)
_INFIX: dict[str, tuple[int, ast.AST]] = {
    **dict.fromkeys(("|", "||", "or"), (_OR, ast.BitOr())),
    **dict.fromkeys(("&", "&&", "and"), (_AND, ast.BitAnd())),
    **{"<": (_COMPARISON, ast.Lt()), "<=": (_COMPARISON, ast.LtE()), "==": (_COMPARISON, ast.Eq())},
    **{">": (_COMPARISON, ast.Gt()), ">=": (_COMPARISON, ast.GtE()), "!=": (_COMPARISON, ast.NotEq())},
    **{"in": (_COMPARISON, ast.In()), "not in": (_COMPARISON, ast.NotIn()), "%in%": (_SPECIAL, ast.In())},
    **{"+": (_SUM, ast.Add()), "-": (_SUM, ast.Sub()), "*": (_PRODUCT, ast.Mult())},
    **{"/": (_PRODUCT, ast.Div()), "//": (_PRODUCT, ast.FloorDiv()), "%": (_PRODUCT, ast.Mod())},
    **{"%%": (_SPECIAL, ast.Mod()), "%/%": (_SPECIAL, ast.FloorDiv()), ":": (_RANGE, ast.Slice())},
    **dict.fromkeys(("^", "**"), (_POWER, ast.Pow())),
}


def read(text: str) -> ast.expr:
    """A name keeps its backticks, and a function's name its dots."""
    reader = _Reader(text)
    tree = reader.expression(0, depth=0)
    reader.expect("")
    return tree


def closing(text: str, opening: int) -> int:
    """Where the bracket that opens at `opening` ends."""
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


class _Reader:
    """Precedence climbing."""

    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0
        self.tokens = ["not in" if re.match(r"not\s", t) else t for t in _TOKEN.findall(text)] + ["", ""]

    @property
    def next(self) -> str:
        return self.tokens[self.place]

    def take(self, token: str) -> bool:
        found = self.next == token
        self.place += found
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self._confusion()

    def expression(self, floor: int, depth: int) -> ast.expr:
        """As much as holds together more tightly than `floor`."""
        limits.require(depth, 5 * limits.NESTING, "The depth of an expression", "Compute it as a column.")
        left, last = self._operand(depth), 0
        while self.next in _INFIX and _INFIX[self.next][0] > floor:
            strength, operator = _INFIX[self.next]
            if strength == last == _COMPARISON:
                raise self._confusion("Join two comparisons with `&`, as in `1 < x & x < 3`.")
            self.place += 1
            right, last = self.expression(strength - (strength == _POWER), depth + 1), strength
            if isinstance(operator, ast.cmpop):
                left = ast.Compare(left, [operator], [right])
            elif isinstance(operator, ast.operator):
                left = ast.BinOp(left, operator, right)
            else:
                left = self._range(left, right)
        return left

    def _operand(self, depth: int) -> ast.expr:
        token, following = self.tokens[self.place : self.place + 2]
        # `not` is a column's name where no operand follows it.
        if token == "!" or (token == "not" and following not in (*_INFIX, ")", ",", "")):
            self.place += 1
            return ast.UnaryOp(ast.Not(), self.expression(_NOT, depth + 1))
        if self.take("-") or self.take("+"):
            return ast.UnaryOp(ast.USub() if token == "-" else ast.UAdd(), self.expression(_SIGN, depth + 1))
        if self.take("["):
            return ast.List([self.expression(0, depth + 1) for _ in self._items("]")])
        if self.take("("):
            items = [self.expression(0, depth + 1) for _ in self._items(")")]
            return items[0] if len(items) == 1 and self.tokens[self.place - 2] != "," else ast.Tuple(items)
        if not re.fullmatch(f"{QUOTED}|{NAME}|{STRING}|{_NUMBER}", token):
            raise self._confusion()
        self.place += 1
        if token in LITERALS:
            return ast.Constant(LITERALS[token])
        if re.fullmatch(NAME, token) and self.take("("):
            return self._call(token, depth)
        if re.fullmatch(f"{QUOTED}|{NAME}", token):
            return ast.Name(token)
        try:
            return ast.Constant(ast.literal_eval(token.removesuffix("L")))
        except (SyntaxError, ValueError):
            raise self._confusion() from None

    def _call(self, name: str, depth: int) -> ast.Call:
        call = ast.Call(ast.Name(name), [], [])
        for _ in self._items(")"):
            if re.fullmatch(NAME, word := self.next) and self.tokens[self.place + 1] == "=":
                self.place += 2
                call.keywords.append(ast.keyword(word, self.expression(0, depth + 1)))
            else:
                call.args.append(self.expression(0, depth + 1))
        return call

    def _items(self, end: str) -> Iterator[None]:
        """Pauses where each item of a list starts."""
        while not self.take(end):
            yield
            if self.next != end:
                self.expect(",")

    def _range(self, first: ast.expr, last: ast.expr) -> ast.expr:
        ends = [ast.unparse(first), ast.unparse(last)]
        if not all(re.fullmatch(r"-?\d{1,9}", end) for end in ends):
            raise self._confusion("Here `:` takes whole numbers, as in `1:3`. For a product, write `*`.")
        start, stop = map(int, ends)
        limits.require(abs(stop - start), limits.RANGE, "The length of a range", "Compare with its ends.")
        step = 1 if stop >= start else -1
        return ast.List([ast.Constant(value) for value in range(start, stop + step, step)])

    def _confusion(self, advice: str = "") -> RegreportError:
        advice = advice or advice_on_symbol(self.next) or "Put a name with spaces or symbols in backticks."
        return RegreportError(f"Cannot read `{self.text}`. {advice}")
