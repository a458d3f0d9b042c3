"""The absorbed effects of new rows. A level that the model has never seen gets the average effect."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.design.absorbed import Absorbed
from regreport.engine.chunks import Typed


class Placed(NamedTuple):
    """What the rows' levels add to a prediction from the columns that are left."""

    response: Floats
    leverage: Floats  # from estimating the effects that are known
    variance: Floats  # among the levels, where a row's own is unknown
    is_unseen: Bools


def take_out(absorbed: Absorbed | None, slopes: Floats, rows: Typed, z: Floats) -> Placed:
    """Takes the effects out of the design `z`. Rows without a factor's column are of the average level."""
    (response, leverage, variance), is_unseen = np.zeros((3, len(rows))), np.zeros(len(rows), bool)
    if not absorbed:
        return Placed(response, leverage, variance, is_unseen)
    for factor in absorbed.factors:
        name, weight = factor.levels.name, factor.weights.sum()
        places, is_seen = factor.levels.find(rows.columns.get(name, np.full(len(rows), np.nan)))
        effects = factor.effects[:, places] * is_seen
        z -= effects[:-1]
        response += effects[-1]
        leverage += is_seen * (1 / factor.weights[places] - 1 / weight)
        if name in rows.columns and not is_seen.all():
            own = factor.effects[-1] - slopes @ factor.effects[:-1]
            variance += ~is_seen * (np.square(own) @ factor.weights / weight)
            is_unseen |= ~is_seen
    swallowed = absorbed.swallowed[:-1]
    z[swallowed] = absorbed.means[:-1][swallowed, None]
    return Placed(response, leverage, variance, is_unseen)
