"""Average predictions with their gradients, from which means, gaps and plotted curves all follow."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, inner
from regreport.effects.averaging import Grids, average_rows, holding
from regreport.engine.chunks import Typed
from regreport.engine.summaries import merge
from regreport.errors import RegreportError
from regreport.inference.fit import Fit
from regreport.reading.rows import Rows
from regreport.results.scale import Scale

MOST_WORK = 2e9  # rows × columns × values in the grids; past it, the sample stands for the rows
BATCH = 32  # variables that share one product with a block, which is otherwise read again for each


class Averages(NamedTuple):
    """One for each value in a grid. A gradient is with respect to `solution.estimates`."""

    means: Floats
    gradients: Floats

    def as_told(self, scale: Scale) -> "Averages":
        """On the scale where a difference is what `scale.shown` takes: counts are compared by their ratio."""
        if scale.is_linear or scale.in_points:
            return self
        return Averages(np.log(self.means), self.gradients / self.means[..., None])


def average_predictions(
    fit: Fit, variable: str, grid: Floats, held: Mapping[str, float] | None = None, rows: Rows | None = None
) -> Averages:
    """Had every row taken each value in `grid`, and the values in `held`. `rows` may be a sample."""
    if fit.family.link:
        return through_link(fit, {variable: grid}, held or {}, rows)[variable]
    recipe, held, rows = fit.recipe, held or {}, rows or fit.design.rows
    sums = rows.stream.fold(
        lambda chunk: recipe.matrix(holding(chunk, held), with_response=False).sum(axis=1)
    )
    for term in recipe.terms_of(variable):
        sums[list(recipe.term_columns[term])] = 0.0
    averages = sums / rows.n + average_rows(recipe, {variable: grid}, rows, held)[variable]
    gradients = np.pad(averages, ((0, 0), (0, 1)))
    return Averages(gradients @ fit.solution.estimates, gradients)


def through_link(
    fit: Fit, grids: Grids, held: Mapping[str, float], rows: Rows | None = None
) -> dict[str, Averages]:
    """A link bends, so each row is predicted before any are averaged. Each row keeps its own offset."""
    recipe, link, estimates, encode = (
        fit.recipe,
        fit.family.link,
        fit.solution.estimates[:-1],
        fit.design.encode,
    )
    assert link
    rows = rows or affordable_rows(fit, sum(map(len, grids.values())))
    shared = {name for names in recipe.term_variables if len(names) > 1 for name in names}
    # A variable that is in no interaction has the same columns in every row, once it is set.
    alone = average_rows(recipe, {name: grid for name, grid in grids.items() if name not in shared}, rows)
    own = {name: recipe.columns_of(name) for name in alone}
    batches = [list(alone)[start : start + BATCH] for start in range(0, len(alone), BATCH)]

    def of(chunk: Typed) -> dict[str, tuple[Floats, Floats]]:
        offset, chunk, sums = recipe.offsets(chunk), holding(chunk, held), {}
        if alone:
            x = recipe.matrix(chunk, with_response=False)
            linear = estimates @ x + offset
        for names in batches:
            rests = (linear - estimates[own[name]] @ x[own[name]] for name in names)
            means = link.mean(np.vstack([(alone[n] @ estimates)[:, None] + r for n, r in zip(names, rests)]))
            ends = np.cumsum([len(alone[name]) for name in names[:-1]], dtype=int)
            parts = np.split(means.sum(axis=1), ends), np.split(inner(link.variance(means), x), ends)
            for name, totals, gradients in zip(names, *parts):
                gradients[:, own[name]] = alone[name][:, own[name]] * gradients[:, :1]
                sums[name] = totals, gradients
        for name in grids.keys() & shared:
            means, gradients = np.full(len(grids[name]), np.nan), np.zeros((len(grids[name]), len(estimates)))
            for place, value in enumerate(grids[name]):
                gradients[place] = np.nan
                with suppress(RegreportError):  # there is no prediction for a combination that no row has
                    x = recipe.matrix(holding(chunk, {name: value}), with_response=False)
                    mean = link.mean(estimates @ x + offset)
                    means[place], gradients[place] = mean.sum(), inner(x, link.variance(mean))
            sums[name] = means, gradients
        return sums

    totals = rows.stream.fold(lambda chunk: reduce(merge, map(of, encode.split(chunk))))
    return {
        name: Averages(means / rows.n, np.pad(gradients / rows.n, ((0, 0), (0, 1))))
        for name, (means, gradients) in totals.items()
    }


def affordable_rows(fit: Fit, values: int) -> Rows:
    rows = fit.design.rows
    return rows if rows.n * len(fit.recipe.names) * values <= MOST_WORK else fit.sample.design.rows
