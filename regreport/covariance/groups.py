"""Scores summed within groups of dependent rows: clusters, or periods of time."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.covariance.sandwich import project
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.engine.summaries import Totals, by_key
from regreport.errors import RegreportError
from regreport.fitting.solution import Solution
from regreport.fitting.triangle import Root

Spectra = dict[
    int, tuple[Floats, Floats]
]  # for a group's place: the eigenvalues and vectors of its share of Q'Q


@dataclass(frozen=True)
class Groups:
    """One group for each value of the column `by`, in order."""

    design: Design
    solution: Solution
    by: str
    keys: Floats
    scores: Floats
    leverages: Floats
    sizes: Floats

    @classmethod
    def of(cls, design: Design, solution: Solution, by: str) -> "Groups":
        def totals(block: Block) -> Totals:
            q, residuals, leverage = project(solution, block)
            summands = np.vstack([q * residuals, leverage, np.ones(len(leverage))])
            return Totals.of(block.rows.columns[by], summands)

        keys, sums = design.fold(totals, grouped=True).compact()
        if len(keys) < 2:
            raise RegreportError(f"`{by}` has one value only. Errors by cluster or time need at least two.")
        return cls(design, solution, by, keys, sums[:-2], sums[-2], sums[-1])

    def spectra(self, also: Bools | bool = False) -> Spectra:
        """Of the groups that could hold a blind direction, and of those marked in `also`."""
        chosen = self.keys[self.solution.is_lone(self.leverages) | also]
        by, basis = self.by, self.solution.basis
        everyone = len(chosen) == len(self.keys)

        def roots(block: Block) -> dict[float, Root]:
            keys, q = block.rows.columns[by], block.times(basis)
            if not everyone:
                wanted = np.isin(keys, chosen)
                keys, q = keys[wanted], q[:, wanted]
            return {key: Root.of(rows.T) for key, rows in by_key(keys, q).items()}

        spectra = {}
        for key, root in (self.design.fold(roots, grouped=True) if len(chosen) else {}).items():
            _, sizes, vectors = np.linalg.svd(root.rows, full_matrices=False)
            spectra[int(np.searchsorted(self.keys, key))] = (sizes**2, vectors)
        return spectra

    def blind(self, spectra: Spectra) -> Floats:
        """Directions that lie within one group, such as its own dummy. Their scores are always zero."""
        lone = [vectors[self.solution.is_lone(values)] for values, vectors in spectra.values()]
        return np.vstack([np.zeros((0, self.solution.rank)), *lone])
