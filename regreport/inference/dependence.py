"""Covariances for rows that depend on each other in groups (Bell and McCaffrey, 2002)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regreport.arrays import Floats
from regreport.data.summaries import Totals, by_key
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.errors import RegreportError
from regreport.fitting.factor import Root
from regreport.fitting.solution import Solution
from regreport.inference.sandwich import (
    Errors,
    Parts,
    Sandwich,
    Spread,
    is_lone,
    partial_leverages,
    project,
)

GROUPING = 8  # blocks this many times the usual size, as sums by group are costly to merge
FEW_CLUSTERS = 200
HEAVY = 0.05  # total leverage


class Grouped(Sandwich):
    """Scores are summed within each value of the column `errors.by`."""

    def __init__(self, design: Design, solution: Solution, errors: Errors) -> None:
        by = str(errors.by)

        def of(block: Block) -> Totals:
            q, residuals, leverage = project(solution, block)
            return Totals.of(
                block.rows.columns[by], np.vstack([q * residuals, leverage, np.ones(len(leverage))])
            )

        self.keys, sums = design.fold(of, GROUPING).compact()
        self.scores, self.leverages, self.sizes = sums[:-2], sums[-2], sums[-1]
        if len(self.keys) < 2:
            raise RegreportError(f"`{by}` has one value only. Errors by cluster or time need at least two.")
        super().__init__(design, solution, replace(errors, groups=len(self.keys)))

    def hat_spectra(self, chosen: Floats) -> dict[int, tuple[Floats, Floats]]:
        """For each chosen group, the eigenvalues and eigenvectors of its own rows' share of Q'Q."""
        by, basis, everyone = str(self.errors.by), self.solution.basis, len(chosen) == len(self.keys)

        def of(block: Block) -> dict[float, Root]:
            keys, q = block.rows.columns[by], block.times(basis)
            if not everyone:
                keys, q = keys[wanted := np.isin(keys, chosen)], q[:, wanted]
            return {key: Root.of(rows.T) for key, rows in by_key(keys, q).items()}

        spectra = {}
        for key, root in (self.design.fold(of, GROUPING) if len(chosen) else {}).items():
            _, sizes, vectors = np.linalg.svd(root.rows, full_matrices=False)
            spectra[int(np.searchsorted(self.keys, key))] = (sizes**2, vectors)
        return spectra

    @cached_property
    def spectra(self) -> dict[int, tuple[Floats, Floats]]:
        return self.hat_spectra(self.keys[is_lone(self.solution, self.leverages)])

    @cached_property
    def blind(self) -> Floats:
        """Directions that lie within one group, such as its own dummy. Their scores are always zero."""
        lone = [vectors[is_lone(self.solution, values)] for values, vectors in self.spectra.values()]
        return np.vstack([np.zeros((0, self.solution.rank)), *lone])

    def grouping(self) -> Callable[[Block], Floats]:
        by = str(self.errors.by)
        return lambda block: block.rows.columns[by]


class Clustered(Grouped):
    """CR2 and CR3 undo the shrinking of each cluster's residuals; CR3 is the jackknife."""

    @property
    def most_df(self) -> float:
        return min(len(self.keys) - 1, self.solution.df_resid)

    @cached_property
    def spectra(self) -> dict[int, tuple[Floats, Floats]]:
        if self.errors.kind in ("CR0", "CR1"):
            return super().spectra
        return self.hat_spectra(self.keys[(self.leverages > HEAVY) | (len(self.keys) <= FEW_CLUSTERS)])

    @cached_property
    def meat(self) -> Floats:
        scores = self._adjusted(self.errors.kind)
        pooled = self.solution.sigma2 * (self.errors.kind in ("CR2", "CR3"))
        return scores @ scores.T + pooled * self.blind.T @ self.blind

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        joint = self._adjusted("CR2" if self.errors.kind == "CR3" else self.errors.kind)
        cluster_of, leverages, spreads = self.grouping(), partial_leverages(self.solution, spaces), []
        sums = self.design.fold(lambda block: Totals.of(cluster_of(block), leverages(block)), GROUPING)
        for space, squared_leverage in zip(spaces, np.square(sums.compact()[1]).sum(axis=1)):
            if len(space) == 1:
                parts = Parts(space @ self.meat @ space.T, squared_leverage, 0.0)
            else:
                scores = space @ joint
                parts = Parts(
                    scores @ scores.T, squared_leverage, np.square(np.square(scores).sum(axis=0)).sum()
                )
            spreads.append(parts.spread(self.most_df))
        return spreads, self.blind

    def _adjusted(self, kind: str) -> Floats:
        clusters, solution = len(self.keys), self.solution
        if kind in ("CR0", "CR1"):
            stata = clusters / (clusters - 1) * (solution.n - 1) / solution.df_resid
            return self.scores * (stata**0.5 if kind == "CR1" else 1.0)
        power = -0.5 if kind == "CR2" else -1.0
        # A light cluster among many is scaled by its mean eigenvalue, which spares a matrix for each.
        typical = np.minimum(self.leverages, HEAVY) / np.minimum(self.sizes, solution.rank)
        scores = self.scores * (1 - typical) ** power
        for cluster, (values, vectors) in self.spectra.items():
            stretch = np.where(is_lone(solution, values), np.inf, 1 - values) ** power
            scores[:, cluster] = (stretch * (vectors @ self.scores[:, cluster])) @ vectors
        return np.asarray(scores)
