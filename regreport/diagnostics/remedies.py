"""The formulas and options that checks propose."""

from collections.abc import Iterable, Sequence

from regreport.inference.fit import Fit
from regreport.results.checks import Remedy
from regreport.results.conclusions import Predictor, Row


def extended(fit: Fit, change: str) -> Remedy:
    return Remedy(fit.recipe.formula + change if change else "")


def without(fit: Fit, variable: str) -> Remedy:
    recipe = fit.recipe
    terms = (term for term, used in zip(recipe.terms, recipe.term_variables) if variable in used)
    return extended(fit, "".join(f" - {recipe.spell(term)}" for term in terms))


def logged(fit: Fit) -> Remedy:
    response = fit.recipe.response
    if response.operation != "column" or fit.design.rows.account.columns[response.value].low <= 0:
        return Remedy()
    return Remedy(f"log({response.text}){fit.recipe.formula.removeprefix(response.text)}")


def excluding(fit: Fit, rows: Iterable[Row]) -> Remedy:
    numbers = {row.number for row in rows}
    return Remedy(options={"exclude_rows": sorted({*fit.options.exclude_rows, *numbers})} if numbers else {})


def grouping(fit: Fit, predictors: Sequence[Predictor]) -> Remedy:
    """A group that is there already grows, as the later flag of one name replaces the earlier."""
    groups = [p.name for p in predictors if p.name in fit.options.groups]
    if len(predictors) < 2 or len(groups) > 1:
        return Remedy()
    title = groups[0] if groups else f"{predictors[0].name.replace('=', ' ')} group"
    return Remedy(options={"groups": {title: [variable for p in predictors for variable in p.variables]}})
