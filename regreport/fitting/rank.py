"""Which columns are redundant. Decided once, in formula order, so that the later one goes, as in R."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from scipy.linalg import solve_triangular

from regreport.arrays import EPSILON, Floats

# R's 1e-7 would drop the last column of a tenth-degree polynomial that is perfectly estimable.
TOLERANCE = 1e-9
SUSPECT = 1e-3  # with more than this left, rounding in earlier columns cannot be the cause


def independent_columns(r: Floats, candidates: Sequence[int], magnitudes: Floats) -> list[int]:
    """The candidates that earlier ones do not span.

    A column is redundant if what remains of it is a negligible share of its spread, or no more than
    rounding leaves in a combination of columns of these raw `magnitudes`. Neither depends on units.
    """
    basis = np.zeros((len(candidates), len(r)))
    triangle = np.zeros((len(candidates),) * 2, order="F")
    # While columns are plainly independent, R already holds what Gram-Schmidt would find.
    left = np.abs(r.diagonal())
    is_plain = (left > SUSPECT * np.linalg.norm(r, axis=0)) & (left > EPSILON * magnitudes)
    kept = [
        column
        for _, column in takewhile(lambda at: at[0] == at[1] and is_plain[at[1]], enumerate(candidates))
    ]
    basis[kept, kept], triangle[: len(kept), : len(kept)] = 1.0, r[: len(kept), : len(kept)]
    for column in candidates[len(kept) :]:
        rank, rest = len(kept), r[:, column].copy()
        along = np.zeros(rank)
        for _ in range(2):  # Gram-Schmidt is orthogonal to working precision when run twice
            step = basis[:rank] @ rest
            rest -= step @ basis[:rank]
            along += step
        remains, spread = np.linalg.norm(rest), np.linalg.norm(r[:, column])
        if remains <= TOLERANCE * spread:
            continue
        if remains < SUSPECT * spread:
            weights = solve_triangular(triangle[:rank, :rank], along, check_finite=False)
            if remains <= 8 * EPSILON * (magnitudes[column] + np.abs(weights) @ magnitudes[kept]):
                continue
        elif remains <= EPSILON * magnitudes[column]:
            continue
        basis[rank] = rest / remains
        triangle[:rank, rank] = along
        triangle[rank, rank] = remains
        kept.append(column)
    return kept
