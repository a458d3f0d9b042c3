"""Models side by side, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from regreport.api import model_of
from regreport.design.matrices import Block
from regreport.design.preparation import prepare
from regreport.engine.stream import mix
from regreport.errors import RegreportError, flag
from regreport.formula.functions import Functions
from regreport.inference.nesting import nested_tests
from regreport.models.delivery import require_format, write_document
from regreport.models.linear import LinearModel
from regreport.options import Options
from regreport.report.document import Document
from regreport.report.pages.comparison import comparison_brief, comparison_report
from regreport.report.words.labelling import Wording
from regreport.results.records import Coefficient, Rival, as_frame, from_frame
from regreport.results.scale import Scale
from regreport.saved.values import plain
from regreport.sources.opening import open_source
from regreport.writing import Destination

STATS = ("n", "rank", "rss", "r_squared", "adj_r_squared", "aic", "bic", "loo_rmse")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    models: Sequence[LinearModel]
    rivals: Sequence[Rival]

    @property
    def table(self) -> pd.DataFrame:
        """A row per model. Each is tested against the largest listed model that it contains."""
        return as_frame(Rival, self.rivals).astype({"against": "Int64", "df": "Int64"})

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, with a column per model."""
        return pd.concat(
            [model.coefficients.estimate for model in self.models], axis=1, keys=self.table.index
        )

    def to_dict(self) -> dict[str, Any]:
        return {"models": plain(self.rivals)}

    def report(self, path: Destination | None = None, **page: Any) -> str | None:
        """Write .html, .docx or .xlsx, or return the HTML. `page` is as for a model's report."""
        from regreport.report.writers.html import Page

        if path is not None:
            require_format(path)
        coefficients = [from_frame(Coefficient, model.coefficients) for model in self.models]
        crosschecks = [model.crosscheck() for model in self.models]
        wording = Wording(reduce(or_, (model.labels for model in self.models)))
        document = wording.document(comparison_report(self._scale, self.rivals, coefficients, crosschecks))
        if path is None:
            return Page(**page).html(document)
        write_document(document, path, Page(**page), [file for model in self.models for file in model.inputs])
        return None

    def brief(self) -> Document:
        return comparison_brief(self._scale, self.rivals)

    def __repr__(self) -> str:
        from regreport.report.writers.terminal import as_text

        return as_text(self.brief())

    def _repr_html_(self) -> str:
        from regreport.report.writers.html import Page

        return Page().html(self.brief(), "notebook.html")

    @property
    def _scale(self) -> Scale:
        return self.models[0].analysis.setting.scale


def compare(*models: Any, data: Any = None, functions: Functions | None = None, **options: Any) -> Comparison:
    """Compare fitted models, or fit formulas to the rows of `data` that all of them can use.

    `compare(small, large)` and `compare("y ~ a", "y ~ a + b", data=frame)` both work, as do lists.
    """
    if models and isinstance(models[0], list | tuple):
        models, data = tuple(models[0]), models[1] if len(models) > 1 else data
    if len(models) < 2:
        raise RegreportError("Give at least two models or formulas to compare.")
    if data is not None:
        models = tuple(
            map(model_of, prepare(models, open_source(data, Options.of(options)), functions or {}))
        )
    elif options or not all(isinstance(model, LinearModel) for model in models):
        raise RegreportError(
            "Pass fitted least-squares models, or else formulas with `data` and any options."
        )
    if not all(isinstance(model, LinearModel) for model in models):
        raise RegreportError("Only least-squares models can be compared. Leave `penalty` out.")
    if any(model.analysis.fit.imputation for model in models):
        raise RegreportError(
            "`compare` cannot set models with imputed gaps side by side, as each fills them in its own way. "
            f"Pass {flag('missing', 'drop')}, or `test` the added terms in the larger model."
        )
    if len({model.problem.formula.response.text for model in models}) > 1:
        raise RegreportError(
            "The models have different responses, so their errors and likelihoods do not compare. To choose "
            "between a response and its logarithm, see which report has fewer problems in its checks."
        )
    if len({model.problem.design.recipe.family for model in models}) > 1:
        raise RegreportError("The models are of different families, so their likelihoods do not compare.")
    if data is None and len(set(map(_rows_digest, models))) > 1:
        raise RegreportError(
            "The models were fitted to different rows or weights "
            f"({', '.join(f'{m.stats.n:,}' for m in models)} "
            "rows). Pass their formulas and `data` instead, to fit them all to the same rows."
        )
    return Comparison(models, [_rival(number, model, models) for number, model in enumerate(models, 1)])


def _rival(number: int, model: LinearModel, models: Sequence[LinearModel]) -> Rival:
    rival = Rival(number, model.formula, **{key: getattr(model.stats, key) for key in STATS})
    for against, other in sorted(enumerate(models, 1), key=lambda pair: -pair[1].stats.rank):
        if tests := nested_tests(other.analysis.fit, model.analysis.fit):
            classical, robust = tests
            return replace(
                rival, against=against, df=len(classical.space), f=classical.f,
                p_value=classical.p_value, robust_p_value=robust.p_value,
            )  # fmt: skip
    return rival


def _rows_digest(model: LinearModel) -> int:
    """Equal for models with the same response and weight at the same positions."""
    recipe = model.problem.design.recipe

    def of(block: Block) -> int:
        response = recipe.evaluate(recipe.response, block.rows) * block.root_weights + 0.0
        return int(mix(response.view(np.uint64) + mix(block.rows.positions.astype(np.uint64))).sum())

    return model.problem.design.fold(of) % 2**64
