"""What each independent row adds to a variance, and to its degrees of freedom.

A variance is Σdᵢeᵢ², and its degrees of freedom need Σdᵢdⱼ(I − H)ᵢⱼ². That costs p² a row. Σdᵢ²(1 − hᵢ)
costs nothing, is never smaller, is equal for a category, and is within a factor of 1 − max h.
"""

from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, inner, ratio
from regreport.covariance.sandwich import lone_rows
from regreport.covariance.spread import MOST_RATE, SLIGHT, Lines, caution
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.stream import scatter
from regreport.engine.summaries import Span
from regreport.fitting.solution import Solution


class RowNoise(NamedTuple):
    """How rows estimate their own variances. It holds no rows."""

    kind: str
    solution: Solution
    pooled: float

    def of(self, residuals: Floats, leverage: Floats, jointly: bool = False) -> tuple[Floats, Floats]:
        """Each row's variance, and 1 / (1 − leverage). A lone row has none, and borrows the pooled one."""
        solution, squares, rest = self.solution, residuals * residuals, 1 - leverage
        if (lone := solution.is_lone(leverage)).any():
            rest[lone], squares[lone] = 1.0, self.pooled
        stretch = 1 / rest
        squares *= stretch
        if self.kind == "HC3":
            squares *= caution(rest, solution.df_resid / solution.n) if jointly else stretch
        return squares, stretch

    def line_sums(
        self,
        block: Block,
        u: Floats,
        residuals: Floats,
        leverage: Floats,
        exact: bool,
        rates: Floats | None = None,
    ) -> "LineSums":
        """From each direction's pull on each row, which this overwrites. Rows were drawn at these `rates`."""
        variances, stretch = self.of(residuals, leverage)
        expected = stretch if self.kind == "HC3" else np.ones(len(stretch))
        u *= u
        weights = [expected - 1, expected * expected * stretch]
        of_squares, of_fourths = weights if rates is None else weights / rates
        variance, excess = inner(u, variances), inner(u, of_squares)
        own = grams = None
        if exact:
            q, d = block.times(self.solution.basis), u * (expected * stretch)
            own = inner(d * d, np.square([1 / stretch, leverage]))
            grams = np.array([inner(q * row, q) for row in d])
        u *= u
        highest = leverage.max()
        return LineSums(variance, excess, inner(u, of_fourths), Span(highest, highest), own, grams)


class LineSums(NamedTuple):
    variance: Floats
    excess: Floats  # of the bias over one
    bound: Floats  # Σd²(1 − h)
    leverage: Span
    own: Floats | None  # Σd²(1 − h)² and Σd²h²
    grams: Floats | None  # Q' diag(d) Q

    def lines(self, lengths: Floats | float = 1.0) -> Lines:
        squares = self.bound
        if self.own is not None and self.grams is not None:
            between = np.square(self.grams).sum(axis=(1, 2)) - self.own[:, 1]
            squares = np.minimum(self.own[:, 0] + np.maximum(between, 0), squares)  # if h is nearly one
        bias = 1 + self.excess / lengths**2
        return Lines(self.variance / lengths**2, bias, ratio((bias * lengths**2) ** 2, squares))


class Thinned(NamedTuple):
    """In a long, sparse design, cross-products give variances far sooner than each row's pulls do."""

    gram: Floats  # of all the rows, weighted by their variances
    drawn: Design  # at `draw_rates`, for the degrees of freedom
    lone: list[Floats]

    @classmethod
    def of(cls, design: Design, noise: RowNoise) -> "Thinned | None":
        solution, is_sparse = noise.solution, design.encode.cells < len(design.encode.shift) / 2
        is_long = solution.rank / SLIGHT < MOST_RATE * solution.n
        if not (is_sparse and is_long and solution.is_well_conditioned):
            return None

        def of(block: Block) -> tuple[Floats, list[Typed], list[Floats]]:
            leverage = solution.leverages(block)
            drawn = block.rows[scatter(block.rows.positions, seed=4) < draw_rates(leverage)]
            gram = weighted_gram(solution, block, noise.of(solution.residuals(block), leverage)[0])
            return gram, [drawn], lone_rows(solution, block, leverage)

        gram, drawn, lone = design.fold(of, values=1)
        return cls(gram, design.only(concatenate(drawn)), lone)


def draw_rates(leverage: Floats) -> Floats:
    return np.asarray(np.minimum(leverage / SLIGHT, 1.0))


def weighted_gram(solution: Solution, block: Block, variances: Floats) -> Floats:
    """Z'WZ if the design is well conditioned, and Q'WQ if it is not."""
    if solution.is_well_conditioned:
        return block.gram(np.sqrt(variances))
    q = block.times(solution.basis) * np.sqrt(variances)
    return np.asarray(inner(q, q))


def gram_values(solution: Solution) -> int | None:
    """The numbers that `weighted_gram` makes for each row, as `Design.fold` takes them."""
    return 1 if solution.is_well_conditioned else None


def as_meat(solution: Solution, gram: Floats) -> Floats:
    """Q'WQ, from the sum of `weighted_gram`."""
    return solution.basis @ gram @ solution.basis.T if solution.is_well_conditioned else gram
