"""From a syntax tree to an `Expression`, through the allow-list.

Nothing here or downstream calls `eval`: a construct that this module does not recognise has no way to run.
"""

import ast
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from regreport.errors import RegreportError, listing, suggestion
from regreport.formula import calendar, limits, syntax
from regreport.formula.expressions import Expression, Lag, column, constant, unquote
from regreport.formula.foreign import advice_on_function
from regreport.formula.functions import (
    CONTRASTS,
    ELEMENTWISE,
    LEARNED,
    R_FUNCTIONS,
    SUMMARIES,
    SYNONYMS,
    TRANSFORMS,
    WHOLE_TERMS,
)

_SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.BitAnd: "&", ast.BitOr: "|", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">"},
    **{ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_WORDS = {"T": True, "F": False, "Inf": math.inf, "np.inf": math.inf}
_OPTION_SYNONYMS = {"n": "k", "Boundary.knots": "bounds"}


def parse_expression(
    text: str, resolve: Callable[[str], str], functions: Collection[str], truths: Collection[str] = ()
) -> Expression:
    """`resolve` gives a column's one spelling, and `functions` names the caller's own.

    `truths` are those of `T` and `F` that are no column's exact name.
    """
    checker = _Checker(text, resolve, functions, truths)
    if re.fullmatch(f"{syntax.QUOTED}|{syntax.NAME}", text):
        return checker.column(text, depth=0)
    limits.require(
        len(text), limits.EXPRESSION_LENGTH, "The length of an expression", "Compute it as a column."
    )
    expression = checker.term(syntax.read(text), depth=0)
    if not expression.columns:
        raise RegreportError(f"`{text}` uses no column.")
    return expression


@dataclass(frozen=True)
class _Checker:
    """It respells the syntax tree as it goes, so that enclosing expressions are named alike."""

    source: str
    resolve: Callable[[str], str]
    functions: Collection[str]
    truths: Collection[str]

    def term(self, node: ast.expr, depth: int) -> Expression:
        """What may stand alone, where it can be a category or a basis."""
        found = self._call(node, depth, alone=True) if isinstance(node, ast.Call) else self.value(node, depth)
        return Expression(found.text, "C", arguments=(found,)) if found.is_season else found

    def value(self, node: ast.expr, depth: int) -> Expression:
        """One number for each row."""
        limits.require(depth, 5 * limits.NESTING, "The depth of an expression", "Compute it as a column.")
        match node:
            case ast.Name(id="pi" | "np.pi" as text):
                return Expression(text, "constant", math.pi)
            case ast.Name(id=text):
                found = self.column(text, depth)
                node.id = found.text
                return found
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                return constant(number)
            case ast.UnaryOp(op=ast.Not()):
                operation, arguments = "==", [self.value(node.operand, depth + 1), constant(0)]
            case ast.UnaryOp(op=sign):
                operation = "-" if isinstance(sign, ast.USub) else "+"
                arguments = [constant(0), self.value(node.operand, depth + 1)]
            case ast.BinOp(op=operator):
                operation = _SYMBOLS[type(operator)]
                arguments = [self.value(side, depth + 1) for side in (node.left, node.right)]
            case ast.Compare():
                return self._comparison(node, depth)
            case ast.Call():
                return self._call(node, depth, alone=False)
            case _:
                raise self._refusal("only columns, numbers, arithmetic and the listed functions are allowed")
        return Expression(ast.unparse(node), operation, arguments=tuple(arguments))

    def column(self, text: str, depth: int) -> Expression:
        try:
            return column(self.resolve(unquote(text)))
        except RegreportError:
            if text in self.truths and depth:
                return constant(_WORDS[text])
            if text.startswith(("`lag(", "`diff(")):  # as a report quotes it
                return self.value(syntax.read(unquote(text)), depth + 1)
            raise

    def _comparison(self, node: ast.Compare, depth: int) -> Expression:
        comparison, sides = node.ops[0], [node.left, node.comparators[0]]
        if isinstance(comparison, ast.In | ast.NotIn):
            subject, members = self.value(node.left, depth + 1), self._literal(sides[1])
            members = members if isinstance(members, list) else [members]
            if not members or not all(isinstance(m, str) or _is_number(m) for m in members):
                raise self._refusal("`%in%` takes numbers, or text in quotes, as in `c(1, 2)`")
            node.left = _bracketed(node.left)
            tests = tuple(self._compare(subject, "==", constant(member)) for member in members)
            found = Expression(ast.unparse(node), "any of", arguments=tests)
            negated = Expression(found.text, "==", arguments=(found, constant(0)))
            return negated if isinstance(comparison, ast.NotIn) else found
        symbol = _SYMBOLS[type(comparison)]
        if symbol in ("==", "!=") and isinstance(sides[1], ast.Name) and sides[1].id in self.truths:
            sides[1] = ast.Constant(_WORDS[sides[1].id])
        left, right = (
            self.value(side, depth + 1) if (text := _text(side)) is None else constant(text) for side in sides
        )
        node.left, node.comparators[0] = map(_bracketed, sides)
        if _text(sides[0]) is not None:
            left, symbol, right = right, _MIRRORED.get(symbol, symbol), left
        return replace(self._compare(left, symbol, right), text=ast.unparse(node))

    def _compare(self, left: Expression, symbol: str, right: Expression) -> Expression:
        if right.operation == "constant" and isinstance(right.value, str) and left.operation != "column":
            names = calendar.NAMES.get(left.value, ()) if left.is_season else ()
            if right.value not in names:
                hint = suggestion(right.value, names) if names else ""
                raise self._refusal(f"`{left.text}` cannot be compared with {right.text}", hint)
            right = constant(names.index(right.value) + 1)
        return Expression(f"{left.text} {symbol} {right.text}", symbol, arguments=(left, right))

    def _call(self, node: ast.Call, depth: int, alone: bool) -> Expression:
        limits.require(depth, 5 * limits.NESTING, "The depth of an expression", "Compute it as a column.")
        written = ast.unparse(node.func).removeprefix("np.")
        name = SYNONYMS.get(written, written)
        if written in self.functions and written not in (*ELEMENTWISE, *TRANSFORMS):
            return self._plain(node, written, len(node.args), depth)
        if name == "Q" and len(node.args) == 1:
            found = column(self.resolve(str(self._literal(node.args[0]))))
            node.args = [ast.Constant(found.value)]
            return found
        if name == "where" and alone and len(node.args) == 3 and _text(next(_outcomes(node))) is not None:
            return self._named_outcomes(node, depth)
        if name in ("minimum", "maximum") and len(node.args) > 2:
            every = self._plain(node, name, len(node.args), depth)
            return reduce(lambda left, right: replace(every, arguments=(left, right)), every.arguments)
        if name in ELEMENTWISE and name not in R_FUNCTIONS:
            return self._plain(node, name, ELEMENTWISE[name][1], depth)
        if name not in (*TRANSFORMS, *R_FUNCTIONS):
            known = [*ELEMENTWISE, *TRANSFORMS, *R_FUNCTIONS, *SYNONYMS, *self.functions]
            hint = advice_on_function(name) or suggestion(name, known)
            raise self._refusal(f"`{name}` is not a function that a formula can use", hint)
        if name in WHOLE_TERMS and not alone:
            raise self._refusal(f"`{written}` gives several columns, so it cannot be part of an expression")
        if name == "interaction":
            return self._interaction(node, depth)
        options = self._options(node, name)
        if name in ("C", "factor", "ordered", "relevel"):
            return self._category(node, name, options, depth)
        argument = self.value(node.args[0], depth + 1)
        if not argument.columns and name not in ("log", "round"):
            raise self._refusal(f"`{written}` needs a column")
        return self._with_options(ast.unparse(node), name, argument, options)

    def _with_options(self, text: str, name: str, of: Expression, options: dict[str, Any]) -> Expression:
        if name in ("lag", "diff"):
            return self._lag(name, of, options)
        if name in calendar.PARTS:
            if of.operation != "column":
                raise self._refusal(f"`{name}` takes a column of dates")
            return Expression(text, "date part", name, (of,))
        if name in SUMMARIES:
            return Expression(text, "summary", name, (of,))
        if name == "cut":
            return Expression(text, "C", arguments=(Expression(text, "interval of", None, (of,), options),))
        if name == "round":
            if not isinstance(digits := options.get("digits", 0), int) or abs(digits) > limits.DIGITS:
                raise self._refusal(f"`digits` must be a whole number up to {limits.DIGITS}")
            return Expression(text, "rounded to", digits, (of,))
        if name == "log" and not (_is_number(base := options.get("base", math.e)) and base > 1):
            raise self._refusal("the base of a logarithm must be a number above 1")
        if _is_number(options.get("knots")):
            options["knots"] = [options["knots"]]
        if "bounds" in options:
            if not isinstance(bounds := options.pop("bounds"), list) or len(bounds) != 2:
                raise self._refusal("`Boundary.knots` takes two numbers")
            options |= {"lower_bound": bounds[0], "upper_bound": bounds[1]}
        return Expression(text, "natural spline" if name == "ns" else name, None, (of,), options)

    def _plain(self, node: ast.Call, name: str, count: int, depth: int) -> Expression:
        if node.keywords or len(node.args) != count:
            written = ast.unparse(node.func)
            raise self._refusal(f"`{written}` takes {count} argument{'s' * (count != 1)}, by position")
        arguments = tuple(self.value(argument, depth + 1) for argument in node.args)
        return Expression(ast.unparse(node), name, arguments=arguments)

    def _options(self, node: ast.Call, name: str) -> dict[str, Any]:
        allowed = (TRANSFORMS | R_FUNCTIONS)[name]
        if name in ("min", "max") and len(node.args) > 1:
            raise self._refusal(f"`{name}` is over a whole column", f"Row by row, write `p{name}`.")
        like_c = name == "factor" and node.args[1:] and re.match(r"contr\.|[A-Z]", ast.unparse(node.args[1]))
        pairs = [*zip(TRANSFORMS["C"] if like_c else allowed, node.args[1:])]
        pairs += [
            (_OPTION_SYNONYMS.get(word.arg or "", word.arg or ""), word.value) for word in node.keywords
        ]
        too_many = len(node.args) > (1 if name in SUMMARIES else len(allowed) + 1)
        if not node.args or too_many or any(key not in allowed for key, _ in pairs):
            shown = ["Boundary.knots" if key == "bounds" else key for key in allowed]
            raise self._refusal(f"`{ast.unparse(node.func)}` takes {listing(['x', *shown])}")
        return {key: self._contrasts(v) if key == "contrasts" else self._literal(v) for key, v in pairs}

    def _category(self, node: ast.Call, name: str, options: dict[str, Any], depth: int) -> Expression:
        inner = self.term(node.args[0], depth + 1)
        if inner.operation != "C" and (inner.operation in WHOLE_TERMS or not inner.columns):
            raise self._refusal(f"`{ast.unparse(node.func)}` needs one column")
        if name == "relevel" and "ref" not in options:
            raise self._refusal("`relevel` needs `ref`, the reference level")
        if inner.operation == "C" and "levels" in options and "labels" in inner.options:
            raise self._refusal("give `levels` and `labels` in one call")
        if options.pop("ordered", name == "ordered"):
            options.setdefault("contrasts", ("poly", None))
        inherited = inner.options if inner.operation == "C" else {}
        return Expression(ast.unparse(node), "C", None, (inner.subject,), {**inherited, **options})

    def _interaction(self, node: ast.Call, depth: int) -> Expression:
        options = {word.arg: self._literal(word.value) for word in node.keywords}
        parts = tuple(self.term(argument, depth + 1).subject for argument in node.args)
        single = all(part.columns and part.operation not in WHOLE_TERMS for part in parts)
        if not parts or not single or options.keys() - {"sep", "drop"}:
            raise self._refusal("`interaction` takes columns, and `sep`")
        crossing = Expression(ast.unparse(node), "crossing", str(options.get("sep", ".")), parts)
        return Expression(crossing.text, "C", arguments=(crossing,))

    def _named_outcomes(self, node: ast.Call, depth: int) -> Expression:
        """`ifelse(x > 0, 'high', 'low')` is a category, computed as each name's place among them all."""
        texts = [_text(outcome) for outcome in _outcomes(node)]
        if None in texts:
            raise self._refusal("the outcomes must be all text, or all numbers")
        names = sorted(set(map(str, texts)))

        def coded(branch: ast.expr, depth: int) -> Expression:
            if (text := _text(branch)) is not None:
                return constant(names.index(text))
            assert isinstance(branch, ast.Call)
            test = self.value(branch.args[0], depth + 1)
            arguments = (test, *(coded(side, depth + 1) for side in branch.args[1:]))
            return Expression(ast.unparse(branch), "where", None, arguments, {"names": names})

        choice = coded(node, depth)
        return Expression(choice.text, "C", arguments=(choice,))

    def _lag(self, name: str, of: Expression, options: dict[str, Any]) -> Expression:
        periods = options.get("k", options.get("lag", 1))
        differences = options.get("differences", 1) if name == "diff" else 0
        if type(periods) is not int or not 0 < abs(periods) <= limits.LAG:
            raise self._refusal("the lag must be one whole number, and not 0", "Write a term for each lag.")
        if name == "diff" and (type(differences) is not int or not 0 < differences <= limits.DEGREE):
            raise self._refusal(f"`differences` must be a whole number from 1 to {limits.DEGREE}")
        if learned := [node.text for node in of.walk() if node.operation in LEARNED]:
            raise self._refusal(f"`{learned[0]}` learns from the rows used", f"Put `{name}` inside it.")
        shown = [
            of.text,
            *[str(periods)] * (periods != 1),
            *[f"differences={differences}"] * (differences > 1),
        ]
        text = f"{name}({', '.join(shown)})"
        return Expression(text, "column", text, lag=Lag(of, periods, differences))

    def _literal(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=word) if word in _WORDS:
                return _WORDS[word]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
                if isinstance(number := self._literal(node.operand), int | float):
                    return -number if isinstance(sign, ast.USub) else number
            case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name(id="c"), items, []):
                values = map(self._literal, items)
                return [one for value in values for one in (value if isinstance(value, list) else [value])]
            case ast.Call() if (text := _text(node)) is not None:
                return text
        raise self._refusal("a function's options must be plain values, with text in quotes")

    def _contrasts(self, node: ast.expr) -> tuple[str, Any]:
        """The kind of contrast, and the reference level if one is named."""
        values = [*node.args, *(word.value for word in node.keywords)] if isinstance(node, ast.Call) else []
        written = _text(node) or ast.unparse(node.func if isinstance(node, ast.Call) else node)
        kind = written.removeprefix("contr.").lower()
        if kind not in CONTRASTS or len(values) > (kind == "treatment"):
            choices = ["contr.treatment('level')", *(f"contr.{kind}" for kind in CONTRASTS[1:])]
            raise self._refusal(f"the contrasts must be {listing(choices, last='or')}")
        return kind, self._literal(values[0]) if values else None

    def _refusal(self, reason: str, hint: str = "") -> RegreportError:
        return RegreportError(f"Cannot use `{self.source}`: {reason}. {hint}".strip())


def _text(node: ast.expr) -> str | None:
    match node:
        case ast.Constant(str() as text) | ast.Call(
            ast.Name(id="as.Date"), [ast.Constant(str() as text)], []
        ):
            return text
    return None


def _outcomes(node: ast.expr) -> Iterator[ast.expr]:
    """What nested calls of `ifelse` can give."""
    branches: Sequence[ast.expr] = ()
    match node:
        case ast.Call(ast.Name(id="ifelse" | "if_else" | "where" | "np.where"), [_, yes, no], []):
            branches = (yes, no)
        case _:
            yield node
    for branch in branches:
        yield from _outcomes(branch)


def _bracketed(side: ast.expr) -> ast.expr:
    """Python would write `(a & b) == 1` without the brackets that R needs."""
    logical = isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr)
    return ast.Name(f"({ast.unparse(side)})") if logical else side


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300
