"""The imputation model's parameters, drawn from their posterior by data augmentation.

The chain alternates between parameters given completed rows, and gaps given parameters. Its state is a
`Filler`, which holds no rows and completes any row by that row's position alone.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.special import softmax

from regreport.arrays import EPSILON, Floats, Ints, inner
from regreport.design.blocks import Encoder
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.stream import scatter
from regreport.gaps.counts import CountModel, Counts
from regreport.gaps.drawing import TURNS, Holes, Joint, Outcome
from regreport.gaps.features import Features
from regreport.gaps.response import AMOUNT_RIDGE, ResponseModel
from regreport.gaps.units import Effects, Units
from regreport.reading.keeping import has_gap
from regreport.tolerances import ROUNDING, ZERO_LOAD

LEVEL_RIDGE = 0.05  # the prior, in rows' worth. It need only keep levels with no observed row in bounds.
ROWS_A_COLUMN = 3  # complete ones, for them to start the chain or to prove a relation
WEIGHT_POWERS = (0.0, 0.5, 1.0)  # of a weight, that the noise's precision may follow: a survey's follows none
ODDS_ROWS, ODDS_STEPS, ODDS_RIDGE = 20_000, 10, 0.01
SHORTEST_STEP, LONGEST_STEP = 0.1, 8.0  # in log odds
FIRST_SEED = 8  # lower ones choose samples


@dataclass(frozen=True)
class Filler:
    """One draw of every parameter."""

    joint: Joint
    slopes: Floats
    variance: float
    excess: float | None  # of a count's variance
    weights: str | None
    power: float
    effects: Effects | None
    seed: int

    def __call__(self, holes: Holes) -> Typed:
        rows, recipe, count = holes.rows, holes.features.recipe, len(holes.features.variables)
        values, counts, known = recipe.responses(rows), None, None
        if self.excess is not None:
            values, counts = np.zeros(len(rows)) - recipe.offsets(rows), Counts(values, self.excess)
        weights = rows.columns[self.weights] ** self.power if self.weights else np.ones(len(rows))
        if self.effects:
            own = self.effects.of(rows)
            values, known = values - own[-1], own[:-1]

        def luck(places: Ints, variables: Ints | int, turn: int) -> Floats:
            ids: Ints = rows.positions[places].astype(np.int64)
            if self.effects:
                ids = self.effects.units.shared(rows, places, variables, ids)
            return scatter((ids * count + variables) * TURNS + turn, self.seed) + EPSILON / 4

        outcome = Outcome(values, self.slopes, self.variance / weights, counts)
        return holes.fill(self.joint, luck, outcome, known)


class Chain:
    """Yields a `Filler` at each step. `start` is `sample` with anything in its gaps."""

    def __init__(
        self, features: Features, encode: Encoder, sample: Typed, start: Typed, units: Units | None
    ) -> None:
        self.features, self.weights, self.units = features, encode.weights, units
        names = [variable.name for variable in features.variables]
        gappy = has_gap(names, sample)
        self.holes, self.start = Holes(features, sample[gappy]), start[gappy]
        self.whole = sample[~gappy]
        self.scores = features.encode(self.whole)
        self.response = (CountModel if features.recipe.family == "poisson" else ResponseModel)(
            encode, self.whole
        )
        self.relations = _relations(features, sample)
        self.ridge = np.concatenate(
            [[LEVEL_RIDGE] * len(v.levels) or [AMOUNT_RIDGE] for v in features.variables]
        )
        self.random = np.random.default_rng(0)
        self._sums: dict[str, Floats] = {}  # of the complete rows, which never change

    def __iter__(self) -> Iterator[tuple[Filler, Typed]]:
        """With the rows that it completed."""
        filled, power, response, shift = self.start, 1.0, self.response, self.response.encode.shift
        offsets: Floats | None = None
        for step in count():
            # Stand-ins know nothing of their rows, so enough complete rows are a better start without them.
            alone = not step and len(self.whole) >= ROWS_A_COLUMN * len(shift) and not self.units
            rows = filled[:0] if alone else filled
            scores, design = self.features.encode(rows), response.design(rows)
            slopes, variance = response.draw(design, rows, power, offsets, self.random)
            effects = None
            if self.units or self.weights:
                every = concatenate([self.whole, rows])
                residuals = response.residuals(slopes, np.hstack([response.whole_design, design]), every)
                if self.units:
                    own = self._unexplained(scores, self.units.varying)
                    effects = self.units.draw(every, np.vstack([own, residuals]), self.random)
                    offsets = effects.of(every)[-1]
                if self.weights:
                    power = _power(
                        residuals - (0 if offsets is None else offsets), every.columns[self.weights]
                    )
                slopes, variance = response.draw(design, rows, power, offsets, self.random)
            known = effects.of(every)[:-1] if effects else None
            mean, squares, size = self._moments(scores, known)
            if not step & (step - 1):  # the calibration settles quickly, so ever more steps can share one
                odds = self._odds(scores, known, mean, np.linalg.inv(squares), self.holes.in_turn)
            joint = Joint(*self._posterior(mean, squares, size), self.relations, odds)
            slopes[0] += shift[-1] - slopes @ shift[:-1]
            filler = Filler(
                joint, slopes, variance, response.excess, self.weights, power, effects, FIRST_SEED + step
            )
            filled = filler(self.holes) if len(self.start) else filled
            yield filler, filled

    def estimate(self, completions: Collection[Typed]) -> Joint:
        """The predictors' distribution, to draw any of them for new rows, whose response is unknown."""
        each = [self.features.encode(rows) for rows in completions]
        means, squares, sizes = zip(*(self._moments(scores, None) for scores in each))
        mean, precision = np.mean(means, axis=0), np.linalg.inv(np.mean(squares, axis=0))
        odds = self._odds(each[0], None, mean, precision, range(len(self.features.variables)))
        return Joint(mean, precision * max(sizes[0] - len(mean), 1), self.relations, odds)

    def _moments(self, scores: Floats, known: Floats | None) -> tuple[Floats, Floats, int]:
        """The mean, the squares about it with the prior's, and the number of rows."""
        size, ridge = len(self.whole) + scores.shape[1], self.ridge
        if known is None:
            if "scores" not in self._sums:
                self._sums |= {"scores": inner(self.scores, self.scores), "sum": self.scores.sum(axis=1)}
            mean = (self._sums["sum"] + scores.sum(axis=1)) / size
            products = self._sums["scores"] + inner(scores, scores)
        else:
            every = np.vstack([np.hstack([self.scores, scores]), known])
            mean, products = every.mean(axis=1), inner(every, every)
            ridge = np.append(ridge, [AMOUNT_RIDGE] * len(known))
        return mean, products - size * np.outer(mean, mean) + np.diag(ridge), size

    def _posterior(self, mean: Floats, squares: Floats, size: int) -> tuple[Floats, Floats]:
        """A mean and a Wishart precision, scaled so that each feature's regression pays for its slopes."""
        width, df = len(mean), max(size - 1, len(mean) + 1)
        bartlett = np.tril(self.random.standard_normal((width, width)), -1)
        np.fill_diagonal(bartlett, np.sqrt(self.random.chisquare(df - np.arange(width))))
        lower = np.linalg.cholesky(squares)
        root = solve_triangular(lower, bartlett, trans="T", lower=True)
        moved = mean + lower @ self.random.standard_normal(width) / size
        return moved, inner(root, root) * (df - width + 1) / df

    def _unexplained(self, scores: Floats, variables: Collection[int]) -> Floats:
        """What the other predictors leave of these variables' features."""
        mean, squares, _ = self._moments(scores, None)
        precision = cho_solve((np.linalg.cholesky(squares), True), np.eye(len(mean)))
        centred = np.hstack([self.scores, scores]) - mean[:, None]
        return np.vstack(
            [centred[:0], *(_left(precision, self.features.places[i], centred) for i in variables)]
        )

    def _odds(
        self, scores: Floats, known: Floats | None, mean: Floats, precision: Floats, among: Collection[int]
    ) -> Floats:
        odds = np.zeros((2, self.features.width))
        if places := [self.features.places[i] for i in among if self.features.variables[i].levels]:
            every = np.hstack([self.scores, scores])
            every = (every if known is None else np.vstack([every, known]))[
                :, :: -(-every.shape[1] // ODDS_ROWS)
            ]
            centred = every - mean[:, None]
            for place in places:
                odds[:, place] = _calibrate(every[place] - _left(precision, place, centred), every[place])
        return odds


def _left(precision: Floats, place: slice, centred: Floats) -> Floats:
    return np.asarray(np.linalg.solve(precision[place, place], precision[place]) @ centred)


def _calibrate(predicted: Floats, hits: Floats) -> Floats:
    """A multinomial regression of each level on its own linear prediction, which alone can leave 0 to 1."""
    count, share = len(hits), (hits.sum(axis=1) + 0.5) / hits.shape[1]
    x = np.array([np.ones_like(predicted), predicted - share[:, None]])
    line, ridge = np.array([np.log(share), np.zeros(count)]), np.repeat([LEVEL_RIDGE, ODDS_RIDGE], count)
    for _ in range(ODDS_STEPS):
        chances = softmax(line[0, :, None] + line[1, :, None] * x[1], axis=0)
        weighted = (chances * x).reshape(2 * count, -1)
        own = np.block([[np.diag(np.vecdot(a * chances, b)) for b in x] for a in x])
        gradient = np.vecdot(x, hits - chances) - np.outer([0, ODDS_RIDGE], line[1])
        step = np.linalg.solve(own - inner(weighted, weighted) + np.diag(ridge), gradient.ravel()).reshape(
            2, -1
        )
        # Newton's method overshoots for a rare level, so no row's log odds may move far at once.
        move = np.ptp(step[0, :, None] + step[1, :, None] * x[1], axis=0).max()
        line += step / max(move / LONGEST_STEP, 1)
        if move < SHORTEST_STEP:
            break
    return np.array([line[0] - line[1] * share, line[1]])


def _power(residuals: Floats, weights: Floats) -> float:
    logs = np.log(weights).mean()
    return min(WEIGHT_POWERS, key=lambda power: (residuals**2 @ weights**power) * np.exp(-power * logs))


def _relations(features: Features, sample: Typed) -> Floats:
    """Among the amounts that enter as they are, in the rows that have them all."""
    places = [
        place.start for v, place in zip(features.variables, features.places) if v.name in features.straight
    ]
    rows = sample[~has_gap(features.straight, sample)]
    if len(places) < 2 or len(rows) < ROWS_A_COLUMN * len(places):
        return np.zeros((0, features.width + 1))
    scores = features.encode(rows)[places]
    mean = scores.mean(axis=1)
    centred = scores - mean[:, None]
    sizes, vectors = np.linalg.eigh(inner(centred, centred))
    null = vectors[:, sizes < ROUNDING * len(rows)].T
    null = np.where(np.abs(null) < ZERO_LOAD, 0.0, null)
    # A column that is constant only where another is observed proves nothing.
    null[:, centred.std(axis=1) < ZERO_LOAD] = 0.0
    relations = np.zeros((len(null), features.width + 1))
    relations[:, places], relations[:, -1] = null, null @ mean
    return relations
