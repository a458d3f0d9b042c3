"""A ridge, lasso or elastic-net model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from regreport.analysis.penalised import PenalisedAnalysis
from regreport.crosscheck.penalised import crosscheck_penalised
from regreport.errors import RegreportError
from regreport.models.fitted import FittedModel
from regreport.prediction.rule import PredictionRule
from regreport.report.document import Document, Figures
from regreport.report.pages.penalised import penalised_report
from regreport.report.words.answer import penalised_answer
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Extras
from regreport.results.records import (
    ShrunkCoefficient,
    ShrunkPredictor,
    from_frame,
)
from regreport.results.statistics import PenalisedStats
from regreport.results.summary import PenalisedSummary


@dataclass(frozen=True, repr=False, eq=False)
class PenalisedModel(FittedModel[PenalisedAnalysis]):
    @property
    def answer(self) -> list[str]:
        return list(map(self.labels.sentence, self.summary().answer))

    @property
    def stats(self) -> PenalisedStats:
        return self.analysis.stats

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per design column: `estimate` in the original units, and `standardized`."""
        return self.analysis.coefficients.copy(deep=False)

    @property
    def predictors(self) -> pd.DataFrame:
        """One row per source variable, by the size of its contribution, with how often it is selected."""
        return self.analysis.predictors.copy(deep=False)

    @property
    def validation(self) -> pd.DataFrame:
        """The error on held-out rows at each strength."""
        return self.analysis.validation.copy(deep=False)

    def extras(self, tests: Sequence[str] = (), simplify: bool = False, **margins: Sequence[str]) -> Extras:
        if any(margins.values()):
            raise RegreportError("A penalised fit has no effects, means or pairs. Leave `penalty` out.")
        if tests or simplify:
            raise RegreportError(
                "A penalised fit has no tests and no subset search. Leave `penalty` out for those."
            )
        return Extras()

    def summary(self) -> PenalisedSummary:
        predictors = from_frame(ShrunkPredictor, self.predictors)
        return PenalisedSummary(
            **self._head(f"{self.stats.penalty} penalty"),
            answer=penalised_answer(self.analysis.setting, self.stats, predictors),
            stats=self.stats,
            predictors=predictors,
            coefficients=from_frame(ShrunkCoefficient, self.coefficients),
        )

    @property
    def rule(self) -> PredictionRule:
        return self.analysis.rule

    def _crosscheck(self, full: bool) -> CrossCheck:
        return crosscheck_penalised(self.analysis, full)

    def _figures(self) -> Figures:
        from regreport.report.figures.penalised import penalised_figures
        from regreport.report.figures.ranking import shrunk_ranking_figure

        labels, plots = self.labels, self.analysis.plots
        scale, plots = (
            labels.scale(self.analysis.setting.scale),
            replace(plots, names=[*map(labels, plots.names)]),
        )
        return {**shrunk_ranking_figure(self.summary().predictors, labels), **penalised_figures(scale, plots)}

    def _document(self, crosscheck: CrossCheck, extras: Extras, figures: Figures) -> Document:
        return penalised_report(self.summary(), self.analysis.setting, crosscheck, extras, figures)
