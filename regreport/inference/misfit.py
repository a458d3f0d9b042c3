"""Curves and interactions that the formula misses, measured by what adding them would gain."""

from collections.abc import Collection, Iterator, Sequence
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
MOST_FINDINGS = 6


@dataclass(frozen=True)
class Addition:
    variables: tuple[str, ...]
    change: str  # to append to the formula
    columns: int = 0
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
    """Each finding's gain is over those before it, so a curve is not reported again as an interaction."""

    found: list[Addition]
    rest: list[Addition]  # tried, and of no consequence
    share: float  # of the residual variance that all the findings together remove

    @property
    def is_problem(self) -> bool:
        return any(addition.status == "problem" for addition in self.found)


Candidate = tuple[Addition, Floats]


def find_misfit(fit: Fit, ranked: Sequence[str]) -> Misfit:
    """`ranked` lists the source variables, most important first."""
    if not fit.solution.rss:
        return Misfit([], [], 0.0)
    bench, pairs = _Bench(fit), list(_interactions(fit, ranked[:LEADING]))
    tests = {1: 2 * sum(not levels_of(fit, name) for name in ranked), 2: len(pairs)}

    def candidates(among: Collection[tuple[str, ...]]) -> Iterator[Candidate]:
        yield from (curve for name in ranked if (name,) in among for curve in _curves(fit, name))
        yield from (pair for pair in pairs if pair[0].variables in among)

    waiting = {(name,) for name in ranked} | {addition.variables for addition, _ in pairs}
    start, found, rest = bench.variance, list[Addition](), list[Addition]()
    while waiting and len(found) < MOST_FINDINGS:
        tried = [
            replace(a, p_value=min(a.p_value * tests[len(a.variables)], 1.0))
            for a in bench.try_all(candidates(waiting))
        ]
        rest += [addition for addition in tried if addition.status == "ok"]
        if not (real := [addition for addition in tried if addition.status != "ok"]):
            break
        # The simplest that does nearly as well as the best: a square, then a spline, then an interaction.
        best = max(real, key=lambda addition: (addition.status == "problem", addition.share))
        near = [
            addition
            for addition in real
            if addition.status == best.status and addition.share >= 0.8 * best.share
        ]
        chosen = min(near, key=lambda addition: (len(addition.variables), addition.columns, -addition.share))
        found.append(chosen)
        bench.add(next(columns for a, columns in candidates({chosen.variables}) if a.change == chosen.change))
        waiting = {addition.variables for addition in real} - {chosen.variables}
    return Misfit(found, sorted(rest, key=lambda addition: -addition.gain), 1 - bench.variance / start)


class _Bench:
    """The model refitted to the sample, ready to have columns added."""

    def __init__(self, fit: Fit) -> None:
        sample, solution, self.fit = fit.sample, fit.solution, fit
        self._refit(
            sample.q if sample.is_whole else _orthonormal(sample.q * (solution.n / sample.size) ** 0.5)
        )
        self.r_squared_per_variance = solution.rss / solution.tss / self.variance
        # Dependent rows carry less evidence than their number suggests.
        inflation = (
            np.trace(fit.sandwich.meat) / solution.rank / solution.sigma2 if fit.sandwich.errors.groups else 1
        )
        self.design_effect = max(inflation, 1)

    def add(self, columns: Floats) -> None:
        self._refit(np.vstack([self.q, _orthonormal(self._new_part(columns))]))

    def try_all(self, candidates: Iterator[Candidate]) -> Iterator[Addition]:
        while batch := list(islice(candidates, 8)):  # one large product is quicker than many small ones
            new = self._new_part(np.vstack([columns for _, columns in batch]))
            parts = np.split(new, np.cumsum([len(columns) for _, columns in batch])[:-1])
            yield from filter(None, map(self._try, (addition for addition, _ in batch), parts))

    def _refit(self, q: Floats) -> None:
        self.q, self.df = q, self.fit.sample.size - len(q)
        self.residuals = beside(self.fit.sample.rows.weighted, q)
        self.leverage = np.einsum("ij,ij->j", q, q)
        self.variance = max(
            float(self.residuals @ self.residuals) / max(self.df, 1), 1e-18 * self.fit.solution.sigma2
        )

    def _new_part(self, columns: Floats) -> Floats:
        columns = columns * self.fit.sample.block.root_weights
        columns /= np.maximum(np.sqrt(np.vecdot(columns, columns)), 1e-300)[:, None]
        return beside(columns, self.q)

    def _try(self, addition: Addition, columns: Floats) -> Addition | None:
        u = _orthonormal(columns)
        if not len(u) or (df := self.df - len(u)) < 3:
            return None
        along = u @ self.residuals
        residuals, rest = self.residuals - along @ u, 1 - self.leverage - np.einsum("ij,ij->j", u, u)
        own = residuals**2 / np.maximum(rest, 1e-6) ** (1 + (len(u) == 1)) + 1e-20 * self.variance
        parts = Parts.of(u.copy(), np.where(rest > 1e-6, own, self.variance))
        # Misfit makes the end rows' residuals large, so capping the df by those would hide what is sought.
        spread = parts._replace(squared_load=0.0).spread(df)
        test = Test(u, float(along @ along) / self.design_effect, spread)
        share = max(1 - float(residuals @ residuals) / df / self.variance, 0.0)
        gain = share * self.variance * self.r_squared_per_variance
        return replace(addition, columns=len(u), f=test.f, p_value=test.p_value, share=share, gain=gain)


