"""Curves and interactions that the formula misses, measured by what adding them would gain."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import islice

import numpy as np

from regreport.absorption.fitting import Within
from regreport.arrays import Floats, squared_norms
from regreport.covariance.significance import trace_test
from regreport.design.matrices import Block
from regreport.diagnostics.missed_terms import (
    FEW_ROWS,
    Candidate,
    MissedTerm,
    curves,
    interactions,
    is_worth_logging,
)
from regreport.engine.threads import in_threads
from regreport.fitting.spaces import beside
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.tolerances import SLACK, TINY, ZERO_DIMENSION, ZERO_VARIANCE

LEADING = 5  # interactions are sought among this many variables
MOST_CURVES = 50  # are sought in the leading amounts, and in as many others that the residuals point to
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
    amounts = [name for name in ranked if not levels_of(fit, name)]
    tests[1] += sum(2 + is_worth_logging(fit, name) + (fit.sample.size < FEW_ROWS) for name in amounts)

    def candidates(among: Collection[tuple[str, ...]]) -> Iterator[Candidate]:
        yield from (curve for name in ranked if (name,) in among for curve in curves(fit, name))
        yield from (pair for pair in pairs if pair[0].variables in among)

    waiting = {term.variables for term, _ in pairs} | {(name,) for name in _worth_trying(fit, amounts)}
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


def _worth_trying(fit: Fit, amounts: Sequence[str]) -> Sequence[str]:
    """A fair trial costs a pass over every column, so among hundreds a cheap sign picks those that get one.

    It is how far the residuals' running sum strays in the variable's order (Lin, Wei and Ying, 2002), scaled
    so that the ends count as much as the middle.
    """
    if len(amounts) <= 2 * MOST_CURVES:
        return amounts
    residuals, before = fit.sample.rows.weighted, np.arange(1.0, fit.sample.size)
    residuals, scales = residuals - residuals.mean(), 1 / (before * before[::-1])

    def straying(name: str) -> float:
        values = fit.sample.column(name)
        order = values.argsort()
        return float(np.square(residuals[order].cumsum()[:-1]) @ (scales * (np.diff(values[order]) > 0)))

    return [*amounts[:MOST_CURVES], *nlargest(MOST_CURVES, amounts[MOST_CURVES:], key=straying)]


class _Refit:
    """The model refitted to the sample, ready to have columns added."""

    def __init__(self, fit: Fit) -> None:
        sample, solution, self.fit = fit.sample, fit.solution, fit
        self.within = Within(sample.design, sample.block, fit.problem.formula.absorbed)
        self.block, self.basis = sample.block, solution.basis  # their product is Q, which can be large
        if solution.absorbed or not solution.is_well_conditioned:
            q = self.within(self.block.times(self.basis))
            self.block, self.basis = Block(q, self.block.rows), np.eye(len(q))
        if not sample.is_whole:
            gram = self.basis @ self.block.gram() @ self.basis.T
            self.basis = _whitening(gram * solution.n / sample.size) @ self.basis
            self.basis *= (solution.n / sample.size) ** 0.5
        inverse = solution.inverse if self.basis is solution.basis else self.basis.T @ self.basis
        self.leverage = self.block.quadratic(inverse) + self.within.leverages
        self.added = np.zeros((0, sample.size))
        self._settle()
        self.r_squared_per_variance = fit.quality.deviance / fit.quality.null_deviance / self.variance
        # Dependent rows carry less evidence than their number suggests.
        inflation = (
            np.trace(fit.sandwich.meat) / solution.rank / fit.quality.noise
            if fit.sandwich.errors.groups
            else 1
        )
        self.design_effect = max(inflation, 1)

    def add(self, columns: Floats) -> None:
        new = _orthonormal(self._new_part(columns))
        self.added, self.leverage = np.vstack([self.added, new]), self.leverage + squared_norms(new)
        self._settle()

    def try_all(self, candidates: Iterator[Candidate]) -> Iterator[MissedTerm]:
        batches = iter(lambda: list(islice(candidates, 8)), [])  # one large product beats many small ones
        for tried in in_threads(self._try_batch, zip(batches)):
            yield from tried

    def _try_batch(self, batch: list[Candidate]) -> list[MissedTerm]:
        new = self._new_part(np.vstack([columns for _, columns in batch]))
        parts = np.split(new, np.cumsum([len(columns) for _, columns in batch])[:-1])
        return list(filter(None, map(self._try, (addition for addition, _ in batch), parts)))

    def _settle(self) -> None:
        self.df = self.fit.sample.size - len(self.basis) - len(self.added) - self.within.df
        (self.residuals,) = self._unexplained(self.fit.sample.rows.weighted[None])
        self.variance = max(
            float(self.residuals @ self.residuals) / max(self.df, 1),
            ZERO_VARIANCE * self.fit.quality.dispersion,
        )

    def _new_part(self, columns: Floats) -> Floats:
        columns = columns * self.fit.sample.block.root_weights
        columns /= np.maximum(np.sqrt(np.vecdot(columns, columns)), TINY)[:, None]
        return self._unexplained(columns)

    def _unexplained(self, columns: Floats) -> Floats:
        columns = self.within(columns)
        fitted = self.block.times((self.basis @ self.block.dot(columns)).T @ self.basis)
        return beside(columns - fitted, self.added)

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
    return _whitening(rows @ rows.T) @ rows


def _whitening(gram: Floats) -> Floats:
    values, vectors = np.linalg.eigh(gram)
    return np.asarray(vectors[:, values > ZERO_DIMENSION] / np.sqrt(values[values > ZERO_DIMENSION])).T
