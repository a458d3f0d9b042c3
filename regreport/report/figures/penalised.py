"""Figures for a penalised fit."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from regreport.analysis.penalised import Shrinkage
from regreport.report.figures.canvas import ACCENT, MUTED, SERIES, WARNING, canvas, legend, points
from regreport.report.formats import clipped, number
from regreport.tolerances import ZERO_DIMENSION


def path_figure(shrinkage: Shrinkage) -> Figure:
    figure, axes = canvas("Strength of the penalty", "Standardised coefficient")
    x, trace = np.log10(shrinkage.path.strengths), shrinkage.trace
    order = np.argsort(
        -np.abs(trace[:, shrinkage.path.chosen]) - ZERO_DIMENSION * np.abs(trace[:, -1]), kind="stable"
    )
    for column in order[len(SERIES) : 60]:
        axes.plot(x, trace[column], color=MUTED, linewidth=0.6, alpha=0.5)
    for column, colour in zip(order, SERIES):
        axes.plot(
            x,
            trace[column],
            color=colour,
            linewidth=1.6,
            label=clipped(shrinkage.problem.design.recipe.names[column + 1], 20),
        )
    _mark_strength(figure, shrinkage)
    legend(axes)
    return figure


def validation_figure(shrinkage: Shrinkage) -> Figure:
    figure, axes = canvas("Strength of the penalty", "Error on held-out rows")
    x = np.log10(shrinkage.path.strengths)
    error, noise = shrinkage.validation.to_numpy().T
    axes.fill_between(x, error - noise, error + noise, color=ACCENT, alpha=0.18, linewidth=0)
    axes.plot(x, error, color=ACCENT, linewidth=1.6)
    _mark_strength(figure, shrinkage)
    return figure


def held_out_figure(shrinkage: Shrinkage) -> Figure:
    design, (z, fitted, _) = shrinkage.problem.design, shrinkage.held_out
    figure, axes = canvas("Predicted without the row", design.recipe.response.name)
    points(axes, fitted + design.encode.shift[-1], z[-1] + design.encode.shift[-1])
    middle = float(fitted.mean() + design.encode.shift[-1])
    axes.axline((middle, middle), slope=1, color=MUTED, linewidth=1)
    return figure


def _mark_strength(figure: Figure, shrinkage: Shrinkage) -> None:
    (axes,) = figure.axes
    axes.axvline(np.log10(shrinkage.stats.strength), color=WARNING, linewidth=1, linestyle="--")
    axes.locator_params(axis="x", integer=True)
    axes.xaxis.set_major_formatter(lambda power, _: number(10.0**power, 1))


def penalised_figures(shrinkage: Shrinkage) -> dict[str, Callable[[], Figure]]:
    makers = {"path": path_figure, "validation": validation_figure, "held_out": held_out_figure}
    return {name: partial(make, shrinkage) for name, make in makers.items()}
