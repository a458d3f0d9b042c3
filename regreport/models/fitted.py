"""What a model can do while it still has its rows: be cross-checked, drawn and reported."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from regreport.crosscheck.result import CrossCheck
from regreport.design.preparation import Problem
from regreport.drift.fingerprint import fingerprint
from regreport.errors import RegreportError, suggestion
from regreport.models.base import Model
from regreport.options import Options
from regreport.prediction.batches import predict_beside_inputs
from regreport.writing import Destination, refuse_overwrite, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PREDICTIONS_SHOWN = 50


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel(Model):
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
        columns = self.problem.design.rows.account.columns
        gaps = {name: (column.missing, column.costs) for name, column in columns.items() if column.missing}
        return pd.DataFrame(list(gaps.values()), pd.Index(list(gaps), name="name"), ["missing", "alone"])

    @property
    def set_aside(self) -> dict[str, str]:
        """The columns that `.` left out, each with its reason."""
        return dict(self.problem.design.rows.account.set_aside)

    @property
    def figure_names(self) -> list[str]:
        return list(self._figure_makers())

    def figure(self, name: str) -> "Figure":
        """One of the report's figures, by one of `figure_names`."""
        makers = self._figure_makers()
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
    ) -> str | None:
        """Write the report to `path`, or return its HTML if there is none.

        `predict` gives rows to show predictions for, `tests` hypotheses to test, and `simplify` adds the
        search for a simpler model.
        """
        from regreport.report.pages import Page, draw
        from regreport.report.words.method import Method

        source = None if predict is None else self._open(predict, {})
        inputs = [*self.inputs, *(source.paths if source else ())]
        if path is not None:
            refuse_overwrite(path, inputs)
            if Path(path).suffix.lower() in (".pdf", ".docx"):
                raise RegreportError(
                    "A report is HTML. Name it .html, and print it from a browser for a PDF."
                )
        template, values = self._page([tests] if isinstance(tests, str) else tests, simplify)
        if source:
            first = next(predict_beside_inputs(self.rule, source, "robust"))
            variables = {name.casefold() for name in self.problem.design.recipe.variables}
            shown = [name for name in first if str(name).casefold() in variables][:6]
            values |= {
                "cases": first[[*shown, *self.rule.columns]][:PREDICTIONS_SHOWN],
                "typical": False,
            }
        html = Page(title, author, date, templates).render(
            template,
            result=self.summary(),
            method=Method(self.problem),
            figures=draw(self._figure_makers()),
            crosscheck=self.crosscheck(crosscheck),
            **values,
        )
        if path is None:
            return html
        write_text(path, html, inputs)
        return None

    def sketch(self) -> dict[str, Any]:
        design, options = self.problem.design, self.options
        recipe = design.recipe
        used = {*recipe.response.columns, *recipe.variables, options.weights, *options.cluster, options.time}
        categories = {name: category for name in recipe.variables if (category := recipe.category(name))}
        levels = {name: dict(zip(c.levels, c.counts.tolist())) for name, c in categories.items()}
        return asdict(fingerprint(design.rows, [name for name in used if name], levels))

    @property
    def inputs(self) -> Sequence[Path]:
        source = self.problem.design.rows.source
        return source.paths if source else ()

    def _head(self, method: str, answer: list[str], stats: Any) -> dict[str, Any]:
        return {
            "formula": self.formula,
            "options": self.options.portable(),
            "method": method,
            "answer": answer,
            "stats": asdict(stats),
            "set_aside": self.set_aside,
            "code_like": self.problem.code_like,
        }

    @property
    @abstractmethod
    def problem(self) -> Problem: ...

    @abstractmethod
    def _crosscheck(self, full: bool) -> CrossCheck: ...

    @abstractmethod
    def _figure_makers(self) -> Mapping[str, Callable[[], "Figure"]]: ...

    @abstractmethod
    def _page(self, tests: Sequence[str], simplify: bool) -> tuple[str, dict[str, Any]]:
        """The template's name, and the values particular to it."""
