"""The figures of a least-squares report, each a matplotlib `Figure`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regreport.analysis.inferential import Analysis
from regreport.arrays import Floats
from regreport.diagnostics.residuals import normal_quantiles, running_mean
from regreport.effects.curves import Curve, effect_curves, interaction_curves
from regreport.inference.fit import Fit
from regreport.inference.influence import Influence
from regreport.report.figures.canvas import (
    ACCENT,
    INK,
    MUTED,
    SERIES,
    WARNING,
    canvas,
    date_ticks,
    label_rows,
    legend,
    name_ticks,
    points,
)
from regreport.report.formats import clipped, short
from regreport.report.words.amounts import Scale

MOST_INTERVALS = 15
Measure = Callable[[Influence], Floats]


def figure_makers(analysis: Analysis) -> dict[str, Callable[[], Figure]]:
    fit, predictors = analysis.fit, analysis.ranking.predictors
    makers: dict[str, Callable[[], Figure]] = {}
    if any(p.known_effect for p in predictors):
        makers["intervals"] = partial(intervals, analysis)
    for curve in effect_curves(fit, predictors):
        makers[f"effect:{curve.reading.name}"] = partial(effect, fit, curve)
    for by, curves in interaction_curves(fit, predictors):
        makers[f"interaction:{curves[0].reading.name}:{by}"] = partial(interaction, fit, by, curves)
    makers["observed"] = partial(observed, fit)
    if fit.quality.deviance:
        makers |= {
            make.__name__: partial(make, fit) for make in (residuals, quantiles, scale_location, leverage)
        }
    if fit.solution.descent is not None:
        makers["convergence"] = partial(convergence, fit.solution.descent)
    return makers


def intervals(analysis: Analysis) -> Figure:
    scale = Scale(analysis.fit)
    known = [(p, p.known_effect) for p in analysis.ranking.predictors if p.known_effect]
    shown = known[:MOST_INTERVALS][::-1]
    left = 0.25 + 0.072 * min(max(len(p.name) for p, _ in shown), 20)
    label = f"{'Percent change' if scale.in_percent else 'Change'} in {clipped(scale.response, 18)}"
    figure, axes = canvas(label, "", max(3.1, 0.7 + 0.2 * len(shown)), left)
    axes.axvline(0, color=MUTED, linewidth=1)
    for row, (predictor, found) in enumerate(shown):
        amount = scale.across(found)
        colour = ACCENT if predictor.verdict == "matters" else MUTED
        axes.plot(
            [amount.low, amount.value, amount.high],
            [row] * 3,
            "o-",
            markevery=[1],
            markersize=5,
            color=colour,
        )
    name_ticks(axes.yaxis, [predictor.name for predictor, _ in shown], 20, color=INK)
    axes.set_ylim(-0.6, len(shown) - 0.4)
    return figure


def effect(fit: Fit, curve: Curve) -> Figure:
    figure, axes = _curve_canvas(fit, curve)
    assert curve.x is not None and curve.y is not None
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(curve.x)) * curve.is_category
    points(axes, curve.x + jitter, curve.y, most=1000, colour=MUTED)
    axes.set_ylim(axes.get_ylim())  # a band that rests on next to no rows must not flatten the picture
    _draw(axes, curve, ACCENT)
    return figure


def interaction(fit: Fit, by: str, curves: Sequence[Curve]) -> Figure:
    figure, axes = _curve_canvas(fit, curves[0])
    for place, (curve, colour) in enumerate(zip(curves, SERIES)):
        _draw(axes, curve, colour, dodge=0.12 * (place - (len(curves) - 1) / 2))
    legend(axes, by)
    return figure


def _curve_canvas(fit: Fit, curve: Curve) -> tuple[Figure, Axes]:
    label = curve.reading.name
    if curve.omitted:
        label = f"{clipped(label, 22)} ({len(curve.grid)} of {len(curve.grid) + curve.omitted:,} levels)"
    return canvas(label, fit.recipe.response.name, bottom=0.95 if _is_crowded(curve) else 0.5)


def _is_crowded(curve: Curve) -> bool:
    """Whether level names must slant to be read."""
    longest = max(len(curve.reading.spell(value)) for value in curve.grid)
    return curve.is_category and len(curve.grid) > 4 and longest * len(curve.grid) > 44


def _draw(axes: Axes, curve: Curve, colour: str, dodge: float = 0.0) -> None:
    low = curve.mean - curve.margin
    high = curve.mean + curve.margin
    label = clipped(short(curve.label), 20) or None
    if not curve.is_category:
        axes.fill_between(curve.grid, low, high, color=colour, alpha=0.22, linewidth=0, zorder=2)
        axes.plot(curve.grid, curve.mean, color=colour, linewidth=1.8, label=label)
        if curve.reading.kind == "date":
            date_ticks(axes, curve.grid[0], curve.grid[-1])
        return
    places = np.arange(len(curve.grid))
    axes.vlines(places + dodge, low, high, color=colour, linewidth=2)
    axes.plot(places + dodge, curve.mean, "o", color=colour, markersize=5.5, label=label)
    labels = [curve.reading.spell(value) for value in curve.grid]
    if _is_crowded(curve):
        name_ticks(axes.xaxis, labels, 12, fontsize=8.5, rotation=40, ha="right", rotation_mode="anchor")
    else:
        name_ticks(axes.xaxis, labels, 52 // len(labels), fontsize=9)
    axes.set_xlim(-0.6, len(places) - 0.4)


def observed(fit: Fit) -> Figure:
    figure, axes = canvas("Fitted", fit.recipe.response.name)
    _scatter(axes, fit, lambda rows: rows.fitted, lambda rows: rows.fitted + rows.residual)
    middle = float(fit.sample.rows.fitted.mean())
    axes.axline((middle, middle), slope=1, color=INK, linewidth=1)
    return figure


def residuals(fit: Fit) -> Figure:
    figure, axes = canvas("Fitted", "Residual")
    axes.axhline(0, color=MUTED, linewidth=1)
    _scatter(axes, fit, lambda rows: rows.fitted, lambda rows: rows.residual, trend=True)
    return figure


def scale_location(fit: Fit) -> Figure:
    figure, axes = canvas("Fitted", "√|standardised residual|")
    _scatter(axes, fit, lambda rows: rows.fitted, lambda rows: np.sqrt(np.abs(rows.standardized)), trend=True)
    return figure


def quantiles(fit: Fit) -> Figure:
    figure, axes = canvas("Normal quantile", "Standardised residual")
    values = normal_quantiles(fit.sample.rows.standardized)
    axes.fill_between(values.expected, values.low, values.high, color=MUTED, alpha=0.2, linewidth=0)
    axes.plot(values.expected[[0, -1]], values.expected[[0, -1]], color=INK, linewidth=1)
    points(axes, values.expected, values.observed)
    return figure


def leverage(fit: Fit) -> Figure:
    figure, axes = canvas("Leverage", "Standardised residual")
    _scatter(axes, fit, lambda rows: rows.leverage, lambda rows: rows.standardized, by_influence=True)
    (_, right), limits = axes.get_xlim(), axes.get_ylim()
    grid = np.linspace(right / 100, min(right, 0.999), 50)
    for distance, style in ((0.5, ":"), (1.0, "--")):
        contour = np.sqrt(distance * fit.solution.rank * (1 - grid) / grid)
        if contour[-1] < max(map(abs, limits)):
            axes.plot(grid, np.column_stack([contour, -contour]), style, color=WARNING, linewidth=1)
    axes.set(xlim=(0, right), ylim=limits)
    return figure


def convergence(history: Floats) -> Figure:
    figure, axes = canvas("Step", "Loss above its minimum")
    steps, excess = history[history[:, 1] > 0].T
    axes.plot(steps, np.log10(excess), color=ACCENT, linewidth=1.6)
    axes.yaxis.set_major_formatter(lambda power, _: f"1e{power:g}".replace("-", "−"))
    return figure


def _scatter(
    axes: Axes, fit: Fit, x: Measure, y: Measure, trend: bool = False, by_influence: bool = False
) -> None:
    """The sample, then the most extreme of all rows, so that sampling hides none of them."""
    rows, found = fit.sample.rows, fit.diagnostics
    points(axes, x(rows), y(rows))
    if trend:
        axes.plot(*running_mean(x(rows), y(rows)), color=INK, linewidth=1.4)
    if not fit.quality.deviance:
        return
    if not fit.sample.is_whole:
        extremes = found.extremes(fit.solved)
        points(axes, x(extremes), y(extremes))
    worst = found.extremes(fit.solved, found.influential if by_influence else found.outlying)
    labels = [fit.design.rows.stream.name_row(position) for position in worst.positions[:3]]
    label_rows(axes, x(worst)[:3], y(worst)[:3], labels)
