"""The part of a problem that statsmodels refits, when all of it would take too long."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from regreport.design.factors import Category
from regreport.design.preparation import Problem
from regreport.inference.fit import Fit
from regreport.inference.sample import sample_rows
from regreport.reading.rows import Rows

# Rows, and rows times columns squared: up to the first pair all rows are refitted, and past it a sample.
FULL_ROWS, FULL_WORK = 20_000, 5e8
SAMPLE_ROWS, SAMPLE_WORK = 5_000, 2e7
MOST_LEVELS, SAMPLE_LEVELS = 300, 100
MOST_COLUMNS = 1_000
MOST_LAGS = 20  # statsmodels passes over the rows once per lag


def is_affordable(fit: Fit) -> bool:
    n, rank = fit.solution.n, fit.solution.rank
    if n <= min(FULL_ROWS, FULL_WORK / rank**2):
        return True
    return n <= 2 * _size(rank) and rank <= MOST_COLUMNS and not _too_large(fit)


def part_to_refit(fit: Fit, leading: Sequence[str]) -> Problem:
    """`leading` lists the variables, most important first."""
    errors, options, rows = fit.sandwich.errors, replace(fit.options, aliased="drop"), fit.design.rows
    if errors.lags is not None:
        options = replace(options, time=errors.by, lags=min(errors.lags, MOST_LAGS))
    problem = replace(fit.problem, options=options)
    if category := _too_large(fit):
        problem = problem.on(rows := _with_fewer_levels(rows, fit, category))
    recipe, turn = problem.design.recipe, {name: place for place, name in enumerate(leading)}
    order = sorted(
        range(len(recipe.terms)),
        key=lambda i: max(map(turn.__getitem__, recipe.term_variables[i]), default=0),
    )
    widths = accumulate(len(recipe.term_columns[i]) for i in order)
    fitting = dict(pair for pair in zip(order, widths) if pair[1] <= MOST_COLUMNS)
    formula = replace(problem.formula, terms=[problem.formula.terms[i] for i in sorted(fitting)])
    size = _size(min(max(fitting.values(), default=0) + 1, fit.solution.rank))
    sample = rows.sample(size, seed=2) if category else sample_rows(fit.solved, size, seed=2)
    return replace(problem, formula=formula).on(rows.only(sample))


def _size(rank: int) -> int:
    return max(min(SAMPLE_ROWS, int(SAMPLE_WORK / rank**2)), 3 * rank)


def _too_large(fit: Fit) -> Category | None:
    categories = (factor for factor in fit.recipe.factors if isinstance(factor, Category))
    largest = max(categories, key=lambda category: len(category.levels), default=None)
    return largest if largest and len(largest.levels) > MOST_LEVELS and not fit.solution.absorbed else None


def _with_fewer_levels(rows: Rows, fit: Fit, category: Category) -> Rows:
    """The reference, and an even spread from the commonest to the rarest."""
    by_size = np.argsort(-category.counts, kind="stable")
    places = np.union1d(by_size[:: len(by_size) // SAMPLE_LEVELS], category.reference)
    evaluate, expression, values = fit.recipe.evaluate, category.expression, category.values[places]
    fewer = rows.where(lambda chunk: np.isin(evaluate(expression, chunk), values))
    return rows.only(fewer.sample(SAMPLE_ROWS, seed=1))
