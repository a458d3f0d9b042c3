"""Rubin's rules around any covariance, with Barnard and Rubin's degrees of freedom."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.spread import Lines, Spread
from regreport.design.matrices import Block
from regreport.fitting.quality import Solved
from regreport.tolerances import ROUNDING, TINY

DRAWS_A_COLUMN = 4  # for the covariance between draws to be inverted; with fewer only its size is used


class Pooled(Sandwich):
    """`within` is the covariance of one completed table, and `between` what the gaps add to it."""

    def __init__(self, pooled: Solved, within: Sandwich, between: Floats, draws: int) -> None:
        super().__init__(pooled, within.errors)
        self.within, self.between, self.draws = within, between, draws

    @property
    def most_df(self) -> float:
        return self.within.most_df

    @cached_property
    def meat(self) -> Floats:
        return self.within.meat + self.between

    def grouping(self) -> Callable[[Block], Floats] | None:
        return self.within.grouping()

    def left_out_press(self) -> float | None:
        return self.within.left_out_press()

    def likelihood_factor(self, space: Floats) -> float:
        return self.within.likelihood_factor(space)

    def can_test(self, units: Floats) -> Bools:
        return self.within.can_test(units)

    def testable(self, space: Floats) -> Floats:
        return self.within.testable(space)

    def lines(self, units: Floats) -> Lines:
        variance, bias, df = self.within.lines(units)
        added = np.vecdot(units @ self.between, units)
        unbiased = np.maximum(variance / bias + added, TINY)
        total = np.maximum(variance + added, TINY)
        return Lines(total, total / unbiased, self._df(df, added / unbiased, 1))

    def spreads(self, spaces: Sequence[Floats]) -> list[Spread]:
        return list(map(self._widened, spaces, self.within.spreads(spaces)))

    def _widened(self, space: Floats, spread: Spread) -> Spread:
        size, added = len(space), space @ self.between @ space.T
        if not (extra := float(added.trace())) > ROUNDING * spread.trace > 0:
            return spread
        within, trace = space @ self.within.meat @ space.T, spread.trace + extra
        # tr B², less what so few draws add to it by chance.
        squares = max(float(np.vdot(added, added)) - extra**2 / (self.draws - 1), extra**2 / size)
        shared = float(np.vdot(within, added) * spread.trace / max(within.trace(), TINY))
        columns = min(trace**2 / (spread.trace**2 / spread.columns + 2 * shared + squares), size)
        if wald := spread.wald:
            rise = float(np.vdot(np.linalg.pinv(wald.matrix, hermitian=True), added)) / size
            is_known = self.draws >= DRAWS_A_COLUMN * size
            wald = wald._replace(
                matrix=wald.matrix + added if is_known else wald.matrix * (1 + rise),
                df=float(self._df(wald.df, rise / (1 + rise), 1 if is_known else size)),
            )
        return Spread(trace, columns, float(self._df(spread.df, extra / trace, extra**2 / squares)), wald)

    def _df(self, complete: Any, lost: Any, columns: float) -> Any:
        """`lost` is the share of the variance that is due to the gaps, which `columns` estimate together."""
        observed = (complete + 1) / (complete + 3) * complete * np.maximum(1 - lost, TINY)
        return np.maximum(1 / (lost**2 / (columns * (self.draws - 1)) + 1 / observed), 1.0)
