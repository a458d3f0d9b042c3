"""Whether a slow predictor explains more than a level that wanders unseen would.

Real series drift beneath their short-lived noise. A fit hands that drift to any slow predictor, and its
residuals then show none. So the likelihood is maximised twice over the size of a random walk in the noise,
once with the predictor and once without.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from regreport.arrays import Floats
from regreport.dependence.noise import Noise
from regreport.dependence.refits import Predictors, spaces_of
from regreport.distributions import chi2_p_value
from regreport.fitting.quality import Solved

# The walk's variance over the other noise's, in a wave that is as long as the series.
SIZES = np.logspace(-0.5, 5, 12)


def beside_a_walk(refit: Solved, noise: Noise, predictors: Predictors) -> dict[str, float]:
    """The likelihood ratio's p-values. `refit` is to a series from which `noise` was undone."""
    design, solution, quality = refit
    spaces = {name: space for name, space in spaces_of(solution, predictors).items() if len(space)}
    if not spaces or not quality.deviance:
        return {}
    from scipy.fft import dct

    frame = np.vstack([solution.basis, solution.to_residual / quality.deviance**0.5])
    waves = dct(np.hstack(list(design.map(lambda block: block.times(frame)))), norm="ortho")
    projection, tested = solution.projection / quality.deviance**0.5, list(spaces.values())
    deviances = np.array(
        [_deviances(waves, each, projection, tested) for each in _variances(noise, solution.n)]
    )
    without, within = deviances.min(axis=0).T
    return {
        name: chi2_p_value(max(gain, 0.0), len(space))
        for (name, space), gain in zip(spaces.items(), without - within)
    }


def _variances(noise: Noise, periods: int) -> Iterator[Floats]:
    """Of each cosine, once `noise` is undone. A walk's cosines are independent, as white noise's are."""
    cosines, (rho, theta) = np.cos(np.pi * np.maximum(np.arange(periods), 1) / periods), noise
    undone = (1 + rho**2 - 2 * rho * cosines) / (1 + theta**2 + 2 * theta * cosines)
    yield np.ones(periods)
    for integrations in (1, 2):  # a walk in the level, or in its slope
        walk = undone / (1 - cosines) ** integrations
        yield from (1 + size * walk / walk[2] for size in SIZES)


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
