"""Curves and interactions that could be added to a formula, with their columns on the sample."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from regreport.arrays import Floats
from regreport.design.recipe import product
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of

MOST_COLUMNS = 40
FEW_ROWS = 60
ROWS_A_COLUMN = 3  # that a model must have left once it has grown
WIDE_RANGE = 10  # the largest value over the smallest


@dataclass(frozen=True)
class MissedTerm:
    variables: tuple[str, ...]
    adds: tuple[str, ...]
    replaces: Mapping[str, str] = field(default_factory=dict)  # factors, in whatever terms they are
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


Candidate = tuple[MissedTerm, Floats]


def curves(fit: Fit, variable: str) -> Iterator[Candidate]:
    """A square, perhaps a logarithm, and a spline or else a cube."""
    if levels_of(fit, variable) or variable not in fit.design.rows.readings:
        return
    column = fit.design.rows.account.columns[variable]
    raw = np.clip(fit.sample.column(variable), column.low, column.high)  # an imputed value can lie outside
    x = _standard(raw)
    name = quote(variable)
    recipe = fit.recipe
    knots = np.sort(x)[(np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1]) * (len(x) - 1)).astype(int)]
    own = [recipe.spell(recipe.terms[i]) for i in _main_terms(fit, variable)]
    powers, written = np.array([x, x * x, x * x * x]), [name, f"I({name} ** 2)", f"I({name} ** 3)"]
    written[0] = wrapped if (wrapped := f"I({name})") in own else name
    yield MissedTerm((variable,), tuple(term for term in written[:2] if term not in own)), powers[:2]
    if is_worth_logging(fit, variable) and (logarithm := f"log({name})") not in own:
        yield MissedTerm((variable,), (logarithm,)), _standard(np.log(raw))[None]
    if not (np.diff(knots[[0, 3, 4, 5, 8]]) > 0).all():  # a spline needs distinct quartiles
        yield MissedTerm((variable,), tuple(term for term in written if term not in own)), powers
        return
    width = max((len(recipe.term_columns[i]) for i in _main_terms(fit, variable)), default=1)
    replaceable = [t for t in own if t in written or t.startswith(("poly(", "bs(", "ns(", f"log({name})"))]
    for df, inner in _spline_sizes(fit, x, knots, width):
        ends = np.quantile(x, [0.9 / df, 1 - 0.9 / df])
        has_room = knots[0] < ends[0] and ends[1] < knots[-1]  # knots must lie inside
        spline = f"ns({name}, df={df if has_room else min(df, 4)})"
        replaced = dict.fromkeys(replaceable, spline)
        yield MissedTerm((variable,), () if replaced else (spline,), replaced), _natural_spline(x, inner)


def _spline_sizes(fit: Fit, x: Floats, knots: Floats, width: int) -> Iterator[tuple[int, Floats]]:
    """With the knots to test each at. A small table tries a small one, and the usual if it has the rows."""
    is_small, df = len(x) < FEW_ROWS, 6 if width < 5 else 2 * width
    if is_small and width < 3:
        yield 3, np.quantile(x, np.linspace(0, 1, 4))
    if not is_small or ROWS_A_COLUMN * (fit.solution.rank + df - width) <= len(x):
        yield df, knots[1:-1] if width < 5 else np.quantile(x, np.linspace(0.02, 0.98, df))


def is_worth_logging(fit: Fit, variable: str) -> bool:
    column = fit.design.rows.account.columns.get(variable)
    return (
        column is not None and column.reading.kind == "number" and 0 < WIDE_RANGE * column.low < column.high
    )


def interactions(fit: Fit, leading: Sequence[str]) -> Iterator[Candidate]:
    recipe, block = fit.recipe, fit.sample.block
    written = recipe.matrix(block.rows) if fit.solution.absorbed else None
    features: dict[str, tuple[str, Floats]] = {}
    for variable in leading:
        is_category = levels_of(fit, variable) is not None
        usable = [i for i in _main_terms(fit, variable) if is_category or len(recipe.term_columns[i]) == 1]
        if usable and len(own := recipe.term_columns[usable[0]]) <= MOST_COLUMNS:
            columns = block.unweighted(own) if written is None else written[own]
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
            yield MissedTerm(pair, (f"{left}:{right}",)), product([a, b])


def _main_terms(fit: Fit, variable: str) -> list[int]:
    return [i for i in fit.recipe.terms_of(variable) if len(fit.recipe.term_variables[i]) == 1]


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _natural_spline(x: Floats, knots: Floats) -> Floats:
    """Straight in the tails, where a cubic would hand the whole test to the outermost row."""
    knots = np.unique(knots)[:, None]
    hinges = np.maximum(x - knots, 0)
    cubes = hinges * hinges * hinges
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1])
    return np.vstack([x, slopes[:-1] - slopes[-1]])
