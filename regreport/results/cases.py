"""Predictions for a few rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# The caller's rows; or variations on the medians, or on the most central real row.
Origin = Literal["given", "typical", "central"]


@dataclass(frozen=True)
class Case:
    inputs: Sequence[str]
    prediction: float
    ci_low: float
    ci_high: float
    prediction_low: float
    prediction_high: float
    extrapolated: bool
    original_mean: float = math.nan
    original_low: float = math.nan
    original_high: float = math.nan


@dataclass(frozen=True)
class Cases:
    origin: Origin
    inputs: Sequence[str]  # the columns shown
    rows: Sequence[Case]
