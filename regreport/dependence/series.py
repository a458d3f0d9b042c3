"""A predictor's effect along one series, beside a trend, the seasons and noise that wanders."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.dependence.level import beside_a_walk
from regreport.dependence.noise import Noise, estimate_noise, first_period, gain, left_by
from regreport.dependence.refits import Effect, effects, solve
from regreport.dependence.seasons import season_columns
from regreport.reading.screening import FEWEST_UNITS
from regreport.results.errors import Errors
from regreport.results.structure import Part, Season
from regreport.tolerances import ROUNDING, SLACK, TINY

ALPHA = 0.01  # for a trend or a season to be allowed for
CORRELATED = 1.3  # standard errors of the residuals' correlation with the period before
DRIFTING = 0.2  # independent residuals beside a random walk pass this about one time in eight
FEWEST_SPARE = 5  # periods beyond the coefficients
PERIODS_A_CONTROL = 1.4  # so that two rounds of a season, or nearly, are enough
SEASONAL = 0.1  # of a predictor's variance about its trend
UNEVEN = 1.5  # the longest step in time over the shortest, past which a trend may go by either clock or count
WANDERS = 0.4  # a predictor's correlation with the period before, about its trend and season
DETERMINED = 1e-3  # a predictor with less of its variance left may be itself the trend or the season


class Series(NamedTuple):
    """`x` has a row for each column. `constant` holds the roots of the weights, which `x` and `y` carry."""

    times: Floats
    scale: Part
    constant: Floats
    x: Floats
    y: Floats
    has_shocks: bool = False  # these are means of rows that share each period's shock


class Finding(NamedTuple):
    effect: Effect
    is_seasonal: bool  # the predictor is
    wanders: bool  # the predictor does
    seasons: tuple[Season, ...]  # that were allowed for
    is_plain: bool = False  # the response showed nothing to allow for


def along_series(series: Series, seasons: Sequence[Season], places: Mapping[str, Ints]) -> dict[str, Finding]:
    """`places` are each predictor's rows of `x`. Where time shows no sign, only slow ones get a finding."""
    times, _, constant, x, y, has_shocks = series
    # Errors cannot cluster by so few periods, so their means are all the evidence, however little that is.
    spare = len(y) - len(x) - 2
    is_short = has_shocks and (len(y) < FEWEST_UNITS or spare < FEWEST_SPARE)
    if not places or spare < (1 if is_short else FEWEST_SPARE):
        return {}
    if np.ptp(y / constant) <= SLACK * np.abs(y / constant).max():  # as the means of ranks within years are
        return {}
    trend = np.vstack([constant, constant * (times - times.mean()) / times.std()])
    if (steps := np.diff(times)).max() > UNEVEN * steps.min() and not is_short:
        trend = np.vstack([trend, _counter(constant)[0]])
    controls, allowed = _with_seasons(series, trend, seasons)
    residuals, deviations = left_by(np.vstack([constant, x]), y), left_by(trend[:1], x)
    is_correlated = _lagged(residuals) > CORRELATED / len(y) ** 0.5 or (
        _drift(residuals * constant) > DRIFTING and (_lagged(deviations) > WANDERS).any()
    )
    if not (is_short or allowed or is_correlated or gain(trend[:1], trend[1:], y, Noise(0.0)) < ALPHA):
        return _along_plain_series(series, places, _lagged(deviations) > WANDERS)

    rest = left_by(controls, x)
    centred, detrended = (np.square(part).sum(axis=1) for part in (deviations, left_by(trend, x)))
    left = np.square(rest).sum(axis=1)
    is_seasonal = left / (len(y) - len(controls)) < (1 - SEASONAL) * detrended / (len(y) - len(trend))
    wanders = is_short | (_lagged(rest) > WANDERS)
    is_time = partial(_is_time_itself, constant, centred)
    is_free = ~(is_time(rest) | is_time(left_by(_counter(constant), x)))
    free = {name: own for name, own in places.items() if is_free[own].any()}

    noise = estimate_noise(np.vstack([controls, x]), y, with_theta=True)
    start = first_period(len(y))[: bool(noise.theta)]
    # It is the series that wanders, and not its product with the weights.
    whitened = noise.whiten(np.vstack([controls, x, start, y]) / constant) * constant
    refit = solve(whitened[:-1], whitened[-1])
    columns = {name: (own + len(controls) + 1).tolist() for name, own in free.items()}
    is_slow = is_short | _is_slow(constant, rest)
    levels = beside_a_walk(refit, noise, {name: columns[name] for name in free if is_slow[free[name]].any()})
    found = {} if is_short else effects(refit, Errors("HC3"), columns)
    # A step beside a walk rests on one period, which robust errors cannot test.
    found |= effects(refit, Errors("classical"), {n: own for n, own in columns.items() if n not in found})
    if np.square(left_by(controls, y)).sum() <= ROUNDING * (y @ y):  # time leaves nothing to explain
        found = dict.fromkeys(free, Effect(1.0))
    return {
        name: Finding(
            effect._replace(p_value=max(effect.p_value, levels.get(name, 0.0))),
            any(is_seasonal[free[name]]),
            any(wanders[free[name]]),
            allowed,
        )
        for name, effect in found.items()
    }


