"""The noise along a series: how it is estimated, and how it is undone."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth, solve_banded

from regreport.arrays import Floats
from regreport.distributions import f_p_value
from regreport.fitting.spaces import unit
from regreport.tolerances import ROUNDING, ZERO_LOAD

# Closer together towards one, where a small step changes the fit the most.
RHOS = 1 - np.append([1e-5, 1e-4], np.linspace(0.03, 1.3, 64) ** 2)
THETAS = (-0.99, -0.975, -0.95, -0.9, -0.83, -0.75, -0.65, -0.5, -0.35, -0.2, 0.25, 0.5, 0.75)
THETA_COST = 0.5  # in log-likelihood: half Akaike's, as a theta left out does more harm than one too many
FEWEST_FOR_THETA = 20  # periods beyond the coefficients
MOST_PERIODS = 20_000  # are plenty for two parameters


def basis_of(columns: Floats) -> Floats:
    """Orthonormal rows with the same span as these."""
    norms = np.linalg.norm(columns, axis=1)
    return np.asarray(orth((columns[norms > 0] / norms[norms > 0, None]).T, ZERO_LOAD).T)


def left_by(columns: Floats, values: Floats) -> Floats:
    basis = basis_of(columns)
    return np.asarray(values - values @ basis.T @ basis)


class Noise(NamedTuple):
    """Noise that keeps `rho` of its last value and `theta` of its last shock: ARMA(1, 1).

    A walk that is measured with error has a negative `theta`.
    """

    rho: float
    theta: float = 0.0

    def whiten(self, values: Floats) -> Floats:
        """With no `theta`, Prais and Winsten's quasi-differences, which keep the first period."""
        values = _undo(values, self.theta)
        first = values[..., :1] * (1 - self.rho**2) ** 0.5
        return np.concatenate([first, values[..., 1:] - self.rho * values[..., :-1]], axis=-1)


def first_period(periods: int) -> Floats:
    """With a `theta`, this column takes up the shock from before the series began."""
    return np.eye(1, periods)


def estimate_noise(x: Floats, y: Floats, with_theta: bool = False) -> Noise:
    """By restricted likelihood, which allows for what the fit takes out of the residuals."""
    x, y = x[:, -MOST_PERIODS:], y[-MOST_PERIODS:]
    plain = Noise(_likeliest(_stacked(x, y), 0.0)[1])
    if not with_theta or len(y) < len(x) + FEWEST_FOR_THETA:
        return plain
    z = _stacked(np.vstack([x, first_period(len(y))]), y)
    best, rho, theta = max((*_likeliest(z, theta), theta) for theta in THETAS)
    return Noise(rho, theta) if best > _likeliest(z, 0.0)[0] + THETA_COST else plain


def _stacked(x: Floats, y: Floats) -> Floats:
    """An orthonormal basis of `x`, and last the residuals, if there are any."""
    return np.vstack([basis_of(x), unit(left_by(x, y)[None])])


def _likeliest(z: Floats, theta: float) -> tuple[float, float]:
    """The greatest log-likelihood, and its rho. Whitened cross-products are quadratic in rho."""
    z = _undo(z, theta)
    whole, lagged, inside = z @ z.T, z[:, 1:] @ z[:, :-1].T, z[:, 1:-1] @ z[:, 1:-1].T
    whole += ROUNDING * np.eye(len(z))
    rhos, logs = RHOS[:, None, None], []
    for some in np.array_split(rhos, min(1 + len(z) // 100, len(rhos))):  # to bound the memory
        roots = np.linalg.cholesky(whole - some * (lagged + lagged.T) + some**2 * inside)
        logs.append(np.log(roots.diagonal(axis1=1, axis2=2)))
    weights = np.append(np.ones(len(z) - 1), z.shape[1] - len(z) + 1)
    likelihoods = np.log1p(-(RHOS**2)) / 2 - np.vstack(logs) @ weights
    return float(likelihoods.max()), float(RHOS[likelihoods.argmax()])


def _undo(values: Floats, theta: float) -> Floats:
    """The series of which `values` are the moving average."""
    if not theta:
        return values
    bands = np.repeat([[1.0], [theta]], values.shape[-1], axis=1)
    return np.asarray(solve_banded((1, 0), bands, values.T, check_finite=False).T)


def gain(x: Floats, extra: Floats, y: Floats, noise: Noise) -> float:
    """The p-value of the F test that `extra` adds nothing to `x`."""
    x, extra, y = map(noise.whiten, (x, extra, y))
    small, large = basis_of(x), basis_of(np.vstack([x, extra]))
    before, after = (float(np.square(y - y @ basis.T @ basis).sum()) for basis in (small, large))
    added, df = len(large) - len(small), len(y) - len(large)
    if added < 1 or df < 1 or before <= ZERO_LOAD**2 * (y @ y):
        return 1.0
    return float(f_p_value(max(before - after, 0) / added / (after / df), added, df)) if after else 0.0
