"""A seeded sample of rows, for plots and for questions about size that need no more precision."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats
from regreport.design.blocks import Design
from regreport.design.levels import sample_of_levels
from regreport.design.matrices import Block
from regreport.engine.chunks import Typed
from regreport.fitting.quality import Solved
from regreport.gaps.imputation import observed
from regreport.inference.influence import Influence

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 2_000_000


@dataclass(frozen=True)
class Sample:
    design: Design  # of the sampled rows alone
    block: Block
    rows: Influence

    @property
    def size(self) -> int:
        return self.design.rows.n

    @property
    def is_whole(self) -> bool:
        return self.size == self.rows.solution.n

    def column(self, name: str) -> Floats:
        return self.design.recipe.values_of(name, self.block.rows)

    def observed(self, *names: str) -> Floats:
        """These columns, in the rows where none of them was imputed."""
        known = np.ones(len(self.block.rows), bool)
        for name in self.block.rows.columns.keys() & names:
            known &= ~np.isnan(observed(name, self.block.rows))
        return np.array([self.column(name)[known] for name in names])


def sample_size(columns: int) -> int:
    return max(min(SAMPLE_ROWS, SAMPLE_CELLS // columns), 10 * columns)


def sample_rows(solved: Solved, size: int, seed: int = 0) -> Typed:
    rows, absorbed = solved.design.rows, solved.solution.absorbed
    return (
        sample_of_levels(rows, absorbed.largest.levels, size, seed) if absorbed else rows.sample(size, seed)
    )


def draw_sample(solved: Solved) -> Sample:
    design, solution, quality = solved
    chunk = sample_rows(solved, sample_size(solution.rank))
    block = design.encode(chunk)
    return Sample(design.only(chunk), block, Influence.of(solution, quality, block))