def _along_plain_series(series: Series, places: Mapping[str, Ints], wanders: Bools) -> dict[str, Finding]:
    """With no trend, season or correlation, there is still the walk that a predictor can hide."""
    columns = {name: (own + 2).tolist() for name, own in places.items() if wanders[own].any()}
    if not columns:
        return {}
    refit = solve(np.vstack([series.constant, series.x]), series.y)
    return {
        name: Finding(Effect(p_value), False, True, (), is_plain=True)
        for name, p_value in beside_a_walk(refit, Noise(0.0), columns).items()
    }


def _with_seasons(
    series: Series, controls: Floats, seasons: Sequence[Season]
) -> tuple[Floats, tuple[Season, ...]]:
    """Adds the seasons that the response follows. A predictor may have absorbed one, so look without too."""
    times, scale, constant, x, y, _ = series
    allowed = []
    for season in seasons:
        for extra in season_columns(times, scale, season):
            if len(y) < PERIODS_A_CONTROL * (len(controls) + len(extra)) + len(x) + FEWEST_SPARE:
                continue
            if any(_improves(base, extra * constant, y) for base in (np.vstack([controls, x]), controls)):
                controls = np.vstack([controls, extra * constant])
                allowed.append(season)
    return controls, tuple(dict.fromkeys(allowed))


def _improves(x: Floats, extra: Floats, y: Floats) -> bool:
    return gain(x, extra, y, estimate_noise(np.vstack([x, extra]), y)) < ALPHA


def _counter(constant: Floats) -> Floats:
    """A trend that counts the periods, as trading days do, whatever lies between them."""
    return constant * np.vander(np.linspace(-1, 1, len(constant)), 2).T


def _is_time_itself(constant: Floats, centred: Floats, rest: Floats) -> Bools:
    """Whether time leaves nothing of a column but rounding. A running total is as straight, but wanders."""
    left, is_slow = np.vecdot(rest, rest), _is_slow(constant, rest)
    return np.asarray((left <= ROUNDING * centred) | ((left <= DETERMINED * centred) & ~is_slow))


def _is_slow(constant: Floats, values: Floats) -> Bools:
    return (_lagged(values) > WANDERS) | (_drift(values * constant) > DRIFTING)


def _lagged(values: Floats) -> Floats:
    """The correlation of centred values with those one period before."""
    return np.asarray(np.vecdot(values[..., 1:], values[..., :-1]) / (np.vecdot(values, values) + TINY))


def _drift(values: Floats) -> Floats:
    """KPSS with no lags. It shows a faint walk under heavy noise far sooner than neighbours do."""
    return np.asarray(np.square(values.cumsum(axis=-1)).mean(axis=-1) / (np.vecdot(values, values) + TINY))
