"""A least-squares model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from regreport.analysis.inferential import Analysis, ErrorBudget
from regreport.arrays import Floats, Ints
from regreport.crosscheck.least_squares import crosscheck
from regreport.crosscheck.result import CrossCheck
from regreport.design.preparation import Problem
from regreport.drift.fingerprint import noise_level
from regreport.importance.simplification import simpler_models
from regreport.inference import influence
from regreport.inference.equations import Hypothesis, test_hypothesis
from regreport.inference.tables import Stats
from regreport.models.base import records
from regreport.models.fitted import FittedModel
from regreport.prediction.batches import typical_cases
from regreport.prediction.rule import PredictionRule
from regreport.report import frames
from regreport.report.words.answer import answer, describe_errors
from regreport.writing import Destination, write_frames

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class LinearModel(FittedModel):
    analysis: Analysis

    @property
    def answer(self) -> list[str]:
        """Two or three sentences on what matters and how well the model fits."""
        return answer(self.analysis)

    @property
    def stats(self) -> Stats:
        return self.analysis.stats

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per design column: the textbook values, and beside them the robust ones."""
        return self.analysis.coefficients.copy(deep=False)

    @property
    def terms(self) -> pd.DataFrame:
        """One row per term: type II tests and generalised variance inflation factors."""
        return self.analysis.terms.copy(deep=False)

    @property
    def predictors(self) -> pd.DataFrame:
        """One row per source variable, most important first, with its verdict and effect."""
        return frames.predictors_frame(self.analysis)

    @property
    def contrasts(self) -> pd.DataFrame:
        """One row per level of a categorical variable: its average difference from the reference level."""
        return frames.contrasts_frame(self.analysis)

    @property
    def checks(self) -> pd.DataFrame:
        """One row per assumption, with its status and advice."""
        return frames.checks_frame(self.analysis)

    @property
    def observations(self) -> pd.DataFrame:
        """One row per row used, under the caller's index."""
        return self._observations.copy(deep=False)

    @property
    def redundant(self) -> dict[str, list[str]]:
        """Each redundant design column, with the columns that it is a combination of."""
        return {name: list(others) for name, others in self.analysis.fit.redundant.items()}

    @property
    def error_budget(self) -> ErrorBudget:
        """The expected squared error of a prediction: misfit, estimation error and the remainder."""
        return self.analysis.error_budget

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

    def summary(self) -> dict[str, Any]:
        errors = self.analysis.fit.sandwich.errors
        tables = ("predictors", "contrasts", "coefficients", "terms", "checks")
        head = self._head(describe_errors(errors), self.answer, self.stats)
        rest = {"errors": asdict(errors), "redundant": self.redundant}
        return head | rest | {name: records(getattr(self, name)) for name in tables}

    def sketch(self) -> dict[str, Any]:
        return super().sketch() | {"noise": noise_level(self.analysis.fit)}

    @property
    def problem(self) -> Problem:
        return self.analysis.fit.problem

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

    def _figure_makers(self) -> Mapping[str, Callable[[], "Figure"]]:
        from regreport.report.figures.inferential import figure_makers

        return figure_makers(self.analysis)

    def _page(self, tests: Sequence[str], simplify: bool) -> tuple[str, dict[str, Any]]:
        fit = self.analysis.fit
        # A variable that others determine cannot be varied alone.
        leading = [name for p in self.analysis.ranking.predictors if p.df for name in p.player.variables][:3]
        return "report.html", {
            "fit": fit,
            "budget": self.error_budget,
            "cases": typical_cases(fit, self.rule, leading),
            "typical": True,
            "influential": frames.influential_rows(fit),
            "hypotheses": [self.test(text) for text in tests],
            "simpler": records(self.simplify()) if simplify else [],
        }
