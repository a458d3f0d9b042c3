"""How far what a model says has moved from a baseline, against the sampling error of both fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.significance import Test, test_spaces, trace_test, with_covariance
from regreport.design.blocks import Design
from regreport.design.recipe import Recipe
from regreport.drift.claims import Claim, Claims, nearest_possible
from regreport.drift.gaps import carried_pooling
from regreport.drift.standins import is_predictable, stand_ins
from regreport.engine.chunks import Chunk, Typed
from regreport.errors import RegreportError
from regreport.fitting.spaces import orthogonal_part, span, unit
from regreport.importance.players import Place, players_of
from regreport.importance.sizes import QUARTILES, Candidate, Size, are_small
from regreport.inference.fit import Fit
from regreport.prediction.rule import PredictionRule, Uncertainty
from regreport.reading.rows import Rows
from regreport.results.conclusions import Effect
from regreport.results.sketch import ColumnSketch
from regreport.tolerances import SLACK, ZERO_LOAD

CAUTIOUS_DF = 5
FLIP = 1.5  # a flipped sign moves an effect by twice itself, and must show though chance hides a quarter


@dataclass(frozen=True)
class Shift:
    name: str
    variables: tuple[str, ...]  # none, if it is about the predictions as a whole
    before: float
    after: float
    size: float  # in standard deviations of the response
    effect: Effect | None = None  # the change itself, if it is one number
    is_effect: bool = False
    p_value: float = np.nan
    flip_p_value: float = np.nan  # had the baseline's value changed its sign
    is_material: bool = False


class _Subject(NamedTuple):
    shift: Shift
    space: Floats
    earlier_df: float


@dataclass(frozen=True)
class Shifts:
    """`fit` is of the new rows with the earlier recipe, so that both models have the same columns."""

    earlier: PredictionRule
    earlier_df: Mapping[str, float]  # of each coefficient
    fit: Fit
    claims: Sequence[Claim]
    pooling: tuple[Floats, Floats]  # how far imputation moved the new fit, and the variance that it added

    @classmethod
    def of(
        cls,
        earlier: PredictionRule,
        earlier_df: Mapping[str, float],
        columns: Mapping[str, ColumnSketch],
        current: Fit,
    ) -> "Shifts":
        recipe = earlier.encode.recipe
        rows = _recast(current.problem.design.rows, recipe)
        if rows.n <= len(recipe.columns):
            raise RegreportError("too few rows have levels that the baseline knows")
        design = Design(rows, replace(earlier.encode, weights=current.options.weights, changes=()))
        options = replace(current.options, aliased="drop", solver="direct")
        problem = replace(current.problem, design=design, options=options)
        made_up = stand_ins(recipe, columns)
        made_up = made_up[is_predictable(recipe, made_up)]
        claims = Claims(recipe, columns, rows.only(made_up) if len(made_up) else rows, current.recipe)
        fit = Fit.of(problem, current.family, current.structure)
        return cls(earlier, earlier_df, fit, list(claims), carried_pooling(current, fit))

    def measured(self, focus: Sequence[str]) -> list[Shift]:
        subjects = [*self._effects(), *self._wholes(), *self._predictions()]
        tests = test_spaces(self.fit.sandwich, [subject.space for subject in subjects], self._change)
        material = self._are_material(subjects, focus)
        flipped = FLIP * (self.fit.solution.projection - self._change)
        found = []
        for subject, test, is_material in zip(subjects, tests, material):
            p_value, flip = self._p_values(subject, test, [self._change, flipped])
            found.append(replace(subject.shift, p_value=p_value, flip_p_value=flip, is_material=is_material))
        return found

    def incomparable(self) -> Iterator[tuple[Claim, bool]]:
        """Each claim that one of the fits cannot make, and whether the baseline could."""
        before = nearest_possible(self._rows, self._known.relations)
        for claim, was, now in zip(self.claims, before, self._moves):
            if not now.any():
                yield claim, bool(was.any())

    def _effects(self) -> Iterator[_Subject]:
        solution = self.fit.solution
        for claim, row in zip(self.claims, self._moves):
            if not row.any():
                continue
            before, after = float(row @ self.earlier.slopes), float(row @ solution.slopes[:-1])
            change = (after - before) * self._steepness
            size = abs(change) / (2 if claim.between_levels else QUARTILES) / self.fit.response_sd
            if len((place := self._places[claim.variables[0]]).player.columns) == len(place.space) == 1:
                size = max(size, self._size(place, self._change))  # a long tail reaches past the quartiles
            effect = _as_effect(change, claim.between_levels)
            shift = Shift(claim.name, claim.variables, before, after, size, effect, is_effect=True)
            df = self._df(np.flatnonzero(np.abs(row) >= np.abs(row).max() / 2).tolist())
            yield _Subject(shift, unit((solution.basis[:, :-1] @ row)[None]), df)

    def _wholes(self) -> Iterator[_Subject]:
        """A curve, a category or an interaction can change its shape and keep its average effect."""
        now = self.fit.solution.projection
        for name, place in self._places.items():
            if len(place.player.columns) > 1 and len(space := self._shared(place.space)):
                change = self._change @ space.T @ space
                old, new, size = (self._size(place, values) for values in (now - change, now, change))
                shift = Shift(f"{name}: standardised effect", (name,), old, new, size)
                yield _Subject(shift, space, self._df(place.player.columns))

    def _predictions(self) -> Iterator[_Subject]:
        """Overlapping predictors can each move within chance, and together far beyond it."""
        solution, response = self.fit.solution, self.fit.recipe.response.name
        constant = unit(solution.coordinates[:, solution.constant_columns].T)
        if solution.spans_constant and not solution.absorbed:  # absorbed effects take up any change of level
            mean = float(solution.means[-1])
            gap = float(solution.coordinates[:, 0] @ self._change) / solution.total_weight
            change = gap * self._steepness
            size, effect = abs(change) / self.fit.response_sd, _as_effect(change, False)
            shift = Shift(f"{response}: mean prediction", (), mean - gap, mean, size, effect)
            yield _Subject(shift, constant, self._known.most_df)
        if len(space := self._shared(orthogonal_part(np.eye(solution.rank), constant, SLACK))) > 1:
            old, new, size = (
                float(np.linalg.norm(space @ values)) / self._scale
                for values in (solution.projection - self._change, solution.projection, self._change)
            )
            shift = Shift(f"{response}: standardised predictions", (), old, new, size)
            yield _Subject(shift, space, self._df(self.fit.recipe.columns))

    def _are_material(self, subjects: Sequence[_Subject], focus: Sequence[str]) -> list[bool]:
        """A change is material unless, were it an effect, it would be `small`.

        Half the threshold is material too: two such changes would make a new effect of nothing.
        """
        options, candidates = self.fit.options, []
        for shift, space, _ in subjects:
            moved = (self._change @ space.T @ space)[None] / self._scale
            in_focus = not set(shift.variables).isdisjoint(focus)
            candidates.append(
                Candidate(Size(shift.size, shift.size, 1, moved.copy), shift.effect, True, in_focus)
            )
        return [
            not small or (options.min_effect is None and subject.shift.size >= options.threshold / 2)
            for subject, small in zip(subjects, are_small(self.fit, candidates))
        ]

    def _p_values(self, subject: _Subject, test: Test, changes: Sequence[Floats]) -> list[float]:
        """Both fits' errors add, and their degrees of freedom combine as in Welch's test."""
        sandwich, (_, space, earlier_df) = self.fit.sandwich, subject
        now, earlier = with_covariance(sandwich, test, space) @ space.T, space @ self._earlier_meat @ space.T
        plain = np.trace(space @ sandwich.meat @ space.T)
        earlier *= now.trace() / plain if plain > 0 else 1.0  # the same design needs the same correction
        if len(test.space) == len(space) and np.isfinite(test.p_value + earlier_df):
            own, old = now.trace(), earlier.trace()
            both = now + earlier
            df = (own + old) ** 2 / (own**2 / test.spread.df + old**2 / earlier_df)
        else:  # no residual shows its noise; that calls for caution, but must not let any shift through
            pooled = 2 * self.fit.quality.dispersion * np.eye(len(space))
            both, df = max(now + earlier, pooled, key=np.trace), CAUTIOUS_DF
        if not both.any():
            return [0.0] * len(changes)  # two perfect fits have no sampling error to hide behind
        return [trace_test(space, space @ change, both, df).p_value for change in changes]

    def _size(self, place: Place, values: Floats) -> float:
        return float(np.linalg.norm(place.lift(place.space @ values))) / self._scale

    def _df(self, columns: Sequence[int]) -> float:
        names = self.fit.recipe.names
        each = np.array([self.earlier_df.get(names[column], np.nan) for column in columns])
        return float(np.nanmedian(each)) if np.isfinite(each).any() else np.nan

    def _shared(self, space: Floats) -> Floats:
        """The part of a space of which the earlier fit knew something."""
        return orthogonal_part(space, self._unexplored, SLACK) if len(space) else space

    @cached_property
    def _unexplored(self) -> Floats:
        """Where the new rows break a relation that held in the baseline's."""
        relations, coordinates = self._known.relations.copy(), self.fit.solution.coordinates[:, :-1]
        relations[:, 0] += relations @ self.earlier.encode.shift[:-1]
        breaches, gross = relations @ coordinates.T, np.abs(relations) @ np.linalg.norm(coordinates, axis=0)
        return span(unit(breaches[np.linalg.norm(breaches, axis=1) > SLACK * gross]), ZERO_LOAD)

    @cached_property
    def _rows(self) -> Floats:
        return np.array([claim.row for claim in self.claims]).reshape(-1, len(self.earlier.slopes))

    @cached_property
    def _moves(self) -> Floats:
        relations = np.vstack([self._known.relations, self.fit.aliasing.relations[:, :-1]])
        return nearest_possible(self._rows, relations)

    @cached_property
    def _places(self) -> dict[str, Place]:
        fit = self.fit
        return {p.name: Place(p, fit.solution, fit.aliasing) for p in players_of(fit.recipe, {})}

    @cached_property
    def _change(self) -> Floats:
        """In the predictions for the new rows, in Q's coordinates."""
        solution = self.fit.solution
        return solution.projection + self.pooling[0] - solution.coordinates[:, :-1] @ self.earlier.slopes

    @cached_property
    def _earlier_meat(self) -> Floats:
        carried = self.fit.solution.coordinates[:, :-1] @ self._known.basis.T
        return carried @ self._known.meat @ carried.T + self.pooling[1]

    @property
    def _known(self) -> Uncertainty:
        assert self.earlier.uncertainty
        return self.earlier.uncertainty

    @property
    def _steepness(self) -> float:
        """From log-odds to chances, at the average chance. Other claims are in the units of effects."""
        mean = self.fit.typical_response
        return mean * (1 - mean) if self.fit.recipe.scale.in_points else 1.0

    @property
    def _scale(self) -> float:
        return float(self.fit.quality.null_deviance**0.5)


def _as_effect(change: float, between_levels: bool) -> Effect:
    return Effect("", "", "", np.nan if between_levels else 1.0, change, change, change, np.nan)


def _recast(rows: Rows, recipe: Recipe) -> Rows:
    """The rows with the earlier recipe's codes, without those of which it can predict nothing."""
    recoded = {
        name: np.array([reading.codes.get(level, -1.0) for level in rows.readings[name].levels], float)
        for name, reading in recipe.evaluate.readings.items()
        if reading.kind == "category"
    }

    def step(chunk: Typed) -> Typed:
        codes = {name: codes[chunk.columns[name].astype(int)] for name, codes in recoded.items()}
        chunk = Chunk(chunk.positions, {**chunk.columns, **codes})
        return chunk[is_predictable(recipe, chunk)]

    stream = rows.stream.then(step).settled()
    return replace(rows, stream=stream, n=stream.fold(len) or 0)
