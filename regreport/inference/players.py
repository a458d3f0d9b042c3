"""Source variables as the units of a conclusion, and where each one lies in the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats
from regreport.design.recipe import Recipe
from regreport.errors import RegreportError, suggestion
from regreport.fitting.aliasing import Aliasing
from regreport.fitting.solution import Solution
from regreport.inference.spaces import beside, orthogonal_part, span, unique_space, unit

OVERLAPPING = 4.0  # the inflation factor from which a variable's partners are sought
MOST_PARTNERS = 5


@dataclass(frozen=True)
class Player:
    """A variable, or a group that the user named, with all its transforms and interactions."""

    name: str
    variables: tuple[str, ...]
    terms: tuple[int, ...]
    columns: tuple[int, ...]
    margins: tuple[int, ...]  # columns of the lower-order terms that its interactions contain


def players_of(recipe: Recipe, groups: Mapping[str, Sequence[str]]) -> list[Player]:
    owner = {variable: variable for variable in recipe.variables}
    for group, members in groups.items():
        if group in owner and group not in members:
            raise RegreportError(
                f"The group `{group}` has the name of a column outside it. Rename the group."
            )
        for member in members:
            if member not in owner:
                raise RegreportError(
                    f"`{member}` in group `{group}` is not a predictor. {suggestion(member, owner)}"
                )
            if sum(member in others for others in groups.values()) > 1:
                raise RegreportError(f"`{member}` is in two groups. A column can be in only one.")
            owner[member] = group
    owners = [frozenset(owner[variable] for variable in variables) for variables in recipe.term_variables]
    terms: dict[str, list[int]] = {name: [] for name in owner.values()}
    for term, names in enumerate(owners):
        for name in names:
            terms[name].append(term)

    def columns(among: Sequence[int]) -> tuple[int, ...]:
        return tuple(column for term in among for column in recipe.term_columns[term])

    def player(name: str, own: list[int]) -> Player:
        rests = {owners[term] - {name} for term in own if len(owners[term]) > 1}
        below = [t for t, names in enumerate(owners) if any(names <= rest for rest in rests)] if rests else []
        return Player(name, tuple(groups.get(name, (name,))), tuple(own), columns(own), columns(below))

    return [player(name, own) for name, own in terms.items()]


@dataclass(frozen=True)
class Geometry:
    """A player's place in one solution."""

    player: Player
    solution: Solution
    aliasing: Aliasing

    @cached_property
    def space(self) -> Floats:
        """What no other variable can supply."""
        return self.space_with([])

    def space_with(self, others: Sequence[Player], itself: bool = True) -> Floats:
        columns = {column for player in [*others, *[self.player] * itself] for column in player.columns}
        staying = [
            *self.aliasing.columns,
            *[0] * (self.solution.spans_constant and not self.solution.is_kept[0]),
        ]
        return unique_space(self.solution, sorted(columns), staying)

    @cached_property
    def contribution(self) -> Floats:
        """Where its contribution to the fitted values lies: its columns, centred and free of their margins.

        Without that, an offset in one variable would change the size of every variable it interacts with.
        """
        coordinates, own = self.solution.coordinates.T, list(self.player.columns)
        fixed = unit(coordinates[[*[0] * self.solution.spans_constant, *self.player.margins]])
        relations = self.aliasing.relations[:, own]
        if len(relations := relations[relations.any(axis=1)]):
            gross = np.abs(relations) @ self.aliasing.norms[own]
            fixed = np.vstack([fixed, relations @ coordinates[own] / np.where(gross, gross, 1)[:, None]])
        rest = beside(unit(coordinates[own]), span(fixed, 1e-8))
        return np.linalg.svd(rest, full_matrices=False)[2][: len(self.space)]

    @cached_property
    def lift(self) -> Floats:
        """Maps the fit's part in `space` to the whole contribution, in `contribution`'s coordinates."""
        return np.linalg.pinv(self.space @ self.contribution.T, rcond=0)

    def inflation(self, space: Floats | None = None) -> float:
        """The centred variance inflation factor, per degree of freedom."""
        if not len(self.space):
            return np.inf
        cosines = np.linalg.svd(
            (self.space if space is None else space) @ self.contribution.T, compute_uv=False
        )
        return max(float(np.exp(-2 * np.log(np.maximum(cosines, 1e-150)).mean())), 1.0)


@dataclass(frozen=True)
class Overlap:
    partners: tuple[str, ...] = ()
    freed: Floats | None = None  # the variable's own space in a model without them
    together: Floats | None = None  # its space and theirs


def overlaps(places: Sequence[Geometry]) -> list[Overlap]:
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


def _free(place: Geometry, candidates: Sequence[Player]) -> Overlap:
    """The fewest of the closest candidates that account for most of the inflation."""
    overlap = Overlap()
    for count in range(1, len(candidates) + 1):
        partners, together = candidates[:count], place.space_with(candidates[:count])
        freed = orthogonal_part(together, place.space_with(partners, itself=False), 0.5)
        overlap = Overlap(tuple(partner.name for partner in partners), freed, together)
        if place.inflation(freed) <= place.inflation() / 3:
            break
    return overlap


def _exact_partners(places: Sequence[Geometry]) -> list[tuple[str, ...]]:
    """Read from the projector on the null space, which no order of the formula changes."""
    aliasing = places[0].aliasing
    if not aliasing.columns:
        return [() for _ in places]
    null = span(unit((aliasing.relations * aliasing.norms)[:, 1:]))
    parts = [null[:, np.array(place.player.columns, int) - 1] for place in places]
    involved = [
        (place.player.name, part) for place, part in zip(places, parts) if np.linalg.norm(part) > 1e-7
    ]
    return [
        tuple(
            name
            for name, other in involved
            if name != place.player.name and np.linalg.norm(part.T @ other) > 1e-7
        )
        for place, part in zip(places, parts)
    ]
