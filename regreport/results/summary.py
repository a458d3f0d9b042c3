"""What a model says of itself. The JSON, a saved file, the terminal and the gate all hold just this."""

from dataclasses import dataclass, field
from typing import Any

from regreport.results.errors import Errors
from regreport.results.gaps import IfKept, Imputed
from regreport.results.records import (
    CheckRecord,
    Coefficient,
    Contrast,
    PredictorRecord,
    SetRecord,
    ShrunkCoefficient,
    ShrunkPredictor,
    StepRecord,
    TermTest,
)
from regreport.results.statistics import LikelihoodStats, PenalisedStats, Stats
from regreport.results.structure import Structure


@dataclass(frozen=True)
class _Head:
    formula: str
    options: dict[str, Any]  # those that differ from their defaults
    method: str
    answer: list[str]
    stats: Stats | PenalisedStats
    set_aside: dict[str, str]
    code_like: list[str]
    labels: dict[str, str] = field(default_factory=dict, kw_only=True)  # the caller's and the file's
    standardizers: dict[str, float] = field(default_factory=dict, kw_only=True)  # times each coefficient


@dataclass(frozen=True)
class InferentialSummary(_Head):
    stats: Stats
    errors: Errors
    redundant: dict[str, list[str]]
    predictors: list[PredictorRecord]
    contrasts: list[Contrast]
    coefficients: list[Coefficient]
    terms: list[TermTest]
    checks: list[CheckRecord]
    structure: Structure | None = None  # unknown for a model saved before it was sought
    choices: list[str] = field(default_factory=list)
    together: list[SetRecord] = field(default_factory=list)
    adjustments: list[StepRecord] = field(default_factory=list)
    likelihood: LikelihoodStats | None = None  # unless the fit is least squares
    absorbed: list[str] = field(default_factory=list)
    imputed: Imputed | None = None
    if_kept: IfKept | None = None


@dataclass(frozen=True)
class PenalisedSummary(_Head):
    stats: PenalisedStats
    predictors: list[ShrunkPredictor]
    coefficients: list[ShrunkCoefficient]


Summary = InferentialSummary | PenalisedSummary
