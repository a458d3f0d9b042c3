"""Can the model be simpler? The best subset of each size, with the search repeated inside cross-validation.

A model that was searched for has no honest ordinary p-values, so none are given.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regreport.algebra import triangular
from regreport.arrays import Floats
from regreport.design.recipe import Recipe
from regreport.errors import RegreportError, flag
from regreport.fitting.folds import Folds
from regreport.fitting.spaces import beside, span, unit
from regreport.importance.subsets import all_subsets, is_affordable
from regreport.inference.fit import Fit
from regreport.tolerances import SLACK, TINY, ZERO_DIMENSION, ZERO_LOAD


def simpler_models(fit: Fit) -> pd.DataFrame:
    if fit.family.link:
        raise RegreportError(
            f"`simplify` is for least squares, and this model is {fit.family.name}. "
            f"Leave it out, or pass {flag('family', 'gaussian')}."
        )
    if fit.solution.absorbed:  # rows that are left out would have helped to estimate the effects
        raise RegreportError(
            "`simplify` cannot cross-validate absorbed effects. Use `compare` on a few formulas."
        )
    if fit.imputation:
        raise RegreportError(
            "`simplify` cannot cross-validate imputed rows, whose values were drawn with the response known. "
            f"Pass {flag('missing', 'drop')}."
        )
    recipe, folds = fit.recipe, Folds.of(fit.design)
    parents, base = _parents(recipe), fit.solution.constant_columns
    needs = [1 << term for term, columns in enumerate(recipe.term_columns) for _ in columns]
    exhaustive = is_affordable(needs, len(parents))

    # Columns are scaled once, on all rows: within a fold, one for an absent level is only rounding noise.
    norms = np.linalg.norm(fit.solution.triangle, axis=0)
    scales = np.append(np.where(norms[:-1] > 0, norms[:-1], np.inf), 1.0)
    rows, whole = folds.rows / scales, fit.solution.triangle / scales

    def search(root: Floats) -> list[list[int]]:
        centred = beside(root.T[1:], span(root.T[base]))
        columns = unit(centred)
        columns[:-1][np.linalg.norm(centred[:-1], axis=1) < SLACK] = 0.0
        gram = columns @ columns.T
        return (
            _exhaustive(gram, needs, parents) if exhaustive else _forward(gram, recipe.term_columns, parents)
        )

    def error(terms: Sequence[int], train: Floats, test: Floats) -> float:
        columns = [*base, *(column for term in terms for column in recipe.term_columns[term])]
        slopes = np.linalg.lstsq(train[:, columns], train[:, -1], rcond=ZERO_LOAD)[0]
        return float(np.square(test[:, -1] - test[:, columns] @ slopes).sum())

    errors, weights = [], []
    for label in np.unique(folds.fold):
        train, test = triangular(rows[folds.fold != label]), rows[folds.fold == label]
        errors.append([error(terms, train, test) for terms in search(train)])
        weights.append(test[:, 0] @ test[:, 0] * fit.solution.total_weight)
    mean = np.sum(errors, axis=0) / np.sum(weights)
    by_fold = np.array(errors) / np.array(weights)[:, None]
    noise = by_fold.std(axis=0, ddof=1) / len(by_fold) ** 0.5
    subsets = search(whole)
    good_enough = mean <= mean.min() + noise[mean.argmin()]  # the one-standard-error rule

    def formula(terms: Sequence[int]) -> str:
        return fit.problem.formula.written([recipe.spell(recipe.terms[term])] for term in sorted(terms))

    table = {
        "formula": [formula(terms) for terms in subsets],
        "r_squared": [
            max(1 - error(terms, whole, whole) / fit.quality.null_deviance, 0.0) for terms in subsets
        ],
        "cv_rmse": np.sqrt(mean),
        "cv_rmse_error": noise / np.maximum(2 * np.sqrt(mean), TINY),
        "chosen": np.arange(len(subsets)) == good_enough.argmax(),
        "search": "exhaustive" if exhaustive else "forward",
    }
    return pd.DataFrame(table, pd.RangeIndex(len(subsets), name="terms"))


def _parents(recipe: Recipe) -> list[list[int]]:
    """The terms that each one needs: those inside an interaction, and a variable beside its own powers."""

    def needs(term: int, other: int) -> bool:
        factors = set(recipe.terms[term].factors)
        others = set(recipe.terms[other].factors)
        plain = not any(recipe.factors[i].expression.arguments for i in others)
        return others < factors or (
            plain and term != other and recipe.term_variables[other] <= recipe.term_variables[term]
        )

    terms = range(len(recipe.terms))
    return [[other for other in terms if needs(term, other)] for term in terms]


def _exhaustive(gram: Floats, needs: Sequence[int], parents: Sequence[Sequence[int]]) -> list[list[int]]:
    count = len(parents)
    rss = all_subsets(gram, needs, count)[0]
    masks = np.arange(2**count, dtype=np.uint32)
    for term, required in enumerate(parents):
        if bits := sum(1 << parent for parent in required):
            rss[(masks >> term & 1 == 1) & (masks & bits != bits)] = np.inf
    sizes, lowest = np.bitwise_count(masks), np.full(count + 1, np.inf)
    np.minimum.at(lowest, sizes, rss)
    best = {mask.bit_count(): mask for mask in np.flatnonzero(rss == lowest[sizes])[::-1].tolist()}
    return [[term for term in range(count) if best[size] >> term & 1] for size in range(count + 1)]


def _forward(
    gram: Floats, term_columns: Sequence[range], parents: Sequence[Sequence[int]]
) -> list[list[int]]:
    def whitened(term: int) -> Floats:
        own = slice(term_columns[term].start - 1, term_columns[term].stop - 1)
        values, vectors = np.linalg.eigh(gram[own, own])
        return np.asarray(
            (vectors[:, values > ZERO_DIMENSION] / np.sqrt(values[values > ZERO_DIMENSION])).T @ gram[own]
        )

    subsets: list[list[int]] = [[]]
    for _ in parents:
        inside = set(subsets[-1])
        ready = {
            t: whitened(t)
            for t, required in enumerate(parents)
            if t not in inside and inside.issuperset(required)
        }
        best = max(ready, key=lambda term: float(np.square(ready[term][:, -1]).sum()))
        gram = gram - ready[best].T @ ready[best]
        subsets.append([*subsets[-1], best])
    return subsets
