"""The look that all figures share. matplotlib waits until one is drawn, so listing them is cheap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from regreport.arrays import Floats
from regreport.report.formats import clipped
from regreport.results.scale import Scale
from regreport.tolerances import TINY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, MUTED, RULE, ACCENT, WARNING = "#1c2430", "#5b6675", "#dde2e8", "#2563a8", "#b4400f"
SERIES = (ACCENT, "#c77700", "#1b8a6b", "#9147a8")
WIDTH, HEIGHT = 4.3, 3.1  # inches: one column on a phone, and two or three on a wide screen
MOST_POINTS = 2000
WIDE_RANGE = 20  # the largest value over the smallest
STROKE = 1e-5  # of the plot's width
TEXT: dict[str, Any] = {"fontsize": 9.5, "parse_math": False}  # `$5_$` is a name, not mathematics


def canvas(
    x_label: str,
    y_label: str,
    height: float = HEIGHT,
    left: float = 0.68,
    bottom: float = 0.5,
    width: float = WIDTH,
) -> tuple[Figure, Axes]:
    """Margins are fixed, in inches, as automatic layout would triple the time that a figure takes."""
    from matplotlib.figure import Figure

    from regreport.report.figures.ticks import round_ticks

    figure = Figure((width, height), frameon=False)
    box = (left / width, bottom / height, 1 - (left + 0.15) / width, 1 - (bottom + 0.12) / height)
    axes = figure.add_axes(box, frameon=False)
    for axis in (axes.xaxis, axes.yaxis):
        round_ticks(axis)
    axes.tick_params(bottom=False, left=False, length=0, labelcolor=MUTED, labelsize=9)
    axes.grid(color=RULE, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.set_title("", y=1)
    axes.set_xlabel(clipped(x_label, 44), color=INK, **TEXT)
    axes.set_ylabel(clipped(y_label, 34), color=INK, **TEXT)
    axes.xaxis.set_label_coords(0.5, -(bottom - 0.21) / (height - bottom - 0.12))
    axes.yaxis.set_label_coords(-(left - 0.17) / (width - left - 0.15), 0.5)
    return figure, axes


def unlog(axes: Axes, along: str, scale: Scale, logged: Floats) -> None:
    """For values in the original units: a logarithmic axis, if they span enough for that to matter."""
    from regreport.report.figures.ticks import fixed_ticks

    if not scale.is_logged or np.nanmax(logged) - np.nanmin(logged) < np.log(WIDE_RANGE) / scale.log_base:
        return
    added = scale.added
    functions = (lambda values: np.log(np.maximum(values + added, TINY)), lambda logs: np.exp(logs) - added)
    (axes.set_xscale if along == "x" else axes.set_yscale)("function", functions=functions)
    low, high = scale.original(np.array([np.nanmin(logged), np.nanmax(logged)]))
    powers = np.arange(np.floor(np.log10(max(low, added) or high)), np.log10(high))
    steps = [1, 2, 5] if len(powers) <= 2 else [1, 3] if len(powers) == 3 else [1]
    ticks = np.outer(10 ** powers[:: -(-len(powers) // 6) or 1], steps).ravel()
    fixed_ticks(axes.xaxis if along == "x" else axes.yaxis, [0.0] * (added > 0) + ticks.tolist())


def points(axes: Axes, x: Floats, y: Floats, most: int = MOST_POINTS, colour: str = ACCENT) -> None:
    """A dot per row or, past `most` rows, a dot per cell of a grid, darker where there are more rows."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if not len(x):
        return
    axes.update_datalim([(x.min(), y.min()), (x.max(), y.max())])
    axes.autoscale_view()
    if len(x) <= most:
        for layer in range(4):  # dots in one path do not darken each other, but layers do
            _dots(
                axes,
                x[layer::4],
                y[layer::4],
                colour,
                4.6 if len(x) < 500 else 3.4,
                0.45 if len(x) < 500 else 0.3,
            )
        return
    x, y = axes.transScale.transform(np.column_stack([x, y])).T  # cells are even on the page
    sizes, low = np.array([[54], [38]]), np.array([[x.min()], [y.min()]])
    step = np.maximum(np.array([[np.ptp(x)], [np.ptp(y)]]), TINY) / sizes
    column, row = np.round((np.array([x, y]) - low) / step).astype(int)
    counts = np.bincount(column * 64 + row)
    cells = np.flatnonzero(counts)
    centres = axes.transScale.inverted().transform((low + step * np.array(np.divmod(cells, 64))).T).T
    shades = np.minimum(6 * np.sqrt(counts[cells] / counts.max()), 5).astype(int)
    for shade, opacity in enumerate((0.22, 0.36, 0.5, 0.66, 0.82, 1.0)):
        _dots(axes, centres[0, shades == shade], centres[1, shades == shade], colour, 4.3, opacity)


