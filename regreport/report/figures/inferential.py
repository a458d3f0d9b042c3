"""The figures of a report with tests and intervals."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from regreport.arrays import Floats
from regreport.report.document import Figures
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
    unlog,
)
from regreport.report.formats import clipped, short
from regreport.report.words.amounts import across, event
from regreport.results.conclusions import Conclusions
from regreport.results.labels import Labels
from regreport.results.plots import (
    Bins,
    Curve,
    Interaction,
    OverTime,
    Plots,
    Points,
    Quantiles,
    ResidualPlots,
    Scatter,
)
from regreport.results.scale import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

MOST_INTERVALS = 15
MARGIN = 1.96  # standard errors, to hold 95% of the bins


def inferential_figures(found: Conclusions, plots: Plots, labels: Labels) -> Figures:
    def labelled(curve: Curve) -> Curve:
        return replace(curve, variable=labels(curve.variable))

    scale, makers = labels.scale(found.setting.scale), {}
    if any(predictor.known_effect for predictor in found.ranking.predictors):
        makers["intervals"] = partial(intervals, found, labels)
    for curve in plots.effects:
        makers[f"effect:{curve.variable}"] = partial(effect, scale, labelled(curve))
    for pair in plots.interactions:
        shown = Interaction(labels(pair.by), list(map(labelled, pair.curves)))
        makers[f"interaction:{pair.curves[0].variable}:{pair.by}"] = partial(interaction, scale, shown)
    if plots.calibration and plots.binned:
        makers["calibration"] = partial(calibration, scale, plots.calibration)
        makers["binned"] = partial(binned, scale, plots.binned)
    else:
        makers["observed"] = partial(observed, scale, plots.observed)
    if plots.over_time:
        makers["time"] = partial(
            over_time, scale, replace(plots.over_time, name=labels(plots.over_time.name))
        )
    if of_noise := plots.residuals:
        makers["residuals"] = partial(residuals, of_noise.residuals)
        makers["quantiles"] = partial(quantiles, of_noise.quantiles)
        makers["scale_location"] = partial(scale_location, of_noise.scale_location)
        makers["leverage"] = partial(leverage, of_noise)
    if plots.descent:
        makers["convergence"] = partial(convergence, plots.descent)
    return makers


def intervals(found: Conclusions, labels: Labels) -> Figure:
    scale = found.setting.scale
    known = [(p, across(scale, p.known_effect)) for p in found.ranking.predictors if p.known_effect]
    shown = known[:MOST_INTERVALS][::-1]
    left = 0.25 + 0.072 * min(max(len(labels(p.name)) for p, _ in shown), 22)
    label = f"{'Percent change' if scale.in_percent else 'Change'} in {clipped(labels(scale.subject), 18)}"
    label = "Change in percentage points" if scale.in_points else label
    figure, axes = canvas(label, "", max(3.1, 0.7 + 0.2 * len(shown)), left)
    axes.axvline(0, color=MUTED, linewidth=1)
    for row, (predictor, amount) in enumerate(shown):
        colour = ACCENT if predictor.verdict == "matters" else MUTED
        axes.plot(
            [amount.low, amount.value, amount.high],
            [row] * 3,
            "o-",
            markevery=[1],
            markersize=5,
            color=colour,
        )
    name_ticks(axes.yaxis, [labels(predictor.name) for predictor, _ in shown], 22, color=INK)
    axes.set_ylim(-0.6, len(shown) - 0.4)
    firm = [amount for predictor, amount in shown if predictor.verdict == "matters"] or [
        amount for _, amount in shown
    ]
    widths = [abs(amount.value) + amount.high - amount.low for _, amount in shown]
    reach = 1.5 * np.fmax(max(abs(amount.value) for amount in firm), np.sort(widths)[(len(widths) - 1) // 2])
    if reach > 0:  # one huge interval runs off the edge, and does not flatten the rest
        axes.set_xlim(*np.clip(axes.get_xlim(), -reach, reach))
    return figure


def effect(scale: Scale, curve: Curve) -> Figure:
    figure, axes = _curve_canvas(scale, curve)
    if curve.partial_residuals:
        x, y = curve.partial_residuals
        jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(x)) * bool(curve.levels)
        unlog(axes, "y", scale, y)
        points(axes, x + jitter, scale.original(y), most=1000, colour=MUTED)
    if scale.is_linear:
        axes.set_ylim(axes.get_ylim())  # a band that rests on next to no rows must not flatten the picture
    else:
        axes.set_ylim(0, 1.05 * np.fmin(np.fmax(curve.high, curve.mean).max(), 2 * curve.mean.max()))
    _draw(axes, scale, curve, ACCENT)
    return figure


def interaction(scale: Scale, pair: Interaction) -> Figure:
    figure, axes = _curve_canvas(scale, pair.curves[0])
    means = np.concatenate([curve.mean for curve in pair.curves])
    unlog(axes, "y", scale, means)
    for place, (curve, colour) in enumerate(zip(pair.curves, SERIES)):
        _draw(axes, scale, curve, colour, dodge=0.12 * (place - (len(pair.curves) - 1) / 2))
    room = max(
        np.ptp(means) / 2,
        2 * min(np.nanmin(curve.high - curve.mean, initial=np.inf) for curve in pair.curves),
    )
    if 0 < room < np.inf:
        axes.set_ylim(
            *np.clip(axes.get_ylim(), *scale.original(np.array([means.min() - room, means.max() + room])))
        )
    legend(axes, pair.by)
    return figure


def _curve_canvas(scale: Scale, curve: Curve) -> tuple[Figure, Axes]:
    label = curve.variable
    if curve.omitted:
        label = f"{clipped(label, 22)} ({len(curve.grid)} of {len(curve.grid) + curve.omitted:,} levels)"
    figure, axes = canvas(label, _response_label(scale), bottom=0.95 if _is_crowded(curve) else 0.5)
    _as_chances(scale, axes.yaxis)
    if curve.is_logged:
        unlog(axes, "x", Scale(label, label, 1.0), np.log(curve.grid))
    return figure, axes


def _response_label(scale: Scale) -> str:
    return f"Chance of {event(scale).replace('`', '')}" if scale.event else scale.original_name


def _as_chances(scale: Scale, *each: Axis) -> None:
    for axis in each if scale.in_points else ():
        axis.set_major_formatter(lambda value, _: f"{round(100 * value, 9) + 0:g}%".replace("-", "−"))


def _is_crowded(curve: Curve) -> bool:
    """Whether level names must slant to be read."""
    return len(curve.levels) > 4 and max(map(len, curve.levels)) * len(curve.levels) > 44


def _draw(axes: Axes, scale: Scale, curve: Curve, colour: str, dodge: float = 0.0) -> None:
    mean, low, high = map(scale.original, (curve.mean, curve.low, curve.high))
    label = clipped(short(curve.label), 20) or None
    if not curve.levels:
        axes.fill_between(curve.grid, low, high, color=colour, alpha=0.22, linewidth=0, zorder=2)
        axes.plot(curve.grid, mean, color=colour, linewidth=1.8, label=label)
        if curve.is_date:
            date_ticks(axes, curve.grid[0], curve.grid[-1])
        return
    axes.vlines(curve.grid + dodge, low, high, color=colour, linewidth=2)
    axes.plot(curve.grid + dodge, mean, "o", color=colour, markersize=5.5, label=label)
    if _is_crowded(curve):
        name_ticks(
            axes.xaxis, curve.levels, 12, fontsize=8.5, rotation=40, ha="right", rotation_mode="anchor"
        )
    else:
        name_ticks(axes.xaxis, curve.levels, 52 // len(curve.levels), fontsize=9)
    axes.set_xlim(-0.6, len(curve.grid) - 0.4)


def observed(scale: Scale, values: Scatter) -> Figure:
    figure, axes = canvas("Fitted", scale.original_name)
    for axis in ("x", "y"):
        unlog(axes, axis, scale, values.sample.y)
    _scatter(axes, values, scale.original)
    ends = scale.original(np.array([values.sample.x.min(), values.sample.x.max()]))
    axes.plot(ends, ends, color=INK, linewidth=1)
    return figure


def calibration(scale: Scale, bins: Bins) -> Figure:
    figure, axes = canvas("Predicted", "Observed")
    _as_chances(scale, axes.xaxis, axes.yaxis)
    ends = np.clip(
        bins.observed + np.outer([-MARGIN, MARGIN], bins.errors), 0, 1 if scale.in_points else None
    )
    axes.plot([0, bins.fitted.max()], [0, bins.fitted.max()], color=INK, linewidth=1)
    axes.vlines(bins.fitted, *ends, color=ACCENT, linewidth=1.4)
    axes.plot(bins.fitted, bins.observed, "o", color=ACCENT, markersize=5)
    return figure


def binned(scale: Scale, bins: Bins) -> Figure:
    figure, axes = canvas("Predicted", "Observed minus predicted")
    _as_chances(scale, axes.xaxis, axes.yaxis)
    margin = MARGIN * bins.errors
    axes.fill_between(bins.fitted, -margin, margin, color=MUTED, alpha=0.2, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=1)
    axes.plot(bins.fitted, bins.observed - bins.fitted, "o", color=ACCENT, markersize=4)
    return figure


def over_time(scale: Scale, values: OverTime) -> Figure:
    figure, axes = canvas(values.name, _response_label(scale))
    _as_chances(scale, axes.yaxis)
    unlog(axes, "y", scale, values.observed)
    axes.plot(values.times, scale.original(values.observed), color=MUTED, linewidth=1, label="Observed")
    axes.plot(values.times, scale.original(values.fitted), color=ACCENT, linewidth=1.4, label="Fitted")
    if values.is_date:
        date_ticks(axes, values.times[0], values.times[-1])
    legend(axes)
    return figure


def residuals(values: Scatter) -> Figure:
    figure, axes = canvas("Fitted", "Residual")
    axes.axhline(0, color=MUTED, linewidth=1)
    _scatter(axes, values)
    return figure


def scale_location(values: Scatter) -> Figure:
    figure, axes = canvas("Fitted", "√|standardised residual|")
    _scatter(axes, values)
    return figure


def quantiles(values: Quantiles) -> Figure:
    figure, axes = canvas("Normal quantile", "Standardised residual")
    axes.fill_between(values.expected, values.low, values.high, color=MUTED, alpha=0.2, linewidth=0)
    axes.plot(values.expected[[0, -1]], values.expected[[0, -1]], color=INK, linewidth=1)
    points(axes, values.expected, values.observed)
    return figure


def leverage(plots: ResidualPlots) -> Figure:
    figure, axes = canvas("Leverage", "Standardised residual")
    _scatter(axes, plots.leverage)
    (_, right), limits = axes.get_xlim(), axes.get_ylim()
    for (x, y), style in zip(plots.cooks_contours, (":", "--")):
        if y[-1] < max(map(abs, limits)):
            axes.plot(x, np.column_stack([y, -y]), style, color=WARNING, linewidth=1)
    axes.set(xlim=(0, right), ylim=limits)
    return figure


def convergence(history: Points) -> Figure:
    figure, axes = canvas("Step", "Loss above its minimum")
    axes.plot(history.x, np.log10(history.y), color=ACCENT, linewidth=1.6)
    axes.yaxis.set_major_formatter(lambda power, _: f"1e{power:g}".replace("-", "−"))
    return figure


def _scatter(axes: Axes, values: Scatter, shown: Callable[[Floats], Floats] = np.asarray) -> None:
    points(axes, shown(values.sample.x), shown(values.sample.y))
    if values.trend:
        axes.plot(*values.trend, color=INK, linewidth=1.4)
    if values.extremes:
        points(axes, shown(values.extremes.x), shown(values.extremes.y))
    if values.marked:
        label_rows(axes, shown(values.marked.x), shown(values.marked.y), values.labels)
