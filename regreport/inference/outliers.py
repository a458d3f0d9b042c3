"""Rows that lie further from the fit than chance allows."""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Ints
from regreport.distributions import t_p_value
from regreport.inference.fit import Fit

MOST_GROSS = 3


class Outlying(NamedTuple):
    positions: Ints  # furthest first
    furthest: float  # its studentised residual
    p_value: float  # its, after Bonferroni's adjustment
    share: float  # of the squared error, that they all make up
    has_more: bool  # than were kept

    @property
    def is_grave(self) -> bool:
        return self.p_value < 0.001 and self.share >= 0.2


def outlying(fit: Fit) -> Outlying:
    rows = fit.diagnostics.extremes(fit.solved, fit.diagnostics.outlying)
    p_values = np.minimum(t_p_value(rows.studentized, fit.solution.df_resid - 1) * fit.solution.n, 1)
    found = p_values < 0.05
    share = min(float((rows.weighted * rows.left_out)[found].sum() / fit.quality.deviance), 1.0)
    return Outlying(
        rows.positions[found], abs(float(rows.studentized[0])), float(p_values[0]), share, bool(found.all())
    )


def gross_outliers(fit: Fit) -> list[int]:
    """The row or few that make up most of the error, as a typing mistake does. A heavy tail has more."""
    if fit.solution.is_exact or fit.recipe.scale.in_points:  # a yes or a no cannot be far out
        return []
    found = outlying(fit)
    is_gross = found.is_grave and found.share >= 0.5 and len(found.positions) <= MOST_GROSS
    return sorted(found.positions.tolist()) if is_gross else []
