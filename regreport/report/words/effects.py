"""An effect as a sentence, in steps that suit its variable."""

import math
from collections.abc import Sequence
from itertools import pairwise

from regreport.errors import listing
from regreport.report.formats import interval, name, names, number, short, signed
from regreport.report.words.amounts import across, headline, higher, is_date, outcome, size, with_interval
from regreport.results.conclusions import Effect, Moderation, Step
from regreport.results.setting import Setting

DAYS_A_YEAR = 365.25
SEASONS = {"month": "in", "weekday": "on", "hour": "at hour"}
PERIODS = ("year", "quarter", "month", "week", "day", "hour")
MOST_GROUPS = 4  # of an interaction, to tell one by one


def tell(setting: Setting, effect: Effect) -> str:
    """A clause, with no capital and no full stop."""
    scale, variable, response = setting.scale, name(effect.variable), outcome(setting.scale)
    if effect.turns:
        return _curve(setting, effect)
    whole = higher(setting, across(scale, effect))
    if effect.between_levels or effect.form == "flag" or _is_one_step(setting, effect):
        end, start = ("yes", "no") if effect.form == "flag" else map(name, (effect.end, effect.start))
        if effect.variable not in setting.variables and (at := SEASONS.get(effect.variable.split("(")[0])):
            return f"{response} is {whole} {at} {end} than {at} {start}"
        follow = (
            f", as {names(effect.companions, 3)} {'go' if effect.companions[1:] else 'goes'} with it"
            * bool(effect.companions)
        )
        return f"{response} is {whole} where {variable} is {end} than where it is {start}{follow}"
    if effect.companions:
        return (
            f"as {variable} goes from {across(scale, effect).unit}{_following(effect)}, {response} is {whole}"
        )
    if effect.form == "logged" and scale.in_percent:
        slope, low, high = (
            scale.log_base * end / effect.log_distance for end in (effect.change, effect.low, effect.high)
        )
        known = "" if math.isnan(low) else f"; {with_interval(setting, low, high)}"
        direction = "lower" if slope < 0 else "higher"
        return (
            f"for each 1% more {variable}, {response} is {number(abs(slope), 2)}% {direction} (an "
            f"elasticity of {number(slope, 2)}{known})"
        )
    if effect.form == "logged":
        doubling = higher(setting, across(scale, effect, math.log(2) / effect.log_distance))
        return f"for each doubling of {variable}, {response} is {doubling}"
    if effect.form == "straight":
        step, said = _step(setting, effect)
        of = "" if is_date(setting, effect) else f" of {variable}"
        if step == 1 and effect.variable.casefold() in PERIODS:
            said, of = f"further {variable}", ""
        return (
            f"for each {said}{of}, {response} is "
            f"{higher(setting, across(scale, effect, step / effect.distance))}"
        )
    return f"as {variable} goes from {across(scale, effect).unit}, {response} is on average {whole}"


def tell_moderation(setting: Setting, moderation: Moderation) -> str:
    scale, effects = setting.scale, dict(moderation.effects)
    first = next(iter(effects.values()))
    step, said = _step(setting, first)
    is_per_step = not first.between_levels and first.form != "flag"
    if len(effects) > MOST_GROUPS:
        ordered = sorted(effects, key=lambda values: effects[values].change)
        effects = {values: effects[values] for values in (ordered[0], ordered[-1])}

    def within(values: Sequence[str], effect: Effect) -> str:
        amount = across(scale, effect, step / effect.distance if is_per_step else 1.0)
        where = " and ".join(
            f"{name(by)} is {_value(setting, by, value)}" for by, value in zip(moderation.by, values)
        )
        known = "" if math.isnan(amount.low) else f" ({interval(amount.low, amount.high, scale.sign, 2)})"
        return f"{signed(amount.value)}{scale.sign}{known} where {where}"

    if is_per_step:
        measured = f"each {said}"
    else:
        measured = (
            "yes against no" if first.form == "flag" else f"{name(first.end)} against {name(first.start)}"
        )
    depends = "depends" if moderation.is_firm else "seems to depend"
    told = [within(*pair) for pair in effects.items()]
    is_all = len(effects) == len(moderation.effects)
    listed = listing(told, mark="") if is_all else f"anything from {told[0]} to {told[1]}"
    return (
        f"The effect of {name(moderation.variable)} {depends} on {names(moderation.by)}: for {measured}, "
        f"{outcome(scale)} changes by {listed}."
    )


