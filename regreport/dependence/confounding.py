"""Whether an effect is more than a shared trend, a shared season, or two series that both wander."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.dependence.choice import choose_errors
from regreport.dependence.periods import time_of
from regreport.dependence.refits import (
    Effect,
    Predictors,
    absorbing_periods,
    effects,
    period_keys,
    within_periods,
)
from regreport.dependence.series import ALPHA, Finding, Series, along_series
from regreport.design.matrices import Block
from regreport.distributions import f_p_value
from regreport.engine.summaries import Span, Totals
from regreport.errors import RegreportError
from regreport.fitting.quality import Solved
from regreport.reading.calendars import Calendar, named_part
from regreport.results.errors import Errors
from regreport.results.structure import Season, Structure, Time
from regreport.tolerances import SLACK

MOST_CELLS = 4_000_000  # periods times columns; a longer series is judged by its latest stretch
SEASON_COLUMNS = 30  # that each season adds, near enough
WITHIN = 0.05  # of a column's variance, for it to be judged within periods
WANDERING_CAUTION = 2.0  # with 1, a walk mattered beside some real series 10% of the time
REVERSED_CAUTION = 5.0  # for an effect whose sign the model itself contradicts
FULL_PERIOD = 20  # rows, from which the degree of freedom that its mean takes does not count


@dataclass(frozen=True)
class TimeCheck:
    """A predictor's effect in the fit that allows for time."""

    cause: Literal["time", "season"]  # what it is entangled with, if it fails
    effect: Effect
    reverses: bool  # the estimate has the other sign than in the model
    caution: float  # times its p-value, where it shows an effect that time hides from the model's own test
    within_periods: bool = False  # the fit has an effect for each period, and not a trend
    seasons: tuple[Season, ...] = ()  # that the fit allows for

    def verdict_p_value(self, robust_p_value: float) -> float:
        """The p-value on which the verdict rests, given the model's own."""
        if self.reverses:
            return 1.0 if self.caution == np.inf else min(REVERSED_CAUTION * self.effect.p_value, 1.0)
        both = max(robust_p_value, self.effect.p_value)
        return both if self.caution == np.inf else min(both, self.caution * self.effect.p_value)


class Periods(NamedTuple):
    """Sums of the shifted and weighted columns, the response last."""

    times: Floats
    sums: Floats
    rows: Floats
    squares: Floats  # over all periods

    @property
    def means(self) -> Floats:
        return np.asarray(self.sums / self.sums[0])


def confounded_by_time(solved: Solved, structure: Structure, predictors: Predictors) -> dict[str, TimeCheck]:
    """A check for each predictor that time could confound. The others' own tests stand.

    `predictors` gives each one's design columns.
    """
    if not structure.time or not structure.periods or not solved.quality.deviance:
        return {}
    rows, time = solved.design.rows, structure.time

    def is_time(name: str) -> bool:
        is_date = name in rows.readings and rows.readings[name].kind == "date"
        return is_date or name in time.columns or named_part(name) in ("year", "quarter", "month")

    if time.name in structure.absorbed:
        return {}
    asked = {name: columns for name, columns in predictors.items() if not is_time(name)}
    if not asked:
        return {}
    calendar = time_of(rows, time)
    periods, is_whole = _by_period(solved, calendar, structure)
    columns = solved.solution.kept[solved.solution.kept > 0]
    if periods.rows.mean() < 2 or not is_whole:
        findings = _on_means(solved, periods, time, structure.seasons, columns, asked)
        return {name: _of_series(solved, asked[name], finding) for name, finding in findings.items()}

    total = periods.squares - np.square(periods.sums.sum(axis=1)) / periods.sums[0].sum()
    within = periods.squares - (periods.sums * periods.means).sum(axis=1)
    varies = within > WITHIN * total
    inside = {name: own for name, own in asked.items() if varies[list(own)].any()}
    common = {name: own for name, own in asked.items() if name not in inside}
    has_shocks = _periods_differ(solved, structure, periods, total[-1], within[-1])
    on_means = partial(_on_means, solved, periods, time, structure.seasons)
    findings = on_means(columns[~varies[columns]], common, has_shocks)
    if structure.serial:  # with few units, each one's own wandering survives the periods' effects
        findings |= {name: f for name, f in on_means(columns, inside).items() if f.wanders and not f.is_plain}
    checks = {name: _of_series(solved, asked[name], finding) for name, finding in findings.items()}
    inside = {name: own for name, own in inside.items() if name not in checks}
    if inside and has_shocks:
        if solved.solution.absorbed:
            try:
                refit = absorbing_periods(solved, calendar)
            except RegreportError:  # the periods leave nothing to fit
                return checks
            # In an unbalanced panel, a column that all units share differs between them once it is centred.
            shared = {
                name: own for name, own in inside.items() if not refit.solution.is_kept[list(own)].any()
            }
            lost = columns[~refit.solution.is_kept[columns]]
            for name, finding in on_means(lost, shared, has_shocks).items():
                checks[name] = _of_series(solved, shared[name], finding)
        else:
            means = periods.means + solved.design.encode.shift[:, None]
            refit = within_periods(solved.design, calendar, periods.times, means, within > SLACK * total)
        for name, effect in effects(refit, _errors_within(structure, time, periods), inside).items():
            reverses = _reverses(solved, inside[name], effect)
            checks[name] = TimeCheck("time", effect, reverses, caution=1.0, within_periods=True)
    return checks


