"""Covariances for dependent rows: clusters (Bell and McCaffrey, 2002) and time (Newey and West, 1987)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regreport.arrays import Floats
from regreport.data.summaries import Totals
from regreport.design.blocks import Design
from regreport.design.matrices import Block
from regreport.errors import RegreportError
from regreport.fitting.factor import Root
from regreport.fitting.solution import Solution
from regreport.inference.sandwich import (
    Errors,
    Parts,
    Sandwich,
    Spread,
    is_lone,
    lone_rows,
    partial_leverages,
    project,
)

GROUPING = 8  # blocks this many times the usual size, as sums by group are costly to merge
FEW_CLUSTERS = 200
HEAVY = 0.05  # total leverage
MOST_LAGS = 2000


class Grouped(Sandwich):
    """Scores are summed within each value of the column `errors.by`."""

    def __init__(self, design: Design, solution: Solution, errors: Errors) -> None:
        by = str(errors.by)

        def of(block: Block) -> Totals:
            q, residuals, leverage = project(solution, block)
            return Totals.of(
                block.rows.columns[by], np.vstack([q * residuals, leverage, np.ones(len(leverage))])
            )

        self.keys, sums = design.fold(of, GROUPING).compact()
        self.scores, self.leverages, self.sizes = sums[:-2], sums[-2], sums[-1]
        if len(self.keys) < 2:
            raise RegreportError(f"`{by}` has one value only. Errors by cluster or time need at least two.")
        super().__init__(design, solution, replace(errors, groups=len(self.keys)))

    def hat_spectra(self, chosen: Floats) -> dict[int, tuple[Floats, Floats]]:
        """For each chosen group, the eigenvalues and eigenvectors of its own rows' share of Q'Q."""
        by, basis = str(self.errors.by), self.solution.basis

        def of(block: Block) -> dict[float, Root]:
            keys = block.rows.columns[by]
            rows = np.flatnonzero(np.isin(keys, chosen))
            rows = rows[np.argsort(keys[rows], kind="stable")]
            distinct, starts = np.unique(keys[rows], return_index=True)
            return dict(zip(distinct, map(Root.of, np.split(block.z[:, rows].T @ basis.T, starts[1:]))))

        spectra = {}
        for key, root in (self.design.fold(of, GROUPING) if len(chosen) else {}).items():
            _, sizes, vectors = np.linalg.svd(root.rows, full_matrices=False)
            spectra[int(np.searchsorted(self.keys, key))] = (sizes**2, vectors)
        return spectra

    @cached_property
    def spectra(self) -> dict[int, tuple[Floats, Floats]]:
        return self.hat_spectra(self.keys[is_lone(self.solution, self.leverages)])

    @cached_property
    def blind(self) -> Floats:
        """Directions that lie within one group, such as its own dummy. Their scores are always zero."""
        lone = [vectors[is_lone(self.solution, values)] for values, vectors in self.spectra.values()]
        return np.vstack([np.zeros((0, self.solution.rank)), *lone])

    def squared_leverages(self, spaces: Sequence[Floats]) -> Floats:
        by, leverages = str(self.errors.by), partial_leverages(self.solution, spaces)
        sums = self.design.fold(lambda block: Totals.of(block.rows.columns[by], leverages(block)), GROUPING)
        return np.asarray(np.square(sums.compact()[1]).sum(axis=1))


class Clustered(Grouped):
    """CR2 and CR3 undo the shrinking of each cluster's residuals; CR3 is the jackknife."""

    @property
    def most_df(self) -> float:
        return min(len(self.keys) - 1, self.solution.df_resid)

    @cached_property
    def spectra(self) -> dict[int, tuple[Floats, Floats]]:
        if self.errors.kind in ("CR0", "CR1"):
            return super().spectra
        return self.hat_spectra(self.keys[(self.leverages > HEAVY) | (len(self.keys) <= FEW_CLUSTERS)])

    @cached_property
    def meat(self) -> Floats:
        scores = self._adjusted(self.errors.kind)
        pooled = self.solution.sigma2 * (self.errors.kind in ("CR2", "CR3"))
        return scores @ scores.T + pooled * self.blind.T @ self.blind

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        joint = self._adjusted("CR2" if self.errors.kind == "CR3" else self.errors.kind)
        spreads = []
        for space, squared_leverage in zip(spaces, self.squared_leverages(spaces)):
            if len(space) == 1:
                parts = Parts(space @ self.meat @ space.T, squared_leverage, 0.0)
            else:
                scores = space @ joint
                parts = Parts(
                    scores @ scores.T, squared_leverage, np.square(np.square(scores).sum(axis=0)).sum()
                )
            spreads.append(parts.spread(self.most_df))
        return spreads, self.blind

    def _adjusted(self, kind: str) -> Floats:
        clusters, solution = len(self.keys), self.solution
        if kind in ("CR0", "CR1"):
            stata = clusters / (clusters - 1) * (solution.n - 1) / solution.df_resid
            return self.scores * (stata**0.5 if kind == "CR1" else 1.0)
        power = -0.5 if kind == "CR2" else -1.0
        # A light cluster among many is scaled by its mean eigenvalue, which spares a matrix for each.
        typical = np.minimum(self.leverages, HEAVY) / np.minimum(self.sizes, solution.rank)
        scores = self.scores * (1 - typical) ** power
        for cluster, (values, vectors) in self.spectra.items():
            stretch = np.where(is_lone(solution, values), np.inf, 1 - values) ** power
            scores[:, cluster] = (stretch * (vectors @ self.scores[:, cluster])) @ vectors
        return np.asarray(scores)


