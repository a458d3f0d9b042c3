"""What a model shows of each predictor, before it is put into words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from regreport.results.errors import Errors
from regreport.results.setting import Setting
from regreport.results.statistics import Stats

Verdict = Literal["matters", "small", "entangled", "unclear"]


@dataclass(frozen=True)
class Row:
    number: int  # from 1, below the header
    label: str  # its number, or its label in the caller's frame


@dataclass(frozen=True)
class Effect:
    """From `start` to `end`, averaged over the other variables as they are in the data."""

    variable: str
    start: str
    end: str
    distance: float  # from start to end; missing between levels
    change: float
    low: float
    high: float
    p_value: float
    straight: bool  # the same per unit everywhere

    @property
    def between_levels(self) -> bool:
        return not self.distance > 0


@dataclass(frozen=True)
class Removal:
    """The few rows most against a verdict, and what becomes of it without them."""

    rows: tuple[Row, ...] = ()
    survives: bool = True
    p_value: float = math.nan  # from the refit, where there was one


@dataclass(frozen=True)
class Predictor:
    """A variable, or a group that the user named, with all its transforms and interactions."""

    name: str
    variables: tuple[str, ...]
    verdict: Verdict
    classical_verdict: Verdict
    df: int
    robust_df: float  # the denominator's, in its test
    p_value: float
    adjusted_p_value: float
    detected: bool
    effect: Effect | None
    size: float  # the standard deviation of its contribution, over the response's
    size_high: float
    shapley_r2: float
    adjusted_shapley_r2: float
    unique_r2: float
    alone_r2: float
    rank_low: int
    rank_high: int
    inflation: float
    partners: tuple[str, ...]
    removal: Removal
    thin_levels: tuple[str, ...]  # levels of under five rows, where the verdict rests on them

    @property
    def known_effect(self) -> Effect | None:
        """The effect, unless the variable is in a group or its effect cannot be estimated."""
        return self.effect if self.effect and math.isfinite(self.effect.change) else None


@dataclass(frozen=True)
class Ranking:
    predictors: Sequence[Predictor]  # most important first
    contrasts: Sequence[Effect]
    share_error: float


@dataclass(frozen=True)
class Conclusions:
    setting: Setting
    stats: Stats
    errors: Errors
    ranking: Ranking
    response_sd: float
    spans_constant: bool  # otherwise R² is measured about zero
