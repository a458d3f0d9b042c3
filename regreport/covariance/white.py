"""HC0 and HC1: White's (1980) covariance. It has conventional tests, so few rows need their leverage."""

from functools import cached_property

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.rows import as_meat, gram_values, weighted_gram
from regreport.covariance.sandwich import Robust, lone_rows
from regreport.covariance.spread import Lines
from regreport.design.matrices import Block
from regreport.tolerances import TINY


class White(Robust):
    @cached_property
    def meat(self) -> Floats:
        solution = self.solution
        stata = solution.n / solution.df_resid if self.errors.kind == "HC1" else 1.0
        return stata * as_meat(solution, self._sums[0])

    def lines(self, units: Floats) -> Lines:
        return super().lines(units)._replace(variance=np.maximum(np.vecdot(units @ self.meat, units), 0))

    @cached_property
    def _blind(self) -> Floats:
        return np.array(self._sums[1]).reshape(-1, self.solution.rank)

    @cached_property
    def _sums(self) -> tuple[Floats, list[Floats]]:
        solution, total = self.solution, max(self.quality.deviance, TINY)

        def of(block: Block) -> tuple[Floats, list[Floats]]:
            squares = np.square(solution.residuals(block))
            # A row has at most 1 − leverage of the sum of squares.
            doubtful = block.only(np.flatnonzero(solution.is_lone(1 - squares / total)))
            lone = lone_rows(solution, doubtful, solution.leverages(doubtful)) if len(doubtful.rows) else []
            return weighted_gram(solution, block, squares), lone

        return self.design.fold(of, gram_values(solution))
