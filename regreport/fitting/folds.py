"""The rows split ten ways for cross-validation, each fold reduced to a root in one pass."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.engine.stream import scatter
from regreport.formula import limits

FOLDS = 10
FEW_ROWS = 100


@dataclass(frozen=True)
class Folds:
    """`rows[fold == k]` has the same cross-products as the blocks' rows in fold k."""

    rows: Floats
    fold: Ints

    @classmethod
    def of(cls, design: Design) -> "Folds":
        width = len(design.encode.shift)
        # With so few rows to a column, the rows themselves take less room than their roots would.
        if design.rows.n <= max(FOLDS * width // 2, FEW_ROWS) or width > limits.COLUMNS:
            blocks = list(design.map(lambda block: (block.z.T, fold_of(block.rows.positions))))
            return cls(np.vstack([z for z, _ in blocks]), np.concatenate([fold for _, fold in blocks]))
        grams = design.fold(cross_products)
        roots = {k: _root(gram) for k, gram in enumerate(grams) if gram[0, 0]}
        return cls(np.vstack(list(roots.values())), np.repeat(list(roots), len(grams[0])))


def fold_of(positions: Ints) -> Ints:
    """Each run of ten rows is dealt out from a random start, so folds are even and follow no pattern."""
    return np.asarray((positions + (scatter(positions // FOLDS, seed=1) * FOLDS).astype(int)) % FOLDS)


def cross_products(block: Block, folds: Iterable[int] = range(FOLDS)) -> Floats:
    return block.grams(fold_of(block.rows.positions), folds)


def _root(gram: Floats) -> Floats:
    norms = np.sqrt(gram.diagonal())
    units = np.where(norms == 0, 1.0, norms)  # a column of zeros must come back as exact zeros
    values, vectors = np.linalg.eigh(gram / np.outer(units, units))
    return np.asarray(np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * norms)
