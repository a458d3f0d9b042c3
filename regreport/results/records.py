"""One row of each public table. A field here is a column in Python, in the JSON and in a saved model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Record = TypeVar("Record")


def columns_of(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def as_frame(kind: type[Record], records: Iterable[Record]) -> pd.DataFrame:
    """The first field is the index."""
    index, *columns = columns_of(kind)
    rows = [[getattr(record, name) for name in (index, *columns)] for record in records]
    return pd.DataFrame([row[1:] for row in rows], pd.Index([row[0] for row in rows], name=index), columns)


def from_frame(kind: type[Record], frame: pd.DataFrame) -> list[Record]:
    return [kind(*row) for row in frame[columns_of(kind)[1:]].itertuples(name=None)]


def with_ratios(coefficients: pd.DataFrame) -> pd.DataFrame:
    """Odds ratios or rate ratios, with their robust intervals."""
    sources = {"ratio": "estimate", "ratio_low": "robust_ci_low", "ratio_high": "robust_ci_high"}
    with np.errstate(over="ignore"):
        return coefficients.assign(**{name: np.exp(coefficients[source]) for name, source in sources.items()})


@dataclass(frozen=True)
class Coefficient:
    name: str
    estimate: float
    std_error: float
    t: float
    p_value: float
    ci_low: float
    ci_high: float
    robust_std_error: float
    robust_df: float
    robust_p_value: float
    robust_ci_low: float
    robust_ci_high: float

    def is_disputed(self, alpha: float) -> bool:
        """Whether only one of the classical and the robust test rejects."""
        return self.robust_p_value >= 0 and (self.p_value < alpha) != (self.robust_p_value < alpha)


@dataclass(frozen=True)
class TermTest:
    name: str
    sum_sq: float
    df: int
    f: float
    p_value: float
    robust_p_value: float
    gvif: float


@dataclass(frozen=True)
class PredictorRecord:
    name: str
    verdict: str
    rank: int
    rank_low: int
    rank_high: int
    effect: float
    effect_low: float
    effect_high: float
    effect_unit: str
    iqr_effect: float
    iqr_effect_low: float
    iqr_effect_high: float
    iqr: str
    in_percent: bool
    standardized_effect: float
    standardized_effect_high: float
    df: int
    robust_p_value: float
    adjusted_p_value: float
    shapley_r2: float
    adjusted_shapley_r2: float
    shapley_error: float
    unique_r2: float
    vif: float
    overlaps: str
    classical_verdict: str
    survives_classical: bool
    survives_removal: bool
    summary: str


@dataclass(frozen=True)
class SetRecord:
    """`effect` is that of the members moving together, per unit of the most central one."""

    name: str
    members: list[str]
    adjusted_p_value: float
    shapley_r2: float
    effect: float
    effect_low: float
    effect_high: float
    effect_unit: str
    summary: str


@dataclass(frozen=True)
class StepRecord:
    """The effect of a predictor in focus, once the controls up to and including `added` have entered."""

    name: str
    added: str
    effect: float
    effect_low: float
    effect_high: float
    effect_unit: str


@dataclass(frozen=True)
class Contrast:
    name: str
    level: str
    reference: str
    effect: float
    effect_low: float
    effect_high: float
    robust_p_value: float


@dataclass(frozen=True)
class CheckRecord:
    name: str
    status: str
    statistic: float
    p_value: float
    size: float
    variables: str
    advice: str
    remedy: str
    python_remedy: str = ""


@dataclass(frozen=True)
class ShrunkCoefficient:
    name: str
    estimate: float
    standardized: float


@dataclass(frozen=True)
class ShrunkPredictor:
    name: str
    standardized_effect: float
    selected: bool
    selection_rate: float


@dataclass(frozen=True)
class Observation:
    name: str
    fitted: float
    residual: float
    leverage: float
    standardized: float
    studentized: float
    cooks_distance: float
    dffits: float


@dataclass(frozen=True)
class Hypothesis:
    """`estimate` is the left side minus the right, with a robust interval, if there is one equation."""

    hypothesis: str
    df: int
    f: float
    p_value: float
    robust_f: float
    robust_p_value: float
    estimate: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan


@dataclass(frozen=True)
class Subset:
    """The best model with so many terms."""

    terms: int
    formula: str
    r_squared: float
    cv_rmse: float
    cv_rmse_error: float
    chosen: bool
    search: str


@dataclass(frozen=True)
class Rival:
    """One model of a comparison, and its test against the largest other that it contains."""

    model: int
    formula: str
    n: int
    rank: int
    rss: float
    r_squared: float
    adj_r_squared: float
    aic: float
    bic: float
    loo_rmse: float
    against: int | None = None
    df: int | None = None
    f: float = math.nan
    p_value: float = math.nan
    robust_p_value: float = math.nan
