"""Whether an effect is more than a shared trend, a shared season, or two series that both wander."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.kinds import make_sandwich
from regreport.covariance.significance import test_spaces
from regreport.dependence import refits
from regreport.dependence.choice import choose_errors
from regreport.dependence.periods import time_of
from regreport.dependence.seasons import season_columns
from regreport.design.matrices import Block
from regreport.distributions import f_p_value
from regreport.engine.summaries import Span, Totals
from regreport.fitting.quality import Solved
from regreport.fitting.spaces import unique_space
from regreport.reading.calendars import Calendar, named_part
from regreport.results.errors import Errors
from regreport.results.structure import Season, Structure, Time
from regreport.tolerances import SLACK

ALPHA = 0.01  # for a trend, a season or period effects to be allowed for
FEWEST_SPARE = 5  # periods beyond the coefficients
MOST_CELLS = 4_000_000  # periods times columns; a longer series is judged by its latest stretch
SEASONAL_COLUMNS = 100  # at most, near enough
WITHIN = 0.05  # of a column's variance, for it to be judged within periods
FULL_PERIOD = 20  # rows, from which the degrees of freedom that its mean takes do not count
SEASONAL = 0.1  # of a predictor's variance about its trend, for the season to be named as the cause
DETERMINED = 1e-3  # a predictor with less of its variance left is itself the trend or the season

Predictors = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class TimeCheck:
    """A predictor's effect in the fit that allows for time."""

    cause: Literal["time", "season"]  # what it is entangled with, if it fails
    p_value: float
    estimate: float  # if it has one column
    reverses: bool  # the estimate has the other sign than in the model
    seasons: tuple[Season, ...] = ()  # that were allowed for
    decides: bool = False  # the model leaves out a season, which can hide an effect as well as feign one

    def verdict_p_value(self, robust_p_value: float) -> float:
        """The p-value on which the verdict rests, given the model's own."""
        if self.decides and not (self.reverses and robust_p_value < self.p_value):
            return self.p_value
        return 1.0 if self.reverses else max(robust_p_value, self.p_value)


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

    asked = {name: columns for name, columns in predictors.items() if not is_time(name)}
    if not asked:
        return {}
    calendar = time_of(rows, time)
    periods, is_whole = _by_period(solved, calendar, structure.periods)
    columns = solved.solution.kept[solved.solution.kept > 0]
    if periods.rows.mean() < 2 or not is_whole:
        return _along_series(solved, periods, time, structure.seasons, columns, asked)
    total = periods.squares - np.square(periods.sums.sum(axis=1)) / periods.sums[0].sum()
    within = periods.squares - (periods.sums * periods.means).sum(axis=1)
    varies = within > WITHIN * total
    inside = {name: own for name, own in asked.items() if varies[list(own)].any()}
    common = {name: own for name, own in asked.items() if name not in inside}
    found = _along_series(solved, periods, time, structure.seasons, columns[~varies[columns]], common)
    if inside and _periods_differ(solved, periods, total[-1], within[-1]):
        means = periods.means + solved.design.encode.shift[:, None]
        refit = refits.within_periods(solved.design, calendar, periods.times, means, within > SLACK * total)
        for name, result in _effects(refit, [_errors_within(structure, time, periods)], inside).items():
            found[name] = TimeCheck("time", *result, _reverses(solved, inside[name], result[1]))
    return found


