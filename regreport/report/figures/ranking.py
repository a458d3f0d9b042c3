"""The ranked chart as a figure, for the formats that cannot draw bars beside text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from regreport.report.document import RANKING, Figures, Ranked
from regreport.report.figures.canvas import ACCENT, INK, MUTED, TEXT, canvas, name_ticks
from regreport.report.formats import fixed
from regreport.results.labels import Labels
from regreport.results.records import ShrunkPredictor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_BARS = 15
WIDTH = 6.5  # inches: that of a page's text
LONGEST = 34  # characters of a name


class Bar(NamedTuple):
    name: str
    length: float
    text: str
    stands_out: bool


def ranking_figure(entries: Sequence[Ranked], labels: Labels) -> Figures:
    bars = [
        Bar(labels.title(labels(e.name)), e.length, f"{e.share}, {e.verdict}", e.verdict.startswith("matter"))
        for e in entries
    ]
    return {RANKING: partial(_chart, bars, "Share of R²")} if bars else {}


def shrunk_ranking_figure(predictors: Sequence[ShrunkPredictor], labels: Labels) -> Figures:
    bars = [
        Bar(labels(p.name), p.standardized_effect, fixed(p.standardized_effect), p.selected)
        for p in predictors
    ]
    return {RANKING: partial(_chart, bars, "Standardised effect")}


def _chart(bars: Sequence[Bar], measure: str) -> Figure:
    shown = bars[:MOST_BARS]
    measure += f" (the first {len(shown)} of {len(bars):,})" * (len(bars) > len(shown))
    left = 0.3 + 0.075 * min(max(len(bar.name) for bar in shown), LONGEST)
    figure, axes = canvas(measure, "", 0.55 + 0.26 * len(shown), left, 0.3, WIDTH)
    lengths = [max(bar.length, 0) for bar in shown]
    longest = max(lengths) or 1
    axes.barh(range(len(shown)), lengths, 0.62, color=[ACCENT if bar.stands_out else MUTED for bar in shown])
    for row, (bar, length) in enumerate(zip(shown, lengths)):
        axes.text(length + 0.02 * longest, row, bar.text, va="center", color=MUTED, **TEXT)
    name_ticks(axes.yaxis, [bar.name for bar in shown], LONGEST, color=INK)
    axes.grid(False)
    axes.set(xticks=[], xlim=(0, 1.6 * longest), ylim=(len(shown) - 0.5, -0.5))
    return figure
