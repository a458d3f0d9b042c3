"""Columns that stand for the seasons of the year, the week and the day."""

from collections.abc import Iterator

import numpy as np

from regreport.arrays import Floats
from regreport.dependence.periods import DAYS
from regreport.formula.calendar import NUDGE
from regreport.results.structure import Part, Season

HARMONICS = 2


def season_columns(times: Floats, scale: Part, season: Season) -> Iterator[Floats]:
    """Sets of columns, from the smoothest to the sharpest."""
    days = times * DAYS[scale]
    if season == "week":
        yield _dummies(np.floor(days + NUDGE / 24) % 7)
    elif season == "day":
        yield _waves(days % 1)
        yield _dummies(np.floor(days * 24 + NUDGE) % 24)
    else:
        phase, months = days / DAYS["year"] % 1, np.floor(days / DAYS["month"] + NUDGE)
        if scale == "week":
            phase = times / 52 % 1
        if scale == "date":
            dates = np.floor(days).astype(int).astype("datetime64[D]")
            months = dates.astype("datetime64[M]").astype(float)
            phase = (dates - dates.astype("datetime64[Y]")).astype(float) / 364
        is_finer = len(np.unique(months)) < len(times) / 2
        if is_finer:
            yield _waves(phase)
        yield _dummies(months % 12)
        if is_finer:
            yield _dummies(np.minimum(np.floor(phase * 52 + NUDGE), 51))


def _waves(phase: Floats) -> Floats:
    angles = 2 * np.pi * np.outer(np.arange(1, HARMONICS + 1), phase)
    return np.vstack([np.sin(angles), np.cos(angles)])


def _dummies(levels: Floats) -> Floats:
    return np.asarray(np.unique(levels)[1:, None] == levels, float)
