"""Whether a slow predictor explains more than a level that wanders unseen would.

Real series drift beneath their short-lived noise. A fit hands that drift to any slow predictor, and its
residuals then show none. So the likelihood is maximised twice over the size of a random walk in the noise,
once with the predictor and once without. No real series is just such a walk, so the predictor must also
stand out from the waves that the series has at its own frequencies.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from regreport.arrays import Floats, squared_norms
from regreport.dependence.noise import Noise
from regreport.dependence.refits import Predictors, spaces_of
from regreport.distributions import chi2_p_value
from regreport.fitting.quality import Solved
from regreport.tolerances import ROUNDING, TINY

# The walk's variance over the other noise's, in a wave that is as long as the series.
SIZES = np.logspace(-0.5, 5, 12)
NEIGHBOURS = 5  # on each side of a cosine, whose squares show its variance


def beside_a_walk(refit: Solved, noise: Noise, predictors: Predictors) -> dict[str, float]:
    """The larger of the two tests' p-values. `refit` is to a series from which `noise` was undone."""
    design, solution, quality = refit
    spaces = {name: space for name, space in spaces_of(solution, predictors).items() if len(space)}
    if not spaces or not quality.deviance:
        return {}
    from scipy.fft import dct

    frame = np.vstack([solution.basis, solution.to_residual / quality.deviance**0.5])
    waves = dct(np.hstack(list(design.map(lambda block: block.times(frame)))), norm="ortho")
    projection, tested = solution.projection / quality.deviance**0.5, list(spaces.values())
    variances = list(_variances(noise, solution.n))
    without, within = np.array([_deviances(waves, each, projection, tested) for each in variances]).T
    gains, likeliest = without.min(axis=1) - within.min(axis=1), without.argmin(axis=1)
    for best in np.unique(likeliest):
        own = np.flatnonzero(likeliest == best)
        scores = _scores(waves / np.sqrt(variances[best]), projection, [tested[i] for i in own])
        gains[own] = np.minimum(gains[own], list(scores))
    return {name: chi2_p_value(max(gain, 0.0), len(spaces[name])) for name, gain in zip(spaces, gains)}


def _variances(noise: Noise, periods: int) -> Iterator[Floats]:
    """Of each cosine, once `noise` is undone. A walk's cosines are independent, as white noise's are."""
    cosines, (rho, theta) = np.cos(np.pi * np.arange(1, periods) / periods), noise
    undone = (1 + rho**2 - 2 * rho * cosines) / (1 + theta**2 + 2 * theta * cosines)
    yield np.ones(periods)
    for integrations in (1, 2):  # a walk in the level, or in its slope
        walk = undone / (1 - cosines) ** integrations
        # The flat cosine is the intercept's. Set free, that would follow any weights, and so a predictor.
        yield from (np.append(1, 1 + size * walk / walk[1]) for size in SIZES)


def _deviances(waves: Floats, variances: Floats, projection: Floats, spaces: list[Floats]) -> Floats:
    """Without each space and with it. Both are restricted to what the rest of the model leaves."""
    gram = (waves / variances) @ waves.T
    root = cho_factor(gram[:-1, :-1])
    inverse = cho_solve(root, np.eye(len(projection)))
    move = inverse @ gram[:-1, -1]
    squares, volume = gram[-1, -1] - move @ gram[:-1, -1], 2 * np.log(root[0].diagonal()).sum()
    found = []
    for space in spaces:
        values, spread = space @ (projection + move), space @ inverse @ space.T
        sums = squares + np.array([values @ np.linalg.solve(spread, values), 0.0])
        df = len(variances) - len(projection) + len(space)
        found.append(df * np.log(sums) + np.log(variances).sum() + volume + np.linalg.slogdet(spread)[1])
    return np.array(found)


def _scores(waves: Floats, projection: Floats, spaces: list[Floats]) -> Iterator[float]:
    """Each space's score on the likelihood ratio's scale, with the variances that are seen without it."""
    basis, triangle = np.linalg.qr(waves[:-1].T)
    move = waves[-1] @ basis
    residuals, fitted = waves[-1] - basis @ move, triangle @ projection + move
    rests = 1 - squared_norms(basis.T)
    for space in spaces:
        turn = np.linalg.qr(solve_triangular(triangle, space.T, trans="T"))[0]
        own, scores = basis @ turn, fitted @ turn
        variances = _nearby(np.square(residuals + own @ scores)) / _nearby(rests + squared_norms(own.T))
        df = rests.sum() + len(space)  # a score cannot pass this, which would blind a short series
        share = scores @ np.linalg.solve(own.T * variances @ own, scores) / df
        yield float(-df * np.log(max(1 - share, TINY)))


def _nearby(values: Floats) -> Floats:
    return np.convolve(values, np.ones(2 * NEIGHBOURS + 1))[NEIGHBOURS:-NEIGHBOURS] + ROUNDING
