"""The triangular factor R of the shifted [1 X y], from which most of a fit follows.

Forming Z'Z is several times quicker than QR, but its rounding errors grow by about √λmax / λmin, in the
eigenvalues of the scaled Z'Z. We keep it while that costs no more than five of the sixteen digits. Past
there, as when a column is redundant or the fit is nearly perfect, a second pass uses Householder QR.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.algebra import cholesky, largest_eigenvalue, triangular
from regreport.arrays import Floats, Ints
from regreport.design.blocks import Design
from regreport.design.levels import LevelSums
from regreport.design.matrices import Block
from regreport.tolerances import TINY

SAFE_AMPLIFICATION = 2.5e5
WARY = 100  # derived cross-products must be safer by this much, as nothing later allows for their blur


@dataclass(frozen=True)
class Root:
    """A short matrix with the same cross-products as all the rows that it stands for."""

    rows: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Root":
        return cls(triangular(rows) if len(rows) > 2 * rows.shape[1] else rows)

    def __add__(self, other: "Root") -> "Root":
        return Root.of(np.vstack([self.rows, other.rows]))

    def triangle(self) -> Floats:
        square = np.zeros((self.rows.shape[1],) * 2)
        square[: len(self.rows)] = triangular(self.rows)
        return square


@dataclass(frozen=True)
class Triangle:
    r: Floats
    sum_log_weights: float
    kernel: float  # of the log-likelihood, if the blocks are reweighted
    by_qr: bool


class Products(NamedTuple):
    gram: Floats
    log_weights: float
    kernel: float

    @classmethod
    def of(cls, is_weighted: bool, block: Block) -> "Products":
        log_weights = 2 * float(np.log(block.root_weights).sum()) if is_weighted else 0.0
        return cls(block.gram(), log_weights, block.outcomes.kernel() if block.outcomes else 0.0)


class Derived(NamedTuple):
    """Cross-products that took no pass. They are differences, and so have `blur` times the usual rounding."""

    products: Products
    blur: float


def factorise(design: Design, derived: Derived | None = None) -> Triangle:
    if derived and (found := _by_cholesky(derived.products, WARY * derived.blur)):
        return found
    products = design.fold(partial(Products.of, design.encode.weights is not None), values=1)
    return _by_cholesky(products) or Triangle(_root(design).triangle(), *products[1:], by_qr=True)


def _by_cholesky(products: Products, blur: float = 1.0) -> Triangle | None:
    """Every eigenvalue exceeds a number if, with that off the diagonal, there is still a Cholesky factor."""
    if not (norms := np.sqrt(products.gram.diagonal())).all():
        return None
    scaled = products.gram / np.outer(norms, norms)
    lowered, largest = scaled.copy(), largest_eigenvalue(scaled.dot, len(scaled))
    lowered.flat[:: len(scaled) + 1] -= blur * largest**0.5 / SAFE_AMPLIFICATION
    if cholesky(lowered) is None:
        return None
    return Triangle(np.linalg.cholesky(scaled.T).T * norms, *products[1:], by_qr=False)


def _root(design: Design) -> Root:
    """A large category gives one row for each level's means, and only the other columns' rest needs QR."""
    recipe, width, place = design.recipe, len(design.encode.shift), design.encode.largest_category
    if place is None:
        return design.fold(lambda block: Root.of(block.z.T))
    dummies = np.arange(width)[recipe.layout[place].rows]
    others, count = np.setdiff1d(range(width), dummies).tolist(), len(dummies) + 1

    def split(block: Block) -> tuple[Ints, Floats]:
        columns, values = recipe.entries(place, block.rows)
        return np.where(values, columns - dummies[0], len(dummies)), block.unweighted(others)

    def sums(block: Block) -> LevelSums:
        levels, z = split(block)
        return LevelSums.of(count, levels, z * np.square(block.root_weights))

    def within(block: Block) -> Root:
        levels, z = split(block)
        return Root.of(((z - means[:, levels]) * block.root_weights).T)

    totals = design.fold(sums, values=len(others)).total()
    means, roots = totals / np.maximum(totals[0], TINY), np.sqrt(totals[0])
    rows = np.zeros((count + len(others), width))
    rows[:, others] = np.vstack([(means * roots).T, design.fold(within, values=len(others)).triangle()])
    rows[np.arange(len(dummies)), dummies] = roots[:-1]
    return Root(rows)
