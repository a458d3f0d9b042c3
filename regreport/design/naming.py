"""From a term or a coefficient as a user spells it to the names of the design's columns."""

import re
from contextlib import suppress
from itertools import permutations, product

from regreport.design.factors import Category, Factor
from regreport.design.recipe import Recipe
from regreport.errors import RegreportError, suggestion
from regreport.formula.checking import parse_expression
from regreport.formula.functions import BASES
from regreport.formula.syntax import NAME, QUOTED, closing

REORDERED = 3  # factors in an interaction, up to which any order of them is understood


def coefficients_of(term: str, recipe: Recipe) -> list[str]:
    """The coefficients that `I(x^2)`, `factor(g)b`, `b:a` or a whole term such as `poly(x, 2)` stands for."""
    known = _spellings(recipe)
    if found := known.get(term.strip()) or known.get(_tidy_calls(term.strip(), recipe)):
        return found
    raise RegreportError(f"`{term}` is not a term or a coefficient. {suggestion(term, recipe.names)}")


def respell(hypothesis: str, recipe: Recipe) -> str:
    """The hypothesis in coefficients' own names. That a term is zero means that all its coefficients are."""
    known, text = _spellings(recipe), _tidy_calls(hypothesis, recipe)
    spelt = "|".join(map(re.escape, sorted((key for key in known if key in text), key=len, reverse=True)))

    def names(match: re.Match[str]) -> str:
        found = known[match[1] or match[2]]
        if len(found) == 1:
            return found[0]
        before, after = text[: match.start()].rstrip()[-1:], text[match.end() :]
        if before not in ",;=" or not re.match(r"\s*($|[,;=])", after):
            raise RegreportError(
                f"`{match[0]}` has {len(found)} coefficients, so it cannot be part of a sum. "
                f"Name one, such as `{found[0]}`."
            )
        alone = before != "=" and not after.lstrip().startswith("=")
        return " = ".join(found) + " = 0" * alone

    return re.sub(rf"`({spelt})`|(?<![\w.])({spelt})(?![\w.\[(:])", names, text) if spelt else text


def _spellings(recipe: Recipe) -> dict[str, list[str]]:
    known: dict[str, list[str]] = {
        name: ["Intercept"] for name in ("(Intercept)", "_cons") if recipe.intercept
    }
    for term, columns in zip(recipe.terms, recipe.term_columns):
        names = [recipe.names[column] for column in columns]
        in_r = [
            parts[::-1]
            for piece in term.pieces
            for parts in product(*(_as_in_r(recipe.factors[i], omits) for i, omits in reversed(piece)))
        ]
        for name, parts in zip(names, in_r):
            for style in zip(*parts):
                known |= {spelling: [name] for spelling in _orders(style)}
        if names:
            for attribute in ("text", "name"):
                whole = tuple(getattr(recipe.factors[i].expression, attribute) for i in term.factors)
                known |= dict.fromkeys(_orders(whole), names)
    return known | {recipe.names[column]: [recipe.names[column]] for column in recipe.columns}


def _orders(parts: tuple[str, ...]) -> list[str]:
    return list(map(":".join, permutations(parts) if len(parts) <= REORDERED else [parts]))


def _as_in_r(factor: Factor, reduced: bool) -> list[tuple[str, str]]:
    """Each column's name, and R's name for it: `g[T.b]` is `gb`."""
    expression, names = factor.expression, factor.names(reduced)
    fields = [name.removeprefix(expression.name)[1:-1] for name in names]
    if expression.operation in BASES:
        fields = [str(place + 1) for place in range(len(names))] if len(names) > 1 else [""]
    elif expression.operation == "I" and expression.arguments[0].is_logical:
        fields = ["TRUE"]
    elif reduced:
        fields = [field.removeprefix("T.") for field in fields]
    if isinstance(factor, Category) and "-Inf," in factor.levels[0]:  # R's `cut` pads Inf to match
        fields = [field.replace(",Inf", ", Inf") for field in fields]
    return [(name, expression.name + field) for name, field in zip(names, fields)]


def _tidy_calls(text: str, recipe: Recipe) -> str:
    """Each call that is one of the model's factors, spelt as the model spells it."""
    factors = {factor.expression.text.casefold(): factor.expression.text for factor in recipe.factors}
    factors |= {factor.expression.text: factor.expression.text for factor in recipe.factors}
    truths = {"T", "F"} - set(recipe.variables)
    pattern, place = re.compile(rf"{QUOTED}|{NAME}\s*\("), 0
    while match := pattern.search(text, place):
        place = match.end()
        with suppress(RegreportError):  # whatever else it is, the reader of the hypothesis will say
            if match[0].endswith("("):
                end = closing(text, place - 1)
                spelt = parse_expression(
                    text[match.start() : end], str, recipe.evaluate.functions, truths
                ).text
                if ours := factors.get(spelt) or factors.get(spelt.casefold()):
                    text, place = text[: match.start()] + ours + text[end:], match.start() + len(ours)
    return text