def _by_period(solved: Solved, calendar: Calendar, count: int) -> tuple[Periods, bool]:
    design, start = solved.design, -np.inf
    share = MOST_CELLS / (count * (len(design.encode.shift) + SEASONAL_COLUMNS * (count > 10_000) // 10))
    if share < 1:
        span = design.rows.stream.fold(lambda chunk: Span.of(calendar(chunk)))
        start = span.high - share * (span.high - span.low)

    def of(block: Block) -> tuple[Totals | None, Floats]:
        times = refits.period_keys(calendar, block.rows)
        late = times >= start
        z, weights = block.z[:, late], block.root_weights[late]
        totals = (
            Totals.of(times[late], np.vstack([z * weights, np.ones(len(weights))])) if late.any() else None
        )
        return totals, np.square(z).sum(axis=1)

    totals, squares = design.fold(of)
    assert totals is not None  # the last period is always among them
    times, sums = totals.compact()
    return Periods(times, sums[:-1], sums[-1], squares), share >= 1


def _periods_differ(solved: Solved, periods: Periods, total: float, within: float) -> bool:
    """Whether the response or the residuals differ between periods, and the model has no effects for them."""
    count, rest = len(periods.times), solved.solution.n - len(periods.times)
    deviance = solved.quality.deviance
    sums = solved.solution.to_residual @ periods.sums
    left = float(sums @ (sums / periods.sums[0]))
    if count < 2 or left < SLACK * deviance:
        return False
    shares = ((total - within, within), (left, deviance - left))
    return any(b <= 0 or f_p_value(a / b * rest / (count - 1), count - 1, rest) < ALPHA for a, b in shares)


def _errors_within(structure: Structure, time: Time, periods: Periods) -> Errors:
    if structure.clustered:
        return Errors("CR3", structure.unit)
    errors = choose_errors(structure)
    is_thin = periods.rows.mean() < FULL_PERIOD and np.isfinite(periods.times[-1])
    return Errors("CR3", time.name) if is_thin and not structure.serial else errors


def _along_series(
    solved: Solved,
    periods: Periods,
    time: Time,
    seasons: Sequence[Season],
    columns: Floats,
    asked: Predictors,
) -> dict[str, TimeCheck]:
    """On the periods' means. Columns other than these keep the slopes that the model gave them."""
    dated = np.isfinite(periods.times)
    times, means = periods.times[dated], periods.means[:, dated]
    if not asked or len(times) < len(columns) + 2 + FEWEST_SPARE:
        return {}
    slopes = solved.solution.slopes.copy()
    slopes[columns] = 0.0
    scales = np.sqrt(periods.sums[0] / periods.rows)[dated]
    x, y = means[columns] * scales, (means[-1] - slopes @ means) * scales
    trend = np.vstack([scales, scales * (times - times.mean()) / times.std()])

    controls, allowed, omitted = trend, list[Season](), False
    for season in seasons:
        for extra in season_columns(times, time.scale, season):
            if len(y) < 1.4 * (len(controls) + len(extra)) + len(x) + FEWEST_SPARE:
                continue
            extra = extra * scales
            in_noise = _improves(np.vstack([controls, x]), extra, y)
            if in_noise or _improves(controls, extra, y):
                controls, omitted = np.vstack([controls, extra]), omitted or in_noise
                allowed.append(season)
    rho = refits.autocorrelation(np.vstack([controls, x]), y)
    wanders = rho > 1.5 / len(y) ** 0.5
    if not (allowed or wanders or refits.gain(trend[:1], trend[1:], y, 0.0) < ALPHA):
        return {}

    centred, detrended, left = (
        np.square(refits.left_by(known, x)).sum(axis=1) for known in (trend[:1], trend, controls)
    )
    left_per_df, detrended_per_df = left / (len(y) - len(controls)), detrended / (len(y) - len(trend))
    places = {
        name: np.flatnonzero(np.isin(columns, own) & (left > DETERMINED * centred))
        for name, own in asked.items()
    }
    places = {name: own for name, own in places.items() if len(own)}
    refit = refits.solve(
        refits.quasi_difference(np.vstack([controls, x]), rho), refits.quasi_difference(y, rho)
    )
    shifted = {name: (own + len(controls) + 1).tolist() for name, own in places.items()}
    found = {}
    for name, (p_value, estimate) in _effects(refit, [Errors("HC3")], shifted).items():
        is_seasonal = (left_per_df < (1 - SEASONAL) * detrended_per_df)[places[name]].any()
        estimate = estimate if len(asked[name]) == 1 else np.nan
        reverses = _reverses(solved, asked[name], estimate)
        cause: Literal["time", "season"] = "season" if is_seasonal else "time"
        found[name] = TimeCheck(cause, p_value, estimate, reverses, tuple(dict.fromkeys(allowed)), omitted)
    return found


def _improves(x: Floats, extra: Floats, y: Floats) -> bool:
    return refits.gain(x, extra, y, refits.autocorrelation(np.vstack([x, extra]), y)) < ALPHA


def _effects(refit: Solved, errors: Sequence[Errors], asked: Predictors) -> dict[str, tuple[float, float]]:
    """The largest p-value under these errors, and the estimate, of each predictor that can be tested."""
    solution = refit.solution
    if not asked or not refit.quality.deviance:
        return {}
    spaces = [unique_space(solution, own, range(1, len(solution.shift) - 1)) for own in asked.values()]
    tests = [test_spaces(make_sandwich(refit, kind), spaces) for kind in errors]
    p_values = np.max([[test.p_value for test in each] for each in tests], axis=0)
    return {
        name: (float(p_value), float(solution.estimates[own[0]]) if len(own) == 1 else np.nan)
        for (name, own), p_value in zip(asked.items(), p_values)
        if np.isfinite(p_value)
    }


def _reverses(solved: Solved, columns: Sequence[int], estimate: float) -> bool:
    return bool(estimate * solved.solution.estimates[columns[0]] < 0)