def _dots(axes: Axes, x: Floats, y: Floats, colour: str, size: float, opacity: float) -> None:
    """Round-capped strokes of next to no length: a fifth of the bytes that markers take."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    if len(x):
        starts = axes.transScale.transform(np.column_stack([x, y]))
        width = np.ptp(axes.xaxis.get_transform().transform(np.array(axes.get_xlim())))
        ends = axes.transScale.inverted().transform(starts + np.array([STROKE * width, 0]))
        vertices = np.column_stack([x, y, ends]).reshape(-1, 2)
        path = Path(vertices, np.tile([Path.MOVETO, Path.LINETO], len(x)))
        path.should_simplify = False
        style: dict[str, Any] = {
            "edgecolor": colour,
            "linewidth": size,
            "alpha": opacity,
            "capstyle": "round",
        }
        axes.add_artist(PathPatch(path, fill=False, snap=False, **style))


def label_rows(axes: Axes, x: Floats, y: Floats, labels: Sequence[str]) -> None:
    """Mark a few rows, and name those whose names would not collide."""
    axes.plot(x, y, "o", markersize=4, color=WARNING, markeredgewidth=0)
    axes.autoscale_view()
    taken: list[tuple[float, float]] = []
    for (across, up), label in zip(
        (axes.transScale + axes.transLimits).transform(np.column_stack([x, y])), labels
    ):
        if np.isfinite(across + up) and all(abs(across - a) > 0.14 or abs(up - u) > 0.06 for a, u in taken):
            taken.append((across, up))
            side = -1 if across > 0.8 else 1
            axes.text(
                across + 0.03 * side, up, clipped(label, 14), transform=axes.transAxes, color=WARNING,
                ha="left" if side > 0 else "right", va="center", fontsize=8.5, parse_math=False,
            )  # fmt: skip


def name_ticks(axis: Any, labels: Sequence[str], length: int, **style: Any) -> None:
    axis.set_ticks(
        range(len(labels)), [clipped(label, length) for label in labels], parse_math=False, **style
    )


def date_ticks(axes: Axes, low: float, high: float) -> None:
    from regreport.spelling.dates import spell_days  # which brings pandas

    days = np.linspace(low, high, 7)[1::2]
    axes.set_xticks(days, [spell_days(round(day) if high - low > 6 else day) for day in days])


def legend(axes: Axes, title: str = "") -> None:
    """A row above the plot. Labels are set by hand, as matplotlib hides one that starts with `_`."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left, bottom, width, height * (0.86 if title else 0.92)))
    box = axes.legend(
        lines,
        [" "] * len(lines),
        title=clipped(title, 40) or None,
        loc="lower center",
        bbox_to_anchor=(0.46, 0.98),
        ncols=max(len(lines), 1),
        frameon=False,
        handlelength=1.0,
        handletextpad=0.4,
        columnspacing=1.0,
        labelspacing=0.1,
    )
    for text, line in zip(box.get_texts(), lines):
        text.set(text=clipped(str(line.get_label()), 44 // len(lines)))
    for text in (box.get_title(), *box.get_texts()):
        text.set(parse_math=False, color=INK, fontsize=8.5)
