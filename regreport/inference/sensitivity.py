"""Whether a verdict survives the removal of the few rows most against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.data.chunks import Typed, concatenate
from regreport.data.summaries import Top
from regreport.design.matrices import Block
from regreport.inference.choosing import remake
from regreport.inference.distributions import holm
from regreport.inference.fit import Fit
from regreport.inference.players import Geometry
from regreport.inference.spaces import unit
from regreport.inference.testing import Test, test_spaces
from regreport.inference.verdicts import Evidence, measure

CAUTION = 5  # refit whenever a quick estimate of the new p-value is within this factor of the level


@dataclass(frozen=True)
class Removal:
    positions: tuple[int, ...] = ()
    survives: bool = True
    p_value: float = np.nan  # from the refit, where there was one


def removals(fit: Fit, places: Sequence[Geometry], evidence: Sequence[Evidence]) -> list[Removal]:
    alpha, found = 1 - fit.options.level, [Removal()] * len(places)
    tested = [i for i, item in enumerate(evidence) if np.isfinite(item.test.p_value)]
    if not tested:
        return found
    # Rows count against `matters` if they enlarge the effect, and against the others if they hide one.
    matters = np.array([evidence[i].verdict(alpha) == "matters" for i in tested])
    parts = np.array(
        [evidence[i].test.space.T @ (evidence[i].test.space @ fit.solution.effects) for i in tested]
    )
    p_values = np.array([item.test.p_value for item in evidence])
    for i, candidates in zip(tested, _most_against(fit, parts, matters)):
        found[i] = _try_without(fit, places[i], evidence[i], candidates, p_values, i)
    return found


def _most_against(fit: Fit, parts: Floats, matters: Bools) -> list[list[Top]]:
    """By each row's pull on the estimate and, as far rows can mask each other, by its share of the evidence.

    Each record is the row's column of a block, and then its position.
    """
    solution, count = fit.solution, min(max(fit.solution.n // 50, 1), 5)
    along = (unit(parts) * np.where(matters, 1, -1)[:, None]) @ solution.basis
    sizes, owners = (
        np.linalg.norm(parts[matters], axis=1)[:, None],
        [*range(len(parts)), *np.flatnonzero(matters)],
    )

    def scores(block: Block) -> tuple[Floats, Floats]:
        u, residuals = block.times(along), solution.residuals(block)
        shares = u[matters]
        shares *= sizes * shares + residuals
        u *= residuals / np.maximum(1 - solution.leverages(block), 1e-6)
        return u, shares

    # The sample's best set a bar that few rows of the whole table clear, so only those need ranking.
    bars = [np.partition(found, -count, axis=1)[:, -count, None] for found in scores(fit.sample.block)]
    bars = [bar - 1e-6 * np.abs(bar) for bar in bars]

    def clearing(block: Block) -> list[Typed]:
        pulls, shares = ((found >= bar).any(axis=0) for found, bar in zip(scores(block), bars))
        return [block.rows[np.flatnonzero(pulls | shares)]]

    block = fit.design.encode(concatenate(fit.design.fold(clearing)))
    records, tops = np.vstack([block.z, block.rows.positions]), [list[Top]() for _ in parts]
    for owner, found in zip(owners, np.vstack(scores(block))):
        tops[owner].append(Top.of(count, found, records))
    return tops


def _try_without(
    fit: Fit, place: Geometry, before: Evidence, candidates: Sequence[Top], p_values: Floats, index: int
) -> Removal:
    alpha, verdict = 1 - fit.options.level, before.verdict(1 - fit.options.level)

    def adjusted(test: Test) -> float:
        return float(holm(np.where(np.arange(len(p_values)) == index, test.p_value, p_values))[index])

    trials = []
    for top in candidates:
        for count in range(len(top.scores), 0, -1):  # fewer rows, if these would take a whole level with them
            if solution := fit.solution.without(top.records[:-1, :count]):
                after = replace(place, solution=solution)
                sum_sq = float(np.square(after.space @ solution.effects).sum())
                trials.append((sum_sq, after, top.records[-1, :count], top.scores[:count]))
                break
    if not trials:
        return Removal()
    sum_sq, after, rows, pulls = min(trials, key=lambda trial: trial[0])
    positions, spread = tuple(sorted(rows.astype(int).tolist())), before.test.spread
    if verdict == "matters":
        in_doubt = len(before.test.space) < len(place.space) or (
            adjusted(before.test._replace(sum_sq=sum_sq / 1.5)) > alpha / CAUTION
        )
    elif verdict == "small":
        moved = np.abs(pulls).sum() * np.linalg.norm(place.lift, 2) / fit.solution.tss**0.5
        in_doubt = before.size + 2 * moved + before.margin >= fit.options.threshold
    else:
        calmer = max(1 - float(pulls @ pulls) / spread.trace, 0.1)
        in_doubt = adjusted(before.test._replace(sum_sq=sum_sq / calmer)) < alpha * CAUTION
    if not in_doubt:
        return Removal(positions)

    sandwich = remake(fit.sandwich, fit.design.without(positions), after.solution)
    (test,) = test_spaces(sandwich, [after.space])
    if verdict == "small":
        survives = measure(sandwich, [after], [test], fit.options)[0].small
    else:
        survives = (adjusted(test) < alpha or not after.solution.rss) == (verdict == "matters")
    return Removal(positions, survives, test.p_value)
