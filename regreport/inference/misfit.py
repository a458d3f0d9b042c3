"""Curves and interactions that the formula misses, measured by what adding them would gain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from regreport.arrays import Floats
from regreport.design.expressions import quote
from regreport.design.recipe import product
from regreport.inference.effects import levels_of
from regreport.inference.fit import Fit
from regreport.inference.sandwich import Parts
from regreport.inference.spaces import beside
from regreport.inference.testing import Test

LEADING = 5  # interactions are sought among this many variables
MOST_COLUMNS = 40


@dataclass(frozen=True)
class Addition:
    variables: tuple[str, ...]
    change: str  # to append to the formula
    f: float = 0.0
    p_value: float = 1.0  # adjusted for the number of additions tried
    share: float = 0.0  # of the residual variance that it removes, beyond chance
    gain: float = 0.0  # in R²

    @property
    def status(self) -> str:
        if self.p_value < 0.005 and (self.gain >= 0.02 or self.share >= 0.2):
            return "problem"
        return "note" if self.p_value < 0.05 and (self.gain >= 0.005 or self.share >= 0.03) else "ok"


@dataclass(frozen=True)
class Misfit:
    curves: list[Addition]  # best first
    interactions: list[Addition]
    share: float  # of the residual variance that all the findings together remove


Candidate = tuple[Addition, Floats]


def find_misfit(fit: Fit, ranked: Sequence[str]) -> Misfit:
    """`ranked` lists the source variables, most important first."""
    if not fit.solution.rss:
        return Misfit([], [], 0.0)
    bench = _Bench(fit)
    tried = _adjusted(list(bench.try_all(c for name in ranked for c in _curves(fit, name))))
    by_variable: dict[tuple[str, ...], Addition] = {}
    for addition in tried:  # the square comes first, and a spline has to do clearly better
        simpler = by_variable.get(addition.variables)
        if not simpler or (addition.status != "ok" and (simpler.status == "ok" or simpler.share < 0.8 * addition.share)):
            by_variable[addition.variables] = addition
    pairs = list(_interactions(fit, ranked[:LEADING]))
    curves, interactions = _best_first(list(by_variable.values())), _best_first(_adjusted(list(bench.try_all(iter(pairs)))))

    found = {addition.change for addition in curves + interactions if addition.status != "ok"}
    bent = [addition.variables[0] for addition in curves if addition.change in found]
    candidates = [*(c for name in bent for c in _curves(fit, name)), *pairs]
    columns = [columns for addition, columns in candidates if addition.change in found]
    together = list(bench.try_all(iter([(Addition((), ""), np.vstack(columns))]))) if columns else []
    return Misfit(curves, interactions, max([a.share for a in curves + interactions + together if a.status != "ok"], default=0.0))


class _Bench:
    """The model refitted to the sample, ready to have columns added."""

    def __init__(self, fit: Fit) -> None:
        sample, self.fit = fit.sample, fit
        self.q = sample.q
        if not sample.is_whole:
            values, vectors = np.linalg.eigh(sample.q @ sample.q.T)
            real = values > 1e-10 * values[-1]
            self.q = (vectors[:, real] / np.sqrt(values[real])).T @ sample.q
        self.residuals = beside(sample.rows.weighted, self.q)
        self.leverage = np.einsum("ij,ij->j", self.q, self.q)
        self.df = sample.size - len(self.q)
        dependent = fit.sandwich.errors.groups is not None
        # Dependent rows carry less evidence than their number suggests.
        self.design_effect = max(np.trace(fit.sandwich.meat) / len(self.q) / fit.solution.sigma2, 1) if dependent else 1

    def try_all(self, candidates: Iterator[Candidate]) -> Iterator[Addition]:
        while batch := list(islice(candidates, 16)):  # one large product is quicker than many small ones
            columns = np.vstack([columns for _, columns in batch]) * self.fit.sample.block.root_weights
            columns /= np.maximum(np.sqrt(np.vecdot(columns, columns)), 1e-300)[:, None]
            new = np.split(beside(columns, self.q), np.cumsum([len(columns) for _, columns in batch])[:-1])
            yield from filter(None, map(self._try, (addition for addition, _ in batch), new))

    def _try(self, addition: Addition, columns: Floats) -> Addition | None:
        values, vectors = np.linalg.eigh(columns @ columns.T)
        real = values > 1e-11
        u = (vectors[:, real] / np.sqrt(values[real])).T @ columns
        df, rss = self.df - len(u), self.residuals @ self.residuals
        if not len(u) or df < 3 or not rss:
            return None
        along = u @ self.residuals
        residuals, rest = self.residuals - along @ u, 1 - self.leverage - np.einsum("ij,ij->j", u, u)
        pooled = max(residuals @ residuals / df, 1e-20 * rss)
        variances = np.where(rest > 1e-6, residuals**2 / np.maximum(rest, 1e-6) ** (1 + (len(u) == 1)), rss / self.df)
        test = Test(u, along @ along / self.design_effect, Parts.of(u, variances + 1e-20 * rss).spread(df))
        share = max(1 - pooled / (rss / self.df), 0.0)
        gain = share * self.fit.solution.rss / self.fit.solution.tss
        return replace(addition, f=test.f, p_value=test.p_value, share=share, gain=gain)


def _adjusted(additions: list[Addition]) -> list[Addition]:
    return [replace(addition, p_value=min(addition.p_value * len(additions), 1.0)) for addition in additions]


def _best_first(additions: list[Addition]) -> list[Addition]:
    return sorted(additions, key=lambda addition: (addition.status == "ok", -addition.share))


def _main_terms(fit: Fit, variable: str) -> list[int]:
    return [i for i, names in enumerate(fit.recipe.term_variables) if names == {variable}]


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _curves(fit: Fit, variable: str) -> Iterator[Candidate]:
    if levels_of(fit, variable):
        return
    x, name, recipe = _standard(fit.sample.column(variable)), quote(variable), fit.recipe
    low, *knots, high = np.quantile(x, np.linspace(0, 1, 5))
    own = [recipe.spell(recipe.terms[i]) for i in _main_terms(fit, variable)]
    powers = np.array([x, x * x, x * x * x])
    written = [name, f"I({name} ** 2)", f"I({name} ** 3)"]
    yield Addition((variable,), "".join(f" + {term}" for term in written[:2] if term not in own)), powers[:2]
    if low < knots[0] < knots[1] < knots[2] < high:
        hinges = np.maximum(x - np.array(knots)[:, None], 0)
        replaced = "".join(f" - {term}" for term in own if term in written or term.startswith(("poly(", "bs(")))
        yield Addition((variable,), f"{replaced} + bs({name}, df=6)"), np.vstack([powers, hinges * hinges * hinges])
    else:
        yield Addition((variable,), "".join(f" + {term}" for term in written if term not in own)), powers


def _interactions(fit: Fit, leading: Sequence[str]) -> Iterator[Candidate]:
    recipe, block = fit.recipe, fit.sample.block
    features: dict[str, tuple[str, Floats]] = {}
    for variable in leading:
        is_category = levels_of(fit, variable) is not None
        usable = [i for i in _main_terms(fit, variable) if is_category or len(recipe.term_columns[i]) == 1]
        if usable:
            columns = block.z[list(recipe.term_columns[usable[0]])] / block.root_weights
            features[variable] = recipe.spell(recipe.terms[usable[0]]), columns - columns.mean(axis=1, keepdims=True)
        elif not is_category:
            features[variable] = quote(variable), _standard(fit.sample.column(variable))[None]
    for pair in combinations(features, 2):
        (left, a), (right, b) = (features[variable] for variable in pair)
        if 0 < len(a) * len(b) <= MOST_COLUMNS and not any(names >= set(pair) for names in recipe.term_variables):
            yield Addition(pair, f" + {left}:{right}"), product([a, b])
