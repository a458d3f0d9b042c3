"""Redundant columns: what each duplicates, and the minimum-norm solution."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.fitting.solution import Solution
from regreport.tolerances import SLACK, ZERO_LOAD


@dataclass(frozen=True)
class Aliasing:
    """Each row of `relations` combines the columns, as written, to zero."""

    columns: list[int]
    relations: Floats
    norms: Floats

    @classmethod
    def of(cls, solution: Solution, columns: range) -> "Aliasing":
        redundant = sorted(set(columns) - set(solution.kept.tolist()))
        relations = -solution.coordinates[:, redundant].T @ solution.basis
        relations[range(len(redundant)), redundant] = 1.0
        norms = np.linalg.norm(solution.triangle, axis=0)
        relations[np.abs(relations) * norms < ZERO_LOAD * norms[redundant, None]] = 0.0
        gross = np.abs(relations[:, 0]) + np.abs(relations) @ np.abs(solution.shift)
        relations[:, 0] -= relations @ solution.shift
        relations[np.abs(relations[:, 0]) < ZERO_LOAD * gross, 0] = 0.0
        return cls(redundant, relations, norms)

    @property
    def uninvolved(self) -> Bools:
        """The columns that are in no relation, and so have a coefficient of their own."""
        return np.asarray(~self.relations.any(axis=0))

    def duplicated(self) -> dict[int, list[int]]:
        """For each redundant column, the kept columns of which it is a combination."""
        return {
            j: [k for k in np.flatnonzero(row).tolist() if k != j]
            for j, row in zip(self.columns, self.relations)
        }

    def estimable(self, contrasts: Floats) -> Bools:
        """Whether each row's combination of coefficients is the same in every solution."""
        moved = contrasts @ self.relations.T
        gross = np.abs(contrasts) @ np.abs(self.relations).T
        return np.asarray((np.abs(moved) <= SLACK * gross).all(axis=1))

    def minimum_norm(self, estimates: Floats) -> Floats:
        null = np.linalg.qr(self.relations.T)[0]
        return np.asarray(estimates - null @ (null.T @ estimates))
