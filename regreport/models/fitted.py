"""What a model can do while it still has its rows: be cross-checked, drawn and reported."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from regreport.analysis.base import BaseAnalysis
from regreport.analysis.descriptives import describe
from regreport.design.preparation import Problem
from regreport.design.recipe import Recipe
from regreport.engine.threads import between_passes
from regreport.errors import RegreportError, suggestion
from regreport.formula import limits
from regreport.models.base import Model
from regreport.models.delivery import require_folder, require_format, write_document, write_figures
from regreport.models.pickling import detached
from regreport.options import Options
from regreport.prediction.cases import given_cases
from regreport.report.document import Document, Figures, Section
from regreport.report.figures.studio import commission
from regreport.report.pages.descriptives import descriptives
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Extras
from regreport.saved.document import Saved
from regreport.writing import Destination, refuse_overwrite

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
        from regreport.report.figures.export import own_settings

        makers = self._figures()
        if name not in makers:
            raise RegreportError(f"There is no figure `{name}`. {suggestion(name, makers)}")
        with own_settings():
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
        figures: Destination | None = None,
        shell: bool = False,
    ) -> str | None:
        """Write the report to `path` as .html, .docx or .xlsx, or return its HTML if there is none.

        `predict` gives rows to show predictions for, `tests` hypotheses to test, and `simplify` adds the
        search for a simpler model. `effects`, `means` and `pairs` each take names, or "x by g". `figures` is
        a folder for every figure as SVG and PNG. With `shell`, remedies are spelt for the command line.
        """
        from regreport.report.writers.html import Page

        self._require_reportable()
        source = None if predict is None else self._open(predict, {})
        inputs = [*self.inputs, *(source.paths if source else ())]
        if path is not None:
            refuse_overwrite(path, inputs)
            require_format(path)
        if figures is not None:
            require_folder(figures)
        extras = replace(
            self.extras(tests, simplify, effects=effects, means=means, pairs=pairs),
            cases=given_cases(self.rule, source) if source else None,
        )
        summary, page = self.summary(), Page(title, author, date, templates)
        drawings = commission(self._figures())
        with between_passes(len(self.recipe.names)):
            document = self._with_descriptives(self._document(self.crosscheck(crosscheck), extras, drawings))
        document = self.worded(document, summary, shell)
        if figures is not None:
            write_figures(document.figures, figures, inputs)
        if path is None:
            return page.html(document, result=summary)
        write_document(document, path, page, inputs, result=summary)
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

    @property
    def recipe(self) -> Recipe:
        return self.problem.design.recipe

    @property
    def _labels_given(self) -> Mapping[str, str]:
        return self.analysis.setting.labels

    def _require_reportable(self) -> None:
        if self.options.penalty:
            return
        width, encode = len(self.recipe.columns), self.problem.design.encode
        costly = min(encode.cells, width) if self.recipe.family == "gaussian" else width
        most = (
            limits.REPORTED_COSTLY_COLUMNS
            if costly > limits.REPORTED_COSTLY_COLUMNS
            else limits.REPORTED_COLUMNS
        )
        way_out = (
            "Absorb a large category, as in `y ~ x | id`, use a `penalty`, or read `coefficients` alone."
        )
        if self.recipe.family != "gaussian":
            way_out = "Merge a large category's rare levels, use fewer terms, or read `coefficients` alone."
        limits.require(width, most, "A report's width in design columns", way_out)

    def _with_descriptives(self, document: Document) -> Document:
        """They go before the last section, which is the method."""
        *results, method = document.sections
        variables = Section.of("variables", "The variables", descriptives(describe(self.problem)))
        return replace(document, sections=[*results, variables, method])

    def _head(self, method: str) -> dict[str, Any]:
        """The fields that every kind of summary starts with."""
        setting = self.analysis.setting
        return {
            "formula": setting.formula,
            "options": setting.options.portable(),
            "method": method,
            "set_aside": setting.set_aside,
            "code_like": setting.code_like,
            "labels": dict(setting.labels),
        }

    @abstractmethod
    def extras(self, tests: Sequence[str] = (), simplify: bool = False, **margins: Sequence[str]) -> Extras:
        """Tests of hypotheses, and the search for a simpler model."""

    @abstractmethod
    def _crosscheck(self, full: bool) -> CrossCheck: ...

    @abstractmethod
    def _figures(self) -> Figures: ...

    @abstractmethod
    def _document(self, crosscheck: CrossCheck, extras: Extras, figures: Figures) -> Document: ...
