"""The formulas and options that checks propose."""

from collections.abc import Iterable, Sequence

from regreport.diagnostics.missed_terms import MissedTerm
from regreport.formula.parsing import Formula
from regreport.inference.fit import Fit
from regreport.options import RULES
from regreport.results.checks import Remedy
from regreport.results.conclusions import Predictor, Row


def extended(fit: Fit, missed: Sequence[MissedTerm]) -> Remedy:
    return Remedy(with_terms(fit.problem.formula, missed) if missed else "")


def with_terms(formula: Formula, missed: Sequence[MissedTerm]) -> str:
    """The user's own text goes on as it is, unless a factor in it gives way to another."""
    replaced = {old: new for term in missed for old, new in term.replaces.items()}
    added = [text for term in missed for text in term.adds]
    if not replaced:
        return formula.followed_by("+", added)
    return formula.written(
        [*([replaced.get(f.text, f.text) for f in term] for term in formula.terms), *zip(added)]
    )


def without(fit: Fit, *variables: str) -> Remedy:
    formula, terms = fit.problem.formula, list(zip(fit.problem.formula.terms, fit.recipe.term_variables))
    kept = [[factor.text for factor in term] for term, used in terms if used.isdisjoint(variables)]
    if len(kept) == len(terms):
        return Remedy()
    if kept and formula.optional:  # `.` is shorter than what it stands for
        gone = (
            ":".join(factor.text for factor in term) for term, used in terms if not used.isdisjoint(variables)
        )
        return Remedy(formula.followed_by("-", gone))
    return Remedy(formula.written(kept))


def logged(fit: Fit) -> Remedy:
    response = fit.recipe.response
    if response.operation != "column" or fit.design.rows.account.columns[response.value].low <= 0:
        return Remedy()
    return Remedy(f"log({response.text}){fit.problem.formula.text.removeprefix(response.text)}")


def excluding(fit: Fit, rows: Iterable[Row]) -> Remedy:
    shown = RULES["exclude_rows"].clean("exclude_rows", [row.label for row in rows])
    every = sorted({*fit.options.exclude_rows, *shown}, key=lambda row: (isinstance(row, str), row))
    return Remedy(options={"exclude_rows": every} if shown else {})


def grouping(fit: Fit, predictors: Sequence[Predictor]) -> Remedy:
    """A group that is there already grows, as the later flag of one name replaces the earlier."""
    groups = [p.name for p in predictors if p.name in fit.options.groups]
    if len(predictors) < 2 or len(groups) > 1:
        return Remedy()
    title = groups[0] if groups else f"{predictors[0].name.replace('=', ' ')} group"
    return Remedy(options={"groups": {title: [variable for p in predictors for variable in p.variables]}})
