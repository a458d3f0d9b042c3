"""Effects within groups, in the units that a reader sees."""

from collections.abc import Mapping

from regreport.report.words.amounts import headline
from regreport.results.conclusions import Effect
from regreport.results.margins import EffectRecord, Margins
from regreport.results.setting import Setting


def effect_table(
    setting: Setting, variable: str, by: str | None, effects: Mapping[str, Effect]
) -> Margins[EffectRecord]:
    rows = [effect_record(setting, *pair) for pair in effects.items()]
    return Margins(variable, by, rows, setting.scale.in_points)


def effect_record(setting: Setting, within: str, effect: Effect) -> EffectRecord:
    told = headline(setting, effect)
    return EffectRecord(
        within, told.value, told.low, told.high, effect.p_value, told.unit, setting.scale.in_percent
    )
