"""The rows that statsmodels refits, when all of them would take it too long."""

from dataclasses import replace

import numpy as np

from regreport.design.factors import Category
from regreport.engine.chunks import Typed
from regreport.inference.fit import Fit
from regreport.inference.sample import sample_rows

# Rows, and rows times columns squared: up to the first pair all rows are refitted, and past it a sample.
FULL_ROWS, FULL_WORK = 20_000, 5e8
SAMPLE_ROWS, SAMPLE_WORK = 5_000, 2e7
SAMPLE_LEVELS = 100


def is_affordable(fit: Fit) -> bool:
    n, rank = fit.solution.n, fit.solution.rank
    if n <= min(FULL_ROWS, FULL_WORK / rank**2):
        return True
    return n <= 2 * _size(rank) and not _too_wide(fit)


def sample_to_refit(fit: Fit) -> Typed:
    """A large category gives only some of its levels, from the commonest to the rarest."""
    rows, rank = fit.design.rows, fit.solution.rank
    if not (category := _too_wide(fit)):
        return sample_rows(fit.solved, _size(rank), seed=2)
    evaluate, by_size = fit.recipe.evaluate, np.argsort(-category.counts, kind="stable")
    places = np.union1d(by_size[:: len(by_size) // SAMPLE_LEVELS], category.reference)
    values, expression = category.values[places], category.expression
    stream = rows.stream.then(lambda chunk: chunk[np.isin(evaluate(expression, chunk), values)])
    size = _size(max(rank - len(by_size), 0) + len(places))
    return replace(rows, stream=stream, n=int(category.counts[places].sum())).sample(size, seed=2)


def _size(rank: int) -> int:
    return max(min(SAMPLE_ROWS, int(SAMPLE_WORK / rank**2)), 3 * rank)


def _too_wide(fit: Fit) -> Category | None:
    categories = (factor for factor in fit.recipe.factors if isinstance(factor, Category))
    widest = max(categories, key=lambda category: len(category.levels), default=None)
    return widest if widest and len(widest.levels) > 3 * SAMPLE_LEVELS and not fit.solution.absorbed else None
