"""The geometry of a least-squares solution, as a value that holds no rows. How well it fits is `Quality`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import EPSILON, Bools, Floats, Ints, squared_norms
from regreport.design.absorbed import Absorbed
from regreport.design.matrices import PANEL, Block

LONE = 1e-9  # how far below one a leverage of one can be computed, in a well-conditioned design


@dataclass(frozen=True)
class Solution:
    """Arrays run over the rows of a block: the constant, the design columns and the response.

    Q is the orthonormal basis of the model, and `basis @ block.z` its rows. Any linear function of the
    coefficients is a direction in Q's coordinates, which is how `inference` sees it.
    """

    n: int
    kept: Ints  # the columns that are not redundant
    shift: Floats
    triangle: Floats  # R of every column
    basis: Floats
    coordinates: Floats  # of every column in Q
    slopes: Floats  # coefficients of the shifted columns; zero where not kept
    estimates: Floats  # coefficients of the columns as written; zero where not kept
    total_weight: float
    spans_constant: bool
    condition: float
    method: str
    is_exact: bool = False  # the residuals are within rounding of zero
    descent: Floats | None = None  # (iteration, excess loss), if found by gradient descent
    absorbed: Absorbed | None = None  # effects that were taken out of the blocks, and so are no part of Q

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def parameters(self) -> int:
        return self.rank + (self.absorbed.df if self.absorbed else 0)

    @property
    def df_resid(self) -> int:
        return self.n - self.parameters

    @property
    def constant_columns(self) -> list[int]:
        """The constant's column if the model spans it, with or without an intercept, and otherwise none."""
        return [0] if self.spans_constant else []

    @cached_property
    def is_kept(self) -> Bools:
        return np.isin(np.arange(len(self.shift)), self.kept)

    @cached_property
    def means(self) -> Floats:
        return np.asarray(self.shift + self.triangle[0] / self.triangle[0, 0])

    @cached_property
    def projection(self) -> Floats:
        """The fitted values in Q's coordinates."""
        return self.coordinates @ self.slopes

    @cached_property
    def directions(self) -> Floats:
        """Row j is the direction of coefficient j: `estimates[j]` moves with `directions[j] @ projection`."""
        directions = self.basis.T.copy()
        directions[0] -= self.shift @ self.basis.T
        return directions

    @cached_property
    def to_residual(self) -> Floats:
        return np.zeros_like(self.slopes) if self.is_exact else np.append(-self.slopes[:-1], 1.0)

    def residuals(self, block: Block) -> Floats:
        """Multiplied by the root of the weights, and exactly zero for a perfect fit."""
        return block.times(self.to_residual)

    @property
    def is_well_conditioned(self) -> bool:
        """Whether results may go through Z'Z and its inverse, and so spare the forming of Q.

        `condition` is a sum over the columns, so a wide design may have more.
        """
        return self.condition**2 < 300**2 * max(self.rank / 20, 1)

    @cached_property
    def inverse(self) -> Floats:
        """Of Z'Z, over the columns kept."""
        return self.basis.T @ self.basis

    def leverages(self, block: Block, product: Floats | None = None) -> Floats:
        """`product` is `block.times(inverse)`, if that is at hand."""
        own = self.column_leverages(block, product)
        return own + self.absorbed.leverages(block) if self.absorbed else own

    def column_leverages(self, block: Block, product: Floats | None = None) -> Floats:
        """Without those of absorbed effects."""
        if self.is_well_conditioned:
            return block.quadratic(self.inverse, product)
        panels = (self.basis[start : start + PANEL] for start in range(0, self.rank, PANEL))
        return np.asarray(sum(squared_norms(block.times(panel)) for panel in panels))

    def is_lone(self, leverage: Floats) -> Bools:
        """Leverage one: the model passes through the row whatever its response is."""
        return leverage > 1 - LONE - EPSILON * self.condition * (
            self.condition if self.is_well_conditioned else 10
        )
