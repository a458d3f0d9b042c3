"""What a model can do while it still has its rows: be cross-checked, drawn and reported."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from regreport.analysis.base import BaseAnalysis
from regreport.design.preparation import Problem
from regreport.errors import RegreportError, suggestion
from regreport.models.base import Model
from regreport.models.pickling import detached
from regreport.options import Options
from regreport.prediction.cases import given_cases
from regreport.report.document import Document, Figures
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Extras
from regreport.saved.document import Saved
from regreport.writing import Destination, refuse_overwrite, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


Kind = TypeVar("Kind", bound=BaseAnalysis)


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel(Model, Generic[Kind]):
    analysis: Kind
    _crosschecks: dict[str, CrossCheck] = field(default_factory=dict, init=False)

    @property
    def formula(self) -> str:
        return self.problem.formula.text

    @property
    def options(self) -> Options:
        return self.problem.options

    @property
    def dropped(self) -> pd.DataFrame:
        """For each column with missing values: how many, and how many rows it alone cost."""
        variables = self.analysis.setting.variables.values()
        gaps = {v.name: (v.missing, v.costs) for v in variables if v.missing}
        return pd.DataFrame(list(gaps.values()), pd.Index(list(gaps), name="name"), ["missing", "alone"])

    @property
    def set_aside(self) -> dict[str, str]:
        """The columns that `.` left out, each with its reason."""
        return dict(self.analysis.setting.set_aside)

    @property
    def figure_names(self) -> list[str]:
        return list(self._figures())

    def figure(self, name: str) -> "Figure":
        """One of the report's figures, by one of `figure_names`."""
        makers = self._figures()
        if name not in makers:
            raise RegreportError(f"There is no figure `{name}`. {suggestion(name, makers)}")
        return makers[name]()

    def crosscheck(self, mode: str = "auto") -> CrossCheck:
        """Refit with statsmodels and compare. Large data is sampled unless `mode` is "full"."""
        if mode not in ("auto", "full"):
            raise RegreportError(f"`crosscheck` must be `auto` or `full`, not {mode!r}.")
        if mode not in self._crosschecks:
            self._crosschecks[mode] = self._crosscheck(mode == "full")
        return self._crosschecks[mode]

    def report(
        self,
        path: Destination | None = None,
        *,
        title: str | None = None,
        author: str | None = None,
        date: str | None = None,
        templates: Destination | None = None,
        crosscheck: str = "auto",
        predict: Any = None,
        tests: Sequence[str] = (),
        simplify: bool = False,
        effects: Sequence[str] = (),
        means: Sequence[str] = (),
        pairs: Sequence[str] = (),
    ) -> str | None:
        """Write the report to `path`, or return its HTML if there is none.

        `predict` gives rows to show predictions for, `tests` hypotheses to test, and `simplify` adds the
        search for a simpler model. `effects`, `means` and `pairs` each take names, or "x by g".
        """
        from regreport.report.writers.html import Page

        source = None if predict is None else self._open(predict, {})
        inputs = [*self.inputs, *(source.paths if source else ())]
        if path is not None:
            refuse_overwrite(path, inputs)
            if Path(path).suffix.lower() in (".pdf", ".docx"):
                raise RegreportError(
                    "A report is HTML. Name it .html, and print it from a browser for a PDF."
                )
        extras = replace(
            self.extras(tests, simplify, effects=effects, means=means, pairs=pairs),
            cases=given_cases(self.rule, source) if source else None,
        )
        document = self._document(self.crosscheck(crosscheck), extras)
        html = Page(title, author, date, templates).html(document, result=self.summary())
        if path is None:
            return html
        write_text(path, html, inputs)
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (detached(self.analysis),)

    def as_saved(self) -> Saved:
        return Saved(self.summary(), self.analysis.sketch, self.rule)

    @property
    def problem(self) -> Problem:
        return self.analysis.problem

    @property
    def inputs(self) -> Sequence[Path]:
        source = self.problem.design.rows.source
        return source.paths if source else ()

    def _head(self, method: str) -> dict[str, Any]:
        """The fields that every kind of summary starts with."""
        setting = self.analysis.setting
        return {
            "formula": setting.formula,
            "options": setting.options.portable(),
            "method": method,
            "set_aside": setting.set_aside,
            "code_like": setting.code_like,
        }

    @abstractmethod
    def extras(self, tests: Sequence[str] = (), simplify: bool = False, **margins: Sequence[str]) -> Extras:
        """Tests of hypotheses, and the search for a simpler model."""

    @abstractmethod
    def _crosscheck(self, full: bool) -> CrossCheck: ...

    @abstractmethod
    def _figures(self) -> Figures: ...

    @abstractmethod
    def _document(self, crosscheck: CrossCheck, extras: Extras) -> Document: ...
