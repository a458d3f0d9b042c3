"""Batch gradient descent on the mean squared error.

The gradient over all rows depends on them only through their cross-products, so a step costs the same
however many rows there are.
"""

import numpy as np

from regreport.arrays import EPSILON, Floats
from regreport.errors import RegreportError, flag
from regreport.fitting.solution import Solution
from regreport.tolerances import ZERO_LOAD

ACCURACY = 1e-11  # relative, on the scaled coefficients


def descend(direct: Solution, learning_rate: float | None, max_iterations: int) -> tuple[Floats, Floats]:
    """Coefficients of the shifted columns, and the excess loss along the way.

    Of `direct`, only the factor and the choice of columns are used. Each column is centred and scaled;
    the intercept is neither, and follows from the means.
    """
    intercept = int(direct.kept[0] == 0)
    columns, slopes = direct.kept[intercept:], np.zeros_like(direct.slopes)
    r = direct.triangle[intercept:]  # without its first row, R is that of the centred columns
    norms = np.linalg.norm(r[:, [*columns, -1]], axis=0)
    x, y = r[:, columns] / norms[:-1], r[:, -1] / norms[-1]
    history: Floats = np.zeros((1, 2))
    if len(columns):
        scaled, history = _iterate(x.T @ x, x.T @ y, learning_rate, max_iterations)
        slopes[columns] = scaled * norms[-1] / norms[:-1]
    if intercept:
        slopes[0] = (direct.triangle[0, -1] - direct.triangle[0] @ slopes) / direct.triangle[0, 0]
    return slopes, history


def _iterate(curvature: Floats, pull: Floats, rate: float | None, most: int) -> tuple[Floats, Floats]:
    """Plain steps at a given rate. Otherwise the safest rate, with Nesterov's momentum."""
    least, *_, greatest = np.repeat(np.linalg.eigvalsh(curvature), 2)
    step, root = rate or 1 / greatest, np.sqrt(max(least, 0) / greatest)
    momentum = 0.0 if rate else (1 - root) / (1 + root)
    current = ahead = np.zeros(len(pull))
    trail, start = [], np.linalg.norm(pull)
    for iteration in range(most + 1):
        gradient = curvature @ ahead - pull
        slope = np.linalg.norm(gradient)
        # The error is at most the gradient over the least curvature.
        tolerance = max(ACCURACY * least, min(2 * EPSILON * greatest, ZERO_LOAD * least))
        converged = slope <= tolerance * np.linalg.norm(ahead)
        if converged or iteration % (1 + iteration // 50) == 0:
            trail.append((iteration, ahead))
        if converged:
            gaps = [(i, (point - ahead) @ curvature @ (point - ahead) / 2) for i, point in trail]
            return ahead, np.array(gaps)
        if slope > 1e6 * start:
            raise RegreportError(
                f"Gradient descent diverged with a learning rate of {step:g}. Use one below "
                f"{2 / greatest:.3g}, or leave `learning_rate` out to have it chosen."
            )
        previous, current = current, ahead - step * gradient
        ahead = current + momentum * (current - previous)
    automatic = "leave `learning_rate` out, " if rate else ""
    raise RegreportError(
        f"Gradient descent did not converge in {most:,} steps. Pass {flag('max_iterations', 10 * most)}, "
        f"{automatic}or use the direct solver."
    )
