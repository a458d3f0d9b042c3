"""How large a variable's contribution is, and whether the reader may safely ignore it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regreport.algebra import largest_eigenvalue
from regreport.arrays import Floats, squared_norms
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.significance import Test, with_covariance
from regreport.design.matrices import Block
from regreport.distributions import f_critical
from regreport.engine.summaries import Span
from regreport.importance.players import Place
from regreport.inference.fit import Fit
from regreport.results.conclusions import Effect
from regreport.tolerances import ZERO_DIMENSION

ROW_ALLOWANCE = 5  # no single row's contribution may exceed this many thresholds
RELATIVE = 0.05  # of a response that has a true zero
QUARTILES = 1.349  # standard deviations apart, in a normal variable


@dataclass(frozen=True)
class Size:
    """The standard deviation of a variable's contribution, over that of the response."""

    value: float = math.nan
    high: float = math.nan  # over the joint confidence region
    columns: int = 0
    region: Callable[[], Floats] | None = None  # the contribution in Q's coordinates, and then its radii


def size_of(fit: Fit, place: Place, test: Test, sandwich: Sandwich) -> Size:
    if not (columns := len(space := place.space)):
        return Size()
    total = fit.quality.null_deviance
    contribution = place.lift(space @ fit.solution.projection) / total**0.5
    if not np.isfinite(contribution).all():  # others come within rounding of standing in for it
        return Size(columns=columns)
    value = float(np.linalg.norm(contribution))
    if fit.solution.is_exact:
        return Size(value, value)
    reach = columns * f_critical(fit.options.level, columns, test.spread.df) / total
    if not np.isfinite(reach):
        return Size(value, columns=columns)
    noise = space * test.spread.trace if columns == 1 else with_covariance(sandwich, test, space)

    def error(vectors: Floats) -> Floats:
        return place.lift(noise @ (space.T @ place.lift(reach * vectors, transposed=True)))

    def region() -> Floats:
        variances, axes = np.linalg.eigh(error(np.eye(columns)))
        radii = (axes * np.sqrt(np.maximum(variances, 0))).T
        return np.asarray(np.vstack([contribution, radii]) @ place.contribution)

    return Size(value, value + max(largest_eigenvalue(error, columns), 0) ** 0.5, columns, region)


@dataclass(frozen=True)
class Candidate:
    """What decides whether one variable is small."""

    size: Size
    effect: Effect | None
    detected: bool
    in_focus: bool


def are_small(fit: Fit, candidates: Sequence[Candidate]) -> list[bool]:
    if fit.solution.is_exact:
        return [candidate.size.value < ZERO_DIMENSION for candidate in candidates]
    if fit.options.min_effect is not None:
        least = _least_of_interest(fit)
        return [_largest_change(fit, candidate) < least for candidate in candidates]
    passing = {i: c.size for i, c in enumerate(candidates) if _is_small_on_the_whole(fit, c)}
    bounds = _row_bounds(fit, passing)
    return [i in bounds and bounds[i] < ROW_ALLOWANCE * fit.options.threshold for i in range(len(candidates))]


def _is_small_on_the_whole(fit: Fit, candidate: Candidate) -> bool:
    threshold, effect, scale = fit.options.threshold, candidate.effect, fit.recipe.scale
    spread, change = candidate.size.high * fit.response_sd, _largest_change(fit, candidate)
    if effect and (effect.between_levels or effect.form == "flag"):
        spread = np.maximum(spread, change / 2)  # as if its levels were equally common
    has_zero = scale.in_percent or fit.diagnostics.response.low >= 0
    return bool(
        not candidate.in_focus
        and spread < threshold * fit.response_sd
        and not (candidate.detected and spread >= threshold * fit.noise_sd)
        and not (has_zero and change >= _as_change(fit, RELATIVE))
    )


def _largest_change(fit: Fit, candidate: Candidate) -> float:
    """Across the variable's range of interest, anywhere in its interval."""
    effect, typical = candidate.effect, QUARTILES * candidate.size.high * fit.response_sd
    if not effect:
        return typical
    change = np.maximum(abs(effect.low), abs(effect.high))
    # A curve or an interaction can be large though its average is nothing.
    return float(np.maximum(change, typical) if candidate.size.columns > 1 or effect.companions else change)


def _least_of_interest(fit: Fit) -> float:
    wanted, scale = fit.options.min_effect, fit.recipe.scale
    if isinstance(wanted, str):
        return _as_change(fit, float(wanted.removesuffix("%")) / 100)
    assert wanted
    return _as_change(fit, wanted / fit.typical_response) if scale.in_percent else wanted / scale.shown(1.0)


def _as_change(fit: Fit, share: float) -> float:
    """A share of the response's typical value, in the units that are fitted."""
    scale = fit.recipe.scale
    return math.log1p(share) / scale.log_base if scale.in_percent else share * abs(fit.typical_response)


def _row_bounds(fit: Fit, sizes: Mapping[int, Size]) -> dict[int, float]:
    """On any one row's contribution. The greatest leverage bounds them all, which often spares a pass."""
    stretch = (fit.diagnostics.reach.high * fit.solution.total_weight) ** 0.5
    bounds = {i: size.high * stretch for i, size in sizes.items()}
    allowance = ROW_ALLOWANCE * fit.options.threshold
    loose = {i: size.region() for i, size in sizes.items() if size.region and not bounds[i] < allowance}
    return bounds | dict(zip(loose, _largest_contributions(fit.sandwich, list(loose.values())).tolist()))


def _largest_contributions(sandwich: Sandwich, maps: Sequence[Floats]) -> Floats:
    """The most that any row's contribution could be. Each map gives its estimate, then its radii."""
    if not maps:
        return np.zeros(0)
    stacked = np.vstack(maps) @ sandwich.solution.basis * sandwich.solution.total_weight**0.5
    splits = np.cumsum([len(rows) for rows in maps])[:-1]

    def of(block: Block) -> Span:
        parts = np.split(block.times(stacked), splits)
        bounds = (np.abs(part[0]) + np.sqrt(squared_norms(part[1:])) for part in parts)
        largest = np.array([(bound / block.root_weights).max() for bound in bounds])
        return Span(largest, largest)

    return np.asarray(sandwich.design.fold(of, values=len(stacked)).high)
