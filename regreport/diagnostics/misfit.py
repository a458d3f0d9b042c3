"""Curves and interactions that the formula misses, measured by what adding them would gain."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from regreport.absorption.fitting import Within
from regreport.arrays import Floats, squared_norms
from regreport.covariance.significance import trace_test
from regreport.diagnostics.missed_terms import Candidate, MissedTerm, curves, interactions, is_worth_logging
from regreport.engine.threads import in_threads
from regreport.fitting.spaces import beside
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.tolerances import SLACK, TINY, ZERO_DIMENSION, ZERO_VARIANCE

LEADING = 5  # interactions are sought among this many variables
MOST_FINDINGS = 6


@dataclass(frozen=True)
class Misfit:
    """Each finding's gain is over those before it, so a curve is not reported again as an interaction."""

    found: list[MissedTerm]
    rest: list[MissedTerm]  # tried, and of no consequence
    share: float  # of the residual variance that all the findings together remove

    @property
    def is_problem(self) -> bool:
        return any(addition.status == "problem" for addition in self.found)


def find_misfit(fit: Fit, ranked: Sequence[str], others: Sequence[Candidate] | None = None) -> Misfit:
    """`ranked` lists the variables, most important first. `others` are tried in place of interactions."""
    if not fit.quality.deviance:
        return Misfit([], [], 0.0)
    refit, pairs = _Refit(fit), list(interactions(fit, ranked[:LEADING]) if others is None else others)
    tests = Counter(len(term.variables) for term, _ in pairs)
    tests[1] += sum(2 + is_worth_logging(fit, name) for name in ranked if not levels_of(fit, name))

    def candidates(among: Collection[tuple[str, ...]]) -> Iterator[Candidate]:
        yield from (curve for name in ranked if (name,) in among for curve in curves(fit, name))
        yield from (pair for pair in pairs if pair[0].variables in among)

    waiting = {(name,) for name in ranked} | {addition.variables for addition, _ in pairs}
    start = refit.variance
    found = list[MissedTerm]()
    rest = list[MissedTerm]()
    while waiting and len(found) < MOST_FINDINGS:
        tried = [
            replace(a, p_value=min(a.p_value * tests[len(a.variables)], 1.0))
            for a in refit.try_all(candidates(waiting))
        ]
        rest += [addition for addition in tried if addition.status == "ok"]
        if not (real := [addition for addition in tried if addition.status != "ok"]):
            break
        # The simplest that does nearly as well as the best: a square, then a spline, then an interaction.
        best = max(real, key=lambda addition: (addition.status == "problem", addition.share))
        near = [a for a in real if a.status == best.status and a.share >= 0.8 * best.share]
        chosen = min(near, key=lambda addition: (len(addition.variables), addition.columns, -addition.share))
        found.append(chosen)
        refit.add(
            next(
                columns
                for a, columns in candidates({chosen.variables})
                if (a.adds, a.replaces) == (chosen.adds, chosen.replaces)
            )
        )
        waiting = {addition.variables for addition in real} - {chosen.variables}
    return Misfit(found, sorted(rest, key=lambda addition: -addition.gain), 1 - refit.variance / start)


class _Refit:
    """The model refitted to the sample, ready to have columns added."""

    def __init__(self, fit: Fit) -> None:
        sample, solution, self.fit = fit.sample, fit.solution, fit
        self.within = Within(sample.design, sample.block, fit.problem.formula.absorbed)
        self._settle(
            sample.q
            if sample.is_whole
            else _orthonormal(self.within(sample.q) * (solution.n / sample.size) ** 0.5)
        )
        self.r_squared_per_variance = fit.quality.deviance / fit.quality.null_deviance / self.variance
        # Dependent rows carry less evidence than their number suggests.
        inflation = (
            np.trace(fit.sandwich.meat) / solution.rank / fit.quality.noise
            if fit.sandwich.errors.groups
            else 1
        )
        self.design_effect = max(inflation, 1)

    def add(self, columns: Floats) -> None:
        self._settle(np.vstack([self.q, _orthonormal(self._new_part(columns))]))

    def try_all(self, candidates: Iterator[Candidate]) -> Iterator[MissedTerm]:
        batches = iter(lambda: list(islice(candidates, 8)), [])  # one large product beats many small ones
        for tried in in_threads(self._try_batch, zip(batches)):
            yield from tried

    def _try_batch(self, batch: list[Candidate]) -> list[MissedTerm]:
        new = self._new_part(np.vstack([columns for _, columns in batch]))
        parts = np.split(new, np.cumsum([len(columns) for _, columns in batch])[:-1])
        return list(filter(None, map(self._try, (addition for addition, _ in batch), parts)))

    def _settle(self, q: Floats) -> None:
        self.q, self.df = q, self.fit.sample.size - len(q) - self.within.df
        self.residuals = beside(self.within(self.fit.sample.rows.weighted[None])[0], q)
        self.leverage = squared_norms(q) + self.within.leverages
        self.variance = max(
            float(self.residuals @ self.residuals) / max(self.df, 1),
            ZERO_VARIANCE * self.fit.quality.dispersion,
        )

    def _new_part(self, columns: Floats) -> Floats:
        columns = columns * self.fit.sample.block.root_weights
        columns /= np.maximum(np.sqrt(np.vecdot(columns, columns)), TINY)[:, None]
        return beside(self.within(columns), self.q)

    def _try(self, addition: MissedTerm, columns: Floats) -> MissedTerm | None:
        u = _orthonormal(columns)
        if not len(u) or (df := self.df - len(u)) < 3:
            return None
        along = u @ self.residuals
        residuals = self.residuals - along @ u
        rest = 1 - self.leverage - squared_norms(u)
        own = residuals**2 / np.maximum(rest, SLACK) ** (1 + (len(u) == 1)) + ZERO_VARIANCE * self.variance
        matrix = (u * np.where(rest > SLACK, own, self.variance)) @ u.T
        if self.fit.family.link:  # a few events understate their own variance, as `Floored` explains
            matrix *= max(len(u) * self.fit.quality.noise / matrix.trace(), 1.0)
        # Misfit makes the end rows' residuals large, so capping the df by those would hide what is sought.
        carrying = len(u) ** 2 / float(np.square(squared_norms(u)).sum())
        test = trace_test(u, along, matrix * self.design_effect, min(carrying - 1, df))
        share = max(1 - float(residuals @ residuals) / df / self.variance, 0.0)
        gain = share * self.variance * self.r_squared_per_variance
        return replace(addition, columns=len(u), f=test.f, p_value=test.p_value, share=share, gain=gain)


def _orthonormal(rows: Floats) -> Floats:
    """A basis for rows of about unit length or less. Quicker than an SVD, and exact enough to size a gain."""
    values, vectors = np.linalg.eigh(rows @ rows.T)
    return np.asarray(
        (vectors[:, values > ZERO_DIMENSION] / np.sqrt(values[values > ZERO_DIMENSION])).T @ rows
    )
