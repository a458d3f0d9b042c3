"""Figures for a penalised fit."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from regreport.report.document import Figures
from regreport.report.figures.canvas import ACCENT, MUTED, SERIES, WARNING, canvas, legend, points, unlog
from regreport.report.formats import clipped, number
from regreport.results.plots import PenaltyPlots, Points
from regreport.results.scale import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def penalised_figures(scale: Scale, plots: PenaltyPlots) -> Figures:
    return {
        "path": partial(path, plots),
        "validation": partial(validation, plots),
        "held_out": partial(held_out, scale, plots.held_out),
    }


def path(plots: PenaltyPlots) -> Figure:
    figure, axes = canvas("Strength of the penalty", "Standardised coefficient")
    x = np.log10(plots.strengths)
    for values in plots.paths[len(SERIES) :]:
        axes.plot(x, values, color=MUTED, linewidth=0.6, alpha=0.5)
    for name, values, colour in zip(plots.names, plots.paths, SERIES):
        axes.plot(x, values, color=colour, linewidth=1.6, label=clipped(name, 20))
    _mark_strength(axes, plots.chosen)
    legend(axes)
    return figure


def validation(plots: PenaltyPlots) -> Figure:
    figure, axes = canvas("Strength of the penalty", "Error on held-out rows")
    x, error, margin = np.log10(plots.strengths), plots.error, plots.error_margin
    axes.fill_between(x, error - margin, error + margin, color=ACCENT, alpha=0.18, linewidth=0)
    axes.plot(x, error, color=ACCENT, linewidth=1.6)
    _mark_strength(axes, plots.chosen)
    return figure


def held_out(scale: Scale, values: Points) -> Figure:
    figure, axes = canvas("Predicted without the row", scale.original_name)
    for axis in ("x", "y"):
        unlog(axes, axis, scale, values.y)
    x, y = map(scale.original, values)
    points(axes, x, y)
    axes.plot([x.min(), x.max()], [x.min(), x.max()], color=MUTED, linewidth=1)
    return figure


def _mark_strength(axes: Axes, strength: float) -> None:
    axes.axvline(np.log10(strength), color=WARNING, linewidth=1, linestyle="--")
    axes.locator_params(axis="x", integer=True)
    axes.xaxis.set_major_formatter(lambda power, _: number(10.0**power, 1))
