"""Effects, means and pairs that were asked for. `within` is a value of `by` or, with none, the variable."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from regreport.results.records import as_frame

Record = TypeVar("Record")


@dataclass(frozen=True)
class EffectRecord:
    within: str
    effect: float
    effect_low: float
    effect_high: float
    robust_p_value: float
    effect_unit: str
    in_percent: bool


@dataclass(frozen=True)
class Mean:
    within: str
    level: str
    mean: float
    ci_low: float
    ci_high: float
    geometric: bool  # the response is logged, and this is in its original units


@dataclass(frozen=True)
class Pair:
    """`level` minus `versus`. The interval, like the p-value, allows for every pair of its `within`."""

    within: str
    level: str
    versus: str
    difference: float
    ci_low: float
    ci_high: float
    adjusted_p_value: float
    in_percent: bool


@dataclass(frozen=True)
class Margins(Generic[Record]):
    variable: str
    by: str | None
    rows: Sequence[Record]
    of_chance: bool = False  # means are then proportions, and changes are in percentage points

    def frame(self) -> pd.DataFrame:
        return as_frame(type(self.rows[0]), self.rows).rename_axis(self.by or "name")
