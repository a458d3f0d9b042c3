"""What absorbed effects do to errors by cluster.

A factor whose levels each lie within one cluster does nothing (Pustejovsky and Tipton, 2018). One that cuts
across the clusters shrinks their scores, as any fitted column does.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.arrays import Floats
from regreport.design.absorbed import Absorbed, AbsorbedFactor
from regreport.design.blocks import Design
from regreport.design.levels import Levels
from regreport.design.matrices import Block
from regreport.engine.chunks import Typed
from regreport.engine.stream import mix, scatter
from regreport.engine.summaries import Span, Totals
from regreport.fitting.solution import Solution
from regreport.reading.rows import Rows

MOST_CELLS = 20_000  # of a level within a cluster; a sample of this many sizes the shrinking to about 2%
MOST_SHRINKING = 0.9  # the factors' shares are added, which can overshoot


def is_nested(rows: Rows, levels: Levels, by: str) -> bool:
    """Whether each level lies within one value of the column `by`."""

    def spans(chunk: Typed) -> Span:
        low, high = np.full(len(levels), np.inf), np.full(len(levels), -np.inf)
        np.minimum.at(low, codes := levels.codes(chunk), chunk.columns[by])
        np.maximum.at(high, codes, chunk.columns[by])
        return Span(low, high)

    def holds(span: Span) -> bool:
        return bool((span.low >= span.high).all())

    first = replace(rows.stream, parts=rows.stream.parts[:1])  # which most often settles it
    return by == levels.name or all(
        holds(span) for stream in (first, rows.stream) if (span := stream.fold(spans))
    )


def crossing(rows: Rows, absorbed: Absorbed, clusters: Sequence[str]) -> list[AbsorbedFactor]:
    """The factors that cut across the clusters, which are the cells where these columns cross."""
    return [f for f in absorbed.factors if not all(is_nested(rows, f.levels, by) for by in clusters)]


def stata_factor(solution: Solution, clusters: int, across: Sequence[AbsorbedFactor]) -> float:
    """CR1's. As in fixest, only the effects that cut `across` the clusters count as coefficients."""
    df = solution.n - solution.rank - sum(len(factor.levels) - 1 for factor in across)
    return clusters / (clusters - 1) * (solution.n - 1) / df


def unshrinking(
    design: Design,
    share: float,
    absorbed: Absorbed,
    across: Sequence[AbsorbedFactor],
    basis: Floats,
    by: Sequence[str],
    clusters: int,
) -> Floats:
    """The matrix that gives the clusters' scores back the variance that the effects `across` took.

    Under even noise, a score loses ss' / w to each level, where s sums the cluster's rows of Q in that
    level, and w is the level's weight. `design` has that `share` of the clusters.
    """
    lost = np.zeros((len(basis), len(basis)))
    is_beside_largest = all(factor is not absorbed.largest for factor in across)
    for factor in across:
        count = len(factor.levels)
        weights = factor.information * count / max(count - 1, 1) if is_beside_largest else factor.weights
        rate = min(MOST_CELLS / (share * min(design.rows.n, count * clusters)), 1.0)
        lost += _lost_to(design, factor.levels, weights, basis, by, rate) / share
    values, vectors = np.linalg.eigh(lost)
    return np.asarray(vectors / np.sqrt(1 - np.minimum(values, MOST_SHRINKING)) @ vectors.T)


def _lost_to(
    design: Design,
    levels: Levels,
    weights: Floats,
    basis: Floats,
    by: Sequence[str],
    rate: float,
) -> Floats:
    scales = np.divide(1, np.sqrt(weights), out=np.zeros(len(weights)), where=weights > 0)

    def cell_of(rows: Typed) -> Floats:
        bits = levels.codes(rows).astype(np.uint64)  # hashed, so that its key can also draw the sample
        for name in by:
            bits = mix(bits) + (rows.columns[name] + 0.0).view(np.uint64)
        return scatter(bits.view(np.int64))

    def of(block: Block) -> Totals:
        pulls = block.times(basis) * (block.root_weights * scales[levels.codes(block.rows)])
        return Totals.of(cell_of(block.rows), pulls)

    sums = (design.where(lambda rows: cell_of(rows) < rate) if rate < 1 else design).fold(of).compact()[1]
    return sums @ sums.T / rate
