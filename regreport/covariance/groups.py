"""Scores summed within groups of dependent rows: clusters, or periods of time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from regreport.arrays import Bools, Floats, Ints, squared_norms
from regreport.design.blocks import WIDE, Design
from regreport.design.levels import Levels
from regreport.design.matrices import Block
from regreport.engine.summaries import Totals, by_key
from regreport.errors import RegreportError
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import beside
from regreport.fitting.triangle import Root

Result = TypeVar("Result")
KeyOf = Callable[[Block], Floats]


def column_key(by: str) -> KeyOf:
    return lambda block: block.rows.columns[by]


class Spectra(NamedTuple):
    """The eigenvalues and vectors of some groups' shares of Q'Q, one group after another."""

    places: Ints  # of those groups among all
    starts: Ints
    values: Floats
    vectors: Floats

    @property
    def owners(self) -> Ints:
        return np.repeat(self.places, np.diff(self.starts, append=len(self.values)))

    def sums(self, values: Floats) -> Floats:
        """Over each group's eigenvalues, which run down the first axis."""
        return np.add.reduceat(values, self.starts) if len(self.starts) else values


@dataclass(frozen=True)
class Groups:
    """One group for each key, in order. Scores and leverages are of the part of Q that `basis` gives."""

    design: Design
    solution: Solution
    basis: Floats
    key_of: KeyOf
    keys: Floats
    scores: Floats
    leverages: Floats
    sizes: Floats

    @classmethod
    def of(
        cls,
        design: Design,
        solution: Solution,
        basis: Floats,
        key_of: KeyOf,
        name: str,
        levels: Levels | None = None,
    ) -> "Groups":
        """`levels` are the groups' own, if known already. They spare sorting the keys, most of the work."""
        pulls = np.vstack([basis, solution.to_residual, np.zeros_like(solution.slopes)])

        def values(block: Block) -> Floats:
            found = block.times(pulls)
            q, leverage = found[:-2], squared_norms(found[:-2])
            q *= found[-2]
            found[-2], found[-1] = leverage, 1.0
            return found

        if levels is None:
            totals = design.fold(lambda b: Totals.of(key_of(b), values(b)), grouped=len(basis) <= WIDE)
            keys, sums = totals.compact()
        else:
            keys, sums = levels.keys, design.fold_runs(values, len(pulls), levels.sums).total()
        if len(keys) < 2:
            raise RegreportError(f"`{name}` has one value only. Errors by cluster or time need at least two.")
        return cls(design, solution, basis, key_of, keys, sums[:-2], sums[-2], sums[-1])

    def totals(self, values: Callable[[Block], Floats], design: Design) -> tuple[Ints, Floats]:
        """The places of the groups that `design` has rows of, and their sums."""
        key_of = self.key_of
        totals = design.fold(lambda b: Totals.of(key_of(b), values(b)), grouped=len(self.basis) <= WIDE)
        keys, sums = totals.compact()
        return np.searchsorted(self.keys, keys), sums

    def fold(self, summarise: Callable[[Block], Result]) -> Result:
        return self.design.fold(summarise, grouped=len(self.basis) <= WIDE)

    def spectra(self, also: Bools | bool = False) -> Spectra:
        """Of the groups that could hold a blind direction, and of those marked in `also`."""
        places = np.flatnonzero((self.solution.is_lone(self.leverages) | also) & bool(len(self.basis)))
        chosen, key_of, basis = self.keys[places], self.key_of, self.basis
        everyone = len(chosen) == len(self.keys)

        def roots(block: Block) -> dict[float, Root]:
            keys, q = key_of(block), block.times(basis)
            if not everyone:
                wanted = np.isin(keys, chosen)
                keys, q = keys[wanted], q[:, wanted]
            return {key: Root.of(rows.T) for key, rows in by_key(keys, q).items()}

        found = self.fold(roots) if len(chosen) else {}
        counts = np.array([min(found[key].rows.shape) for key in chosen], int)
        starts = np.cumsum(counts) - counts
        sizes, vectors = np.empty(counts.sum()), np.empty((counts.sum(), len(basis)))
        for key, start, count in zip(chosen, starts, counts):
            own = slice(start, start + count)
            _, sizes[own], vectors[own] = np.linalg.svd(found.pop(key).rows, full_matrices=False)
        return Spectra(places, starts, sizes**2, vectors)

    def blind(self, spectra: Spectra) -> Floats:
        """Directions that lie within one group, such as its own dummy. Their scores are always zero."""
        return spectra.vectors[self.solution.is_lone(spectra.values)]


def beside_own_dummies(design: Design, solution: Solution, key_of: KeyOf) -> Floats | None:
    """An orthonormal basis for the model without the groups' own dummies, if every group has one.

    Those are blind, so a panel of thousands of units can be handled in the few directions that remain.
    """
    keys, (weights,) = design.fold(
        lambda block: Totals.of(key_of(block), np.square(block.root_weights)[None]), grouped=True
    ).compact()
    if len(keys) > solution.rank:
        return None
    sums = design.fold(lambda block: block.sums(np.searchsorted(keys, key_of(block)), len(keys)), values=1)
    dummies = sums @ solution.basis.T
    dummies /= np.sqrt(weights)[:, None]
    if not solution.is_lone(np.vecdot(dummies, dummies)).all():
        return None
    # Any vectors will do to start from. Projecting twice removes what rounding left the first time.
    rest: Floats = np.random.default_rng(0).normal(size=(solution.rank - len(keys), solution.rank))
    for _ in range(2):
        rest = np.linalg.qr(beside(rest, dummies).T)[0].T
    return rest
