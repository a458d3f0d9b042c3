"""What every model can do, whether it was just fitted or loaded from a file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regreport.design.labelling import Naming
from regreport.design.recipe import Recipe
from regreport.errors import RegreportError
from regreport.options import Options
from regreport.prediction.batches import predict_all, predict_beside_inputs
from regreport.prediction.rule import PredictionRule
from regreport.report.document import Document
from regreport.report.pages.brief import PREDICTORS, PREDICTORS_IN_WORDS, brief
from regreport.report.words.commands import in_python
from regreport.report.words.labelling import Wording
from regreport.results.details import Extras
from regreport.results.labels import Labels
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

    def brief(
        self, extras: Extras | None = None, tables: bool = True, shell: bool = False,
        predictors: Sequence[str] = PREDICTORS,
    ) -> Document:  # fmt: skip
        """The model as a terminal or a notebook shows it."""
        summary = self.summary()
        return self.worded(brief(summary, extras, tables, predictors), summary, shell)

    def worded(self, document: Document, summary: Summary, shell: bool = False) -> Document:
        """With labels for names, and with remedies in Python unless they are for a `shell`."""
        return Wording(self.labels, {} if shell else in_python(summary)).document(document)

    @cached_property
    def labels(self) -> Labels:
        """Called with the name of a column, a term or a coefficient, it gives what a reader is shown."""
        return Naming(self.recipe, self._labels_given).labels()

    @property
    def recipe(self) -> Recipe:
        return self.rule.encode.recipe

    @property
    def _labels_given(self) -> Mapping[str, str]:
        return self.summary().labels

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

        return as_text(self.brief())

    def _repr_html_(self) -> str:
        from regreport.report.writers.html import Page

        return Page().html(self.brief(predictors=PREDICTORS_IN_WORDS), "notebook.html")

    def _open(self, rows: Any, reading: dict[str, Any]) -> Source:
        if isinstance(rows, np.ndarray):  # it holds the predictors in the model's order
            names = self.recipe.variables
            if rows.ndim not in (1, 2) or (
                rows.shape[-1] != len(names) and (rows.ndim, len(names)) != (1, 1)
            ):
                raise RegreportError(
                    f"The model has {len(names)} predictors, but the array's shape is {rows.shape}."
                )
            rows = pd.DataFrame(rows.reshape(-1, len(names)), columns=names)
        return open_source(rows, Options.of(reading))
