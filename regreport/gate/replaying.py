"""Whatever was chosen unasked for the baseline is replayed, so that a near tie cannot fail a build."""

from dataclasses import replace

from regreport.api import fit_source
from regreport.formula.functions import Functions
from regreport.formula.parsing import is_bare, parse_formula
from regreport.gate.config import Gate
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.models.penalised import PenalisedModel
from regreport.options import NAMES, Options
from regreport.results.summary import InferentialSummary
from regreport.sources.opening import Source, open_source

CHOOSE_ERRORS = ("robust", "cluster", "time", "lags", "auto_cluster", "auto_time")


def refit(gate: Gate, before: LoadedModel | None, functions: Functions) -> LinearModel | PenalisedModel:
    options = replayed(gate.asked, as_chosen(before)) if before else gate.asked
    source, formula, told = open_source(gate.data, options), gate.formula, None
    if before and isinstance(summary := before.summary(), InferentialSummary):
        if is_bare(formula, source.first.names) and _same_response(formula, before, source):
            formula = before.formula
        if all(getattr(before.options, name) == getattr(options, name) for name in CHOOSE_ERRORS):
            told = summary.structure
    return fit_source(formula, source, functions, gate.weights, told)


def replayed(asked: Options, earlier: Options) -> Options:
    """Any option that is left at `auto` takes the value that the baseline records for it."""
    left = [name for name in NAMES if getattr(asked, name) == "auto"]
    is_least_squares = asked.penalty or asked.solver != "direct"
    return replace(
        asked, **{n: getattr(earlier, n) for n in left if not (n == "family" and is_least_squares)}
    )


def as_chosen(model: LoadedModel | LinearModel | PenalisedModel) -> Options:
    return replace(model.options, family=model.recipe.family)


def _same_response(bare: str, before: LoadedModel, source: Source) -> bool:
    recipe = before.rule.encode.recipe
    asked = parse_formula(bare, source.first.names, recipe.evaluate.functions, ()).response
    return asked.text.casefold() == recipe.response.text.casefold()