class Serial(Sandwich):
    """Newey-West errors where each row is a period, in the order of the table."""

    def __init__(self, design: Design, solution: Solution, errors: Errors) -> None:
        super().__init__(design, solution, _with_lags(errors, solution.n))

    @property
    def most_df(self) -> float:
        """The equivalent degrees of freedom of a Bartlett window."""
        periods, lags = self.errors.groups or 0, self.errors.lags or 0
        return min(1.5 * periods / (lags + 1), periods - 1, self.solution.df_resid)

    @cached_property
    def meat(self) -> Floats:
        return self._long_run[0] * self.solution.n / self.solution.df_resid

    def spreads(self, spaces: Sequence[Floats]) -> tuple[list[Spread], Floats]:
        parts = (
            Parts(s @ self.meat @ s.T, squares, 0.0)
            for s, squares in zip(spaces, self.squared_leverages(spaces))
        )
        return [part.spread(self.most_df) for part in parts], self._long_run[1]

    def squared_leverages(self, spaces: Sequence[Floats]) -> Floats:
        leverages = partial_leverages(self.solution, spaces)
        return np.asarray(self.design.fold(lambda block: np.square(leverages(block)).sum(axis=1)))

    @cached_property
    def _long_run(self) -> tuple[Floats, Floats]:
        """The Bartlett sum of the scores, and the blind directions."""
        solution, lags = self.solution, self.errors.lags or 0

        def of(block: Block) -> tuple[_Run, list[Floats]]:
            q, residuals, leverage = project(solution, block)
            return _Run.of(q * residuals, lags), lone_rows(solution, block, leverage)

        run, lone = self.design.fold(of, GROUPING)
        return run.total, np.array(lone).reshape(-1, solution.rank)


class Periodic(Grouped, Serial):
    """Newey-West errors where rows share a time or are out of order (Driscoll and Kraay, 1998)."""

    def __init__(self, design: Design, solution: Solution, errors: Errors) -> None:
        super().__init__(design, solution, replace(errors, lags=0))
        self.errors = _with_lags(errors, len(self.keys))

    @cached_property
    def _long_run(self) -> tuple[Floats, Floats]:
        return bartlett(self.scores, self.errors.lags or 0), self.blind


def bartlett(scores: Floats, lags: int) -> Floats:
    """Σ (1 − |s − t| / (lags + 1)) scoreₛ scoreₜ', as the cross-products of moving sums."""
    running = np.cumsum(np.pad(scores, ((0, 0), (lags + 1, lags))), axis=1)
    windows = running[:, lags + 1 :] - running[:, : -lags - 1]
    return np.asarray(windows @ windows.T / (lags + 1))


@dataclass(frozen=True)
class _Run:
    """The Bartlett sum of consecutive rows, with the scores at each end that neighbours will need."""

    total: Floats
    head: Floats
    tail: Floats
    lags: int

    @classmethod
    def of(cls, scores: Floats, lags: int) -> "_Run":
        return cls(bartlett(scores, lags), scores[:, :lags].copy(), _last(scores, lags), lags)

    def __add__(self, other: "_Run") -> "_Run":
        lags = self.lags
        seam = np.hstack([self.tail, other.head])
        across = bartlett(seam, lags) - bartlett(self.tail, lags) - bartlett(other.head, lags)
        head, tail = (
            np.hstack([self.head, other.head])[:, :lags],
            _last(np.hstack([self.tail, other.tail]), lags),
        )
        return _Run(self.total + other.total + across, head, tail, lags)


def _last(scores: Floats, count: int) -> Floats:
    return scores[:, max(scores.shape[1] - count, 0) :].copy()


def default_lags(periods: int) -> int:
    """After Lazarus, Lewis, Stock and Watson (2018): far more lags than the textbook rule."""
    return min(int(1.3 * periods**0.5), periods - 1, MOST_LAGS)


def _with_lags(errors: Errors, periods: int) -> Errors:
    lags = default_lags(periods) if errors.lags is None else errors.lags
    if lags >= periods:
        raise RegreportError(f"`lags` is {lags:,}, but there are only {periods:,} periods. Use fewer lags.")
    return replace(errors, groups=periods, lags=lags)
