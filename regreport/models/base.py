"""What every model can do, whether it was just fitted or loaded from a file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regreport.errors import RegreportError
from regreport.options import Options
from regreport.prediction.batches import predict_all, predict_beside_inputs
from regreport.prediction.rule import PredictionRule
from regreport.report.pages.brief import PREDICTORS_IN_WORDS, brief
from regreport.results.summary import Summary
from regreport.saved.document import Saved, dumps
from regreport.saved.values import plain
from regreport.sources.opening import Source, open_source
from regreport.writing import Destination, write_frames, write_text


@dataclass(frozen=True, repr=False, eq=False)
class Model(ABC):
    """A fitted model. Its tables are copies, so editing one changes nothing here."""

    def predict(self, rows: Any, interval: str = "robust", **reading: Any) -> pd.DataFrame:
        """Predictions with intervals for the mean and for a new observation, under the index of `rows`.

        `rows` is anything that `fit` reads, and `reading` takes its options for reading files.
        """
        return predict_all(self.rule, self._open(rows, reading), interval)

    def write_predictions(
        self, rows: Any, path: Destination, interval: str = "robust", **reading: Any
    ) -> None:
        """Stream `rows` and their predictions to CSV or Parquet, in constant memory."""
        source = self._open(rows, reading)
        write_frames(path, predict_beside_inputs(self.rule, source, interval), [*source.paths, *self.inputs])

    def save(self, path: Destination) -> None:
        """Write JSON that `regreport.load` reads back. It holds no data rows."""
        write_text(path, dumps(self.as_saved()), self.inputs)

    def to_dict(self) -> dict[str, Any]:
        """The summary as strict JSON values, with `None` for what is missing or infinite."""
        summary: dict[str, Any] = plain(self.summary())
        return summary

    @abstractmethod
    def summary(self) -> Summary:
        """The formula, answer, statistics and tables as typed values. Every output is made from these."""

    @abstractmethod
    def as_saved(self) -> Saved: ...

    @property
    @abstractmethod
    def rule(self) -> PredictionRule: ...

    @property
    @abstractmethod
    def inputs(self) -> Sequence[Path]:
        """The files that the model came from, which no output may replace."""

    def __repr__(self) -> str:
        from regreport.report.writers.terminal import as_text

        return as_text(brief(self.summary()))

    def _repr_html_(self) -> str:
        from regreport.report.writers.html import Page

        return Page().html(brief(self.summary(), predictors=PREDICTORS_IN_WORDS), "notebook.html")

    def _open(self, rows: Any, reading: dict[str, Any]) -> Source:
        if isinstance(rows, np.ndarray):  # it holds the predictors in the model's order
            names = self.rule.encode.recipe.variables
            if rows.ndim not in (1, 2) or (
                rows.shape[-1] != len(names) and (rows.ndim, len(names)) != (1, 1)
            ):
                raise RegreportError(
                    f"The model has {len(names)} predictors, but the array's shape is {rows.shape}."
                )
            rows = pd.DataFrame(rows.reshape(-1, len(names)), columns=names)
        return open_source(rows, Options.of(reading))