def _by_period(solved: Solved, calendar: Calendar, structure: Structure) -> tuple[Periods, bool]:
    """With whether all the periods are there."""
    design, start = solved.design, -np.inf
    width = len(design.encode.shift) + SEASON_COLUMNS * len(structure.seasons)
    if (share := MOST_CELLS / ((structure.periods or 1) * width)) < 1:
        span = design.rows.stream.fold(lambda chunk: Span.of(calendar(chunk)))
        start = span.high - share * (span.high - span.low)

    def of(block: Block) -> tuple[Totals | None, Floats]:
        times = period_keys(calendar, block.rows)
        if not (late := times >= start).any():
            return None, np.zeros(len(block.z))
        z, weights = block.z[:, late], block.root_weights[late]
        return Totals.of(times[late], np.vstack([z * weights, np.ones(len(weights))])), np.vecdot(z, z)

    totals, squares = design.fold(of)
    assert totals is not None  # the last period is always among them
    times, sums = totals.compact()
    return Periods(times, sums[:-1], sums[-1], squares), share >= 1


def _periods_differ(
    solved: Solved, structure: Structure, periods: Periods, total: float, within: float
) -> bool:
    """Whether the response or the residuals differ between periods, and the model has no effects for them."""
    count, rest = len(periods.times), solved.solution.n - len(periods.times)
    deviance = solved.quality.deviance
    sums = solved.solution.to_residual @ periods.sums
    left = float(sums @ (sums / periods.sums[0]))
    if count < 2 or left < SLACK * deviance:
        return False
    if structure.is_panel and structure.clustered:
        return True  # the differences between units would mask those between periods
    shares = ((total - within, within), (left, deviance - left))
    return any(b <= 0 or f_p_value(a / b * rest / (count - 1), count - 1, rest) < ALPHA for a, b in shares)


def _errors_within(structure: Structure, time: Time, periods: Periods) -> Errors:
    if structure.clustered:
        return Errors("CR3", structure.unit)
    errors = choose_errors(structure)
    is_thin = periods.rows.mean() < FULL_PERIOD and np.isfinite(periods.times[-1])
    return Errors("CR3", time.name) if is_thin and not structure.serial else errors


def _on_means(
    solved: Solved,
    periods: Periods,
    time: Time,
    seasons: Sequence[Season],
    columns: Ints,
    asked: Predictors,
    has_shocks: bool = False,
) -> dict[str, Finding]:
    """Along the periods' means. Columns other than these keep the slopes that the model gave them."""
    dated = np.isfinite(periods.times)
    means, roots = periods.means[:, dated], np.sqrt(periods.sums[0] / periods.rows)[dated]
    slopes = solved.solution.slopes.copy()
    slopes[columns] = 0.0
    x, y = means[columns] * roots, (means[-1] - slopes @ means) * roots
    places = {name: np.flatnonzero(np.isin(columns, own)) for name, own in asked.items()}
    return along_series(Series(periods.times[dated], time.scale, roots, x, y, has_shocks), seasons, places)


def _of_series(solved: Solved, columns: Sequence[int], finding: Finding) -> TimeCheck:
    effect = finding.effect if len(columns) == 1 else finding.effect._replace(estimate=np.nan)
    # A plain series has no refit, and its test of a walk does not allow for uneven noise.
    caution = np.inf if finding.is_plain else WANDERING_CAUTION if finding.wanders else 1.0
    return TimeCheck(
        "season" if finding.is_seasonal else "time",
        effect,
        _reverses(solved, columns, effect),
        caution=caution,
        seasons=finding.seasons,
    )


def _reverses(solved: Solved, columns: Sequence[int], effect: Effect) -> bool:
    return bool(effect.estimate * solved.solution.estimates[columns[0]] < 0)
