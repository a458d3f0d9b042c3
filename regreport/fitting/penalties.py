"""Ridge, lasso and elastic net, with the strength chosen by cross-validation.

The objective is RSS/2n + strength × (l1_ratio ‖β‖₁ + (1 − l1_ratio) ½‖β‖²), on columns standardised with
divisor n. Each fold is reduced to a root in one pass, so all the rest is independent of the row count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regreport.arrays import EPSILON, Floats, Ints, squared_norms
from regreport.errors import RegreportError
from regreport.fitting.folds import Folds
from regreport.settings import silenced
from regreport.tolerances import ROUNDING

STRENGTHS = 60
ROUGH, EXACT = 1e-4, 1e-13  # tolerances, along a path and for the final fit


@dataclass(frozen=True)
class Standardised:
    """The folds' roots, with the constant, the standardised columns and the response apart."""

    constant: Floats
    x: Floats
    y: Floats
    fold: Ints
    means: Floats  # of the shifted columns and response
    scales: Floats
    intercept: bool

    @classmethod
    def of(cls, folds: Folds, intercept: bool) -> "Standardised":
        constant = folds.rows[:, 0].copy()
        weight = constant @ constant
        means = constant @ folds.rows / weight * intercept
        means[0] = 0.0
        rows = folds.rows - (means if (constant == 1).all() else np.outer(constant, means))
        squares = squared_norms(rows)
        before = squares + weight * means**2
        if squares[-1] <= ROUNDING**2 * before[-1]:
            raise RegreportError("The response is constant, so there is nothing to explain.")
        scales = np.sqrt(np.where(squares > ROUNDING * before, squares, np.inf) / weight)[1:-1]
        rows *= np.concatenate([[1.0], 1 / scales, [1.0]])
        return cls(constant, rows[:, 1:-1], rows[:, -1], folds.fold, means, scales, intercept)

    @property
    def weight(self) -> float:
        return float(self.constant @ self.constant)

    def centred(self, x: Floats, among: Sequence[int]) -> tuple[Floats, Floats, float, Floats, float]:
        """Some folds' rows about their own means: x, y, their total weight, and the two means."""
        rows = np.isin(self.fold, among)
        constant = self.constant[rows]
        weight = float(constant @ constant)
        x_mean, y_mean = (constant @ v[rows] / weight * self.intercept for v in (x, self.y))
        return (
            x[rows] - np.outer(constant, x_mean),
            self.y[rows] - constant * y_mean,
            weight,
            x_mean,
            float(y_mean),
        )


@dataclass(frozen=True)
class Path:
    strengths: Floats  # falling
    errors: Floats  # held-out mean squared error, one row per fold
    error: Floats  # over all folds
    chosen: int
    scaled: Floats  # the standardised coefficients at the chosen strength
    effective_df: float


def fit_path(data: Standardised, l1_ratio: float, strength: float | None) -> Path:
    x, weight = data.x, data.weight
    rotation = None
    if not l1_ratio and x.shape[1] > len(x):  # ridge is blind to rotations, so n columns can stand for p
        values, vectors = np.linalg.eigh(x @ x.T)
        real = values > len(x) * EPSILON * values[-1]
        x = vectors[:, real] * np.sqrt(values[real])
        rotation = vectors[:, real] / np.sqrt(values[real])
    strengths = _grid(data, x, weight, l1_ratio, strength)
    labels = np.unique(data.fold).tolist()
    sums, weights = np.zeros((len(labels), len(strengths))), np.zeros(len(labels))
    for place, label in enumerate(labels):
        train_x, train_y, total, x_mean, y_mean = data.centred(
            x, [other for other in labels if other != label]
        )
        path = solve_path(train_x, train_y, total, strengths, l1_ratio)
        held, constant = data.fold == label, data.constant[data.fold == label]
        misses = (data.y[held] - constant * y_mean)[:, None] - (x[held] - np.outer(constant, x_mean)) @ path
        sums[place], weights[place] = np.square(misses).sum(axis=0), constant @ constant
    error = sums.sum(axis=0) / weight
    chosen = int(error.argmin() if strength is None else np.flatnonzero(strengths == strength)[0])
    scaled = solve_path(x, data.y, weight, strengths[: chosen + 1], l1_ratio)[:, -1]
    if l1_ratio:
        scaled = solve_path(x, data.y, weight, strengths[[chosen]], l1_ratio, EXACT, start=scaled)[:, 0]
    active = x[:, scaled != 0]
    spectrum = np.square(np.linalg.svd(active, compute_uv=False)) / weight if active.size else np.zeros(0)
    spectrum = spectrum[spectrum > ROUNDING]
    effective_df = float((spectrum / (spectrum + strengths[chosen] * (1 - l1_ratio))).sum()) + data.intercept
    if rotation is not None:
        scaled = (rotation @ scaled) @ data.x
    return Path(strengths, sums / weights[:, None], error, chosen, scaled, effective_df)


