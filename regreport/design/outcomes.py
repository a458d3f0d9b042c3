"""Which family a response calls for, and which of its two values is the event."""

import re
from dataclasses import replace

import numpy as np

from regreport.arrays import Floats
from regreport.design.recipe import Event, Recipe
from regreport.engine.chunks import Typed
from regreport.engine.summaries import Distinct, Span
from regreport.errors import RegreportError, flag, listing
from regreport.options import Options
from regreport.reading.rows import Rows
from regreport.spelling.labels import spell

FEWEST_ROWS = 10
_ABSENCE = re.compile(r"(no|not|non|never)([\W_].*)?|n|none|false|0|absent|neg(ative)?", re.IGNORECASE)


def with_family(recipe: Recipe, rows: Rows, options: Options, absorbs: bool = False) -> Recipe:
    response, family = recipe.response, options.family
    reading = rows.readings[response.value] if response.operation == "column" else None
    for part in recipe.offset:
        if part.operation == "column" and rows.readings[part.value].kind != "number":
            raise RegreportError(f"The offset `{part.name}` must hold numbers.")
    is_text = reading is not None and reading.kind == "category"
    is_least_squares = family == "gaussian" or options.penalty or options.solver != "direct"
    is_least_squares = is_least_squares or (absorbs and family == "auto")
    may_be_binary = family != "poisson" and not is_least_squares and not recipe.scale.in_percent
    pair = _two_values(recipe, rows) if may_be_binary else None
    # In a handful of rows, any amount may happen to take two values.
    if pair is not None and (is_text or rows.n >= FEWEST_ROWS or pair.tolist() == [0, 1]):
        labels = [reading.spell(value) if reading else spell(value) for value in pair]
        if reading and reading.places:
            answers = {place: answer for answer, place in reading.places}
            labels = [answers.get(value, label) for value, label in zip(pair, labels)]
        says_no = [bool(_ABSENCE.fullmatch(label)) for label in labels]
        place = 0 if is_text and says_no == [False, True] else 1
        return replace(recipe, family="binomial", event=Event(float(pair[place]), labels[place]))
    if reading and is_text:
        one_level = f"To model one level, write `I({response.text} == 'level')`."
        if len(reading.levels) > 2 and may_be_binary:
            one_level = f"A logistic model takes two values, and it has {len(reading.levels):,}. {one_level}"
        elif len(reading.levels) == 1:
            one_level = "It has no other value. If a blank means no, fill the blanks in."
        raise RegreportError(
            f"The response `{response.name}` holds text, such as {listing(reading.levels[:2])}, "
            f"where numbers are needed. {one_level}"
        )
    if family in ("binomial", "poisson"):
        _require_range(recipe, rows, family)
        return replace(recipe, family=family)
    if recipe.offset:
        raise RegreportError(
            f"Least squares takes no `offset`. For a count or a rate, pass {flag('family', 'poisson')}; "
            f"otherwise subtract it from the response, as in `I({response.text} - z) ~ x`."
        )
    return recipe


def _two_values(recipe: Recipe, rows: Rows) -> Floats | None:
    """The first rows settle it for almost any amount, at no cost."""

    def some_values(chunk: Typed) -> Distinct:
        """The ends, and one between them if there is any."""
        y = recipe.responses(chunk)
        span = Span.of(y)
        return Distinct.of(np.array([span.low, span.high, y[((y > span.low) & (y < span.high)).argmax()]]), 2)

    if len(some_values(rows.pilot).values) > 2:
        return None
    values: Floats = rows.stream.fold(some_values).values
    return values if len(values) == 2 else None


def _require_range(recipe: Recipe, rows: Rows, family: str) -> None:
    span, name = rows.stream.fold(lambda chunk: Span.of(recipe.responses(chunk))), recipe.response.name
    if family == "poisson" and span.low < 0:
        raise RegreportError(
            f"A Poisson model needs a response that is never negative, but `{name}` goes down to "
            f"{spell(span.low)}. Correct or leave out those rows, or pass {flag('family', 'gaussian')}."
        )
    if family == "binomial" and not 0 <= span.low <= span.high <= 1:
        raise RegreportError(
            f"A logistic model needs two values, or proportions, but `{name}` runs from {spell(span.low)} to "
            f"{spell(span.high)}. Write a condition, such as `I({recipe.response.text} > {spell(span.low)})`."
        )
