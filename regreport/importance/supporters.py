"""The few rows, or the one unit, that do most to make each effect."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats
from regreport.design.matrices import Block
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.summaries import Top, Totals
from regreport.fitting.spaces import unit
from regreport.inference.fit import Fit
from regreport.tolerances import SLACK

SAMPLE_SCORES = 200_000


@dataclass(frozen=True)
class _Finalists:
    """Rows that may be among the best `count` by some score. They are thinned as they pile up."""

    rows: Typed
    scores: Floats
    count: int

    def __add__(self, other: "_Finalists") -> "_Finalists":
        rows = concatenate([self.rows, other.rows])
        scores = np.hstack([self.scores, other.scores])
        if len(rows) <= 4 * self.count * len(scores):
            return _Finalists(rows, scores, self.count)
        best = np.unique(np.argpartition(-scores, self.count, axis=1)[:, : self.count])
        return _Finalists(rows[best], scores[:, best], self.count)


def supporting_rows(fit: Fit, parts: Floats) -> list[tuple[Top, Top]]:
    """Two sets for each part of the fit. A record is a row of Q, its residual and its position.

    One set pulls hardest on the estimate. As far rows can mask each other, the other holds most evidence.
    """
    solution, count = fit.solution, min(max(fit.solution.n // 50, 1), 5)
    along, sizes = unit(parts) @ solution.basis, np.linalg.norm(parts, axis=1)[:, None]

    def scores(block: Block) -> tuple[Floats, Floats]:
        u, residuals = block.times(along), solution.residuals(block)
        shares = u * (sizes * u + residuals)
        u *= residuals / np.maximum(1 - solution.leverages(block), SLACK)
        return u, shares

    # The sample's best set a bar that few rows of the whole table clear, so only those need ranking.
    some = fit.design.encode(fit.sample.block.rows[: max(SAMPLE_SCORES // len(parts), 100 * count)])
    bars = [np.partition(found, -count, axis=1)[:, -count, None] for found in scores(some)]
    bars = [bar - SLACK * np.abs(bar) for bar in bars]

    def clearing(block: Block) -> _Finalists:
        found = scores(block)
        rows = np.flatnonzero(np.any([(part >= bar).any(axis=0) for part, bar in zip(found, bars)], axis=0))
        return _Finalists(block.rows[rows], np.vstack([part[:, rows] for part in found]), count)

    block = fit.design.encode(fit.design.fold(clearing, values=len(along)).rows)
    records = np.vstack([block.times(solution.basis), solution.residuals(block), block.rows.positions])
    pulling, holding = ([Top.of(count, row, records) for row in found] for found in scores(block))
    return list(zip(pulling, holding))


def supporting_units(fit: Fit, parts: Floats, by: str) -> list[tuple[float, float]]:
    """For each part of the fit: a unit's key, and about what share of it is left without that unit."""
    solution, sizes = fit.solution, np.linalg.norm(parts, axis=1)[:, None]
    along = unit(parts) @ solution.basis

    def sums(block: Block) -> Totals:
        u = block.times(along)
        return Totals.of(block.rows.columns[by], np.vstack([u * solution.residuals(block), u * u]))

    keys, totals = fit.design.fold(sums, grouped=True).compact()
    pulls, leverages = np.split(totals, 2)
    rest = np.maximum(1 - leverages, SLACK)
    left = np.square(np.maximum(1 - pulls / rest / sizes, 0)) * rest
    return list(zip(keys[left.argmin(axis=1)].tolist(), left.min(axis=1).tolist()))
