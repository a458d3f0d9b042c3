"""Fits that allow for time: a quasi-differenced one for a series, and one within periods."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import orth

from regreport.arrays import Bools, Floats
from regreport.design.blocks import Design, Values
from regreport.design.building import learn_recipe
from regreport.distributions import f_p_value
from regreport.engine.chunks import Chunk
from regreport.engine.stream import Stream
from regreport.fitting.families import GAUSSIAN
from regreport.fitting.quality import Solved
from regreport.formula.expressions import column
from regreport.formula.parsing import Formula
from regreport.options import DEFAULTS
from regreport.reading.calendars import Calendar
from regreport.reading.readings import Reading
from regreport.reading.rows import Account, Rows
from regreport.tolerances import ZERO_LOAD

# Closer together towards one, where a small step changes the fit the most.
CORRELATIONS = 1 - np.linspace(0.03, 1.3, 64) ** 2


def basis_of(columns: Floats) -> Floats:
    """Orthonormal rows with the same span as these."""
    norms = np.linalg.norm(columns, axis=1)
    return np.asarray(orth((columns[norms > 0] / norms[norms > 0, None]).T, ZERO_LOAD).T)


def left_by(columns: Floats, values: Floats) -> Floats:
    basis = basis_of(columns)
    return np.asarray(values - values @ basis.T @ basis)


def quasi_difference(values: Floats, rho: float) -> Floats:
    """Prais and Winsten's: the first period is kept, and scaled to the others' variance."""
    return np.concatenate(
        [values[..., :1] * (1 - rho**2) ** 0.5, values[..., 1:] - rho * values[..., :-1]], -1
    )


def autocorrelation(x: Floats, y: Floats) -> float:
    """Of the noise, by restricted likelihood, which allows for what the fit takes out of the residuals."""
    basis = basis_of(x)
    residuals = y - y @ basis.T @ basis
    if not (size := np.linalg.norm(residuals)) > ZERO_LOAD * np.linalg.norm(y):
        return 0.0
    z = np.vstack([basis, residuals / size])
    lagged, inside = z[:, 1:] @ z[:, :-1].T, z[:, 1:-1] @ z[:, 1:-1].T

    def likelihood(rho: float) -> float:
        logs = np.log(
            np.linalg.cholesky(np.eye(len(z)) - rho * (lagged + lagged.T) + rho**2 * inside).diagonal()
        )
        return float(np.log1p(-(rho**2)) / 2 - logs[:-1].sum() - (len(y) - len(basis)) * logs[-1])

    return float(max(CORRELATIONS, key=likelihood))


def gain(x: Floats, extra: Floats, y: Floats, rho: float) -> float:
    """The p-value of the F test that `extra` adds nothing to `x`."""
    x, extra, y = (quasi_difference(values, rho) for values in (x, extra, y))
    small, large = basis_of(x), basis_of(np.vstack([x, extra]))
    before, after = (float(np.square(y - y @ basis.T @ basis).sum()) for basis in (small, large))
    added, df = len(large) - len(small), len(y) - len(large)
    if added < 1 or df < 1 or before <= ZERO_LOAD**2 * (y @ y):
        return 1.0
    return float(f_p_value(max(before - after, 0) / added / (after / df), added, df)) if after else 0.0


def solve(x: Floats, y: Floats) -> Solved:
    """Least squares through the origin. Row j of `x` is design column j + 1."""
    names = [f"x{place}" for place in range(len(x))]
    chunk = Chunk(np.arange(len(y)), dict(zip([*names, "y"], [*x, y])))
    readings = {name: Reading(name) for name in chunk.columns}
    rows = Rows(Stream.of([chunk]), len(y), chunk, readings, Account(None, len(y), {}, {}, []))
    formula = Formula("y ~ 0 + .", column("y"), [(column(name),) for name in names], False)
    return GAUSSIAN.fit(Design.of(rows, learn_recipe(formula, rows, {}, len(x)), None), DEFAULTS)


def within_periods(design: Design, calendar: Calendar, times: Floats, means: Floats, varies: Bools) -> Solved:
    """The fit with an effect for each period. `means` are those of the columns as written."""
    changed = design.changed(partial(_centre, calendar, times, means, varies))
    return GAUSSIAN.fit(
        replace(changed, encode=replace(changed.encode, shift=0 * design.encode.shift)), DEFAULTS
    )


def period_keys(calendar: Calendar, rows: Chunk[Floats]) -> Floats:
    """Rows without a time make one period more, after the last."""
    return np.nan_to_num(calendar(rows), nan=np.inf)


def _centre(calendar: Calendar, times: Floats, means: Floats, varies: Bools, values: Values) -> Values:
    matrix = (values.matrix - means[:, np.searchsorted(times, period_keys(calendar, values.rows))]) * varies[
        :, None
    ]
    matrix[0] = 1.0
    return values._replace(matrix=matrix)
