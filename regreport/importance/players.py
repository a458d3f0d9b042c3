"""Source variables as the units of a conclusion, and where each one lies in the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, lu_solve

from regreport.arrays import Floats, Ints
from regreport.design.recipe import Recipe
from regreport.errors import RegreportError, suggestion
from regreport.fitting.aliasing import Aliasing
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import added_space, beside, span, unique_space, unit
from regreport.tolerances import TINY, ZERO_LOAD


@dataclass(frozen=True)
class Player:
    """A variable, or a group that the user named, with all its transforms and interactions."""

    name: str
    variables: tuple[str, ...]
    terms: tuple[int, ...]
    columns: tuple[int, ...]
    main_columns: tuple[int, ...]  # of the terms that involve no other player
    margins: tuple[int, ...]  # columns of the lower-order terms that its interactions contain


def players_of(recipe: Recipe, groups: Mapping[str, Sequence[str]]) -> list[Player]:
    owner = {variable: variable for variable in recipe.subjects}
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
        main = [term for term in own if len(owners[term]) == 1]
        return Player(
            name, tuple(groups.get(name, (name,))), tuple(own), columns(own), columns(main), columns(below)
        )

    return [player(name, own) for name, own in terms.items()]


@dataclass(frozen=True)
class Place:
    """A player's place in one solution."""

    player: Player
    solution: Solution
    aliasing: Aliasing

    @cached_property
    def space(self) -> Floats:
        """What no other variable can supply."""
        return self.space_of([self.player])

    def space_of(self, players: Sequence[Player]) -> Floats:
        """What the model loses without all these players."""
        columns = {column for player in players for column in player.columns}
        implied_constant = [] if self.solution.is_kept[0] else self.solution.constant_columns
        return unique_space(self.solution, sorted(columns), [*self.aliasing.columns, *implied_constant])

    @cached_property
    def contribution(self) -> Floats:
        """Where its contribution to the fitted values lies: its columns, centred and free of their margins.

        Without that, an offset in one variable would change the size of every variable it interacts with.
        """
        coordinates, own = self.solution.coordinates.T, list(self.player.columns)
        before = [*self.solution.constant_columns, *self.player.margins]
        relations = self.aliasing.relations[:, own]
        if not len(relations := relations[relations.any(axis=1)]):
            return added_space(self.solution, own, before, 0.0)[: len(self.space)]
        gross = np.abs(relations) @ self.aliasing.norms[own]
        shared = relations @ coordinates[own] / np.where(gross, gross, 1)[:, None]
        fixed = np.vstack([unit(coordinates[before]), shared])
        rest = beside(unit(coordinates[own]), span(fixed, ZERO_LOAD))
        return np.linalg.svd(rest, full_matrices=False)[2][: len(self.space)]

    @cached_property
    def own(self) -> Floats:
        """Its main columns, centred, whether or not other variables could stand in for them."""
        columns = self.player.main_columns or self.player.columns
        return added_space(self.solution, columns, self.solution.constant_columns)

    def lift(self, part: Floats, transposed: bool = False) -> Floats:
        """Maps the fit's part in `space` to the whole contribution, in `contribution`'s coordinates."""
        return np.asarray(lu_solve(self._angles, part, trans=transposed, check_finite=False))

    def inflation(self, space: Floats | None = None) -> float:
        """The centred variance inflation factor, per degree of freedom."""
        if not len(self.space):
            return np.inf
        if space is None:  # the pivots have the same product as the cosines
            cosines = np.abs(self._angles[0].diagonal())
        else:
            cosines = np.linalg.svd(space @ self.contribution.T, compute_uv=False)
        return max(float(np.exp(-2 * np.log(np.maximum(cosines, TINY**0.5)).mean())), 1.0)

    @cached_property
    def _angles(self) -> tuple[Floats, Ints]:
        """The LU factors of the cosines between `space` and `contribution`."""
        factors, pivots, _ = lapack.dgetrf((self.contribution @ self.space.T).T, overwrite_a=True)
        return factors, pivots
