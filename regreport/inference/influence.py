"""What each row does to the fit, in closed form (Belsley, Kuh and Welsch, 1980)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints, ratio
from regreport.design.matrices import Block
from regreport.engine.summaries import Span, Steps, Top
from regreport.fitting.quality import Quality, Solved
from regreport.fitting.solution import Solution
from regreport.results.records import Observation, columns_of
from regreport.tolerances import ROUNDING

EXTREMES = 25  # rows kept by each measure


@dataclass(frozen=True)
class Influence:
    """Per-row measures. Those that need the row's deletion are missing where its leverage is one."""

    solution: Solution
    quality: Quality
    positions: Ints
    fitted: Floats
    residual: Floats
    weighted: Floats  # the residual times the root of the weight
    leverage: Floats

    @classmethod
    def of(cls, solution: Solution, quality: Quality, block: Block) -> "Influence":
        weighted, leverage = solution.residuals(block), solution.leverages(block)
        residual = weighted / block.root_weights
        fitted = block.response / block.root_weights + solution.shift[-1] - residual
        if block.outcomes:
            fitted, residual = block.outcomes.mean, block.outcomes.observed - block.outcomes.mean
        if solution.absorbed:
            fitted += solution.absorbed.of_response(block.rows)
        leverage = np.where(solution.is_lone(leverage), 1.0, leverage)
        return cls(solution, quality, block.rows.positions, fitted, residual, weighted, leverage)

    @property
    def left_out(self) -> Floats:
        """The weighted residual from a fit without the row."""
        return np.asarray(ratio(self.weighted, 1 - self.leverage))

    @property
    def standardized(self) -> Floats:
        return np.asarray(ratio(self.weighted, np.sqrt(self.quality.dispersion * (1 - self.leverage))))

    @property
    def sigma_without(self) -> Floats:
        rss = np.maximum(
            self.quality.deviance - self.weighted * self.left_out, ROUNDING**2 * self.quality.deviance
        )
        return np.asarray(np.sqrt(ratio(rss, self.solution.df_resid - 1)))

    @property
    def studentized(self) -> Floats:
        return np.asarray(ratio(self.weighted, self.sigma_without * np.sqrt(1 - self.leverage)))

    @property
    def cooks_distance(self) -> Floats:
        return np.asarray(
            ratio(self.left_out**2 * self.leverage, self.solution.parameters * self.quality.dispersion)
        )

    @property
    def dffits(self) -> Floats:
        return np.asarray(ratio(self.left_out * np.sqrt(self.leverage), self.sigma_without))

    def records(self) -> Floats:
        return np.array([self.positions, self.fitted, self.residual, self.weighted, self.leverage])


OBSERVATION_COLUMNS = columns_of(Observation)[1:]


def observations(solved: Solved) -> Iterator[tuple[Ints, Floats]]:
    """Positions and OBSERVATION_COLUMNS, a block at a time."""
    design, solution, quality = solved

    def of(block: Block) -> tuple[Ints, Floats]:
        rows = Influence.of(solution, quality, block)
        return rows.positions, np.array([getattr(rows, name) for name in OBSERVATION_COLUMNS])

    return design.map(of)


def dfbetas(solved: Solved) -> Iterator[tuple[Ints, Floats]]:
    """How far each row moves each coefficient, in standard errors."""
    design, solution, quality = solved
    directions = solution.directions[list(design.recipe.columns)]
    pulls = ratio(directions, np.linalg.norm(directions, axis=1, keepdims=True)) @ solution.basis

    def of(block: Block) -> tuple[Ints, Floats]:
        rows = Influence.of(solution, quality, block)
        return rows.positions, block.times(pulls) * ratio(rows.left_out, rows.sigma_without)

    return design.map(of)


class Diagnostics(NamedTuple):
    """Sums over all rows, where e is the weighted residual."""

    press: float  # squared leave-one-out residuals
    lone: int
    cubes: float
    fourths: float
    squares_along: Floats  # Z'e²
    ones_along: Floats  # Z'1
    gradient: Floats  # Z'e, which least squares makes zero
    steps: Steps
    reach: Span  # of the leverage that a row would have with weight one
    response: Span
    outlying: Top
    influential: Top
    remote: Top

    def extremes(self, solved: Solved, *tops: Top) -> Influence:
        """The rows in the given lists, or in any, without repeats and in their order there."""
        records = np.hstack([top.records for top in tops or (self.influential, self.outlying, self.remote)])
        positions, *measures = records[:, np.sort(np.unique(records[0], return_index=True)[1])]
        return Influence(solved.solution, solved.quality, positions.astype(int), *measures)


def observed(block: Block, solution: Solution) -> Floats:
    if block.outcomes:
        return block.outcomes.observed
    return np.asarray(block.response / block.root_weights + solution.shift[-1])


def diagnose(solved: Solved) -> Diagnostics:
    design, solution, quality = solved

    def of(block: Block) -> Diagnostics:
        rows = Influence.of(solution, quality, block)
        residuals, leverage = rows.weighted, rows.leverage
        squares = residuals * residuals
        left_out = rows.left_out
        records = rows.records()
        effects = solution.absorbed.of_response(block.rows) if solution.absorbed else 0.0
        return Diagnostics(
            press=np.nansum(left_out * left_out),
            lone=int(np.isnan(left_out).sum()),
            cubes=float(squares @ residuals),
            fourths=float(squares @ squares),
            squares_along=block.dot(squares),
            ones_along=block.dot(np.ones(len(squares))),
            gradient=block.dot(residuals),
            steps=Steps.of(residuals),
            reach=Span.of(
                (solution.column_leverages(block) if solution.absorbed else leverage) / block.root_weights**2
            ),
            response=Span.of(observed(block, solution) + effects),
            outlying=Top.of(EXTREMES, residuals * left_out, records),
            influential=Top.of(EXTREMES, left_out * left_out * leverage, records),
            remote=Top.of(EXTREMES, leverage, records),
        )

    return design.fold(of, values=1)
