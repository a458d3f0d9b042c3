"""A least-squares model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from regreport.analysis.inferential import Analysis
from regreport.arrays import Floats, Ints
from regreport.crosscheck.least_squares import crosscheck
from regreport.effects.margins import Question
from regreport.importance.simplification import simpler_models
from regreport.inference import influence
from regreport.inference.absorption import absorbed_effects
from regreport.inference.equations import test_hypothesis
from regreport.inference.standardising import standardizers
from regreport.inference.vcov import covariance_matrix
from regreport.models.fitted import FittedModel
from regreport.models.margins import Asked, asked_margins, effects_of, with_usual_margins
from regreport.prediction.rule import PredictionRule
from regreport.report.document import Document, Figures
from regreport.report.pages.inferential import InferentialReport
from regreport.report.pages.opening import ranked
from regreport.report.words.answer import answer
from regreport.report.words.choices import tell_choice
from regreport.report.words.errors import describe_errors
from regreport.report.words.records import (
    check_records,
    contrast_records,
    predictor_records,
    set_records,
    step_records,
)
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Extras
from regreport.results.records import (
    CheckRecord,
    Coefficient,
    Contrast,
    Hypothesis,
    PredictorRecord,
    SetRecord,
    StepRecord,
    Subset,
    TermTest,
    as_frame,
    from_frame,
    with_ratios,
)
from regreport.results.statistics import ErrorBudget, LikelihoodStats, Stats
from regreport.results.summary import InferentialSummary
from regreport.writing import Destination, write_frames


@dataclass(frozen=True, repr=False, eq=False)
class LinearModel(FittedModel[Analysis]):
    @property
    def answer(self) -> list[str]:
        """Two or three sentences on what matters and how well the model fits."""
        return list(map(self.labels.sentence, answer(self.analysis.conclusions)))

    @property
    def choices(self) -> list[str]:
        """For a bare response, each choice that built the model."""
        return list(map(tell_choice, self.problem.choices))

    @property
    def stats(self) -> Stats:
        return self.analysis.stats

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per design column: the textbook values, and beside them the robust ones."""
        table = self.analysis.coefficients
        return with_ratios(table) if self.analysis.fit.family.link else table.copy(deep=False)

    @property
    def likelihood(self) -> LikelihoodStats | None:
        """The family, event, deviances and left-out scores of a logistic or Poisson model."""
        return self.analysis.likelihood

    @property
    def terms(self) -> pd.DataFrame:
        """One row per term: type II tests and generalised variance inflation factors."""
        return self.analysis.terms.copy(deep=False)

    @property
    def predictors(self) -> pd.DataFrame:
        """One row per source variable, most important first, with its verdict and effect."""
        return as_frame(PredictorRecord, predictor_records(self.analysis.conclusions))

    @property
    def together(self) -> pd.DataFrame:
        """One row per set of predictors that matters, though no member can be singled out."""
        return as_frame(SetRecord, set_records(self.analysis.conclusions))

    @property
    def adjustments(self) -> pd.DataFrame:
        """For each predictor in `focus`, its effect with no controls, and then as they enter."""
        return as_frame(StepRecord, step_records(self.analysis.conclusions))

    @property
    def contrasts(self) -> pd.DataFrame:
        """One row per level of a categorical variable: its average difference from the reference level."""
        return as_frame(Contrast, contrast_records(self.analysis.conclusions))

    @property
    def checks(self) -> pd.DataFrame:
        """One row per assumption, with its status and advice."""
        return as_frame(CheckRecord, check_records(self.analysis.conclusions, self.analysis.checks))

    @property
    def observations(self) -> pd.DataFrame:
        """One row per row used, under the caller's index."""
        return self._observations.copy(deep=False)

    @property
    def redundant(self) -> dict[str, list[str]]:
        """Each redundant design column, with the columns that it is a combination of."""
        return {name: list(others) for name, others in self.analysis.fit.redundant.items()}

    @property
    def absorbed_effects(self) -> pd.DataFrame:
        """One row per level of each absorbed factor: its effect beside the average, and its rows."""
        return absorbed_effects(self.analysis.fit)

    @property
    def error_budget(self) -> ErrorBudget:
        """The expected squared error of a prediction: misfit, estimation error and the remainder."""
        return self.analysis.error_budget

    def effects(self, x: str, by: str | None = None) -> pd.DataFrame:
        """The average effect of `x`, overall or at each level or quartile of `by`."""
        return effects_of(self.analysis, x, by).frame()

    def means(self, g: str, by: str | None = None) -> pd.DataFrame:
        """The average prediction at each level of `g`. Of a logged response, the geometric mean."""
        return Question.of(self.analysis.fit, g, by).means().frame()

    def pairs(self, g: str, by: str | None = None) -> pd.DataFrame:
        """The difference between every two levels of `g`, with Tukey's adjustment within each `by`."""
        return Question.of(self.analysis.fit, g, by).pairs().frame()

    def vcov(self, robust: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients."""
        return covariance_matrix(self.analysis.fit, robust)

    def dfbetas(self) -> pd.DataFrame:
        """How far each row moves each coefficient, in standard errors."""
        fit = self.analysis.fit
        return self._by_row(influence.dfbetas(fit.solved), self.coefficients.index.tolist())

    def write_observations(self, path: Destination) -> None:
        """Stream `observations` to CSV or Parquet, with each row's number counted from 1."""
        fit = self.analysis.fit

        def pieces() -> Iterator[pd.DataFrame]:
            for positions, values in influence.observations(fit.solved):
                yield pd.DataFrame({"row": positions + 1, **dict(zip(influence.OBSERVATION_COLUMNS, values))})

        write_frames(path, pieces(), self.inputs)

    def test(self, hypothesis: str) -> Hypothesis:
        """Test linear equations among the coefficients, such as `TV = Radio` or `a = 0, b + c = 1`."""
        return test_hypothesis(self.analysis.fit, hypothesis)

    def simplify(self) -> pd.DataFrame:
        """The best subset of terms of each size, with an error from cross-validating the whole search."""
        return simpler_models(self.analysis.fit)

    def extras(self, tests: Sequence[str] = (), simplify: bool = False, **margins: Asked) -> Extras:
        hypotheses = list(map(self.test, [tests] if isinstance(tests, str) else tests))
        simpler = from_frame(Subset, self.simplify()) if simplify else ()
        return replace(asked_margins(self.analysis, **margins), hypotheses=hypotheses, simpler=simpler)

    def summary(self) -> InferentialSummary:
        analysis, found = self.analysis, self.analysis.conclusions
        return InferentialSummary(
            **self._head(describe_errors(found.errors)),
            answer=answer(found),
            stats=found.stats,
            errors=found.errors,
            redundant=self.redundant,
            predictors=predictor_records(found),
            contrasts=contrast_records(found),
            coefficients=from_frame(Coefficient, analysis.coefficients),
            terms=from_frame(TermTest, analysis.terms),
            checks=check_records(found, analysis.checks),
            structure=found.structure,
            choices=self.choices,
            together=set_records(found),
            adjustments=step_records(found),
            standardizers=standardizers(analysis.fit),
            likelihood=found.likelihood,
            absorbed=list(self.problem.formula.absorbed),
            imputed=analysis.imputed,
            if_kept=analysis.if_kept,
        )

    @property
    def rule(self) -> PredictionRule:
        return self.analysis.rule

    @cached_property
    def _observations(self) -> pd.DataFrame:
        fit = self.analysis.fit
        return self._by_row(influence.observations(fit.solved), influence.OBSERVATION_COLUMNS)

    def _by_row(self, blocks: Iterable[tuple[Ints, Floats]], columns: Sequence[str]) -> pd.DataFrame:
        positions, values = map(np.hstack, zip(*blocks))
        return pd.DataFrame(
            values.T, self.problem.design.rows.stream.labels(positions), list(columns), copy=False
        )

    def _crosscheck(self, full: bool) -> CrossCheck:
        return crosscheck(self.analysis, full)

    def _figures(self) -> Figures:
        from regreport.report.figures.inferential import inferential_figures
        from regreport.report.figures.ranking import ranking_figure

        found, plots, labels = self.analysis.conclusions, self.analysis.plots, self.labels
        return {**ranking_figure(ranked(found), labels), **inferential_figures(found, plots, labels)}

    def _document(self, crosscheck: CrossCheck, extras: Extras, figures: Figures) -> Document:
        found, details = self.analysis.conclusions, self.analysis.details
        extras = with_usual_margins(self.analysis, extras)
        return InferentialReport(self.summary(), found, details, crosscheck, extras, figures).document()
