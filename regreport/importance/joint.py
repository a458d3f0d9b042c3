"""The effect of several variables that move together, as they do in the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.effects.differences import Differences
from regreport.fitting.spaces import beside, unit
from regreport.importance.players import Place
from regreport.importance.sets import common_direction
from regreport.results.conclusions import Effect
from regreport.tolerances import ZERO_LOAD


def joint_effect(differences: Differences, members: Sequence[Place]) -> Effect | None:
    """The most central member makes its usual move, and the rest follow along their first component.

    `members` are single variables. A total is more central than its parts, so theirs is the total's effect.
    """
    solution, common = differences.fit.solution, common_direction(members)
    centred = beside(solution.coordinates.T, unit(solution.coordinates.T[solution.constant_columns]))
    movable = [place for place in members if place.player.name in differences.headlines and len(place.own)]
    if not movable:
        return None
    lead = max(
        movable, key=lambda place: (np.square(place.own @ common).sum() / len(place.own) ** 0.5).round(9)
    )
    move = differences.headlines[lead.player.name]
    own, row = list(lead.player.main_columns or lead.player.columns), differences.row(move)
    loads = centred @ common  # how far each column moves with the component
    if not np.isfinite(row).all():
        return None
    along = np.linalg.lstsq(centred[own].T, common, rcond=ZERO_LOAD)[0]
    others = [column for place in members for column in place.player.columns if not row[column]]
    distance = (row[own] @ along) / (loads[own] @ along)
    row[others] = distance * loads[others]
    (effect,) = differences.measure([move], [row])
    companions = [place.player for place in members if place is not lead]
    opposed = [p.name for p in companions if len(p.main_columns) == 1 and row[p.main_columns[0]] < 0]
    return replace(effect, companions=tuple(p.name for p in companions), opposed=tuple(opposed))
