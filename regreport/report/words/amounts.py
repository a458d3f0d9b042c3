"""An effect in the units that a reader sees: the response's own, or percent if it is logged."""

import math
from dataclasses import dataclass, replace

from regreport.report.formats import interval, name, number, short
from regreport.results.conclusions import Effect, Predictor
from regreport.results.scale import Scale
from regreport.results.setting import Setting


@dataclass(frozen=True)
class Amount:
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    unit: str = ""


@dataclass(frozen=True)
class Teller:
    """Tells one model's effects."""

    setting: Setting

    @property
    def scale(self) -> Scale:
        return self.setting.scale

    def across(self, effect: Effect, per: float = 1.0) -> Amount:
        """The whole change from the effect's start to its end."""
        change, low, high = (
            self.scale.shown(value / per) for value in (effect.change, effect.low, effect.high)
        )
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
        variable, response = name(effect.variable), name(self.scale.subject)
        if effect.between_levels:
            where = f"where {variable} is {name(effect.end)} than where it is {name(effect.start)}"
            return f"{response} is {self._change(self.across(effect))} {where}."
        if effect.straight and 1 <= effect.distance < 1e4:  # otherwise one unit is no useful step
            change = self._change(self.headline(effect))
            return f"For each extra {self._step(effect)} of {variable}, {response} is {change}."
        amount, average = self.across(effect), "" if effect.straight else "on average "
        return f"As {variable} goes from {amount.unit}, {response} is {average}{self._change(amount)}."

    def account(self, predictor: Predictor, effect: Effect, response_sd: float) -> str:
        """The effect's sentence, which owns up where an average hides most of a curve or an interaction."""
        sentence = self.sentence(effect)
        contribution = predictor.size * response_sd
        if effect.straight or abs(effect.change) >= contribution / 2:
            return sentence
        return f"{sentence[:-1]}, but its effect is far from constant, and this average hides most of it."

    def _change(self, amount: Amount) -> str:
        direction, sign = ("lower", -1) if amount.value < 0 else ("higher", 1)
        text = f"{number(abs(amount.value))}{self.scale.sign} {direction}"
        if math.isnan(amount.low):
            return text
        low, high = sorted([sign * amount.low, sign * amount.high])
        return (
            f"{text} ({self.setting.options.level * 100:g}% interval {interval(low, high, self.scale.sign)})"
        )

    def _step(self, effect: Effect) -> str:
        return "day" if self.setting.variables[effect.variable].kind == "date" else "unit"
