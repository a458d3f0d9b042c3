"""Iterative refinement, with the residuals and the normal equations in double-double arithmetic."""

from functools import partial, reduce

import numpy as np

from regreport.arrays import EPSILON, Floats
from regreport.design.blocks import Design, Encoder
from regreport.engine.chunks import Typed
from regreport.engine.summaries import merge
from regreport.fitting.twofold import Twofold

MOST_STEPS = 6


def refine(design: Design, basis: Floats, slopes: Floats, contraction: float) -> tuple[Twofold, float]:
    """Better coefficients for the shifted columns, and their residual sum of squares.

    `basis` maps the columns to orthonormal ones, and each step shrinks the error by `contraction`.
    """
    current, scale = Twofold(slopes, np.zeros_like(slopes)), np.abs(slopes)
    for step in range(1, MOST_STEPS + 1):
        gradient, squares = design.rows.stream.fold(partial(_defect, design.encode, current))
        along = basis @ gradient.value
        correction = basis.T @ along
        current = current + Twofold(correction)
        if contraction**step < EPSILON**0.5 and (contraction * np.abs(correction) <= EPSILON * scale).all():
            break
        if contraction**step < EPSILON:
            break
    return current, max(squares - float(along @ along), 0.0)


def _defect(encode: Encoder, slopes: Twofold, chunk: Typed) -> tuple[Twofold, float]:
    # The response is the last column, so a coefficient of one on it turns a fit into a residual.
    high, low = -slopes.high, -slopes.low
    high[-1] = 1.0
    coefficients = Twofold(high[:, None], low[:, None])

    def of(rows: Typed) -> tuple[Twofold, float]:
        _, matrix, weights, _ = encode.values(rows)
        z = Twofold(matrix) + Twofold(-encode.shift[:, None])
        residuals = (z * coefficients).sum(axis=0)
        weighted = residuals if weights is None else residuals * Twofold(weights)
        return (z * weighted).sum(axis=1), float(weighted.value @ residuals.value)

    defect: tuple[Twofold, float] = reduce(merge, map(of, encode.split(chunk)))
    return defect
