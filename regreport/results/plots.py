"""The values that figures draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from regreport.arrays import Floats


class Points(NamedTuple):
    x: Floats
    y: Floats


@dataclass(frozen=True)
class Curve:
    """The average prediction, had every row taken each value in `grid`."""

    variable: str
    grid: Floats
    mean: Floats
    low: Floats
    high: Floats
    levels: Sequence[str] = ()  # of a category, whose grid is 0, 1, 2...
    is_date: bool = False
    is_logged: bool = False  # the model takes the variable's logarithm
    omitted: int = 0  # rarer levels that are not in `grid`
    label: str = ""  # the value of a second variable
    partial_residuals: Points | None = None


@dataclass(frozen=True)
class Interaction:
    by: str
    curves: Sequence[Curve]


@dataclass(frozen=True)
class Scatter:
    sample: Points
    extremes: Points | None = None  # of all rows, so that sampling hides none of them
    marked: Points | None = None
    labels: Sequence[str] = ()  # of the marked rows
    trend: Points | None = None


@dataclass(frozen=True)
class Quantiles:
    """Ordered residuals, and a band that holds the whole of a normal sample 95% of the time."""

    expected: Floats
    observed: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class ResidualPlots:
    residuals: Scatter
    quantiles: Quantiles
    scale_location: Scatter
    leverage: Scatter
    cooks_contours: Sequence[Points]  # at distances of 0.5 and 1, for positive residuals


@dataclass(frozen=True)
class Bins:
    """Means within groups of rows, in order of their predictions."""

    fitted: Floats
    observed: Floats
    errors: Floats  # of `observed`, if the model is right
    shares: Floats  # of the rows


@dataclass(frozen=True)
class OverTime:
    """Means within each period, or within stretches of periods where there are many."""

    name: str
    is_date: bool
    times: Floats
    observed: Floats
    fitted: Floats
    is_averaged: bool  # a point stands for several rows


@dataclass(frozen=True)
class Plots:
    effects: Sequence[Curve]
    interactions: Sequence[Interaction]
    observed: Scatter
    residuals: ResidualPlots | None  # a perfect fit has none
    descent: Points | None  # the loss above its minimum, by step
    over_time: OverTime | None
    calibration: Bins | None = None  # these stand for `observed` and `residuals`, where the family has a link
    binned: Bins | None = None


@dataclass(frozen=True)
class PenaltyPlots:
    strengths: Floats
    chosen: float
    names: Sequence[str]  # of the leading columns, largest first
    paths: Floats  # their standardised coefficients at each strength
    error: Floats  # on held-out rows
    error_margin: Floats
    held_out: Points