def tell_adjustment(setting: Setting, steps: Sequence[Step]) -> str:
    """The raw effect, and the control that moves it most."""
    scale, raw, adjusted = setting.scale, steps[0].effect, steps[-1].effect

    def amount(effect: Effect) -> str:
        is_per_step = effect.form == "straight" and not effect.between_levels
        return (
            signed(
                across(
                    scale, effect, _step(setting, effect)[0] / effect.distance if is_per_step else 1.0
                ).value
            )
            + scale.sign
        )

    said = f"With no controls the difference is {amount(raw)}"
    moves = [(after.effect.change - before.effect.change, after) for before, after in pairwise(steps)]
    total = adjusted.change - raw.change
    move, step = max(moves, key=lambda pair: pair[0] * total)
    if not abs(total) > 0.1 * max(abs(raw.change), abs(adjusted.change)):
        return f"{said}, so the controls change it little."
    mostly = f", above all because of {names(step.added, 3)}" * (len(moves) > 1 and move / total > 0.4)
    return f"{said}; the controls take it to {amount(adjusted)}{mostly}."


def _is_one_step(setting: Setting, effect: Effect) -> bool:
    """As from 1 to 2 is, where those code two kinds and nobody gains "an extra unit"."""
    column = setting.variables.get(effect.variable)
    is_whole_range = column is not None and (column.low, column.high) == (effect.start, effect.end)
    return is_whole_range and effect.form == "straight" and effect.distance == 1


def _step(setting: Setting, effect: Effect) -> tuple[float, str]:
    """One unit, unless that is no useful step beside the variable's range."""
    if is_date(setting, effect):
        return (DAYS_A_YEAR, "further year") if effect.distance > 100 else (1.0, "further day")
    if not effect.distance > 0:
        return 1.0, ""
    per_unit = abs(headline(setting, effect).value)
    if 1 <= effect.distance < 1e4 and (per_unit >= 0.01 or effect.distance < 10):
        return 1.0, "extra unit"
    step = 10.0 ** math.floor(math.log10(effect.distance))
    return step, f"extra {number(step, 1)}"


def _following(effect: Effect) -> str:
    companions, opposed = effect.companions, effect.opposed
    if len(companions) == 1:
        return f" and {name(companions[0])} {'falls' if opposed else 'rises'} with it"
    return (
        f" and the others move with it ({names(opposed, 3)} falling)"
        if opposed
        else " and the others rise with it"
    )


def _curve(setting: Setting, effect: Effect) -> str:
    start, *turns = effect.turns
    scale, variable = setting.scale, name(effect.variable)
    if len(turns) > 4:
        swing = size(scale, max(abs(turn.change) for turn in turns), 2)
        return (
            f"{outcome(scale)} rises and falls {len(turns) // 2} times or more along {variable}, by up "
            f"to {swing}"
        )
    shape = "a curve" if len(turns) > 2 else "a U" if turns[0].change < 0 else "an inverted U"
    legs = [
        f"{'falls' if turn.change < 0 else 'rises'} by {size(scale, turn.change, 2)} until {short(turn.at)}"
        for turn in turns
    ]
    return (
        f"{outcome(scale)} follows {shape} along {variable}: from {short(start.at)} it {', then '.join(legs)}"
    )


def _value(setting: Setting, variable: str, value: str) -> str:
    column = setting.variables.get(variable)
    if column and column.is_flag:
        return "yes" if value == "1" else "no"
    return name(value if not column or column.is_coded else short(value))
