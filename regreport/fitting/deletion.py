"""What leaving out a few rows does to the sums of squares, as a low-rank change to the solution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats
from regreport.fitting.solution import Solution
from regreport.tolerances import SLACK


@dataclass(frozen=True)
class Deletion:
    """`q` has a column for each row. It tells which sets of rows are worth the cost of a refit."""

    solution: Solution
    q: Floats
    residuals: Floats

    @property
    def is_possible(self) -> bool:
        """False if some coefficient needs these rows."""
        return len(self.residuals) < self.solution.df_resid and bool(self._axes[1][0] < 1 - SLACK)

    @cached_property
    def projection(self) -> Floats:
        """The refit's values on all the rows, in the coordinates of the whole fit."""
        return self.solution.projection - self._rescale(self._pull)

    def sum_sq(self, space: Floats) -> float:
        """What the refit would lose if the functions of the coefficients in `space` had to be zero."""
        turns, leverages = self._axes
        along = space @ self.projection
        loads = space @ turns * np.sqrt(leverages / (1 - leverages))
        # Their covariance is now I + loads loads', which Woodbury's identity inverts.
        shared = along @ loads
        return float(along @ along - shared @ np.linalg.solve(np.eye(len(shared)) + loads.T @ loads, shared))

    def _rescale(self, matrix: Floats) -> Floats:
        """Multiply by (I - qq')^(-1/2), which makes the remaining rows of Q orthonormal again."""
        turns, leverages = self._axes
        return np.asarray(matrix + (turns * (1 / np.sqrt(1 - leverages) - 1)) @ (turns.T @ matrix))

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        """The eigenvectors and eigenvalues of qq'."""
        turns, sizes, _ = np.linalg.svd(self.q, full_matrices=False)
        return turns, sizes**2

    @cached_property
    def _pull(self) -> Floats:
        return self._rescale(self.q @ self.residuals)