def _orthonormal(rows: Floats) -> Floats:
    """A basis for rows of about unit length or less. Quicker than an SVD, and exact enough to size a gain."""
    values, vectors = np.linalg.eigh(rows @ rows.T)
    return np.asarray((vectors[:, values > 1e-11] / np.sqrt(values[values > 1e-11])).T @ rows)


def _main_terms(fit: Fit, variable: str) -> list[int]:
    return [i for i, names in enumerate(fit.recipe.term_variables) if names == {variable}]


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _curves(fit: Fit, variable: str) -> Iterator[Candidate]:
    if levels_of(fit, variable):
        return
    x, name, recipe = _standard(fit.sample.column(variable)), quote(variable), fit.recipe
    knots = np.sort(x)[(np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1]) * (len(x) - 1)).astype(int)]
    own = [recipe.spell(recipe.terms[i]) for i in _main_terms(fit, variable)]
    powers = np.array([x, x * x, x * x * x])
    written = [name, f"I({name} ** 2)", f"I({name} ** 3)"]
    yield Addition((variable,), "".join(f" + {term}" for term in written[:2] if term not in own)), powers[:2]
    if (np.diff(knots[[0, 3, 4, 5, 8]]) > 0).all():  # `bs` needs distinct quartiles
        bases = ("poly(", "bs(")
        replaced = "".join(f" - {term}" for term in own if term in written or term.startswith(bases))
        width = max((len(recipe.term_columns[i]) for i in _main_terms(fit, variable)), default=1)
        df, inner = (
            (6, knots[1:-1]) if width < 5 else (2 * width, np.quantile(x, np.linspace(0.02, 0.98, 2 * width)))
        )
        yield Addition((variable,), f"{replaced} + bs({name}, df={df})"), _natural_spline(x, inner)
    else:
        yield Addition((variable,), "".join(f" + {term}" for term in written if term not in own)), powers


def _natural_spline(x: Floats, knots: Floats) -> Floats:
    """Straight in the tails, where a cubic would hand the whole test to the outermost row."""
    knots = np.unique(knots)[:, None]
    hinges = np.maximum(x - knots, 0)
    cubes = hinges * hinges * hinges
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1])
    return np.vstack([x, slopes[:-1] - slopes[-1]])


def _interactions(fit: Fit, leading: Sequence[str]) -> Iterator[Candidate]:
    recipe, block = fit.recipe, fit.sample.block
    features: dict[str, tuple[str, Floats]] = {}
    for variable in leading:
        is_category = levels_of(fit, variable) is not None
        usable = [i for i in _main_terms(fit, variable) if is_category or len(recipe.term_columns[i]) == 1]
        if usable:
            columns = block.z[list(recipe.term_columns[usable[0]])] / block.root_weights
            features[variable] = (
                recipe.spell(recipe.terms[usable[0]]),
                columns - columns.mean(axis=1, keepdims=True),
            )
        elif not is_category:
            features[variable] = quote(variable), _standard(fit.sample.column(variable))[None]
    for pair in combinations(features, 2):
        (left, a), (right, b) = (features[variable] for variable in pair)
        if 0 < len(a) * len(b) <= MOST_COLUMNS and not any(
            names >= set(pair) for names in recipe.term_variables
        ):
            yield Addition(pair, f" + {left}:{right}"), product([a, b])
