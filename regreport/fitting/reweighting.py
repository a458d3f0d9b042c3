"""Maximum likelihood by Newton's method, each step of which is least squares on reweighted blocks.

Where some combination of columns predicts some rows without fail, the likelihood has no maximum. The steps
then settle on that combination, which proves it, and Firth's (1993) correction gives finite estimates.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, inner
from regreport.design.blocks import Design, Reweighting
from regreport.design.matrices import Block, Outcomes
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Typed
from regreport.engine.summaries import Span
from regreport.errors import RegreportError, flag
from regreport.fitting.links import Link
from regreport.fitting.quality import Likelihood, Quality, Solved
from regreport.fitting.solution import Solution
from regreport.fitting.solver import Squares, constant_response, solve_directly
from regreport.tolerances import ROUNDING, SLACK, TINY

MOST_STEPS, MOST_CORRECTED_STEPS = 100, 500
REMEMBERED = 8  # of Firth's steps, which alone would shrink only by a constant factor
START_ROWS, START_ROWS_A_COLUMN = 2**15, 100  # a fit to so many starts a fit to four times as many, or more
SETTLED = 1e-8  # the root mean square of a last step, in the linear predictor
SETTLED_WITH_MANY = 1e-6  # over many rows. The slopes are then exact, and their errors within 1e-7.
NEAR = 0.01  # a step's squared length in standard errors, below which its successors can be foreseen
ROUGHLY = 1e-2  # for a fit that is only a start
MODEST = 5  # of the sample's standard errors; a longer step shows that its curvature is not to be trusted
FAINT = 1e-7  # a step's squared length in standard errors, below which it changes no conclusion
SLOW = 0.1  # that length over the one before. Newton's steps shrink far faster, and a runaway's by 1/e.
LOST = 1e6  # a standard error, over what it was before any row became certain
INVOLVED = 0.2  # of the largest part that any column has in a runaway step


@dataclass(frozen=True)
class Working(Reweighting):
    """The working response and weights at these slopes or, with none, halfway from `mean` to the data."""

    link: Link
    recipe: Recipe
    shift: Floats
    mean: float
    slopes: Floats | None = None
    firth: tuple[Solution, float] | None = None  # the fit whose leverages it takes, and its strength

    def reweigh(self, block: Block, weights: Floats | None) -> tuple[Floats, Floats, Outcomes]:
        link, y, offset = self.link, block.response.copy(), self.recipe.offsets(block.rows)
        if self.slopes is None:
            linear = link.linear((y + self.mean) / 2)
        else:
            linear = block.times(self.slopes) + offset
        mean = link.mean(linear)
        variance = link.variance(mean)
        outcomes = Outcomes(y, mean, linear, weights, partial(_kernel, link, y, linear, mean, weights))
        if self.firth is not None:
            given, (plain, strength) = 1.0 if weights is None else weights, self.firth
            leverage = strength * given * variance * np.maximum(plain.column_leverages(block), 0)
            weights = given + link.trials * leverage
            y = (given * y + leverage / 2) / weights
        working = linear - offset + (y - mean) / variance
        return working, variance if weights is None else variance * weights, outcomes


def _kernel(link: Link, y: Floats, linear: Floats, mean: Floats, weights: Floats | None) -> float:
    kernel = link.kernel(y, linear, mean)
    return float(kernel.sum() if weights is None else inner(kernel, weights))


class _Totals(NamedTuple):
    """Weighted sums that need only the response."""

    weight: float
    response: float
    offset: float
    saturated: float
    constant: float
    fractions: int  # rows whose response is no whole number


class _Step(NamedTuple):
    design: Design
    solution: Solution
    squares: Squares


def maximise(link: Link, design: Design) -> Solved:
    changes = tuple(change for change in design.encode.changes if not isinstance(change, Reweighting))
    shift = np.append(design.encode.shift[:-1], 0.0)
    newton = _Newton.of(link, replace(design, encode=replace(design.encode, shift=shift, changes=changes)))
    step, runaway = newton.climb(start := newton.start(), SETTLED if start is None else SETTLED_WITH_MANY)
    if runaway is None and start is None and newton.has_lost_a_direction(step):
        runaway = step.solution.slopes
    separated: tuple[int, ...] = ()
    correction = 0.0 if runaway is None else newton.strength(step)
    if runaway is not None:
        step = newton.corrected(correction)
        parts = np.abs(runaway) * np.linalg.norm(step.solution.triangle[1:], axis=0)
        separated = tuple(np.flatnonzero(parts >= INVOLVED * parts.max()).tolist())
    method = "Newton's method" + ", with Firth's correction" * bool(separated)
    quality = newton.quality(step, separated, correction)
    assert quality.likelihood
    if quality.likelihood.null_deviance < ROUNDING * newton.totals.response:
        raise constant_response(design)
    solution = replace(step.solution, method=method, is_exact=not quality.deviance)
    return Solved(step.design, solution, quality)


def _extrapolated(steps: Floats, metric: Floats) -> Floats:
    """Anderson's (1965) acceleration. From steps' starts and ends, the blend whose moves best cancel."""
    starts, ends = steps.swapaxes(0, 1)
    moves = (ends - starts) @ metric.T
    blend = np.linalg.lstsq(np.diff(moves, axis=0).T, moves[-1])[0]
    return np.asarray(ends[-1] - blend @ np.diff(ends, axis=0))


@dataclass(frozen=True)
class _Newton:
    link: Link
    design: Design
    totals: _Totals

    @classmethod
    def of(cls, link: Link, design: Design) -> "_Newton":
        encode = design.encode

        def of(rows: Typed) -> _Totals:
            y, weights = encode.recipe.responses(rows), encode.given_weights(rows)
            fractions = int(np.count_nonzero(y != np.rint(y)))
            return _Totals(
                float(weights.sum()),
                float(inner(weights, y)),
                float((weights * encode.recipe.offsets(rows)).sum()),
                float(inner(weights, link.saturated(y))) if fractions or not link.trials else 0.0,
                link.constant(y, weights),
                fractions,
            )

        totals = design.rows.stream.fold(of)
        if not totals.response or (link.trials and totals.response >= totals.weight):
            raise constant_response(design)
        return cls(link, design, totals)

    @property
    def mean(self) -> float:
        return self.totals.response / self.totals.weight

    @cached_property
    def _first(self) -> Solution:
        """The step from the data themselves, in which no row is yet certain."""
        return self.at(None).solution

    def at(self, slopes: Floats | None, firth: tuple[Solution, float] | None = None) -> _Step:
        encode = self.design.encode
        design = self.design.changed(
            Working(self.link, encode.recipe, encode.shift, self.mean, slopes, firth)
        )
        return _Step(design, *solve_directly(design, polish=False))

    def start(self) -> Floats | None:
        """The fit to a sample, which saves about half the passes over many rows."""
        rows, size = self.design.rows, max(START_ROWS, START_ROWS_A_COLUMN * len(self.design.encode.shift))
        if rows.n >= 4 * size:
            with suppress(RegreportError):  # a sample may have no events
                few = replace(self, design=self.design.only(rows.sample(size)))
                step, runaway = few.climb(None, ROUGHLY)
                return self._nearer(step.solution, self.noise(step)) if runaway is None else None
        return None

    def _nearer(self, sample: Solution, noise: float) -> Floats:
        """A step with all the rows' score but the sample's curvature, which costs far less than Newton's."""
        link, recipe, slopes = self.link, self.design.recipe, sample.slopes

        def of(block: Block) -> Floats:
            mean = link.mean(block.times(slopes) / block.root_weights + recipe.offsets(block.rows))
            return block.dot(block.response - block.root_weights * mean)

        score = self.design.fold(of, values=1)
        step = sample.basis @ score * sample.n / self.design.rows.n
        return (
            sample.slopes + step @ sample.basis if np.abs(step).max() < MODEST * noise**0.5 else sample.slopes
        )

    def climb(self, slopes: Floats | None, tolerance: float) -> tuple[_Step, Floats | None]:
        """The last step and, if there is no maximum, the direction in which the slopes run away."""
        slopes = self._first.slopes if slopes is None else slopes
        best, height, before = slopes, -np.inf, np.inf
        for _ in range(MOST_STEPS):
            step = self.at(slopes)
            if step.squares.kernel < height - SLACK * abs(height):  # it overshot
                slopes = (slopes + best) / 2
                continue
            solution, best, height = step.solution, slopes, step.squares.kernel
            move = solution.slopes - slopes
            length, faint = float(np.square(solution.coordinates @ move).sum()), FAINT * self.noise(step)
            is_stuck = SLOW * before < length < faint
            for direction in (move, solution.slopes) if is_stuck else ():  # rounding can blur the move
                if self._runs_away(direction):
                    return step, direction
            is_settled = length < tolerance**2 * solution.total_weight and length < SLOW * before
            is_rounding = before <= length < min(faint, SETTLED * solution.total_weight)
            if is_rounding or (is_settled and (length < faint * SLACK or length < SLOW**2 * before)):
                return step, None
            slopes, before = solution.slopes, length
        raise self._failure()

    def has_lost_a_direction(self, step: _Step) -> bool:
        """A runaway can end unseen, once rounding has made certain every row that it moves."""
        solution = step.solution
        errors = self._first.coordinates @ solution.basis.T
        return bool(np.abs(errors).max() > LOST)

    def corrected(self, strength: float) -> _Step:
        """Each row gains half an event for each unit of its leverage, until the leverages settle."""
        start = self._first
        slopes, best, height, length = start.slopes, 0 * start.slopes, -np.inf, np.inf
        trail = deque[tuple[Floats, Floats]](maxlen=REMEMBERED)
        for _ in range(MOST_CORRECTED_STEPS):
            _, plain, squares = self.at(slopes)
            # The penalised likelihood, which a step that overshoots would lower.
            penalised = squares.kernel + strength * np.linalg.slogdet(plain.coordinates[:, plain.kept])[1]
            if plain.rank < start.rank or penalised < height - ROUNDING**0.5 * abs(height):
                slopes = trail[-1][1] if len(trail) > 1 else (slopes + best) / 2
                trail.clear()
                continue
            best, height = slopes, penalised
            step = self.at(slopes, (plain, strength))
            length = np.square(step.solution.coordinates @ (step.solution.slopes - slopes)).sum() / strength
            if length < SETTLED**2:
                return step
            if length > NEAR:  # the penalised likelihood can have several peaks, and a leap may change hills
                trail.clear()
            trail.append((slopes, step.solution.slopes))
            slopes = _extrapolated(np.array(trail), step.solution.coordinates)
        if length < FAINT:
            return step
        raise self._failure()

    def noise(self, step: _Step) -> float:
        """A yes or a no has the variance that its mean implies. Any other response shows its own."""
        if self.link.trials and not self.totals.fractions:
            return self.totals.weight / self.design.rows.n
        return max(step.squares.residual, SLACK * step.solution.total_weight) / step.solution.df_resid

    def strength(self, step: _Step) -> float:
        """The size of one event, which for an amount depends on its units."""
        if not self.totals.fractions:
            return self.totals.weight / self.design.rows.n
        return 1.0 if self.link.trials else self.noise(step)

    def quality(self, step: _Step, separated: tuple[int, ...], correction: float) -> Quality:
        totals, squares = self.totals, step.squares
        deviance, null = (
            max(2 * (totals.saturated - kernel), 0.0)
            for kernel in (squares.kernel, self._null_kernel(step.solution.spans_constant))
        )
        is_whole, noise = not totals.fractions, max(self.noise(step), correction)
        likelihood = Likelihood(
            deviance, max(null, TINY), noise, self.mean, totals.weight, is_whole, separated, correction
        )
        fitted = squares.total - squares.residual
        total = fitted / likelihood.explained if likelihood.explained > SLACK and fitted > 0 else null
        return Quality(squares.residual, max(total, TINY), 1.0, squares.kernel + totals.constant, likelihood)

    def _null_kernel(self, has_constant: bool) -> float:
        link, encode, totals = self.link, self.design.encode, self.totals
        level = (
            float(link.linear(np.array(self.mean))) - totals.offset / totals.weight if has_constant else 0.0
        )
        if not encode.recipe.offset:
            linear = np.array(level)
            return totals.weight * float(link.kernel(np.array(self.mean), linear, link.mean(linear)))

        def of(rows: Typed) -> Floats:
            y, linear = encode.recipe.responses(rows), np.asarray(level + encode.recipe.offsets(rows))
            mean = link.mean(linear)
            sums = np.array([link.kernel(y, linear, mean), y - mean, link.variance(mean)])
            return np.asarray(inner(sums, encode.given_weights(rows)))

        for _ in range(MOST_STEPS):
            kernel, score, information = self.design.rows.stream.fold(of)
            if not has_constant or abs(score) < ROUNDING**0.5 * information:
                break
            level += float(np.clip(score / information, -1, 1))
        return float(kernel)

    def _runs_away(self, move: Floats) -> bool:
        """Whether the move takes some rows well towards their own extreme, and no row anywhere else."""
        top = 1.0 if self.link.trials else np.inf
        recipe = self.design.recipe

        def of(block: Block) -> Span:
            change, y = block.times(move) / block.root_weights, recipe.responses(block.rows)
            return Span.of(np.where(y == 0, -change, np.where(y == top, change, -np.abs(change))))

        gains = self.design.fold(of, values=1)
        return bool(gains.high > 0.5 and gains.low > -SLACK)

    def _failure(self) -> RegreportError:
        return RegreportError(
            f"The {self.design.recipe.family} fit of `{self.design.recipe.response.name}` did not converge. "
            + "An exposure belongs in a logarithm, as in `offset(log(years))`. "
            * bool(self.design.recipe.offset)
            + "Look for extreme values in the predictors or the weights, use fewer terms, or pass "
            f"{flag('family', 'gaussian')}."
        )
