"""Which variables hold much of the same information."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats
from regreport.fitting.spaces import orthogonal_part, span, unit
from regreport.importance.players import Place, Player
from regreport.tolerances import ZERO_LOAD

OVERLAPPING = 4.0  # the inflation factor from which a variable's partners are sought
MOST_PARTNERS = 5


@dataclass(frozen=True)
class Overlap:
    partners: tuple[str, ...] = ()
    freed: Floats | None = None  # the variable's own space in a model without them


def overlaps(places: Sequence[Place]) -> list[Overlap]:
    """For each variable, the others that hold much of the same information."""
    exact = _exact_partners(places)
    stacked = np.vstack([place.space for place in places])
    owner = np.repeat(np.arange(len(places)), [len(place.space) for place in places])
    found = []
    for place, duplicates in zip(places, exact):
        if not len(place.space) or place.inflation() < OVERLAPPING:
            found.append(Overlap(() if len(place.space) else duplicates))
            continue
        closeness = np.bincount(owner, np.square(place.space @ stacked.T).mean(axis=0), len(places))
        ranked = [
            places[i].player for i in np.argsort(-closeness.round(9), kind="stable") if closeness[i] > 0.01
        ]
        apart = [player for player in ranked if not set(player.terms) & set(place.player.terms)]
        found.append(_free(place, apart[:MOST_PARTNERS]))
    return found


def _free(place: Place, candidates: Sequence[Player]) -> Overlap:
    """The fewest of the closest candidates that account for most of the inflation."""
    overlap = Overlap()
    for count in range(1, len(candidates) + 1):
        partners = candidates[:count]
        together = place.space_of([place.player, *partners])
        freed = orthogonal_part(together, place.space_of(partners), 0.5)
        overlap = Overlap(tuple(partner.name for partner in partners), freed)
        if place.inflation(freed) <= place.inflation() / 3:
            break
    return overlap


def _exact_partners(places: Sequence[Place]) -> list[tuple[str, ...]]:
    """Read from the projector on the null space, which no order of the formula changes."""
    aliasing = places[0].aliasing
    if not aliasing.columns:
        return [() for _ in places]
    null = span(unit((aliasing.relations * aliasing.norms)[:, 1:]))
    parts = [null[:, np.array(place.player.columns, int) - 1] for place in places]
    involved = [
        (place.player.name, part) for place, part in zip(places, parts) if np.linalg.norm(part) > ZERO_LOAD
    ]
    return [
        tuple(
            name
            for name, other in involved
            if name != place.player.name and np.linalg.norm(part.T @ other) > ZERO_LOAD
        )
        for place, part in zip(places, parts)
    ]
