"""What each check found. A kind of check is a subclass, with the fields that its sentence needs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from regreport.results.conclusions import Predictor, Row

Status = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Remedy:
    """Another formula or other options, with which the finding would go away."""

    formula: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.formula or self.options)


@dataclass(frozen=True)
class Check:
    name: ClassVar[str]
    title: ClassVar[str]
    needs_residuals: ClassVar[bool] = True  # so that a perfect fit cannot be checked
    can_change_the_answer: ClassVar[bool] = True  # otherwise the verdicts and intervals already allow for it

    status: Status = "ok"
    statistic: float = math.nan
    p_value: float = math.nan
    size: float = math.nan
    variables: tuple[str, ...] = ()
    remedy: Remedy = field(default_factory=Remedy)


@dataclass(frozen=True)
class _MissedTerms(Check):
    """Statistic: the robust F of the best term. Size: the R² that it would add."""

    found: Sequence[tuple[str, ...]] = ()  # the variables of each
    share: float = 0.0  # of the remaining error, that the best would remove
    is_further: bool = False  # it is measured over a term that the other check found


@dataclass(frozen=True)
class Curvature(_MissedTerms):
    name, title = "curvature", "Curvature"


@dataclass(frozen=True)
class Interactions(_MissedTerms):
    name, title = "interactions", "Interactions"


@dataclass(frozen=True)
class UnequalVariance(Check):
    """Statistic: Breusch-Pagan, in Koenker's form. Size: the noisiest third's noise over the quietest's."""

    name, title = "unequal_variance", "Unequal variance"
    can_change_the_answer = False
    drivers: Sequence[str | None] = ()  # variables, and None for the prediction
    error_ratio: float = math.nan  # the largest robust error over its classical one
    beside_misfit: bool = False


@dataclass(frozen=True)
class HeavyTails(Check):
    """Statistic: excess kurtosis. Size: the share of residuals beyond the normal's central 99%."""

    name, title = "heavy_tails", "Heavy tails"
    can_change_the_answer = False
    skew: int = 0  # 1 to the right, and -1 to the left


@dataclass(frozen=True)
class SerialCorrelation(Check):
    """Statistic: Durbin-Watson. Size: the correlation of each residual with the one above it."""

    name, title = "serial_correlation", "Serial correlation"


@dataclass(frozen=True)
class SharedTime(Check):
    """Statistic and size: the predictors whose effects change once the trend and seasons are allowed for."""

    name, title = "shared_time", "Shared trend or season"
    can_change_the_answer = False


@dataclass(frozen=True)
class Outliers(Check):
    """Statistic: the largest studentised residual. Size: the outliers' share of the squared error."""

    name, title = "outliers", "Outliers"
    rows: Sequence[Row] = ()
    has_more: bool = False  # than are listed


@dataclass(frozen=True)
class InfluentialRows(Check):
    """Statistic: the largest Cook's distance. Size: the number of verdicts that rest on a few rows."""

    name, title = "influential_rows", "Influential rows"
    far: Sequence[Row] = ()
    lone: int = 0


@dataclass(frozen=True)
class Collinearity(Check):
    """Statistic: the largest centred inflation factor. Size: how much wider it makes that interval."""

    name, title, needs_residuals = "collinearity", "Collinearity", False
    can_change_the_answer = False
    worst: Predictor | None = None
    redundant: int = 0


@dataclass(frozen=True)
class Overfitting(Check):
    """Statistic: rows per coefficient. Size: the R² that is lost on rows left out."""

    name, title, needs_residuals = "overfitting", "Overfitting", False


@dataclass(frozen=True)
class DroppedRows(Check):
    """Statistic: rows dropped. Size: their share of the table."""

    name, title, needs_residuals = "dropped_rows", "Dropped rows", False


@dataclass(frozen=True)
class Leakage(Check):
    """Statistic and size: the highest R² of one predictor alone."""

    name, title, needs_residuals = "leakage", "Near copy of the response", False


@dataclass(frozen=True)
class Calibration(Check):
    """Statistic: Hosmer and Lemeshow's. Size: the mean gap in tenths of the rows, over the mean response."""

    name, title = "calibration", "Calibration"
    fitted: float = math.nan  # in the tenth with the clearest gap
    observed: float = math.nan


@dataclass(frozen=True)
class Overdispersion(Check):
    """Statistic: Pearson's dispersion. Size: how many times too small the classical errors are."""

    name, title = "overdispersion", "Overdispersion"
    can_change_the_answer = False


@dataclass(frozen=True)
class FewEvents(Check):
    """Statistic: the events or, if they are fewer, the other rows. Size: how many for each coefficient."""

    name, title = "few_events", "Too few events"


@dataclass(frozen=True)
class Separation(Check):
    """Statistic: the columns that predict some rows without fail."""

    name, title = "separation", "Perfect prediction"
    levels: Sequence[tuple[str, str, bool]] = ()  # a variable, its level, and whether all there are events


@dataclass(frozen=True)
class CountResponse(Check):
    """Statistic: the share of negative predictions. Size: the share of squared error that Poisson removes."""

    name, title, needs_residuals = "count_response", "A count as the response", False


def kinds(base: type[Check] = Check) -> dict[str, type[Check]]:
    """By name, which is all that a saved model keeps of a check's kind."""
    own = {base.name: base} if "name" in vars(base) else {}
    return own | {name: kind for below in base.__subclasses__() for name, kind in kinds(below).items()}
