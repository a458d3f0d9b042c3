"""Rows that depend on each other if they share either of two clusters (Cameron, Gelbach and Miller, 2011).

The covariance is that by one, plus that by the other, minus that by the cells where they cross. CR0 and
CR1 stop there, as other programs do, though a variance can then be negative. CR2 and CR3 are never less
than either clustering alone gives (MacKinnon, Nielsen and Webb, 2024).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regreport.absorption.clusters import stata_factor
from regreport.arrays import Bools, Floats
from regreport.covariance.clustered import Clustered
from regreport.covariance.groups import KeyOf
from regreport.covariance.heteroskedastic import of_rows
from regreport.covariance.sandwich import Robust
from regreport.covariance.spread import Lines, Parts
from regreport.design.matrices import Block
from regreport.engine.summaries import Totals
from regreport.fitting.quality import Solved
from regreport.results.errors import Errors


class TwoWay(Robust):
    def __init__(self, solved: Solved, errors: Errors) -> None:
        # With absorbed effects CR1 is fixest's, which scales all three parts as it would the fewer clusters.
        kind = "CR0" if errors.kind == "CR1" and solved.solution.absorbed else errors.kind
        self.first = Clustered(solved, Errors(kind, errors.by))
        self.second = Clustered(solved, Errors(kind, errors.also_by))
        across = [f for f in self.first.across if any(f is other for other in self.second.across)]
        fewer = min(len(self.first.groups.keys), len(self.second.groups.keys))
        self.scale = 1.0 if kind == errors.kind else stata_factor(solved.solution, fewer, across)
        self.cells = _crossed(solved, self.first, self.second)
        counted = replace(errors, groups=self.first.errors.groups, also_groups=self.second.errors.groups)
        super().__init__(solved, counted)

    @property
    def most_df(self) -> float:
        return min(self.first.most_df, self.second.most_df)

    @cached_property
    def meat(self) -> Floats:
        first, second, cells = (side.meat * self.scale for side in self._sides)
        return first + second - cells if self.errors.is_conventional else _at_least_one(first, second, cells)

    def grouping(self) -> KeyOf:
        return self.first.grouping()

    def left_out_press(self) -> float:
        return self.first.left_out_press()

    def can_test(self, units: Floats) -> Bools:
        return self.first.can_test(units) & self.second.can_test(units)

    def testable(self, space: Floats) -> Floats:
        return self.second.testable(self.first.testable(space))

    def lines(self, units: Floats) -> Lines:
        first, second, cells = sides = [side.lines(units) for side in self._sides]
        df = np.minimum(first.df, second.df)
        if self.errors.is_conventional:
            return Lines(self.scale * (first.variance + second.variance - cells.variance), first.bias, df)
        variance = _largest(*(side.variance for side in sides))
        unbiased = _largest(*(side.variance / side.bias for side in sides))
        return Lines(variance, np.divide(variance, unbiased, out=np.ones(len(df)), where=unbiased > 0), df)

    def parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        return [
            Parts(
                _at_least_one(first.matrix, second.matrix, cells.matrix),
                max(first.wobble, second.wobble),
                min(first.least_wobble, second.least_wobble),
                max(first.trace_wobble, second.trace_wobble),
                max(first.load, second.load),
                max(first.skew, second.skew),
            )
            for first, second, cells in zip(*(side.parts(spaces) for side in self._sides))
        ]

    @property
    def _sides(self) -> tuple[Robust, Robust, Robust]:
        return self.first, self.second, self.cells


def _crossed(solved: Solved, first: Clustered, second: Clustered) -> Robust:
    (ones, one_of), (others, other_of) = ((side.groups.keys, side.grouping()) for side in (first, second))

    def cell_of(block: Block) -> Floats:
        return np.searchsorted(ones, one_of(block)) * float(len(others)) + np.searchsorted(
            others, other_of(block)
        )

    cells = solved.design.fold(
        lambda block: Totals.of(cell_of(block), block.root_weights[None]), grouped=True
    )
    if len(cells.compact()[0]) == solved.solution.n:  # as in a panel: a table of the cells would be as long
        return of_rows(solved, Errors(first.errors.kind.replace("CR", "HC")))
    return Clustered(solved, replace(first.errors, also_by=second.errors.by), cell_of)


def _largest(first: Floats, second: Floats, cells: Floats) -> Floats:
    return np.maximum(np.maximum(first, second), first + second - cells)


def _at_least_one(first: Floats, second: Floats, cells: Floats) -> Floats:
    """The larger covariance, plus the other's excess over the cells' in the directions where it has one."""
    smaller, larger = sorted([first, second], key=np.trace)
    values, vectors = np.linalg.eigh(smaller - cells)
    return np.asarray(larger + (vectors * np.maximum(values, 0)) @ vectors.T)
