"""The predictors as the imputation model sees them: standard scores, and an indicator for each level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from regreport.arrays import Floats
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Typed
from regreport.formula.expressions import Expression
from regreport.formula.functions import LOGARITHMS
from regreport.reading.absences import NONE
from regreport.reading.rows import Rows

POLYNOMIAL = ("column", "I", "+", "-", "*", "center", "scale", "standardize", "poly")
BEYOND = 3.0  # standard deviations past the values seen, which cuts off next to none that are missing


@dataclass(frozen=True)
class Variable:
    """A category or a flag has `levels`, and an amount has the rest."""

    name: str
    levels: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()  # with which each level is drawn at first; zero if it never is
    is_logged: bool = False
    centre: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 0.0
    is_bounded: bool = False  # by those, as the formula may be undefined or wild beyond them

    def encode(self, values: Floats) -> Floats:
        if self.levels:
            return np.asarray(values == np.array(self.levels)[:, None], float)
        return np.asarray(((np.log(values) if self.is_logged else values) - self.centre) / self.scale)[None]

    def decode(self, scores: Floats) -> Floats:
        values = self.centre + self.scale * scores
        values = np.exp(values) if self.is_logged else values
        return np.clip(values, self.low, self.high) if self.is_bounded else values

    @property
    def bounds(self) -> Floats:
        """The least and the greatest score that may be drawn."""
        if not self.is_bounded:
            return np.array([-np.inf, np.inf])
        return np.asarray(self.encode(np.array([self.low, self.high]))[0])


@dataclass(frozen=True)
class Features:
    recipe: Recipe
    variables: Sequence[Variable]

    @classmethod
    def of(cls, recipe: Recipe, rows: Rows, sample: Typed) -> "Features":
        return cls(recipe, [_variable(name, recipe, rows, sample) for name in recipe.variables])

    @cached_property
    def places(self) -> list[slice]:
        ends = accumulate((len(variable.levels) or 1 for variable in self.variables), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    @property
    def width(self) -> int:
        return int(self.places[-1].stop)

    @cached_property
    def straight(self) -> dict[str, int]:
        """The amounts that enter the model once and as they are, with their design columns."""
        recipe = self.recipe
        uses = [
            name
            for term in recipe.terms
            for i in term.factors
            for name in recipe.factors[i].expression.columns
        ]
        amounts = {variable.name for variable in self.variables if not variable.levels}
        return {
            slot.column: slot.rows.start
            for slot in recipe.layout
            if slot.column and slot.column in amounts and uses.count(slot.column) == 1
        }

    def terms_with(self, name: str) -> tuple[Recipe, list[int]]:
        """The part of the model that a variable moves, and its design columns."""
        if name not in self._parts:
            recipe = self.recipe
            own = [
                place
                for place, term in enumerate(recipe.terms)
                if any(name in recipe.factors[i].expression.columns for i in term.factors)
            ]
            terms = [recipe.terms[place] for place in own]
            part = Recipe(recipe.formula, recipe.response, True, recipe.factors, terms, recipe.evaluate)
            self._parts[name] = part, [0, *(column for place in own for column in recipe.term_columns[place])]
        return self._parts[name]

    def encode(self, rows: Typed) -> Floats:
        with np.errstate(all="ignore"):  # a new row's logarithm is refused later, by name
            return np.vstack([variable.encode(rows.columns[variable.name]) for variable in self.variables])

    @cached_property
    def _parts(self) -> dict[str, tuple[Recipe, list[int]]]:
        return {}


def _variable(name: str, recipe: Recipe, rows: Rows, sample: Typed) -> Variable:
    column, category = rows.account.columns[name], recipe.category(name)
    seen = sample.columns[name][~np.isnan(sample.columns[name])]
    if not len(seen):
        seen = rows.pilot.columns[name]
    has_two_values = bool(((seen == column.low) | (seen == column.high)).all())
    if category or column.reading.kind == "category" or has_two_values:
        levels = category.values if category else np.unique(seen)
        counts = (seen == levels[:, None]).sum(axis=1) + 0.5
        if column.reading.none_with and len(levels) > 1:  # what is left blank is known to exist
            counts[levels == column.reading.codes[NONE]] = 0.0
        return Variable(name, tuple(levels.tolist()), tuple((counts / counts.sum()).tolist()))
    nodes = [node for factor in recipe.factors for node in factor.expression.walk() if name in node.columns]
    logs = [node for node in nodes if node.operation in LOGARITHMS and node.arguments[0].name == name]
    is_logged = bool(logs) and column.low > 0
    # Bounds bias a fit if the largest values are the missing ones, so only a formula that needs them has any.
    is_bounded = not all(_is_polynomial(node) or (is_logged and node in logs) for node in nodes)
    values = np.log(seen) if is_logged else seen
    centre, scale = float(values.mean()), float(values.std()) or 1.0
    low, high = column.low, column.high
    # Beside its own logarithm, an amount grows exponentially with the score that is drawn.
    if is_logged and not is_bounded and any(factor.expression.name == name for factor in recipe.factors):
        low, high, is_bounded = low / np.exp(BEYOND * scale), high * np.exp(BEYOND * scale), True
    return Variable(name, (), (), is_logged, centre, scale, low, high, is_bounded)


def _is_polynomial(node: Expression) -> bool:
    return node.operation in POLYNOMIAL or (node.operation == "**" and node.arguments[1].value in (2, 3, 4))
