"""One factor of a formula, such as `log(rain + 1)`, as a tree that holds only allowed operations.

Python's parser supplies the syntax, but nothing here or downstream calls `eval`: a construct that this
module does not recognise has no way to run.
"""

import ast
import keyword
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from regreport.errors import RegreportError, listing, suggestion
from regreport.formula import limits
from regreport.formula.functions import CONTRASTS, ELEMENTWISE, SYNONYMS, TRANSFORMS, WHOLE_TERMS

QUOTED = r"`(?:[^`]|``)+`"
STRING = r"""'[^']*'|"[^"]*\""""
NAME = r"[^\W\d][\w.\u0300-\u036f]*"
_PIECE = re.compile(rf"(?P<quoted>{QUOTED})|{STRING}|\.?\d[\w.]*|(?P<name>{NAME})(?P<use>\s*(\(|=(?!=)))?|\^")
_CONTRAST = re.compile(r"contr\.\w+|Treatment|Sum|Helmert|Diff|Poly")
_LITERALS = {"True": "True", "False": "False", "TRUE": "True", "FALSE": "False", "None": "None"}
_SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.BitAnd: "&", ast.BitOr: "|", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">"},
    **{ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}


@dataclass(frozen=True)
class Expression:
    text: str  # as it can be written in a formula
    operation: str  # "column", "constant", an operator or a function's name
    value: Any = None  # the column's name, or the constant
    arguments: tuple["Expression", ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return str(self.value) if self.operation == "column" else self.text

    @property
    def columns(self) -> tuple[str, ...]:
        if self.operation == "column":
            return (self.value,)
        return tuple(dict.fromkeys(name for argument in self.arguments for name in argument.columns))

    @property
    def subject(self) -> "Expression":
        """What `C(...)` makes categories of, or else the expression itself."""
        return self.arguments[0] if self.operation == "C" else self

    @property
    def contrasts(self) -> tuple[str, Any]:
        """A category's kind of contrast, and its reference level if one is named."""
        kind, base = self.options.get("contrasts", ("treatment", None))
        return kind, base

    @property
    def compared_text(self) -> str | None:
        """The level or date in a comparison such as `soil == 'clay'`."""
        last = self.arguments[-1] if self.arguments else None
        return last.value if last and last.operation == "constant" and isinstance(last.value, str) else None

    def walk(self) -> Iterator["Expression"]:
        """Every node, inner ones first."""
        for argument in self.arguments:
            yield from argument.walk()
        yield self


def column(name: str) -> Expression:
    return Expression(quote(name), "column", name)


def quote(name: str) -> str:
    plain = re.fullmatch(NAME, name) and name not in _LITERALS and name not in ("pi", "np.pi")
    return name if plain else f"`{name.replace('`', '``')}`"


def unquote(text: str) -> str:
    return text[1:-1].replace("``", "`") if re.fullmatch(QUOTED, text) else text


def parse_expression(text: str, resolve: Callable[[str], str], functions: Collection[str]) -> Expression:
    """`resolve` gives a column's one spelling, and `functions` names the caller's own."""
    if re.fullmatch(f"{QUOTED}|{NAME}", text):
        return column(resolve(unquote(text)))
    limits.require(
        len(text), limits.EXPRESSION_LENGTH, "The length of an expression", "Compute it as a column."
    )
    names: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        """Columns get stand-ins, so that any name will do, `yield` included."""
        name = match["name"]
        if match[0] == "^":
            return "**"
        if name in _LITERALS or (name and match["use"] and not keyword.iskeyword(name)):
            return _LITERALS.get(name, name) + (match["use"] or "")
        if not (name or match["quoted"]) or name in ("pi", "np.pi") or (name and _is_contrast(name, text)):
            return match[0]
        names[key := f"_{len(names)}_"] = unquote(name or match["quoted"])
        return key + (match["use"] or "")

    try:
        tree = ast.parse(_PIECE.sub(stand_in, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise RegreportError(
            f"Cannot read `{text}` in the formula. Put a name with spaces or symbols in backticks."
        ) from None
    expression = _Builder(text, names, resolve, functions).build(tree, depth=0)
    if not expression.columns:
        raise RegreportError(f"`{text}` in the formula uses no column.")
    return expression


def _is_contrast(name: str, text: str) -> bool:
    return bool(_CONTRAST.fullmatch(name) and re.match(rf"(C|factor)\(.*[,=]\s*{re.escape(name)}", text))


@dataclass(frozen=True)
class _Builder:
    source: str
    names: Mapping[str, str]
    resolve: Callable[[str], str]
    functions: Collection[str]

    def build(self, node: ast.expr, depth: int, compared: bool = False) -> Expression:
        limits.require(depth, 5 * limits.NESTING, "The depth of an expression", "Compute it as a column.")
        match node:
            case ast.Name(id=key) if key in self.names:
                found = column(self.resolve(self.names[key]))
                node.id = found.text  # so that the enclosing expressions are spelt with the real name
                return found
            case ast.Name(id="pi") | ast.Attribute(value=ast.Name(id="np"), attr="pi"):
                return Expression(ast.unparse(node), "constant", math.pi)
            case ast.Constant(value=str() as value) if compared:
                return Expression(repr(value), "constant", value)
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e300:
                return Expression(repr(value), "constant", float(value))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
                operation = "-" if isinstance(sign, ast.USub) else "+"
                arguments = [Expression("0", "constant", 0.0), self.build(node.operand, depth + 1)]
            case ast.BinOp(op=operator) if type(operator) in _SYMBOLS:
                operation = _SYMBOLS[type(operator)]
                arguments = [self.build(side, depth + 1) for side in (node.left, node.right)]
            case ast.Compare(ops=[comparison], comparators=[right]) if type(comparison) in _SYMBOLS:
                operation = _SYMBOLS[type(comparison)]
                with_column = isinstance(node.left, ast.Name) and node.left.id in self.names
                arguments = [self.build(node.left, depth + 1), self.build(right, depth + 1, with_column)]
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="np"), attr=name)):
                return self._call(node, SYNONYMS.get(name, name), depth)
            case _:
                raise self._refusal("only columns, numbers, arithmetic and the listed functions are allowed")
        return Expression(ast.unparse(node), operation, arguments=tuple(arguments))

    def _call(self, node: ast.Call, name: str, depth: int) -> Expression:
        known = [*ELEMENTWISE, *TRANSFORMS, *self.functions]
        if name == "Q" and len(node.args) == 1:
            found = column(self.resolve(str(self._literal(node.args[0]))))
            node.args = [ast.Constant(found.value)]
            return found
        if name not in known:
            name = self.names.get(name, name)
            raise self._refusal(f"`{name}` is not a function that a formula can use", suggestion(name, known))
        if name in WHOLE_TERMS and depth:
            raise self._refusal(f"`{name}` gives several columns, so it cannot be part of an expression")
        options: dict[str, Any] = {}
        if name in TRANSFORMS:
            allowed, given = TRANSFORMS[name], node.args[:1]
            pairs = [*zip(allowed, node.args[1:]), *((word.arg or "", word.value) for word in node.keywords)]
            if not given or len(node.args) > len(allowed) + 1 or any(key not in allowed for key, _ in pairs):
                raise self._refusal(f"`{name}` takes {listing(['x', *allowed])}")
            options = {
                key: self._contrasts(v) if key == "contrasts" else self._literal(v) for key, v in pairs
            }
        else:
            given = node.args
            count = ELEMENTWISE[name][1] if name in ELEMENTWISE else len(given)
            if node.keywords or len(given) != count:
                raise self._refusal(f"`{name}` takes {count} argument{'s' * (count != 1)}, by position")
        arguments = tuple(self.build(argument, depth + 1) for argument in given)
        if name in TRANSFORMS and not arguments[0].columns:
            raise self._refusal(f"`{name}` needs a column")
        return Expression(ast.unparse(node), name, arguments=arguments, options=options)

    def _literal(self, node: ast.expr) -> Any:
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError, OverflowError):
            raise self._refusal("a function's options must be plain values, with text in quotes") from None

    def _contrasts(self, node: ast.expr) -> tuple[str, Any]:
        """The kind of contrast, and the reference level if one is named."""
        values = [*node.args, *(word.value for word in node.keywords)] if isinstance(node, ast.Call) else []
        kind = ast.unparse(node.func if isinstance(node, ast.Call) else node).removeprefix("contr.").lower()
        if kind not in CONTRASTS or len(values) > (kind == "treatment"):
            choices = ["contr.treatment('level')", *(f"contr.{kind}" for kind in CONTRASTS[1:])]
            raise self._refusal(f"the contrasts must be {listing(choices, last='or')}")
        return kind, self._literal(values[0]) if values else None

    def _refusal(self, reason: str, hint: str = "") -> RegreportError:
        return RegreportError(f"Cannot use `{self.source}` in a formula: {reason}. {hint}".strip())
