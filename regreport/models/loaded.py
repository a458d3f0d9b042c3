"""A model read back from a file. It predicts and keeps its tables, but has no rows to report on."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import pandas as pd

from regreport.errors import RegreportError
from regreport.models.base import Model
from regreport.options import Options
from regreport.prediction.rule import PredictionRule
from regreport.results.records import (
    as_frame,
    with_ratios,
)
from regreport.results.statistics import PenalisedStats, Stats
from regreport.results.summary import Summary
from regreport.saved.document import Saved


@dataclass(frozen=True, repr=False, eq=False)
class LoadedModel(Model):
    _saved: Saved

    @property
    def formula(self) -> str:
        return self._saved.summary.formula

    @property
    def options(self) -> Options:
        return Options.of(self._saved.summary.options)

    @property
    def stats(self) -> Stats | PenalisedStats:
        return self._saved.summary.stats

    @property
    def answer(self) -> list[str]:
        return list(map(self.labels.sentence, self._saved.summary.answer))

    @property
    def coefficients(self) -> pd.DataFrame:
        table = self._table("coefficients")
        return table if self.rule.scale.is_linear else with_ratios(table)

    @property
    def predictors(self) -> pd.DataFrame:
        return self._table("predictors")

    @property
    def contrasts(self) -> pd.DataFrame:
        return self._table("contrasts")

    @property
    def together(self) -> pd.DataFrame:
        return self._table("together")

    @property
    def adjustments(self) -> pd.DataFrame:
        return self._table("adjustments")

    @property
    def terms(self) -> pd.DataFrame:
        return self._table("terms")

    @property
    def checks(self) -> pd.DataFrame:
        return self._table("checks")

    def summary(self) -> Summary:
        return deepcopy(self._saved.summary)

    def as_saved(self) -> Saved:
        return self._saved

    @property
    def rule(self) -> PredictionRule:
        return self._saved.rule

    @property
    def inputs(self) -> Sequence[Path]:
        return ()

    def _table(self, name: str) -> pd.DataFrame:
        summary = self._saved.summary
        if not (records := get_type_hints(type(summary)).get(name)):
            raise RegreportError(f"A penalised model has no `{name}`.")
        return as_frame(get_args(records)[0], getattr(summary, name))
