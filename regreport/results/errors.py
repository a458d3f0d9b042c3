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

    @property
    def is_conventional(self) -> bool:
        """These are asked for to reproduce other programs, so they get those programs' tests."""
        return self.kind in ("HC0", "HC1", "CR0", "CR1")

    @property
    def is_clustered(self) -> bool:
        return self.kind.startswith("CR")
