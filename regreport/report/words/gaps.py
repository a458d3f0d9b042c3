"""Gaps in the predictors, in words."""

from regreport.errors import listing
from regreport.report.formats import count, name, names
from regreport.results.gaps import IfKept, Imputed

MOST_NAMED = 3


def tell_imputed(imputed: Imputed) -> str:
    columns = names([gap.name for gap in imputed.columns], MOST_NAMED)
    return (
        f"Gaps in {columns} were imputed {imputed.draws} times, which kept {count(imputed.rows, 'row')}. "
        "Intervals and verdicts allow for that."
    )


def explain_imputation(imputed: Imputed) -> str:
    unit = f", allowing for what rows of one {name(imputed.unit)} share" if imputed.unit else ""
    return (
        f"Each gap was drawn {imputed.draws} times from the other predictors and the response{unit}, and the "
        "fits were pooled by Rubin's rules. The response was never imputed. This assumes that, given the "
        "rest of its row, a value's being missing says nothing about it. Residuals, checks and the "
        "cross-check use the first completed table."
    )


def tell_if_kept(found: IfKept) -> str:
    changes = (f"{name(c.name)} from “{c.dropping}” to “{c.keeping}”" for c in found.changes)
    return (
        f"With their gaps imputed there are {count(found.n, 'row')}, which moves "
        f"{listing(changes, most=MOST_NAMED, mark='')}."
    )
