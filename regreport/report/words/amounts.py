"""An effect in the units that a reader sees: the response's own, or percent if it is logged."""

import math
from dataclasses import dataclass, replace

from regreport.report.formats import interval, name, number, short
from regreport.results.conclusions import Effect
from regreport.results.scale import Scale
from regreport.results.setting import Setting

AS_A_FACTOR = 100  # percent; few readers know that 300% higher is four times as high


@dataclass(frozen=True)
class Amount:
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    unit: str = ""


def outcome(scale: Scale) -> str:
    """What effects are effects on, as the subject of a sentence."""
    return f"the chance of {event(scale)}" if scale.in_points and scale.event else name(scale.subject)


def event(scale: Scale) -> str:
    """A column that answers yes or no is named after its event."""
    says_yes = scale.event.casefold() in ("1", "yes", "y", "true", scale.subject.casefold())
    return name(scale.subject) if says_yes else f"{name(scale.subject)} being {name(scale.event)}"


def across(scale: Scale, effect: Effect, share: float = 1.0) -> Amount:
    """The whole change from the effect's start to its end, or that `share` of the way."""
    change, low, high = (scale.shown(value * share) for value in (effect.change, effect.low, effect.high))
    if effect.form == "flag":
        return Amount(change, low, high, "yes vs no")
    if effect.between_levels:
        return Amount(change, low, high, f"{effect.end} vs {effect.start}")
    return Amount(change, low, high, f"{short(effect.start)} to {short(effect.end)}")


def headline(setting: Setting, effect: Effect | None) -> Amount:
    """Per unit of a number, or between two levels."""
    if effect is None:
        return Amount()
    if effect.between_levels or effect.form == "flag":
        return across(setting.scale, effect)
    unit = f"per {'day' if is_date(setting, effect) else 'unit'}"
    unit += (
        f" of {effect.variable}" if effect.companions else "" if effect.form == "straight" else ", on average"
    )
    if effect.slope:
        value, low, high = map(setting.scale.shown, effect.slope)
        return Amount(value, low, high, unit)
    return replace(across(setting.scale, effect, 1 / effect.distance), unit=unit)


def is_date(setting: Setting, effect: Effect) -> bool:
    variable = setting.variables.get(effect.variable)
    return variable is not None and variable.kind == "date"


def higher(setting: Setting, amount: Amount) -> str:
    """Such as `3.2 lower (95% interval 1.1 to 5.3)`."""
    unit, (direction, sign) = setting.scale.sign, ("lower", -1) if amount.value < 0 else ("higher", 1)
    text, (low, high) = (
        f"{number(abs(amount.value))}{unit} {direction}",
        sorted([sign * amount.low, sign * amount.high]),
    )
    if setting.scale.in_points:
        text, unit = f"{number(abs(amount.value))} percentage points {direction}", ""
    if setting.scale.in_percent and amount.value >= AS_A_FACTOR:
        text, unit, low, high = (
            f"{number(1 + amount.value / 100)} times as high",
            "",
            1 + low / 100,
            1 + high / 100,
        )
    return text if math.isnan(low) else f"{text} ({with_interval(setting, low, high, unit)})"


def with_interval(setting: Setting, low: float, high: float, unit: str = "") -> str:
    return f"{setting.options.level * 100:g}% interval {interval(low, high, unit)}"


def size(scale: Scale, change: float, digits: int = 3) -> str:
    """Of a miss or a movement, whichever way it goes."""
    shown = scale.shown(abs(change))
    if scale.in_percent and shown >= AS_A_FACTOR / 2:
        return f"a factor of {number(1 + shown / 100, 2)}"
    return number(shown, digits) + scale.sign
