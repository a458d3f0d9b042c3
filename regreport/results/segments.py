"""Segments side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from regreport.results.conclusions import Effect
from regreport.results.errors import Errors
from regreport.results.setting import Setting


@dataclass(frozen=True)
class SegmentRecord:
    name: str
    n: int
    r_squared: float
    lacks: dict[str, list[str]]  # for a category, the levels that have no rows here


@dataclass(frozen=True)
class SegmentEffect:
    name: str
    segment: str
    effect: float
    effect_low: float
    effect_high: float
    robust_p_value: float
    effect_unit: str
    in_percent: bool


@dataclass(frozen=True)
class Difference:
    """Whether a predictor's effect is the same in every segment. `stands_out` is furthest from the rest."""

    name: str
    differs: bool
    segments: int  # that could be compared
    robust_p_value: float
    adjusted_p_value: float
    stands_out: str


@dataclass(frozen=True)
class SideBySide:
    """One move of a variable, as each segment has it."""

    effects: Mapping[str, Effect]
    p_value: float  # that they are equal, with no allowance for other moves


@dataclass(frozen=True)
class Segmented:
    setting: Setting  # of all segments together
    by: str
    segments: Sequence[SegmentRecord]
    skipped: Mapping[str, str]  # segment: reason
    unassigned: int  # rows with no value of `by`
    errors: Errors  # of the tests
    moves: Mapping[str, Sequence[SideBySide]]  # one for an amount, and one for each level's contrast
    differences: Sequence[Difference]  # the clearest first
    in_shape: Sequence[str]  # curves whose clearest difference is not in their average effect

    def clearest(self, name: str) -> SideBySide:
        return min(self.moves[name], key=lambda move: move.p_value if move.p_value >= 0 else 2)
