"""CR0 to CR3: covariances for rows that depend on each other in clusters (Bell and McCaffrey, 2002).

A variance is Σ(aᵍ'eᵍ)² over clusters g. Its bias and degrees of freedom follow from Γ, the covariance of
those terms were the noise independent and even: tr Γ, and (tr Γ)² / tr Γ².
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regreport.absorption.clusters import MOST_CELLS, crossing, stata_factor, unshrinking
from regreport.arrays import Bools, Floats, inner, squared_norms
from regreport.covariance.groups import Groups, KeyOf, Spectra, beside_own_dummies, column_key
from regreport.covariance.sandwich import BLIND, Robust, partial_leverages
from regreport.covariance.spread import MOST_RATE, SLIGHT, Lines, Parts, caution, power_sums, squared_skewness
from regreport.design.blocks import WIDE, Design
from regreport.design.matrices import Block
from regreport.engine.stream import scatter_keys
from regreport.engine.summaries import Totals
from regreport.fitting.quality import Solved
from regreport.fitting.spaces import orthogonal_part, unit
from regreport.results.errors import Errors
from regreport.tolerances import SLACK

# A cluster gets a matrix of its own if there are few, if the table is small, or if it is heavy.
FEW_CLUSTERS = 200
SMALL_CLUSTERS, SMALL_CELLS = 5000, 1e6
HEAVY = 0.05  # total leverage
MOST_WORK = 2e9  # to find how clusters covary, for all coefficients; past it a bound stands in
MOST_TERMS = 1200  # clusters × columns, for the same in a joint test
FEWEST_DRAWN = 80  # times the highest leverage, for the share of slight clusters that a sample takes
POWERS = {"CR0": 0.0, "CR1": 0.0, "CR2": 0.5, "CR3": 1.0}  # of the inverse of I − H within a cluster


class Clustered(Robust):
    """CR2 and CR3 undo the shrinking of each cluster's residuals; CR3 is the jackknife.

    Where every cluster has its own dummy, the work is done in `seen`, the rest of the model.
    """

    def __init__(self, solved: Solved, errors: Errors, key_of: KeyOf | None = None) -> None:
        """With `key_of`, the clusters are the cells where the two columns of `errors` cross."""
        design, solution, _ = solved
        self.by = [name for name in (errors.by, errors.also_by) if name]
        key_of, name = key_of or column_key(str(errors.by)), str(errors.by)
        may_have_dummies = name in design.recipe.variables or design.encode.cells < len(solution.shift)
        self.seen = beside_own_dummies(design, solution, key_of) if may_have_dummies else None
        absorbed = solution.absorbed
        self.across = crossing(design.rows, absorbed, self.by) if absorbed else []
        if absorbed and len(self.across) < len(absorbed.factors):  # the constant is all of them that Q holds
            self.seen = np.eye(solution.rank)[1:]
        own = (
            next((f.levels for f in absorbed.factors if [f.levels.name] == self.by), None)
            if absorbed
            else None
        )
        basis = solution.basis if self.seen is None else self.seen @ solution.basis
        self.groups = Groups.of(design, solution, basis, key_of, name, own)
        super().__init__(solved, replace(errors, groups=len(self.groups.keys)))

    @property
    def most_df(self) -> float:
        df = len(self.groups.keys) - 1
        return df if self.errors.is_conventional else min(df, self.solution.df_resid)

    @cached_property
    def meat(self) -> Floats:
        if self.seen is None:
            return self._seen_meat
        meat = self.seen.T @ (self._seen_meat - self._borrowed * np.eye(len(self.seen))) @ self.seen
        meat.flat[:: len(meat) + 1] += self._borrowed
        return meat

    def grouping(self) -> KeyOf:
        return self.groups.key_of

    def left_out_press(self) -> float:
        """A cluster with its own dummy is predicted from the others' slopes, and each of its rows from the
        level of its other rows. One that has a single row is charged the mean of the rest.
        """
        groups, spectra, solution = self.groups, self._spectra, self.solution
        moves = squared_norms(groups.scores) * (2 - self._typical) / (1 - self._typical) ** 2
        stretched = self._along * self._stretch(1.0)
        moves[spectra.places] = spectra.sums(stretched**2 * (2 - spectra.values))
        if self.seen is None:
            return self.quality.deviance + float(moves.sum())
        key_of = groups.key_of
        totals = groups.fold(
            lambda block: Totals.of(key_of(block), np.square(solution.residuals(block))[None])
        )
        errors, several = totals.compact()[1][0] + moves, groups.sizes > 1
        sizes = groups.sizes[several]
        return float(errors[several] @ (sizes / (sizes - 1)) ** 2 * solution.n / sizes.sum())

    def can_test(self, units: Floats) -> Bools:
        within = self._within(units)
        return np.asarray(self._unseen(within) + squared_norms(self._blind @ within.T) <= BLIND**2)

    def testable(self, space: Floats) -> Floats:
        if self.seen is None:
            return super().testable(space)
        turns, cosines, _ = np.linalg.svd(self._within(space), full_matrices=False)
        inside = 1 - cosines**2 <= BLIND**2
        space = space if inside.sum() == len(space) else turns[:, inside].T @ space
        return orthogonal_part(space, self._blind @ self.seen, BLIND)

    def lines(self, units: Floats) -> Lines:
        within = self._within(units)
        variance = np.vecdot(within @ self._seen_meat, within) + self._borrowed * self._unseen(within)
        _, bias, df = super().lines(units)
        wanted = np.flatnonzero(self.can_test(units) & (not self.errors.is_conventional))
        for start in range(0, len(wanted), WIDE):
            some = wanted[start : start + WIDE]
            bias[some], squares = self._line_moments(within[some])
            df[some] = np.clip(bias[some] ** 2 / squares, 1, self.most_df)
        return Lines(variance, bias, df)

    def parts(self, spaces: Sequence[Floats]) -> list[Parts]:
        groups, spaces = self.groups, [self._within(space) for space in spaces]
        highest, found, loads = float(groups.leverages.max()), [], []
        for space in spaces:
            scores = space @ self._joint_scores
            squares = min(len(space) * highest, float(groups.leverages @ groups.leverages))
            bound = 2 * squares / (1 - highest) if highest <= HEAVY else np.inf
            loads.append(float(np.square(squared_norms(scores)).sum()))
            parts = Parts(inner(scores, scores), bound, 0.0, bound, loads[-1], self.skew * squares)
            found.append(parts.skewed(self._cluster_skew, squares))
        if not (scant := [i for i, parts in enumerate(found) if not parts.is_ample]):
            return found
        key_of, pulls = groups.key_of, [spaces[i] @ groups.basis for i in scant]

        def of(block: Block) -> tuple[Totals, Floats]:
            leverages = partial_leverages(block, pulls)
            return Totals.of(key_of(block), leverages), np.vecdot(leverages, leverages)

        totals, by_row = groups.fold(of)
        for i, leverages, squares in zip(scant, totals.compact()[1], by_row):
            plain = Parts(
                found[i].matrix, *self._wobbles(spaces[i], leverages), loads[i], self.skew * squares
            )
            found[i] = plain.skewed(self._cluster_skew, float(leverages @ leverages))
        return found

    def _within(self, directions: Floats) -> Floats:
        return directions if self.seen is None else directions @ self.seen.T

    def _unseen(self, within: Floats) -> Floats:
        """The squared length that unit directions have along the clusters' own dummies."""
        return np.zeros(len(within)) if self.seen is None else np.maximum(1 - np.vecdot(within, within), 0)

    @cached_property
    def _blind(self) -> Floats:
        return self.groups.blind(self._spectra)

    @property
    def _borrowed(self) -> float:
        """The variance that a blind direction is given."""
        return 0.0 if self.errors.is_conventional else self.quality.dispersion

    @cached_property
    def _spectra(self) -> Spectra:
        if self.errors.is_conventional:
            return self.groups.spectra()
        clusters, cells = len(self.groups.keys), self.solution.n * len(self.groups.basis)
        cheap = clusters <= FEW_CLUSTERS or (clusters <= SMALL_CLUSTERS and cells <= SMALL_CELLS)
        return self.groups.spectra(also=(self.groups.leverages > HEAVY) | cheap)

    @cached_property
    def _typical(self) -> Floats:
        """A light cluster among many is scaled by its mean eigenvalue, which spares a matrix for each."""
        groups = self.groups
        return np.minimum(groups.leverages, HEAVY) / np.minimum(groups.sizes, max(len(groups.basis), 1))

    @cached_property
    def _is_light(self) -> Bools:
        light = np.ones(len(self.groups.keys), bool)
        light[self._spectra.places] = False
        return light

    @cached_property
    def _along(self) -> Floats:
        """Each cluster's score along each of its eigenvectors."""
        return np.asarray(np.vecdot(self._spectra.vectors, self.groups.scores.T[self._spectra.owners]))

    def _stretch(self, power: float) -> Floats:
        values = self._spectra.values
        return np.where(self.solution.is_lone(values), np.inf, 1 - values) ** -power

    def _scores(self, power: float, extra: Floats | float = 1.0) -> Floats:
        spectra, scores = self._spectra, self.groups.scores * (1 - self._typical) ** -power
        stretched = self._along * self._stretch(power) * extra
        scores[:, spectra.places] = spectra.sums(spectra.vectors * stretched[:, None]).T
        return self._unshrinking @ scores if self.across else scores

    @cached_property
    def _unshrinking(self) -> Floats:
        assert self.solution.absorbed
        groups = self.groups
        return unshrinking(
            *self._thinned, self.solution.absorbed, self.across, groups.basis, self.by, len(groups.keys)
        )

    @cached_property
    def _seen_meat(self) -> Floats:
        clusters, solution, kind = len(self.groups.keys), self.solution, self.errors.kind
        scores = self.groups.scores if self.errors.is_conventional else self._scores(POWERS[kind])
        stata = stata_factor(solution, clusters, self.across) if kind == "CR1" else 1.0
        return np.asarray(inner(scores, scores) * stata + self._borrowed * self._blind.T @ self._blind)

    @cached_property
    def _joint_scores(self) -> Floats:
        """CR2's. Under CR3, those of remote clusters are enlarged."""
        if self.errors.kind == "CR2":
            return self._scores(POWERS["CR2"])
        spectra, largest = self._spectra, self.groups.leverages.copy()
        values = np.where(self.solution.is_lone(spectra.values), 0.0, spectra.values)
        largest[spectra.places] = np.maximum.reduceat(values, spectra.starts) if len(values) else []
        return self._scores(POWERS["CR2"], np.sqrt(caution(1 - values, 1 - float(largest.mean()))))

    @cached_property
    def _cluster_skew(self) -> float:
        """The squared skewness of the clusters' total residuals."""
        constant = self._within(unit(self.solution.coordinates[:, :1].T))[0]
        if constant @ constant < SLACK:
            return 0.0
        return squared_skewness(*power_sums(unit(constant[None] @ self.groups.scores)[0]))

    def _line_moments(self, units: Floats) -> tuple[Floats, Floats]:
        """tr Γ and tr Γ² for each direction."""
        spectra, power = self._spectra, POWERS[self.errors.kind]
        values, stretch = spectra.values[:, None], self._stretch(power)[:, None]
        loads = spectra.vectors @ units.T * stretch
        diagonal = spectra.sums(loads**2 * (values * (1 - values)))
        bias, squares = diagonal.sum(axis=0), (diagonal * spectra.sums(loads**2 * values)).sum(axis=0)
        clusters, width = len(spectra.places), len(self.groups.basis)
        if clusters and width**2 * (len(values) + clusters * min(clusters, width)) <= MOST_WORK:
            for line, load in enumerate((loads * values).T):
                fitted = spectra.sums(
                    spectra.vectors * load[:, None]
                )  # Γ is −fitted fitted', off its diagonal
                products = fitted @ fitted.T if clusters < width else fitted.T @ fitted
                between = np.square(products).sum() - np.square(np.vecdot(fitted, fitted)).sum()
                squares[line] = min(diagonal[:, line] @ diagonal[:, line] + max(between, 0), squares[line])
        if self._is_light.any():
            pulls, (design, rate) = units @ self.groups.basis, self._thinned
            places, leverages = self.groups.totals(lambda block: np.square(block.times(pulls)), design)
            rest, is_light = 1 - self._typical[places], self._is_light[places]
            expected, scale = is_light * rest ** (1 - 2 * power), 1.0
            if rate < 1:  # the leverages of all clusters add up to one
                scale = np.vecdot(units, units) / leverages.sum(axis=1)
            bias += scale * (leverages @ expected)
            squares += scale * (np.square(leverages) @ (expected**2 / rest))
        return bias, squares

    @cached_property
    def _thinned(self) -> tuple[Design, float]:
        """Where every cluster is slight, some of them give the corrections well enough."""
        design, name, highest = self.design, self.by[0], float(self.groups.leverages.max())
        rate = max(highest * FEWEST_DRAWN, MOST_CELLS / design.rows.n)
        if highest > SLIGHT * MOST_RATE or rate > MOST_RATE or len(self.by) > 1:
            return design, 1.0
        drawn = design.where(lambda rows: scatter_keys(rows.columns[name], seed=4) < rate)
        return drawn.only(drawn.rows.gather()) if design.rows.stream.in_memory else drawn, rate

    def _wobbles(self, space: Floats, leverages: Floats) -> tuple[float, float, float]:
        """As `Parts` has them, given the clusters' partial leverages. Here Γ has a block for each pair."""
        spectra, clusters, size = self._spectra, len(leverages), len(space)
        loads = spectra.vectors @ space.T * (self._stretch(POWERS["CR2"]) * np.sqrt(spectra.values))[:, None]
        if self._is_light.any() or clusters * size > MOST_TERMS:
            stretched = leverages / (1 - self._typical)
            stretched[spectra.places] = spectra.sums(np.vecdot(loads, loads))
            bound = 2 * float(leverages @ stretched)
            return bound, 0.0, bound
        pieces = [np.split(x, spectra.starts[1:]) for x in (loads, spectra.values[:, None], spectra.vectors)]
        fitted = np.vstack([(own * np.sqrt(values)).T @ vectors for own, values, vectors in zip(*pieces)])
        gamma = -(fitted @ fitted.T).reshape(clusters, size, clusters, size)
        for cluster, (own, values, _) in enumerate(zip(*pieces)):
            gamma[cluster, :, cluster] = (own * (1 - values)).T @ own
        wobble = float(np.square(np.einsum("gshs->gh", gamma)).sum() + np.einsum("gsht,gths->", gamma, gamma))
        return wobble, wobble, 2 * float(np.vdot(gamma, gamma))
