"""How large the noise is for a given row, and what shape it has, learned from left-out residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from regreport.arrays import Bools, Floats
from regreport.design.matrices import Block
from regreport.distributions import chi2_p_value, t_critical
from regreport.results.scale import LARGEST_POWER
from regreport.tolerances import ROUNDING, TINY, ZERO_DIMENSION

FITTED = -1  # a driver's `column` when it is the prediction itself
MOST_DRIVERS = 3
MOST_CANDIDATES = 20
Columns = Mapping[int, Floats]  # some of a block's, by their places
_PROBABILITIES = np.array([0.002, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.998])


@dataclass(frozen=True)
class Driver:
    """The log of the noise's size, as a broken line in one column. It is level beyond its ends."""

    column: int
    knots: Floats
    heights: Floats


@dataclass(frozen=True)
class Noise:
    size: float
    drivers: Sequence[Driver]
    low: float  # quantiles of the noise, in units of its size
    high: float
    sizes: Floats  # a grid, over which `smearing` is log E[exp(noise)], for undoing a logarithm
    smearing: Floats
    p_value: float = 1.0  # of the strongest driver

    def scale(self, z: Floats | Columns, fitted: Floats) -> Floats:
        """The noise's size for unweighted rows of a block, with these shifted predictions."""
        heights = (
            np.interp(fitted if d.column == FITTED else z[d.column], d.knots, d.heights) for d in self.drivers
        )
        return np.asarray(self.size * np.exp(sum(heights, np.zeros(1))))

    def scale_in(self, block: Block, fitted: Floats) -> Floats:
        return self.scale(_columns(block, [d.column for d in self.drivers if d.column != FITTED]), fitted)


SILENT = Noise(0.0, [], 0.0, 0.0, np.zeros(1), np.zeros(1))


def learn_noise(block: Block, fitted: Floats, residuals: Floats, level: float, log_base: float) -> Noise:
    """`residuals` are weighted, and rescaled to the variance that the noise has; some may be missing."""
    known = np.isfinite(residuals)
    fitted = fitted[known]
    residuals = residuals[known]
    typical = float(np.abs(residuals).mean())
    if not typical:
        return SILENT
    # Capped, so that one wild row cannot pass for a trend.
    sizes = np.minimum(np.abs(residuals) / typical, 15)
    z = {place: column[known] for place, column in _columns(block, _likeliest(block, known, sizes)).items()}
    drivers, offset, p_value = _find_drivers(z, fitted, sizes)
    noise = Noise(typical * float(np.exp(offset)), drivers, 0.0, 0.0, np.zeros(1), np.zeros(1))
    scale = noise.scale(z, fitted)
    shape, count = np.sort(residuals / scale), len(residuals)

    place = (count + 1) * (1 - level) / 2 - 1  # conformal: a new row is as likely to fall in any gap
    low, high = np.interp([place, count - 1 - place], np.arange(count), shape)
    if place < 1:  # too few rows to see the tails
        reach = t_critical(level, max(count - 1, 1)) * np.sqrt(np.mean(shape**2))
        low, high = min(low, -reach), max(high, reach)
    grid = np.linspace(0, 2 * scale.max(), 33) if log_base else np.zeros(1)
    powers = np.minimum(np.outer(grid * log_base, shape), LARGEST_POWER)
    return Noise(
        noise.size, drivers, float(low), float(high), grid, np.log(np.exp(powers).mean(axis=1)), p_value
    )


def _find_drivers(z: Columns, fitted: Floats, sizes: Floats) -> tuple[list[Driver], float, float]:
    """Forward selection in a gamma regression of the residuals' size, with a log link."""
    columns = [FITTED, *z]
    candidates = {c: basis for c in columns if (basis := _basis(fitted if c == FITTED else z[c])) is not None}
    chosen: list[int] = []
    x = np.ones((1, len(sizes)))
    weights = np.log([sizes.mean()])
    strongest = 1.0
    for _ in range(MOST_DRIVERS if len(sizes) >= 30 else 0):
        excess = sizes / np.exp(weights @ x) - 1
        p_values = {c: _score_test(basis[2], excess) for c, basis in candidates.items() if c not in chosen}
        best = min(p_values, key=p_values.__getitem__, default=None)
        if best is None or (p_value := p_values[best] * len(p_values)) > 0.05:
            break
        strongest = min(strongest, p_value)
        chosen.append(best)
        x, weights = np.vstack([x, candidates[best][2]]), np.append(weights, [0.0, 0.0])
        solve = np.linalg.pinv(x @ x.T, hermitian=True, rcond=ZERO_DIMENSION) @ x
        for _ in range(12):  # Fisher scoring, in short steps
            step = solve @ (sizes / np.exp(np.clip(weights @ x, -6, 6)) - 1)
            weights = weights + step / max(1.0, np.abs(step @ x).max())
    drivers = [
        Driver(c, candidates[c][0], w @ candidates[c][1]) for c, w in zip(chosen, weights[1:].reshape(-1, 2))
    ]
    return drivers, float(weights[0]), strongest


def _columns(block: Block, places: Sequence[int]) -> Columns:
    return dict(zip(places, block.unweighted(places)))


def _likeliest(block: Block, known: Bools, sizes: Floats) -> list[int]:
    """The columns that correlate most with the sizes of the `known` residuals."""
    scales, centred = known / block.root_weights, np.zeros(len(known))
    centred[known] = sizes - sizes.mean()
    sums, products = block.dot(np.array([scales, scales * centred]))[1:-1].T
    if len(sums) <= MOST_CANDIDATES:
        return list(range(1, len(sums) + 1))
    squares = block.squares(scales)[1:-1]
    link = np.abs(products) / np.sqrt(np.maximum(squares - sums**2 / len(sizes), ROUNDING * squares + TINY))
    return [int(column) + 1 for column in np.argsort(-link, kind="stable")[:MOST_CANDIDATES]]


def _basis(values: Floats) -> tuple[Floats, Floats, Floats] | None:
    """Knots, and two functions at the knots and at the rows: the normal score and its distance from zero."""
    ordered = np.sort(values)
    edge = min(10, len(values) // 4)  # the outermost rows set no knots, so each piece rests on several
    knots = np.unique(
        ordered[np.clip((_PROBABILITIES * len(values)).astype(int), edge // 2, -1 - edge // 2 + len(values))]
    )
    if len(knots) < 2:
        return None
    middle = (np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")) / 2
    scores = ndtri(middle / len(values))
    functions = np.array([scores, np.abs(scores) * (len(knots) > 2)])
    return knots, functions, np.array([np.interp(values, knots, function) for function in functions])


def _score_test(basis: Floats, excess: Floats) -> float:
    """Robust to the shape of the noise, as each score is compared with its own spread."""
    scores = (basis - basis.mean(axis=1, keepdims=True)) * (excess - excess.mean())
    total = scores.sum(axis=1)
    return chi2_p_value(
        total @ np.linalg.pinv(scores @ scores.T, rcond=ZERO_DIMENSION) @ total, 1 + basis[1].any()
    )
