"""What was missing among the predictors, and what came of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gap:
    name: str
    filled: int
    information_lost: float | None  # the share of its coefficients' variance that is due to all the gaps


@dataclass(frozen=True)
class Imputed:
    rows: int  # that have a gap
    draws: int
    columns: list[Gap]
    unit: str | None = None  # whose rows were filled alike


@dataclass(frozen=True)
class ChangedVerdict:
    name: str
    dropping: str
    keeping: str


@dataclass(frozen=True)
class IfKept:
    """What a written formula would have found, had its rows with gaps been kept."""

    n: int
    changes: list[ChangedVerdict]
