"""A ridge, lasso or elastic-net model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from regreport.analysis.penalised import PenalisedStats, Shrinkage
from regreport.crosscheck.penalised import crosscheck_penalised
from regreport.crosscheck.result import CrossCheck
from regreport.design.preparation import Problem
from regreport.errors import RegreportError
from regreport.models.base import records
from regreport.models.fitted import FittedModel
from regreport.prediction.rule import PredictionRule
from regreport.report.words.answer import penalised_answer

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class PenalisedModel(FittedModel):
    shrinkage: Shrinkage

    @property
    def answer(self) -> list[str]:
        return penalised_answer(self.shrinkage)

    @property
    def stats(self) -> PenalisedStats:
        return self.shrinkage.stats

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per design column: `estimate` in the original units, and `standardized`."""
        return self.shrinkage.coefficients.copy(deep=False)

    @property
    def predictors(self) -> pd.DataFrame:
        """One row per source variable, by the size of its contribution, with how often it is selected."""
        return self.shrinkage.predictors.copy(deep=False)

    @property
    def validation(self) -> pd.DataFrame:
        """The error on held-out rows at each strength."""
        return self.shrinkage.validation.copy(deep=False)

    def summary(self) -> dict[str, Any]:
        head = self._head(f"{self.stats.penalty} penalty", self.answer, self.stats)
        return head | {name: records(getattr(self, name)) for name in ("predictors", "coefficients")}

    @property
    def problem(self) -> Problem:
        return self.shrinkage.problem

    @property
    def rule(self) -> PredictionRule:
        return self.shrinkage.rule

    def _crosscheck(self, full: bool) -> CrossCheck:
        return crosscheck_penalised(self.shrinkage, full)

    def _figure_makers(self) -> Mapping[str, Callable[[], "Figure"]]:
        from regreport.report.figures.penalised import penalised_figures

        return penalised_figures(self.shrinkage)

    def _page(self, tests: Sequence[str], simplify: bool) -> tuple[str, dict[str, Any]]:
        if tests or simplify:
            raise RegreportError(
                "A penalised fit has no tests and no subset search. Leave `penalty` out for those."
            )
        return "penalised.html", {"cases": pd.DataFrame(), "typical": False}
