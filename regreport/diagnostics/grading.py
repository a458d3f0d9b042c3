"""What the checks look at, and how they are graded: a `problem` needs both evidence and size."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from regreport.diagnostics.misfit import Misfit
from regreport.inference.fit import Fit
from regreport.prediction.noise import Noise
from regreport.results.checks import Status
from regreport.results.conclusions import Computed, Predictor
from regreport.results.statistics import Stats


@dataclass(frozen=True)
class Examined:
    fit: Fit
    stats: Stats
    coefficients: pd.DataFrame
    predictors: Sequence[Predictor]
    misfit: Misfit
    noise: Noise
    computed: Computed | None


def grade(problem: object, note: object) -> Status:
    return "problem" if problem else "note" if note else "ok"
