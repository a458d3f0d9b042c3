"""One model for each segment of a table, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from regreport.analysis.inferential import Analysis
from regreport.building.model import build
from regreport.design.preparation import prepare
from regreport.errors import RegreportError
from regreport.formula.functions import Functions
from regreport.formula.parsing import is_bare
from regreport.importance.players import players_of
from regreport.importance.roles import require_known
from regreport.models.delivery import require_format, write_document
from regreport.models.linear import LinearModel
from regreport.options import Options, are_values
from regreport.report.document import Document
from regreport.report.pages.segments import segments_brief, segments_report
from regreport.report.words.labelling import Wording
from regreport.report.words.segments import segment_effects, segments_answer
from regreport.results.records import as_frame
from regreport.results.segments import Difference, Segmented, SegmentEffect, SegmentRecord
from regreport.saved.values import plain
from regreport.segmenting.comparing import compare_segments
from regreport.segmenting.fitting import fit_segments, fit_to_residuals
from regreport.sources.opening import open_source
from regreport.writing import Destination, refuse_overwrite

MOST_TOLD = 12  # segments, for the report to give each one's own answer


@dataclass(frozen=True, repr=False, eq=False)
class Segments:
    models: Mapping[str, LinearModel]
    found: Segmented

    @property
    def answer(self) -> list[str]:
        """A few sentences on which effects differ between the segments."""
        return segments_answer(self.found)

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each predictor, or each contrast of a category, in each segment."""
        return as_frame(SegmentEffect, segment_effects(self.found))

    @property
    def differences(self) -> pd.DataFrame:
        """A row for each predictor, the clearest first: whether its effect is the same in every segment."""
        return as_frame(Difference, self.found.differences)

    @property
    def skipped(self) -> dict[str, str]:
        """The segments that could not be fitted, each with its reason."""
        return dict(self.found.skipped)

    def to_dict(self) -> dict[str, Any]:
        """As strict JSON values. Each of `models` has its own `to_dict`."""
        found = self.found
        head = {
            "formula": found.setting.formula,
            "by": found.by,
            "answer": self.answer,
            "errors": found.errors,
        }
        rows = {"segments": found.segments, "skipped": found.skipped, "unassigned": found.unassigned}
        return dict(
            plain(head | rows | {"effects": segment_effects(found), "differences": found.differences})
        )

    def report(self, path: Destination | None = None, *, crosscheck: str = "auto", **page: Any) -> str | None:
        """Write .html, .docx or .xlsx, or return the HTML. `page` is as for a model's report."""
        from regreport.report.figures.segments import segment_figures
        from regreport.report.writers.html import Page

        models, first = self.models, next(iter(self.models.values()))
        if path is not None:
            refuse_overwrite(path, first.inputs)
            require_format(path)
        crosschecks = {name: model.crosscheck(crosscheck) for name, model in models.items()}
        answers = {name: model.answer for name, model in models.items() if len(models) <= MOST_TOLD}
        document = segments_report(self.found, crosschecks, answers, segment_figures(self.found))
        document = Wording(first.labels).document(document)
        if path is None:
            return Page(**page).html(document)
        write_document(document, path, Page(**page), first.inputs)
        return None

    def brief(self, tables: bool = True) -> Document:
        return segments_brief(self.found, tables)

    def __repr__(self) -> str:
        from regreport.report.writers.terminal import as_text

        return as_text(self.brief())

    def _repr_html_(self) -> str:
        from regreport.report.writers.html import Page

        return Page().html(self.brief(), "notebook.html")


def segments(
    formula: str, data: Any, *, by: str, functions: Functions | None = None, **options: Any
) -> Segments:
    """Fit one model for each value of the column `by`, and test which effects differ between them.

    The other arguments are those of `fit`.
    """
    if not isinstance(by, str):
        raise RegreportError("`by` names one column. To segment by several, join them into one.")
    weights = options.get("weights")
    weights = options.pop("weights") if are_values(weights) else None
    source = open_source(data, Options.of(options))
    if source.options.penalty:
        raise RegreportError("A penalised fit has no tests to compare segments by. Leave `penalty` out.")
    names = source.first.names
    by, builds = names.all[names.place(by)], is_bare(formula, names)
    (problem,) = prepare([formula], source, functions or {}, weights, as_analyst=builds, by=by)
    if problem.formula.absorbed:
        raise RegreportError(
            "Segments cannot absorb effects. Cross the predictors with the segment instead, as in "
            f"`x:{by}`, or fit each with `where`."
        )
    if builds:
        problem = build(problem, source, weights).problem
    require_known(problem.options.focus, players_of(problem.design.recipe, problem.options.groups))
    fitted, skipped = fit_segments(problem, by)
    whole = fit_to_residuals(problem, by, fitted)
    records = [
        SegmentRecord(name, segment.fit.solution.n, segment.fit.quality.explained, segment.lacks)
        for name, segment in fitted.items()
    ]
    setting = Analysis(whole).setting
    found = Segmented(
        setting, by, records, skipped, setting.variables[by].missing, whole.sandwich.errors,
        *compare_segments(whole, fitted),
    )  # fmt: skip
    return Segments({name: LinearModel(Analysis(segment.fit)) for name, segment in fitted.items()}, found)
