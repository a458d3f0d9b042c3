"""What a model shows of each predictor, before it is put into words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from regreport.results.absorption import Absorption
from regreport.results.errors import Errors
from regreport.results.setting import Setting
from regreport.results.statistics import LikelihoodStats, Stats
from regreport.results.structure import Structure

Verdict = Literal["matters", "small", "entangled", "unclear"]
# With a `focus` the rest are controls. A block, such as a unit's own dummy, is there only to soak up noise.
Role = Literal["", "focus", "control", "block"]
Cause = Literal["time", "season"]
# A `straight` effect is the same per unit everywhere, and a `logged` one per doubling. A `flag` is 0 or 1.
Form = Literal["straight", "logged", "flag", "curved"]

MATERIAL = 0.2  # of an effect, for time to have changed it


@dataclass(frozen=True)
class Row:
    number: int  # from 1, below the header
    label: str  # its number, or its label in the caller's frame


@dataclass(frozen=True)
class Turn:
    """Where a curve starts, turns or ends."""

    at: str
    change: float  # since the turn before


@dataclass(frozen=True)
class Effect:
    """From `start` to `end`, averaged over the other variables as they are in the data."""

    variable: str
    start: str
    end: str
    distance: float  # from start to end; missing between levels
    change: float
    low: float
    high: float
    p_value: float
    form: Form = "curved"
    log_distance: float = math.nan  # between the natural logarithms of start and end
    turns: tuple[Turn, ...] = ()  # if it goes both up and down
    companions: tuple[str, ...] = ()  # that move with the variable, as they do in the data
    opposed: tuple[str, ...] = ()  # those of them that fall as it rises
    slope: tuple[float, ...] = ()  # of a chance, per unit and averaged over the rows, with its interval

    @property
    def between_levels(self) -> bool:
        return not self.distance > 0

    @property
    def is_known(self) -> bool:
        return math.isfinite(self.change)


@dataclass(frozen=True)
class Removal:
    """The few rows, or the one unit, that a verdict may rest on, and what becomes of it without them."""

    rows: tuple[Row, ...] = ()
    survives: bool = True
    p_value: float = math.nan  # without them, if the verdict was in doubt
    is_unit: bool = False  # a whole unit was left out: the one with this label, or else the one with that row
    unit: str = ""


@dataclass(frozen=True)
class AfterTime:
    """What becomes of an effect once the trend and the seasons are allowed for."""

    cause: Cause
    is_confounded: bool  # it seemed to matter, and does not
    effect: Effect | None = None  # where it does matter, but the model's own estimate would mislead


@dataclass(frozen=True)
class Predictor:
    """A variable, or a group that the user named, with all its transforms and interactions."""

    name: str
    variables: tuple[str, ...]
    role: Role
    verdict: Verdict
    classical_verdict: Verdict
    df: int
    robust_df: float  # the denominator's, in its test
    p_value: float
    adjusted_p_value: float
    detected: bool
    effect: Effect | None
    size: float  # the standard deviation of its contribution, over the response's
    size_high: float
    shapley_r2: float
    adjusted_shapley_r2: float
    unique_r2: float
    alone_r2: float
    rank_low: int
    rank_high: int
    inflation: float
    partners: tuple[str, ...]
    removal: Removal
    thin_levels: tuple[str, ...]  # levels of under five rows, where the verdict rests on them
    after_time: AfterTime | None = None

    @property
    def confound(self) -> Cause | None:
        return self.after_time.cause if self.after_time and self.after_time.is_confounded else None

    @property
    def effect_after_time(self) -> Effect | None:
        return self.after_time.effect if self.after_time else None

    @property
    def overstatement(self) -> float:
        """The model's own effect, over the one that allows for time."""
        return self.effect.change / after.change if self.effect and (after := self.effect_after_time) else 1.0

    @property
    def keeps_its_size(self) -> bool:
        return 1 - MATERIAL < self.overstatement < 1 / (1 - MATERIAL)

    @property
    def known_effect(self) -> Effect | None:
        """The effect, unless it cannot be estimated."""
        return self.effect if self.effect and self.effect.is_known else None


@dataclass(frozen=True)
class PredictorSet:
    """Predictors that matter together, though none of them can be singled out."""

    members: tuple[str, ...]
    adjusted_p_value: float
    shapley_r2: float
    adjusted_shapley_r2: float
    effect: Effect | None
    is_alike: bool  # its members are correlated; otherwise they are merely all that there is


@dataclass(frozen=True)
class Moderation:
    """An interaction that was detected: one variable's effect at each value of the others."""

    variable: str
    by: tuple[str, ...]
    is_firm: bool  # the robust test detects it
    effects: Mapping[tuple[str, ...], Effect]


@dataclass(frozen=True)
class Step:
    """An effect in a model with only some of the controls."""

    added: tuple[str, ...]  # since the step before
    effect: Effect


@dataclass(frozen=True)
class Computed:
    """A response that is, but for rounding, a sum or a product of other columns."""

    weights: Mapping[str, float]  # or powers
    is_product: bool
    is_plain: bool  # no constant is added, or multiplies it


@dataclass(frozen=True)
class InLogs:
    """What the same model finds in logarithms, and a skewed response hides from this one."""

    formula: str
    clear: Sequence[str]


@dataclass(frozen=True)
class Ranking:
    predictors: Sequence[Predictor]  # most important first
    sets: Sequence[PredictorSet]
    contrasts: Sequence[Effect]
    share_error: float

    def findings(self, among: Sequence[Predictor]) -> list[Predictor | PredictorSet]:
        """What matters, alone or together, most important first."""
        alone = [predictor for predictor in among if predictor.verdict == "matters"]
        found: list[Predictor | PredictorSet] = [*alone, *self.sets]
        return sorted(found, key=lambda finding: -finding.adjusted_shapley_r2)


@dataclass(frozen=True)
class Conclusions:
    setting: Setting
    stats: Stats
    errors: Errors
    structure: Structure
    ranking: Ranking
    response_sd: float
    spans_constant: bool  # otherwise R² is measured about zero
    moderations: Sequence[Moderation]
    adjustments: Mapping[str, Sequence[Step]]  # for each predictor in focus, from its raw effect on
    computed: Computed | None
    left_out: str | None = None  # the unit, if left-out errors leave out whole units
    likelihood: LikelihoodStats | None = None
    absorption: Absorption | None = None
    in_logs: InLogs | None = None

    def is_swallowed(self, predictor: Predictor) -> bool:
        """Whether absorbed effects leave nothing of it."""
        swallowed = self.absorption.swallowed if self.absorption else ()
        return not predictor.df and set(predictor.variables) <= set(swallowed)
