"""A model read back from a file. It predicts and keeps its tables, but has no rows to report on."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from regreport import saved
from regreport.analysis.penalised import PenalisedStats
from regreport.errors import RegreportError
from regreport.formula.functions import Functions
from regreport.inference.tables import Stats
from regreport.models.base import Model
from regreport.options import Options
from regreport.prediction.rule import PredictionRule
from regreport.writing import Destination

TABLES = ("predictors", "contrasts", "coefficients", "terms", "checks")
_ENVELOPE = ("format", "version", "written_by", "data", "forecaster", "checksum")


@dataclass(frozen=True, repr=False, eq=False)
class LoadedModel(Model):
    formula: str
    options: Options
    stats: Stats | PenalisedStats
    _summary: dict[str, Any]
    _sketch: dict[str, Any]
    _rule: PredictionRule

    @classmethod
    def read(cls, path: Destination, functions: Functions) -> "LoadedModel":
        from regreport.report import terminal

        document = saved.read(path)
        try:
            summary = {key: value for key, value in document.items() if key not in _ENVELOPE}
            summary |= {key: saved.revive(summary[key]) for key in ("stats", *TABLES) if key in summary}
            stats = (PenalisedStats if "penalty" in summary["stats"] else Stats)(**summary["stats"])
            rule = saved.restore(document["forecaster"], summary["formula"], functions)
            terminal.summary(summary)  # which reads every table, so that damage shows now and not later
            keys = ("digest", "columns") if "penalty" in summary["stats"] else ("digest", "columns", "noise")
            sketch = {key: saved.revive(document["data"][key]) for key in keys}
            return cls(summary["formula"], Options.of(summary["options"]), stats, summary, sketch, rule)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise saved.damaged(path, f"{type(error).__name__}: {str(error).rstrip('.')}") from error

    @property
    def answer(self) -> list[str]:
        return list(self._summary["answer"])

    @property
    def coefficients(self) -> pd.DataFrame:
        return self._table("coefficients")

    @property
    def predictors(self) -> pd.DataFrame:
        return self._table("predictors")

    @property
    def contrasts(self) -> pd.DataFrame:
        return self._table("contrasts")

    @property
    def terms(self) -> pd.DataFrame:
        return self._table("terms")

    @property
    def checks(self) -> pd.DataFrame:
        return self._table("checks")

    def summary(self) -> dict[str, Any]:
        return deepcopy(self._summary)

    def sketch(self) -> dict[str, Any]:
        return deepcopy(self._sketch)

    @property
    def rule(self) -> PredictionRule:
        return self._rule

    @property
    def inputs(self) -> Sequence[Path]:
        return ()

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._summary:
            raise RegreportError(f"A penalised model has no `{name}`.")
        return pd.DataFrame(self._summary[name] or {"name": []}).set_index("name")
