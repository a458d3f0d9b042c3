"""What a baseline records about its data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnSketch:
    """A number or a date has moments and quantiles, and a category has the count of each level."""

    kind: str
    mean: float | None = None
    sd: float | None = None
    kurtosis: float | None = None
    levels: dict[str, int] | None = None
    tenths: list[float] | None = None  # the middle of each tenth of a predictor's sorted values
    span: list[float] | None = None  # the two values between which its effect is told


@dataclass(frozen=True)
class NoiseSketch:
    sd: float  # at the mean weight
    error: float  # of the logarithm of its variance
    df: int


@dataclass(frozen=True)
class Repeats:
    """Of rows that are alike in every column that the model uses. Large data is sampled."""

    rows: int  # that were looked at
    distinct: int
    copies: int  # every row comes a multiple of this many times

    @property
    def share(self) -> float:
        return 1 - self.distinct / self.rows if self.rows else 0.0


@dataclass(frozen=True)
class Sketch:
    digest: str  # blind to the order of the rows
    columns: dict[str, ColumnSketch]
    noise: NoiseSketch | None = None
    repeats: Repeats | None = None  # version 1 has none, and no quantiles
