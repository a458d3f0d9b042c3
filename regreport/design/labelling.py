"""Readable names: `Soil: loam` for `soil[T.loam]`, and `Churn = Yes` for `I(churn == 'Yes')`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from textwrap import shorten

from regreport.design.factors import Category, Factor
from regreport.design.preparation import Problem
from regreport.design.recipe import Recipe
from regreport.errors import RegreportError, suggestion
from regreport.formula.expressions import Expression, unquote
from regreport.formula.syntax import NAME, QUOTED
from regreport.results.labels import Labels, Origin
from regreport.spelling.names import tidy

LONGEST = 60  # characters of a file's label. A survey's whole question would swamp a sentence.
POWERS = {2: "²", 3: "³", 4: "⁴"}
RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_WORDS = re.compile(rf"""'[^']*'|"[^"]*"|{QUOTED}|{NAME}\(?""")


def labels_given(problem: Problem) -> dict[str, str]:
    """The caller's labels, over the file's for the columns that are used."""
    rows, recipe, asked = problem.design.rows, problem.design.recipe, problem.options.labels
    if not (rows.source and rows.source.tables):
        return {**problem.labels, **asked}
    table, used = rows.source.first, [*rows.account.columns, *rows.account.set_aside]
    used += (name for e in (recipe.response, *(f.expression for f in recipe.factors)) for name in e.sources)
    own = {name: table.names.all[table.names.place(name)] for name in used if name in table.names}
    filed = {name: table.labels[column] for name, column in own.items() if table.labels.get(column)}
    short = {name: shorten(text, LONGEST, placeholder="…") for name, text in filed.items()}
    uses = Counter(short.values())
    # Cut short, or shared, a label no longer says which column it is.
    texts = {
        n: text if text == filed[n] and uses[text] == 1 else f"{text} ({n})" for n, text in short.items()
    }
    return texts | dict(asked)


def require_labelled_columns(problem: Problem) -> None:
    """A label may be for a column or a term that this model does not use, but not for a misspelt column."""
    source, options = problem.design.rows.source, problem.options
    for name in options.labels if source else ():
        known = name in ("Intercept", *options.groups) or re.search(r"[(\[:]", name)
        if source and not known and name not in source.first.names:
            hint = suggestion(name, source.first.names.all)
            raise RegreportError(f"There is a label for `{name}`, which is not a column. {hint}")


def term_key(name: str) -> str:
    """Equal for the ways in which one term may be typed."""
    return tidy(name).replace(" ", "").replace("`", "").replace("^", "**").replace('"', "'").casefold()


class Naming:
    """`given` may label a column, an expression, a term or a coefficient. The rest follow from those."""

    def __init__(self, recipe: Recipe, given: Mapping[str, str]) -> None:
        self._recipe, self._given = recipe, given
        # A name is matched loosely, unless the model has one that is spelt just so.
        columns = {*recipe.response.columns, *recipe.variables}
        self._loose = {term_key(name): text for name, text in given.items() if name not in columns}

    def labels(self) -> Labels:
        recipe, texts = self._recipe, dict(self._given)
        expressions = [recipe.response, *(factor.expression for factor in recipe.factors)]
        nodes = (node for expression in expressions for node in expression.walk() if node.columns)
        texts |= {node.name: self._expression(node) for node in nodes}
        if recipe.scale.subject.startswith("1 + "):
            texts[recipe.scale.subject] = f"1 + {self._expression(recipe.response.arguments[0])}"
        for term, name in zip(recipe.terms, recipe.term_names):
            parts = (self._expression(recipe.factors[i].expression) for i in term.factors)
            texts[name] = self._label(name) or " × ".join(parts)
        texts |= {name: self._label(name) or text for name, text, _ in self._coefficients()}
        readings = recipe.evaluate.readings.values()
        return Labels(
            {name.replace("`", ""): text for name, text in texts.items()},
            {level for reading in readings if reading.kind == "category" for level in reading.levels},
        )

    def origins(self) -> dict[str, Origin]:
        return {"Intercept": Origin("Intercept")} | {name: origin for name, _, origin in self._coefficients()}

    def _coefficients(self) -> Iterator[tuple[str, str, Origin]]:
        recipe = self._recipe
        names = iter(recipe.names[1:])
        for term, term_name, variables in zip(recipe.terms, recipe.term_names, recipe.term_variables):
            for piece in term.pieces:
                factors = [(recipe.factors[i], omits) for i, omits in piece]
                references = tuple(
                    f"{self._expression(factor.expression)}: {factor.levels[factor.reference]}"
                    for factor, omits in factors
                    if omits and isinstance(factor, Category) and factor.has_one_entry(omits)
                )
                is_category = len(factors) == 1 and isinstance(factors[0][0], Category)
                origin = Origin(term_name, tuple(sorted(variables)), is_category, references)
                for parts in product(*(self._columns(*pair) for pair in reversed(factors))):
                    yield next(names), " × ".join(reversed(parts)), origin

    def _columns(self, factor: Factor, omits: bool) -> list[str]:
        title = self._expression(factor.expression)
        if not isinstance(factor, Category):
            return [f"{title} [{field}]" for field in factor.fields] or [title]
        if factor.has_one_entry(omits):
            left_out = factor.reference if omits else None
            return [f"{title}: {level}" for place, level in enumerate(factor.levels) if place != left_out]
        fields = (name.removeprefix(factor.expression.name)[1:-1] for name in factor.names(omits))
        kind = factor.expression.contrasts[0]
        return [f"{title}: {field.partition('.')[2] or field} ({kind} contrast)" for field in fields]

    def _expression(self, node: Expression) -> str:
        if label := self._label(node.name):
            return label
        operation, arguments = node.operation, node.arguments
        if operation in ("I", "C"):
            return self._expression(arguments[0])
        if operation == "constant":
            return node.value if isinstance(node.value, str) else node.text
        if operation in RELATIONS and len(arguments) == 2 and not any(side.is_logical for side in arguments):
            return f" {RELATIONS[operation]} ".join(map(self._expression, arguments))
        if operation == "**" and arguments[1].operation == "constant" and arguments[1].value in POWERS:
            base = self._expression(arguments[0])
            return (f"({base})" if " " in base else base) + POWERS[arguments[1].value]
        if operation == "column" and not node.lag:
            return node.name
        sources = set(node.sources)
        return _WORDS.sub(
            lambda word: self._label(name) or name if (name := unquote(word[0])) in sources else word[0],
            node.name,
        )

    def _label(self, name: str) -> str | None:
        return self._given.get(name) or (self._loose.get(term_key(name)) if self._loose else None)
