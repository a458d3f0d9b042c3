"""An effect in the units that a reader sees: the response's own, or percent if it is logged."""

import math
from dataclasses import dataclass, replace

from regreport.effects.differences import Effect
from regreport.importance.ranking import Predictor
from regreport.inference.fit import Fit
from regreport.report.formats import interval, name, number, short


@dataclass(frozen=True)
class Amount:
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    unit: str = ""


@dataclass(frozen=True)
class Scale:
    fit: Fit

    @property
    def in_percent(self) -> bool:
        return self.fit.recipe.scale.in_percent

    @property
    def sign(self) -> str:
        return "%" if self.in_percent else ""

    @property
    def response(self) -> str:
        """What effects are effects on: the response, or what it is the logarithm of."""
        response = self.fit.recipe.response
        if not self.in_percent:
            return response.name
        inner = response.arguments[0].name
        return f"1 + {inner}" if response.operation == "log1p" else inner

    def shown(self, change: float) -> float:
        base = self.fit.recipe.scale.log_base
        return 100 * math.expm1(min(base * change, 700)) if base else change

    def across(self, effect: Effect, per: float = 1.0) -> Amount:
        """The whole change from the effect's start to its end."""
        change, low, high = (self.shown(value / per) for value in (effect.change, effect.low, effect.high))
        if effect.between_levels:
            return Amount(change, low, high, f"{effect.end} vs {effect.start}")
        return Amount(change, low, high, f"{short(effect.start)} to {short(effect.end)}")

    def headline(self, effect: Effect | None) -> Amount:
        """Per unit of a number, or between two levels."""
        if effect is None:
            return Amount()
        if effect.between_levels:
            return self.across(effect)
        unit = f"per {self._step(effect)}" if effect.straight else f"per {self._step(effect)}, on average"
        return replace(self.across(effect, effect.distance), unit=unit)

    def sentence(self, effect: Effect) -> str:
        variable, response = name(effect.variable), name(self.response)
        if effect.between_levels:
            where = f"where {variable} is {name(effect.end)} than where it is {name(effect.start)}"
            return f"{response} is {self._change(self.across(effect))} {where}."
        if effect.straight and 1 <= effect.distance < 1e4:  # otherwise one unit is no useful step
            change = self._change(self.headline(effect))
            return f"For each extra {self._step(effect)} of {variable}, {response} is {change}."
        amount, average = self.across(effect), "" if effect.straight else "on average "
        return f"As {variable} goes from {amount.unit}, {response} is {average}{self._change(amount)}."

    def account(self, predictor: Predictor, effect: Effect) -> str:
        """The effect's sentence, which owns up where an average hides most of a curve or an interaction."""
        sentence = self.sentence(effect)
        contribution = predictor.evidence.size * self.fit.response_sd
        if effect.straight or abs(effect.change) >= contribution / 2:
            return sentence
        return f"{sentence[:-1]}, but its effect is far from constant, and this average hides most of it."

    def _change(self, amount: Amount) -> str:
        direction, sign = ("lower", -1) if amount.value < 0 else ("higher", 1)
        text = f"{number(abs(amount.value))}{self.sign} {direction}"
        if math.isnan(amount.low):
            return text
        low, high = sorted([sign * amount.low, sign * amount.high])
        return f"{text} ({self.fit.options.level * 100:g}% interval {interval(low, high, self.sign)})"

    def _step(self, effect: Effect) -> str:
        return "day" if self.fit.design.rows.readings[effect.variable].kind == "date" else "unit"
