"""Whether an estimate is the same in every segment.

Each segment is set against the weighted mean of the rest. That takes one variance, where a Wald test would
invert a matrix with a row for every segment, which few rows or few clusters cannot support.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from regreport.arrays import Bools, Floats, ratio
from regreport.covariance.groups import KeyOf, column_key
from regreport.covariance.kinds import make_sandwich
from regreport.covariance.sandwich import Sandwich
from regreport.design.matrices import Block
from regreport.distributions import t_p_value
from regreport.engine.summaries import Totals
from regreport.errors import RegreportError
from regreport.inference.fit import Fit
from regreport.results.errors import Errors


class Equality(NamedTuple):
    p_value: float
    furthest: int  # the segment's place


class Estimated(NamedTuple):
    """The last axis runs over segments."""

    values: Floats
    errors: Floats
    df: Floats
    lengths: Floats  # the errors, were the noise even and of variance one

    @property
    def known(self) -> Bools:
        """A perfect fit shows no noise to test against."""
        return np.asarray(np.isfinite(self.values + self.errors + self.df) & (self.errors > 0))


def equality(estimated: Estimated, links: Floats | None) -> Equality:
    """`links` are the correlations between the estimates, if there are any."""
    (values, errors, df, lengths), known = estimated, np.flatnonzero(estimated.known)
    if len(known) < 2:
        return Equality(np.nan, 0)
    # Weights from the design alone: estimated ones would favour a segment whose noise was low by chance.
    rest = (1 - np.eye(len(known))) * (lengths[known].min() / lengths[known]) ** 2
    contrasts = np.eye(len(known)) - rest / rest.sum(axis=1, keepdims=True)
    scaled = contrasts * errors[known]
    parts = scaled**2
    variance = parts.sum(axis=1)
    if links is None:  # Welch and Satterthwaite's
        freedom = 1 / np.square(parts / variance[:, None]).dot(1 / df[known])
    else:  # the same clusters serve every segment, so more segments bring no more degrees of freedom
        freedom = variance / parts.dot(1 / df[known])
        variance = np.vecdot(scaled @ links[np.ix_(known, known)], scaled)
    t = ratio(contrasts @ (values[known] - values[known[0]]), np.sqrt(np.maximum(variance, 0)))
    p_values = t_p_value(t, freedom)
    return Equality(any_of(p_values), int(known[np.lexsort([-np.abs(t), p_values])[0]]))


def any_of(p_values: Floats) -> float:
    """Simes's test that none is real. It loses nothing where they repeat, as those of two segments do."""
    ordered = np.sort(p_values[np.isfinite(p_values)])
    return float((ordered * len(ordered) / np.arange(1, len(ordered) + 1)).min()) if len(ordered) else np.nan


def errors_for_testing(segment: Fit, whole: Fit) -> Sandwich:
    """Dependence that all the rows show counts in each segment, though it has too few to show it."""
    own, shared = segment.sandwich.errors, whole.sandwich.errors
    if shared.by and (own.kind, own.by, own.also_by) != (shared.kind, shared.by, shared.also_by):
        with suppress(RegreportError):  # the segment lies within one cluster or period
            return make_sandwich(segment.solved, Errors(shared.kind, shared.by, also_by=shared.also_by))
    return segment.sandwich


def correlations(whole: Fit, fits: Sequence[Fit], directions: Sequence[Floats]) -> list[Floats] | None:
    """For each contrast, between the segments' estimates. `None` unless clusters or time cross segments."""
    # Shocks that pull segments opposite ways show in each of them, and cancel in the whole.
    dependent = next((fit.sandwich for fit in (whole, *fits) if fit.sandwich.grouping()), whole.sandwich)
    if not (key_of := dependent.grouping()):
        return None
    also_by = dependent.errors.also_by
    products, crosses = np.zeros((len(directions[0]), len(fits), len(fits))), False
    for key in (key_of, column_key(also_by)) if also_by else (key_of,):
        keys, scores = zip(*(_scores(fit, own, key) for fit, own in zip(fits, directions)))
        distinct, groups = np.unique(np.concatenate(keys), return_inverse=True)
        crosses |= len(distinct) < len(groups)
        starts = np.cumsum([0, *map(len, keys)])
        for product, row in zip(products, np.hstack(scores)):
            table = csr_array((row, groups, starts), (len(fits), len(distinct)))
            product += (table @ table.T).toarray()
    return list(map(_standardised, products)) if crosses else None


def _scores(fit: Fit, directions: Floats, key_of: KeyOf) -> tuple[Floats, Floats]:
    """The keys, and what the rows of each add to the error along each direction."""
    solution, pulls = fit.solution, directions @ fit.solution.basis

    def of(block: Block) -> Totals:
        return Totals.of(key_of(block), block.times(pulls) * solution.residuals(block))

    return fit.design.fold(of, grouped=True).compact()


def _standardised(products: Floats) -> Floats:
    scales = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1.0))
    links = products / np.outer(scales, scales)
    np.fill_diagonal(links, 1.0)
    return np.asarray(links)
