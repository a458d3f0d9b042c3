"""What every model can do, whether it was just fitted or loaded from a file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regreport import saved
from regreport.errors import RegreportError
from regreport.options import Options
from regreport.prediction.batches import predict_all, predict_beside_inputs
from regreport.prediction.rule import PredictionRule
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
        write_text(path, saved.dumps(self.summary(), self.sketch(), self.rule), self.inputs)

    def to_dict(self) -> dict[str, Any]:
        """The summary as strict JSON values, with `None` for what is missing or infinite."""
        summary: dict[str, Any] = saved.plain(self.summary())
        return summary

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The formula, answer, statistics and tables as plain values. Every output is made from these."""

    @abstractmethod
    def sketch(self) -> dict[str, Any]:
        """A fingerprint of the rows, and the scale or the levels of each column."""

    @property
    @abstractmethod
    def rule(self) -> PredictionRule: ...

    @property
    @abstractmethod
    def inputs(self) -> Sequence[Path]:
        """The files that the model came from, which no output may replace."""

    def __repr__(self) -> str:
        from regreport.report import console, terminal

        return console.as_text(terminal.summary(self.summary()))

    def _repr_html_(self) -> str:
        from regreport.report.pages import Page

        return Page().render("notebook.html", result=self.summary())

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


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.reset_index().to_dict("records")
