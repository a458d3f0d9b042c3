"""The values behind the plots and the table of residuals."""

from collections.abc import Callable

import numpy as np
from scipy import special

from regreport.arrays import Floats
from regreport.design.matrices import Block
from regreport.inference.fit import Fit
from regreport.inference.influence import OBSERVATION_COLUMNS, Influence
from regreport.inference.naming import name_rows
from regreport.results.plots import Bins, Points, Quantiles, ResidualPlots, Scatter
from regreport.results.records import Observation
from regreport.tolerances import ZERO_LOAD

MARKED = 3
ROWS_A_BIN = 10
Measure = Callable[[Influence], Floats]


def observed_against_fitted(fit: Fit) -> Scatter:
    return _scatter(fit, lambda rows: rows.fitted, lambda rows: rows.fitted + rows.residual)


def residual_plots(fit: Fit) -> ResidualPlots:
    leverages = np.linspace(0.01, 1, 50) * min(1.05 * fit.diagnostics.remote.scores[0], 0.999)
    return ResidualPlots(
        _scatter(fit, lambda rows: rows.fitted, lambda rows: rows.residual, trend=True),
        normal_quantiles(fit.sample.rows.standardized),
        _scatter(fit, lambda rows: rows.fitted, lambda rows: np.sqrt(np.abs(rows.standardized)), trend=True),
        _scatter(fit, lambda rows: rows.leverage, lambda rows: rows.standardized, by_influence=True),
        [
            Points(leverages, np.sqrt(distance * fit.solution.parameters * (1 - leverages) / leverages))
            for distance in (0.5, 1.0)
        ],
    )


def binned(fit: Fit, most: int) -> Bins:
    """Over all rows, in bins of about equal size. Rows with the same prediction stay together."""
    count, encode, link = max(min(most, fit.solution.n // ROWS_A_BIN), 2), fit.design.encode, fit.family.link
    places = np.arange(1, count) / count
    edges = np.unique(np.quantile(fit.sample.rows.fitted, places, method="inverted_cdf")) * (1 + ZERO_LOAD)

    def of(block: Block) -> Floats:
        assert block.outcomes and link
        y, mean, weights = block.outcomes.observed, block.outcomes.mean, encode.given_weights(block.rows)
        parts = (1.0, mean, y, link.variance(mean), weights * (y - mean) ** 2)
        bins = np.searchsorted(edges, mean)
        return np.array([np.bincount(bins, weights * part, len(edges) + 1) for part in parts], float)

    sums = fit.design.fold(of, values=1)
    weight, fitted, observed, implied, shown = sums[:, sums[0] > 0]
    errors = np.sqrt(np.maximum(implied * fit.quality.noise, shown)) / weight
    return Bins(fitted / weight, observed / weight, errors, weight / weight.sum())


def most_influential(fit: Fit, most: int = 5) -> list[Observation]:
    """By Cook's distance, among all rows."""
    rows = fit.diagnostics.extremes(fit.solved, fit.diagnostics.influential)
    measures = np.column_stack([getattr(rows, name) for name in OBSERVATION_COLUMNS]).tolist()
    named = name_rows(fit, rows.positions[: 0 if fit.solution.is_exact else most])
    return [Observation(row.label, *values) for row, values in zip(named, measures)]


def _scatter(fit: Fit, x: Measure, y: Measure, trend: bool = False, by_influence: bool = False) -> Scatter:
    sample, found = Points(x(fit.sample.rows), y(fit.sample.rows)), fit.diagnostics
    if fit.solution.is_exact:
        return Scatter(sample)
    extremes = found.extremes(fit.solved)
    worst = found.extremes(fit.solved, found.influential if by_influence else found.outlying)
    return Scatter(
        sample,
        None if fit.sample.is_whole else Points(x(extremes), y(extremes)),
        Points(x(worst)[:MARKED], y(worst)[:MARKED]),
        [row.label for row in name_rows(fit, worst.positions[:MARKED])],
        running_mean(*sample) if trend else None,
    )


def normal_quantiles(residuals: Floats, most: int = 300) -> Quantiles:
    ordered = np.sort(residuals[np.isfinite(residuals)])
    n = len(ordered)
    ranks = np.arange(1, n + 1)
    if n > most:  # evenly spaced on the plot, which keeps every rank in the tails
        edge = special.ndtri(1 - 0.5 / n)
        places = special.ndtr(np.linspace(-edge, edge, most)) * n + 0.5
        ranks = np.unique(np.clip(np.round(places), 1, n)).astype(int)
    # Equal local levels, by Gontscharuk and Finner's (2017) approximation.
    log_n = np.log(max(n, 16))
    local = -np.log(0.95) / (2 * np.log(log_n) * log_n) * (1 - 1.3 * np.log(np.log(log_n)) / np.log(log_n))
    low, high = (
        special.ndtri(special.betaincinv(ranks, n + 1 - ranks, p)) for p in (local / 2, 1 - local / 2)
    )
    return Quantiles(special.ndtri((ranks - 0.5) / max(n, 1)), ordered[ranks - 1], low, high)


def running_mean(x: Floats, y: Floats) -> Points:
    """The means of overlapping windows of rows, in order of x."""
    known = np.isfinite(y)
    order = np.argsort(x[known], kind="stable")
    sums = np.pad(np.cumsum([x[known][order], y[known][order]], axis=1), ((0, 0), (1, 0)))
    width = max(min(len(order) // 3, 30), len(order) // 5, 1)
    starts = np.linspace(0, len(order) - width, 16).astype(int)
    means = (sums[:, starts + width] - sums[:, starts]) / width
    return Points(*means)
