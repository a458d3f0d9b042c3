"""Whether a verdict survives the removal of the few rows most against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats, ratio
from regreport.covariance.kinds import remake
from regreport.covariance.significance import Test, test_spaces
from regreport.design.matrices import Block
from regreport.distributions import holm
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.summaries import Top
from regreport.fitting.aliasing import Aliasing
from regreport.fitting.deletion import Deletion
from regreport.fitting.spaces import unit
from regreport.importance.players import Place
from regreport.importance.verdicts import ROW_ALLOWANCE, Evidence, measure
from regreport.inference.fit import Fit
from regreport.inference.naming import name_rows
from regreport.results.conclusions import Removal
from regreport.tolerances import ROUNDING, SLACK

CAUTION = 5  # refit whenever a quick estimate of the new p-value is within this factor of the level


def removals(fit: Fit, places: Sequence[Place], evidence: Sequence[Evidence]) -> list[Removal]:
    alpha, found = 1 - fit.options.level, [Removal()] * len(places)
    tested = [i for i, item in enumerate(evidence) if np.isfinite(item.test.p_value)]
    if not tested:
        return found
    # Rows count against `matters` if they enlarge the effect, and against the others if they hide one.
    matters = np.array([evidence[i].verdict(alpha) == "matters" for i in tested])
    parts = np.array(
        [evidence[i].test.space.T @ (evidence[i].test.space @ fit.solution.projection) for i in tested]
    )
    p_values = np.array([item.test.p_value for item in evidence])
    for i, candidates in zip(tested, _most_against(fit, parts, matters)):
        found[i] = _try_without(fit, places[i], evidence[i], candidates, p_values, i)
    return found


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


def _most_against(fit: Fit, parts: Floats, matters: Bools) -> list[list[Top]]:
    """Sets of rows to try without. Each record is a row's column of a block, and then its position.

    One set pulls hardest on the estimate. As far rows can mask each other, an effect that matters is also
    tried without those that hold most of its evidence; any other, without those that add most noise.
    """
    solution, count = fit.solution, min(max(fit.solution.n // 50, 1), 5)
    along = (unit(parts) * np.where(matters, 1, -1)[:, None]) @ solution.basis
    sizes = np.linalg.norm(parts[matters], axis=1)[:, None]

    def scores(block: Block) -> tuple[Floats, Floats, Floats]:
        u, residuals = block.times(along), solution.residuals(block)
        shares = u[matters]
        shares *= sizes * shares + residuals
        u *= residuals / np.maximum(1 - solution.leverages(block), SLACK)
        return u, shares, np.abs(residuals)[None]

    # The sample's best set a bar that few rows of the whole table clear, so only those need ranking.
    bars = [np.partition(found, -count, axis=1)[:, -count, None] for found in scores(fit.sample.block)]
    bars = [bar - SLACK * np.abs(bar) for bar in bars]

    def clearing(block: Block) -> _Finalists:
        found = scores(block)
        rows = np.flatnonzero(np.any([(part >= bar).any(axis=0) for part, bar in zip(found, bars)], axis=0))
        return _Finalists(block.rows[rows], np.vstack([part[:, rows] for part in found]), count)

    block = fit.design.encode(fit.design.fold(clearing, values=len(along)).rows)
    records = np.vstack([block.z, block.rows.positions])
    pulling, holding, (noisiest,) = (
        [Top.of(count, row, records) for row in found] for found in scores(block)
    )
    held = iter(holding)
    return [[top, next(held) if does else noisiest] for top, does in zip(pulling, matters)]


def _try_without(
    fit: Fit, place: Place, before: Evidence, candidates: Sequence[Top], p_values: Floats, index: int
) -> Removal:
    alpha, verdict = 1 - fit.options.level, before.verdict(1 - fit.options.level)

    def adjusted(test: Test) -> float:
        return float(holm(np.where(np.arange(len(p_values)) == index, test.p_value, p_values))[index])

    trials = [trial for top in candidates if (trial := _without(fit, place, top))]
    if not trials:
        return Removal()
    trials.sort(key=lambda trial: trial.sum_sq / (trial.deletion.rss + ROUNDING * fit.quality.deviance))
    deletion, positions, sum_sq = trials[0 if verdict == "matters" else -1]
    if verdict == "matters":
        quick = adjusted(before.test._replace(sum_sq=sum_sq / 1.5))
        in_doubt = quick > alpha / CAUTION or len(before.test.space) < len(place.space)
    elif verdict == "small":
        size = np.linalg.norm(place.lift @ (place.space @ deletion.projection))  # on all rows, so no smaller
        bound = (size + 1.5 * before.margin * fit.quality.null_deviance**0.5) / deletion.tss**0.5
        row_bound = before.row_bound * ratio(bound, before.size + before.margin)
        in_doubt = max(bound, row_bound / ROW_ALLOWANCE) >= fit.options.threshold
    else:
        pulls, calmer = candidates[0].scores, deletion.rss / fit.quality.deviance
        calmer = max(min(calmer, 1 - float(pulls @ pulls) / before.test.spread.trace), 0.1 * calmer, ROUNDING)
        in_doubt = adjusted(before.test._replace(sum_sq=sum_sq / calmer)) < alpha * CAUTION
    if not in_doubt:
        return Removal(name_rows(fit, positions))

    solved = fit.family.fit(fit.problem.design.without(positions), replace(fit.options, solver="direct"))
    after = Place(place.player, solved.solution, Aliasing.of(solved.solution, fit.recipe.columns))
    sandwich = remake(fit.sandwich, solved)
    (test,) = test_spaces(sandwich, [after.space])
    if verdict == "small":
        survives = measure(sandwich, [after], [test], fit.options)[0].small
    else:
        survives = (adjusted(test) < alpha or solved.solution.is_exact) == (verdict == "matters")
    return Removal(name_rows(fit, positions), survives, test.p_value)


class _Trial(NamedTuple):
    deletion: Deletion
    positions: tuple[int, ...]
    sum_sq: float


def _without(fit: Fit, place: Place, top: Top) -> _Trial | None:
    """The refit without these rows, or without fewer if they would take a whole level with them."""
    for count in range(len(top.scores), 0, -1):
        if (deletion := Deletion(fit.solution, fit.quality, top.records[:-1, :count])).is_possible:
            positions = sorted(top.records[-1, :count].astype(int).tolist())
            return _Trial(deletion, tuple(positions), deletion.sum_sq(place.space))
    return None
