"""What a baseline records about its data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnSketch:
    """A number or a date has moments, and a category has the count of each level."""

    kind: str
    mean: float | None = None
    sd: float | None = None
    kurtosis: float | None = None
    levels: dict[str, int] | None = None


@dataclass(frozen=True)
class NoiseSketch:
    sd: float  # at the mean weight
    error: float  # of the logarithm of its variance
    df: int


@dataclass(frozen=True)
class Sketch:
    digest: str  # blind to the order of the rows
    columns: dict[str, ColumnSketch]
    noise: NoiseSketch | None = None
