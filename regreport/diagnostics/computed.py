"""Whether the response is only a sum, a product or a rescaling of other columns, rounded or not."""

from collections.abc import Mapping

import numpy as np

from regreport.arrays import Floats
from regreport.inference.fit import Fit
from regreport.results.conclusions import Computed
from regreport.tolerances import SLACK, ZERO_DIMENSION

MOST_ROWS, SPARE_ROWS = 1500, 10
UNEXPLAINED = 0.002  # more of the variance than this is noise, however coarse the rounding
CLEAR = 10  # standard errors, for a column to be one of the parts
MEASURED = 20  # distinct values; a count or a code with fewer is exact, not rounded
PLAUSIBLE = 0.3  # the R² that even a product shows to a straight fit


def computed_from(fit: Fit) -> Computed | None:
    recipe, readings = fit.recipe, fit.design.rows.readings
    if fit.family.link or len(recipe.response.columns) > 1 or fit.quality.explained < PLAUSIBLE:
        return None
    rows = fit.sample.block.rows[:: -(-fit.sample.size // max(MOST_ROWS, 3 * len(recipe.variables)))]
    columns = {name: rows.columns[name] for name in recipe.variables if readings[name].kind == "number"}
    y = rows.columns[recipe.response.columns[0]]
    return _combination(y, columns, is_product=False) or _product(y, columns)


def _product(y: Floats, columns: Mapping[str, Floats]) -> Computed | None:
    """Found in logs, on the rows where it is not zero. On the others, one of its factors must be."""
    kept = y != 0
    if y.min() < 0 or not kept.any():
        return None
    positive = {name: x[kept] for name, x in columns.items() if x[kept].min() > 0}
    found = _combination(y[kept], positive, is_product=True)
    is_zero = found and np.any([columns[name] == 0 for name in found.weights], axis=0)[~kept].all()
    return found if is_zero else None


def _combination(y: Floats, columns: Mapping[str, Floats], is_product: bool) -> Computed | None:
    if not 2 <= len(columns) <= len(y) - SPARE_ROWS:
        return None
    raw = np.column_stack([*columns.values(), y])
    values = np.log(raw) if is_product else raw
    weights, residuals, errors = _regress(values)
    if residuals.var() > UNEXPLAINED * values[:, -1].var():
        return None
    parts = np.flatnonzero(np.abs(weights) > CLEAR * errors)
    if not len(parts) or (len(parts) == 1 and len(np.unique(y)) < MEASURED):
        return None
    raw, values = raw[:, [*parts, -1]], values[:, [*parts, -1]]
    weights, residuals, _ = _regress(values)
    slack = np.column_stack([_rounding(column) for column in raw.T]) / (raw if is_product else 1)
    # A smooth trend is within the rounding of its years, so one column alone must be taken as exact.
    allowed = slack @ np.abs([*weights * (len(parts) > 1), 1])
    # The estimated weights are a little off too, which the mean allowance covers.
    if not (np.abs(residuals) <= allowed + allowed.mean() / 2).all():
        return None
    constant, names = float(values.mean(axis=0) @ [*-weights, 1]), list(columns)
    is_plain = bool(abs(constant) <= 2 * allowed.mean())
    return Computed({names[i]: float(weight) for i, weight in zip(parts, weights)}, is_product, is_plain)


def _regress(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Of the last column on the others: slopes, residuals, and standard errors."""
    centred = values - values.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    x, y = centred[:, :-1] / np.where(norms, norms, 1)[:-1], centred[:, -1]
    inverse = np.linalg.pinv(x.T @ x, hermitian=True, rcond=ZERO_DIMENSION)
    slopes = inverse @ (y @ x)
    residuals = y - x @ slopes
    noise = max(np.sqrt(residuals @ residuals / (len(y) - len(slopes) - 1)), SLACK * y.std())
    scales = np.where(norms, norms, np.inf)[:-1]
    return slopes / scales, residuals, noise * np.sqrt(np.abs(inverse.diagonal())) / scales


def _rounding(values: Floats) -> Floats:
    """How far rounding, to decimals or to single precision, could have moved each value."""
    single = np.abs(values) * np.finfo(np.float32).eps + SLACK * values.std()
    if len(np.unique(values)) >= min(MEASURED, len(values) / 2):
        for places in range(7):
            if (np.abs(values - values.round(places)) <= single).all():
                return np.asarray(single + 0.5 * 10.0**-places)
    return np.asarray(single)
