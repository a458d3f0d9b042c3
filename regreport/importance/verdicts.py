"""Whether each variable matters, is small, is entangled with others, or is unclear."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Floats, squared_norms
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.significance import Test, covariance, test_spaces
from regreport.design.matrices import Block
from regreport.distributions import f_critical, holm
from regreport.engine.summaries import Span
from regreport.importance.overlaps import Overlap
from regreport.importance.players import Place
from regreport.options import Options
from regreport.results.conclusions import Verdict
from regreport.tolerances import ZERO_DIMENSION

ROW_ALLOWANCE = 5  # no single row's contribution may exceed this many thresholds


@dataclass(frozen=True)
class Evidence:
    """Sizes are standard deviations of the variable's contribution, over those of the response."""

    test: Test
    size: float = np.nan
    margin: float = np.nan  # bounds `size` over the joint confidence region
    row_bound: float = np.nan  # on any one row's contribution; known only if `size` is small enough to ask
    small: bool = False
    tangled: bool = False  # it is a combination of others, or matters together with its partners
    certain: bool = False  # the fit is perfect and needs it
    adjusted_p_value: float = np.nan

    def verdict(self, alpha: float) -> Verdict:
        if self.small:
            return "small"
        if self.certain or self.adjusted_p_value < alpha:
            return "matters"
        return "entangled" if self.tangled else "unclear"


def weigh(
    sandwich: Sandwich,
    places: Sequence[Place],
    overlaps: Sequence[Overlap],
    options: Options,
    reach: float,
) -> list[Evidence]:
    count = len(places)
    alpha = 1 - options.level
    nothing = places[0].space[:0]
    extra = [
        nothing if space is None else space
        for overlap in overlaps
        for space in (overlap.freed, overlap.together)
    ]
    tests = test_spaces(sandwich, [place.space for place in places] + extra)
    adjusted = holm(np.array([test.p_value for test in tests[:count]]))
    detected = {place.player.name for place, p_value in zip(places, adjusted) if p_value < alpha}

    def is_tangled(place: Place, overlap: Overlap, freed: Test, together: Test) -> bool:
        """A group's test counts only if no one member accounts for it."""
        jointly = together.p_value < alpha / count and not detected.intersection(overlap.partners)
        return jointly or freed.p_value < alpha / count or (bool(overlap.partners) and not len(place.space))

    tangled = map(is_tangled, places, overlaps, tests[count::2], tests[count + 1 :: 2])
    found = measure(sandwich, places, tests[:count], options, reach)
    return [
        replace(item, adjusted_p_value=p, tangled=flag) for item, p, flag in zip(found, adjusted, tangled)
    ]


def measure(
    sandwich: Sandwich,
    places: Sequence[Place],
    tests: Sequence[Test],
    options: Options,
    reach: float = np.inf,
) -> list[Evidence]:
    """How large each variable's contribution is, and whether it is certainly small."""
    solution = sandwich.solution
    found = []
    allowance = ROW_ALLOWANCE * options.threshold
    candidates: dict[int, Floats] = {}
    for place, test in zip(places, tests):
        if not (columns := len(place.space)):
            found.append(Evidence(test))
            continue
        lift = place.lift @ place.space / sandwich.quality.null_deviance**0.5
        contribution = lift @ solution.projection
        size = float(np.linalg.norm(contribution))
        if not sandwich.quality.deviance:
            found.append(Evidence(test, size, 0.0, small=size < ZERO_DIMENSION, certain=True))
            continue
        error = lift @ lift.T * test.spread.trace if columns == 1 else covariance(sandwich, test, lift)
        variances, axes = np.linalg.eigh(np.nan_to_num(error))
        radii = np.sqrt(
            np.maximum(variances, 0) * columns * f_critical(options.level, columns, test.spread.df)
        )
        if size + radii[-1] < options.threshold:
            candidates[len(found)] = np.vstack([contribution, (axes * radii).T]) @ place.contribution
        found.append(Evidence(test, size, float(radii[-1])))
    # The greatest leverage bounds every row at once, which often spares the pass.
    stretch = (reach * solution.total_weight) ** 0.5
    bounds = {i: (found[i].size + found[i].margin) * stretch for i in candidates}
    loose = [i for i, bound in bounds.items() if not bound < allowance]
    bounds |= zip(loose, _largest_contributions(sandwich, [candidates[i] for i in loose]))
    for i, bound in bounds.items():
        found[i] = replace(found[i], row_bound=float(bound), small=bool(bound < allowance))
    return found


def _largest_contributions(sandwich: Sandwich, maps: Sequence[Floats]) -> Floats:
    """The most that any row's contribution could be. Each map gives its estimate, then its radii."""
    if not maps:
        return np.zeros(0)
    stacked = np.vstack(maps) @ sandwich.solution.basis * sandwich.solution.total_weight**0.5
    splits = np.cumsum([len(rows) for rows in maps])[:-1]

    def of(block: Block) -> Span:
        parts = np.split(block.times(stacked), splits)
        bounds = (np.abs(part[0]) + np.sqrt(squared_norms(part[1:])) for part in parts)
        largest = np.array([(bound / block.root_weights).max() for bound in bounds])
        return Span(largest, largest)

    return np.asarray(sandwich.design.fold(of, values=len(stacked)).high)