def solve_path(
    x: Floats,
    y: Floats,
    weight: float,
    strengths: Floats,
    l1_ratio: float,
    tolerance: float = ROUGH,
    start: Floats | None = None,
) -> Floats:
    """One column of coefficients per strength, for rows that stand for a total `weight`."""
    if not l1_ratio:
        wide = x.shape[1] > len(x)
        values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
        shrunk = (vectors.T @ (y if wide else x.T @ y))[:, None] / (values[:, None] + weight * strengths)
        return np.asarray(x.T @ (vectors @ shrunk) if wide else vectors @ shrunk)
    if x.shape[1] <= 2 * len(x):
        return _coordinate_descent(x, y, strengths * weight, l1_ratio, tolerance, start)
    # Most of a wide design's columns stay at zero, so the solver gets only those that pull hard enough.
    path = np.zeros((x.shape[1], len(strengths)))
    current = np.zeros(x.shape[1]) if start is None else start.copy()
    pulls = np.abs((y - x @ current) @ x)
    for step, penalty in enumerate(strengths * weight):
        working = current != 0
        while True:
            working[np.argpartition(np.where(working, 0, -pulls), len(x))[: len(x)]] = True
            columns = x[:, working]
            found = _coordinate_descent(
                columns, y, np.array([penalty]), l1_ratio, tolerance, current[working]
            )
            current[working] = found[:, 0]
            pulls = np.abs((y - columns @ found[:, 0]) @ x)
            # A column left out need be no nearer the optimum than the solver brought those let in.
            slack = np.abs(pulls - penalty * (1 - l1_ratio) * np.abs(current))[working].max()
            if not (pulls[~working] > max(penalty * l1_ratio, slack)).any():
                break
        path[:, step] = current
    return path


def _coordinate_descent(
    x: Floats, y: Floats, penalties: Floats, l1_ratio: float, tolerance: float, start: Floats | None
) -> Floats:
    with silenced():  # the cross-check verifies optimality
        from sklearn.linear_model import enet_path

        _, path, _ = enet_path(
            np.asfortranarray(x),
            np.ascontiguousarray(y),
            l1_ratio=l1_ratio,
            alphas=penalties / len(x),
            precompute=False,
            coef_init=start,
            tol=tolerance,
            max_iter=200_000 if tolerance == EXACT else 1000,
            check_input=False,
        )
    return np.asarray(path)


def selection_rates(
    data: Standardised, strength: float, l1_ratio: float, groups: Sequence[Sequence[int]]
) -> Floats:
    """How often each group of columns is selected, over seeded halves of the data (stability selection)."""
    random, labels = np.random.default_rng(0), np.unique(data.fold)
    chosen = []
    for _ in range(15):
        for half in np.array_split(random.permutation(labels), 2):
            x, y, weight, *_ = data.centred(data.x, half.tolist())
            chosen.append(solve_path(x, y, weight, strength * np.geomspace(8, 1, 4), l1_ratio)[:, -1] != 0)
    selected = np.array(chosen)
    return np.array([selected[:, group].any(axis=1).mean() for group in groups])


def _grid(data: Standardised, x: Floats, weight: float, l1_ratio: float, strength: float | None) -> Floats:
    """From a strength that leaves next to nothing down to one that changes next to nothing."""
    wide = data.x.shape[1] >= len(x)
    if l1_ratio:
        top = max(np.abs(data.y @ x).max() / weight / l1_ratio, EPSILON)
        grid = top * np.geomspace(1, 1e-2 if wide else 1e-4, STRENGTHS)
    else:
        grid = max(data.x.shape[1] / len(x), 1) * np.geomspace(1e3, 1e-3 if wide else 1e-6, STRENGTHS)
    return np.unique(grid if strength is None else np.append(grid, strength))[::-1]
