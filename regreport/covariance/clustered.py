"""CR0 to CR3: covariances for rows that depend on each other in clusters (Bell and McCaffrey, 2002)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, squared_norms
from regreport.covariance.groups import Groups, Spectra
from regreport.covariance.sandwich import Parts, Sandwich, Spread, partial_leverages
from regreport.design.matrices import Block
from regreport.engine.summaries import Totals
from regreport.fitting.quality import Solved
from regreport.results.errors import Errors

FEW_CLUSTERS = 200
HEAVY = 0.05  # total leverage


class Clustered(Sandwich):
    """CR2 and CR3 undo the shrinking of each cluster's residuals; CR3 is the jackknife."""

    def __init__(self, solved: Solved, errors: Errors) -> None:
        self.groups = Groups.of(solved.design, solved.solution, str(errors.by))
        super().__init__(solved, replace(errors, groups=len(self.groups.keys)))

    @property
    def most_df(self) -> float:
        return min(len(self.groups.keys) - 1, self.solution.df_resid)

    @cached_property
    def meat(self) -> Floats:
        scores = self._adjusted(self.errors.kind)
        pooled = self.quality.dispersion * (self.errors.kind in ("CR2", "CR3"))
        return scores @ scores.T + pooled * self._blind.T @ self._blind

    def grouping(self) -> Callable[[Block], Floats]:
        by = self.groups.by
        return lambda block: block.rows.columns[by]

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        joint = self._adjusted("CR2" if self.errors.kind == "CR3" else self.errors.kind)
        cluster_of = self.grouping()
        leverages = partial_leverages(self.solution, spaces)
        spreads = []
        sums = self.design.fold(lambda block: Totals.of(cluster_of(block), leverages(block)), grouped=True)
        for space, squared_leverage in zip(spaces, np.square(sums.compact()[1]).sum(axis=1)):
            if len(space) == 1:
                parts = Parts(space @ self.meat @ space.T, squared_leverage, 0.0)
            else:
                scores = space @ joint
                squared_load = np.square(squared_norms(scores)).sum()
                parts = Parts(scores @ scores.T, squared_leverage, squared_load)
            spreads.append(parts.spread(self.most_df))
        return spreads, self._blind

    @cached_property
    def _spectra(self) -> Spectra:
        if self.errors.kind in ("CR0", "CR1"):
            return self.groups.spectra()
        return self.groups.spectra(
            also=(self.groups.leverages > HEAVY) | (len(self.groups.keys) <= FEW_CLUSTERS)
        )

    @cached_property
    def _blind(self) -> Floats:
        return self.groups.blind(self._spectra)

    def _adjusted(self, kind: str) -> Floats:
        clusters, solution = len(self.groups.keys), self.solution
        if kind in ("CR0", "CR1"):
            stata = clusters / (clusters - 1) * (solution.n - 1) / solution.df_resid
            return self.groups.scores * (stata**0.5 if kind == "CR1" else 1.0)
        power = -0.5 if kind == "CR2" else -1.0
        # A light cluster among many is scaled by its mean eigenvalue, which spares a matrix for each.
        typical = np.minimum(self.groups.leverages, HEAVY) / np.minimum(self.groups.sizes, solution.rank)
        scores = self.groups.scores * (1 - typical) ** power
        for cluster, (values, vectors) in self._spectra.items():
            stretch = np.where(solution.is_lone(values), np.inf, 1 - values) ** power
            scores[:, cluster] = (stretch * (vectors @ self.groups.scores[:, cluster])) @ vectors
        return np.asarray(scores)
