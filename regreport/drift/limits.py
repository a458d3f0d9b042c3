"""How far the noise, the fit and each column of new data may move by chance, or without being material."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import bdtrc, ndtri, stdtrit

from regreport.design.recipe import Recipe
from regreport.results.checks import HeavyTails
from regreport.results.sketch import ColumnSketch, NoiseSketch, Repeats, Sketch
from regreport.results.statistics import Stats
from regreport.results.summary import InferentialSummary

# The false alarms that each family of comparisons may raise, in all well under 2%.
SHIFT_ALPHA = 0.006
OTHER_ALPHA = 0.001
SUSPECT_ALPHA = 0.05  # for the effects of a column whose own values have moved beyond chance
NOISE_FACTOR = 1.1
R_SQUARED_LOSS = 0.05
SCALE_FACTOR = 1.5
MEAN_SHIFT = 3
DROPPED_RISE = 0.05
REPEATS_RISE = 0.05
MOSTLY_REPEATS = 0.45  # between the 37% of rows drawn with replacement and the 50% of a file loaded twice
ROWS_FACTOR = 1.5


@dataclass(frozen=True)
class Side:
    """What both a baseline and a fresh model can say of themselves."""

    stats: Stats
    columns: Mapping[str, ColumnSketch]
    noise: NoiseSketch
    kurtosis: float  # of the residuals
    independent: float  # rows' worth of information on a column, were it constant within clusters
    repeats: Repeats | None
    overlaps: Mapping[str, float]  # Fisher's z of each predictor's correlation with the rest

    @classmethod
    def of(cls, summary: InferentialSummary, sketch: Sketch, recipe: Recipe) -> "Side":
        errors = summary.errors
        excess = next((check.statistic for check in summary.checks if check.name == HeavyTails.name), 0.0)
        independent = (errors.groups or summary.stats.df_resid) / ((errors.lags or 0) / 2 + 1)
        # The scale of weights, clusters and time is no matter.
        columns = {name: sketch.columns[name] for name in (*recipe.response.columns, *recipe.variables)}
        assert sketch.noise
        overlaps = {p.name: math.acosh(max(p.vif, 1) ** 0.5) for p in summary.predictors}
        return cls(
            summary.stats, columns, sketch.noise, max(3.0, 3 + excess), independent, sketch.repeats, overlaps
        )

    @property
    def dropped_share(self) -> float:
        return self.stats.n_dropped / (self.stats.n + self.stats.n_dropped)


class LevelChange(NamedTuple):
    """A level that only one side has."""

    column: str
    level: str
    before: int
    after: int
    beyond_chance: bool


@dataclass(frozen=True)
class Limits:
    old: Side
    new: Side

    @property
    def noise_factor(self) -> float:
        old, new = self.old.noise, self.new.noise
        reach = -stdtrit(old.df + new.df, OTHER_ALPHA) * math.hypot(old.error, new.error) / 2
        return max(math.exp(min(reach, 100)), NOISE_FACTOR)

    @property
    def least_r_squared(self) -> float:
        sides, was = (self.old, self.new), self.old.stats.adj_r_squared
        heaviest = max(
            3 if c.kurtosis is None else c.kurtosis for side in sides for c in side.columns.values()
        )
        factor = self._variance_factor(max(side.kurtosis for side in sides) + heaviest - 1)
        return min(was - R_SQUARED_LOSS, 1 - (1 - was) * factor)

    @property
    def drops_more_rows(self) -> bool:
        (lost, total), (now_lost, now_total) = (
            (side.stats.n_dropped, side.stats.n + side.stats.n_dropped) for side in (self.old, self.new)
        )
        chance = bdtrc(now_lost - 1, lost + now_lost, now_total / (total + now_total)) if now_lost else 1.0
        return bool(chance < OTHER_ALPHA and self.new.dropped_share - self.old.dropped_share >= DROPPED_RISE)

    @property
    def growth(self) -> float:
        return self.new.stats.n / self.old.stats.n

    @property
    def is_copied(self) -> bool:
        """Every row comes twice, say. By chance, each distinct row would at best have even odds of that."""
        old, new = self.old.repeats, self.new.repeats
        return bool(new and new.copies > (old.copies if old else 1) and 0.5**new.distinct < OTHER_ALPHA)

    @property
    def repeats_more(self) -> bool:
        """Rows of few distinct values repeat by nature, at most in proportion to how many there are."""
        old, new = self.old.repeats, self.new.repeats
        if not (old and new and old.rows):
            return False
        alike = old.rows - old.distinct + 1
        most = (alike - ndtri(OTHER_ALPHA) * math.sqrt(2 * alike)) / old.rows * max(self.growth, 1)
        return bool(new.share > most + REPEATS_RISE)

    @property
    def is_padded(self) -> bool:
        """The repeats add to the rows, or are half of them. Otherwise this may be a bootstrap sample."""
        share = self.new.repeats.share if self.new.repeats else 0.0
        return self.repeats_more and (self.growth > 1 + REPEATS_RISE or share > MOSTLY_REPEATS)

    @property
    def columns(self) -> list[tuple[str, ColumnSketch, ColumnSketch]]:
        return [
            (name, was, self.new.columns[name])
            for name, was in self.old.columns.items()
            if name in self.new.columns
        ]

    def level_changes(self, name: str) -> Iterator[LevelChange]:
        share = self.new.stats.n / (self.old.stats.n + self.new.stats.n)
        levels = sum(len({*(was.levels or ()), *(now.levels or ())}) for _, was, now in self.columns)
        was, now = self.old.columns[name].levels or {}, self.new.columns[name].levels or {}
        for level in sorted(was.keys() ^ now.keys()):
            before, after = was.get(level, 0), now.get(level, 0)
            chance = (1 - share) ** before * share**after  # that all its rows fell on one side
            yield LevelChange(name, level, before, after, chance < OTHER_ALPHA / levels)

    def spread_factor(self, was: ColumnSketch, now: ColumnSketch) -> float:
        kurtosis = max(was.kurtosis or 0, now.kurtosis or 0)
        return max(math.sqrt(self._variance_factor(kurtosis, 2 * len(self.columns))), SCALE_FACTOR)

    def has_moved(self, name: str) -> bool:
        """Whether the column's mean, any level's share or its overlap with the rest differs beyond chance."""
        was, now = self.old.columns.get(name), self.new.columns.get(name)
        if not (was and now):
            return False
        gaps = [((now.mean or 0) - (was.mean or 0), max(was.sd or 0, now.sd or 0))]
        gaps.append((self.new.overlaps.get(name, math.nan) - self.old.overlaps.get(name, math.nan), 1.0))
        for level, rows in (was.levels or {}).items():
            before, after = rows / self.old.stats.n, (now.levels or {}).get(level, 0) / self.new.stats.n
            gaps.append((after - before, math.sqrt(max(before * (1 - before), after * (1 - after)))))
        reach = -ndtri(OTHER_ALPHA / 2 / len(gaps) / len(self.old.columns))
        reach *= math.sqrt(1 / self.old.independent + 1 / self.new.independent)
        return any(sd and abs(gap) > reach * sd for gap, sd in gaps)

    def may_vanish(self, column: ColumnSketch) -> bool:
        """A rare flag can be absent by chance."""
        return (column.kurtosis or 0) > self.new.independent / 10

    def _variance_factor(self, kurtosis: float, tests: int = 1) -> float:
        """By which a variance could differ by chance, for data of this kurtosis."""
        error = math.sqrt(max(kurtosis - 1, 0) * (1 / self.old.independent + 1 / self.new.independent))
        return math.exp(min(-ndtri(OTHER_ALPHA / tests) * error, 100))
