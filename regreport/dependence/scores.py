"""A bounded sample of the fit's scores, and tests of whether they depend on each other within groups.

The tests compare the variance of the groups' sums with that of their parts, after MacKinnon, Nielsen and
Webb (2023).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from regreport.arrays import Bools, Floats, Ints, ratio
from regreport.design.blocks import Encoder
from regreport.engine.chunks import Typed, concatenate
from regreport.engine.stream import scatter, scatter_keys
from regreport.engine.summaries import Distinct, group_sums
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.tolerances import SLACK

SAMPLE_ROWS = 40_000
SAMPLE_GROUPS = 400  # where fewer whole groups would fill the sample, each gives a share of its rows
MOST_COLUMNS = 12
WIDEST_TERM = 6  # the dummies of a wider one each rest on too few groups to show anything


class Excess(NamedTuple):
    """How many times the variance of sums exceeds that of independent parts, for each row of scores."""

    ratio: Floats
    p_value: Floats


@dataclass(frozen=True)
class Scores:
    keys: Mapping[str, Floats]
    response: Floats
    residuals: Floats
    values: Floats  # of the watched design columns
    scores: Floats  # each one's part that no other explains, times the residual
    variables: Sequence[frozenset[str]]  # behind each watched column

    def groups(self, name: str) -> Ints:
        """Numbered from zero, in order of their keys."""
        return np.asarray(pd.factorize(self.keys[name], sort=True, use_na_sentinel=False)[0])

    def apart_from(self, names: Sequence[str]) -> Bools:
        """The watched columns that are not made of these."""
        return np.array([variables.isdisjoint(names) for variables in self.variables], bool)


def draw_scores(solved: Solved, names: Sequence[str], also: Sequence[str]) -> dict[str, Scores]:
    """For each name, a sample that keeps its groups whole. All carry the keys of `names` and `also`."""
    design, solution, _ = solved
    recipe, stream, keys = design.recipe, design.rows.stream, list(dict.fromkeys([*names, *also]))
    watched = [
        (column, variables)
        for columns, variables in zip(recipe.term_columns, recipe.term_variables)
        for column in columns
        if len(columns) <= WIDEST_TERM and solution.is_kept[column]
    ][:MOST_COLUMNS]
    measure = partial(_measure, design.encode, solution, [column for column, _ in watched], keys)

    def scores(pieces: list[Floats]) -> Scores:
        found, (response, residuals), values, scores = np.split(
            np.hstack(pieces), np.cumsum([len(keys), 2, len(watched)])
        )
        return Scores(dict(zip(keys, found)), response, residuals, values, scores, [v for _, v in watched])

    if (share := SAMPLE_ROWS / solution.n) >= 1:
        return dict.fromkeys(names, scores(stream.fold(measure)))
    most = int(SAMPLE_GROUPS / share)
    counts = {f.levels.name: len(f.levels) for f in solution.absorbed.factors} if solution.absorbed else {}
    if others := [name for name in names if name not in counts]:
        seen = stream.fold(lambda chunk: {n: Distinct.of(pd.unique(chunk.columns[n]), most) for n in others})
        counts |= {name: len(distinct.values) for name, distinct in seen.items()}
    rates = {name: max(share, SAMPLE_GROUPS / counts[name]) for name in names}
    # Those that keep every group can share one sample.
    draws = {name: (name, rate) if rate < 1 else (None, 1.0) for name, rate in rates.items()}
    drawn = stream.fold(partial(_draw, dict(draws.values()), share))
    samples = {by: scores(measure(rows)) for by, some in drawn.items() if len(rows := concatenate(some))}
    return {name: samples[by] for name, (by, _) in draws.items() if by in samples}


def _draw(rates: Mapping[str | None, float], share: float, chunk: Typed) -> dict[str | None, list[Typed]]:
    """A `share` of the rows, from groups of each column that are taken at its rate."""
    drawn = {}
    for name, rate in rates.items():
        chosen = np.flatnonzero(scatter_keys(chunk.columns[name]) < rate) if name else np.arange(len(chunk))
        drawn[name] = [chunk[chosen[scatter(chunk.positions[chosen], seed=3) < share / rate]]]
    return drawn


def _measure(
    encode: Encoder, solution: Solution, columns: list[int], keys: Sequence[str], chunk: Typed
) -> list[Floats]:
    pulls = solution.basis[:, columns].T @ solution.basis
    pulls /= np.linalg.norm(solution.basis[:, columns], axis=0)[:, None]
    picks, pieces = np.eye(len(solution.shift))[columns], []
    for rows in encode.split(chunk):
        block = encode(rows)
        residuals, weights = solution.residuals(block), block.root_weights
        plain = [*(rows.columns[key] for key in keys), block.response / weights, residuals * weights]
        pieces.append(np.vstack([*plain, block.times(picks) / weights, block.times(pulls) * residuals]))
    return pieces


def sums(groups: Ints, values: Floats) -> Floats:
    """Of each row of `values`, within groups."""
    return group_sums(groups, groups.max() + 1, values)


def excess(groups: Ints, scores: Floats) -> Excess:
    """The ratio is referred to a chi-squared with its own mean and variance, were the parts independent."""
    squares = np.square(scores)
    squares = ratio(squares, total := squares.sum(axis=1, keepdims=True))
    times = ratio(np.square(sums(groups, scores)).sum(axis=1), total[:, 0])
    pairs = np.square(sums(groups, squares)).sum(axis=1) - np.square(squares).sum(axis=1)
    df = 1 / np.where(pairs > SLACK / len(groups), pairs, np.nan)
    return Excess(np.nan_to_num(times), np.nan_to_num(special.chdtrc(df, times * df), nan=1.0))


def persistence(groups: Ints, times: Floats, residuals: Floats, centred: bool) -> tuple[float, float]:
    """The correlation of each residual with its unit's one before, and its p-value.

    Where the fit has `centred` each unit's residuals, independent ones correlate at −1 / (rows − 1).
    """
    order = np.lexsort((times, groups))
    groups, residuals = groups[order], residuals[order]
    sizes = np.bincount(groups)
    products = np.where(groups[1:] == groups[:-1], residuals[1:] * residuals[:-1], 0.0)
    squares = np.bincount(groups, np.square(residuals))
    lift = float((squares / sizes)[sizes > 1].sum()) if centred else 0.0
    total, spread = float(products.sum()) + lift, float(np.linalg.norm(products))
    return (total / squares.sum(), float(special.ndtr(-total / spread))) if spread else (0.0, 1.0)
