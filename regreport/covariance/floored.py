"""Robust errors that never claim more precision than the likelihood does.

With few events a sandwich rests on those few residuals, and a level with no events has none at all. So
tests and intervals take the larger of the robust variance and the model's own, and a test of part of
the model is of the likelihood ratio, scaled by that variance.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats, squared_norms
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.spread import Lines, Spread
from regreport.design.matrices import Block
from regreport.distributions import KNOWN_VARIANCE_DF, chi2_p_value
from regreport.engine.summaries import Totals
from regreport.fitting.quality import Solved
from regreport.fitting.restriction import deviance_lost
from regreport.tolerances import TINY

DOUBT = 0.1  # the p-value of overdispersion, below which the family's variance is not trusted
MOST_WORK = 2e8  # rows × columns², for each pass of a refit
OPEN = (1.0, 100.0)  # outside this range of the Wald statistic, a refit would change no conclusion


class Floored(Sandwich):
    def __init__(self, solved: Solved, robust: Sandwich) -> None:
        super().__init__(solved, robust.errors)
        self.robust, self.floor = robust, solved.quality.noise

    @property
    def most_df(self) -> float:
        return self.robust.most_df

    @cached_property
    def meat(self) -> Floats:
        """What other programs report, unless the fit is separated and they report nothing of use."""
        if not self.quality.separated:
            return self.robust.meat
        variances, axes = np.linalg.eigh(self.robust.meat)
        return np.asarray((axes * np.maximum(variances, self._floors(axes.T))) @ axes.T)

    def grouping(self) -> Callable[[Block], Floats] | None:
        return self.robust.grouping()

    def lines(self, units: Floats) -> Lines:
        variance, bias, df = self.robust.lines(units)
        used = np.fmax(variance / bias / self._allowance(df), floors := self._floors(units))
        if self._is_trusted:
            df = np.where(used == floors, self.most_df, df)
        elif self._likeness:  # the sandwich's few would hide even a perfect split; the most are credulous
            df = np.where(used == floors, np.sqrt(df * self.most_df), df)
        if self.quality.separated:
            variance = np.vecdot(units @ self.meat, units)
        return Lines(variance, np.maximum(variance, TINY) / used, df)

    def spreads(self, spaces: Sequence[Floats]) -> list[Spread]:
        """The trace test alone: the Wald test would divide by the variances that are too small."""
        # The residual degrees of freedom offset the plain ratio's excess in small samples. Firth's has none.
        df = KNOWN_VARIANCE_DF if self.quality.separated and self._is_trusted else self.most_df
        floors = [float(self._floors(space).sum()) for space in spaces]
        if self._is_trusted and self.design.recipe.scale.in_points and not self.design.encode.weights:
            # A yes or a no has no other variance, and one surprising row could swamp the trace.
            return [Spread(floor, len(space), df) for space, floor in zip(spaces, floors)]
        return [
            spread._replace(trace=spread.trace / float(self._allowance(spread.df)), wald=None)
            if spread.trace > floor * self._allowance(spread.df)
            else Spread(floor, len(space), df)
            for space, floor, spread in zip(spaces, floors, self.robust.spreads(spaces))
        ]

    def likelihood_factor(self, space: Floats) -> float:
        solution = self.solution
        sum_sq = float(np.square(space @ solution.projection).sum())
        is_open = self.quality.separated or OPEN[0] < sum_sq / self.floor < OPEN[1] + 2 * len(space)
        if not is_open or solution.n * solution.rank * self.design.encode.cells > MOST_WORK:
            return 1.0
        lost = deviance_lost(Solved(self.design, solution, self.quality), space)
        return lost / sum_sq if lost > 0 else 1.0

    def _floors(self, units: Floats) -> Floats:
        """The model's own variance along each, were dependent rows as alike as their responses are."""
        if not self._likeness:
            return np.full(len(units), self.floor)
        correlation, sums = self._likeness
        return self.floor * (1 + correlation * np.maximum(squared_norms(sums.T @ units.T) - 1, 0))

    @cached_property
    def _likeness(self) -> tuple[float, Floats] | None:
        """The response's correlation within groups, which separation hides; and their sums of Q."""
        if not (key_of := self.grouping()):
            return None
        assert self.quality.likelihood
        basis, mean = self.solution.basis, self.quality.likelihood.mean

        def of(block: Block) -> Totals:
            assert block.outcomes
            y = block.outcomes.observed - mean
            return Totals.of(key_of(block), np.vstack([y**0, y, y * y, block.times(basis)]))

        (sizes, totals, squares), sums = np.split(self.design.fold(of).compact()[1], [3])
        pairs = sizes @ (sizes - 1) * squares.sum() / sizes.sum()
        return float(np.clip((totals @ totals - squares.sum()) / max(pairs, TINY), 0, 1)), sums

    @cached_property
    def _is_trusted(self) -> bool:
        """Whether the rows are independent, and vary no more than the family says."""
        quality, df = self.quality, self.solution.df_resid
        if not self.errors.kind.startswith("HC") or not quality.likelihood or not quality.likelihood.is_whole:
            return False
        return self.design.recipe.scale.in_points or chi2_p_value(quality.deviance, df) > DOUBT

    def _allowance(self, df: Floats | float) -> Floats:
        """A robust variance exceeds a sound model's by its own standard error through chance alone."""
        return np.asarray(1 + self._is_trusted * np.sqrt(2 / df))

    def can_test(self, units: Floats) -> Bools:
        return self.robust.can_test(units)

    def testable(self, space: Floats) -> Floats:
        return self.robust.testable(space)


def floored(solved: Solved, sandwich: Sandwich) -> Sandwich:
    """Dependent rows can truly be more precise than independent ones, as pairs are, so they have no floor."""
    errors, quality = sandwich.errors, solved.quality
    is_default = errors.kind.startswith("HC") and not errors.is_conventional
    needs_floor = errors.kind != "classical" if quality.separated else is_default
    return Floored(solved, sandwich) if quality.likelihood and needs_floor else sandwich
