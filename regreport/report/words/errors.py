"""The kind of standard errors, in words."""

from regreport.report.formats import count, name
from regreport.results.errors import Errors


def describe_errors(errors: Errors) -> str:
    if errors.kind == "classical":
        return "classical errors"
    if errors.kind.startswith("HC"):
        return f"{errors.kind} robust errors"
    if errors.kind.startswith("CR"):
        also = f" and {errors.also_groups:,} of {name(errors.also_by)}" if errors.also_by else ""
        return (
            f"{errors.kind} errors over {count(errors.groups or 0, 'cluster')} of "
            f"{name(errors.by or '')}{also}"
        )
    along = (
        f"{count(errors.groups or 0, 'period')} of {name(errors.by)}" if errors.by else "the rows in order"
    )
    return f"Newey-West errors with {count(errors.lags or 0, 'lag')} over {along}"


def dependence(errors: Errors) -> str:
    """Why these errors were chosen unasked."""
    by = name(errors.by or "")
    if errors.is_clustered:
        found = f"Rows with the same {by}" + (
            f", or the same {name(errors.also_by)}," if errors.also_by else ""
        )
        return f"{found} depend on each other, so the verdicts use {describe_errors(errors)}."
    return f"Residuals are correlated along {by}, so the verdicts use {describe_errors(errors)}."
