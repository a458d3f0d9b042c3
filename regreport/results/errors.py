"""The kind of standard errors that a model uses."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Errors:
    """Which standard errors the robust columns hold."""

    kind: str  # classical, HC0 to HC3, CR0 to CR3, or Newey-West
    by: str | None = None  # the column of clusters or of time
    groups: int | None = None  # clusters or periods
    lags: int | None = None
    automatic: bool = False  # `by` was found, not asked for
    also_by: str | None = None  # the second column of two-way clusters
    also_groups: int | None = None
