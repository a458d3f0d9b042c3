"""One effect in every segment."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from regreport.report.document import Figures
from regreport.report.figures.canvas import ACCENT, INK, MUTED, canvas
from regreport.report.formats import clipped, short
from regreport.report.words.amounts import headline
from regreport.results.segments import Difference, Segmented

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FIGURES = 12
MOST_NAMED = 30  # segments; of more, only the one that stands out is named
IN_OWN_ORDER = 12  # more segments are sorted by their effect


def segment_figures(found: Segmented) -> Figures:
    tested = [difference for difference in found.differences if difference.robust_p_value >= 0]
    return {f"segments:{d.name}": partial(side_by_side, found, d) for d in tested[:MOST_FIGURES]}


def side_by_side(found: Segmented, difference: Difference) -> Figure:
    scale, effects = found.setting.scale, found.clearest(difference.name).effects
    known = [(segment, headline(found.setting, e)) for segment, e in effects.items() if e.is_known][::-1]
    if len(known) > IN_OWN_ORDER:
        known.sort(key=lambda pair: pair[1].value)
    is_crowded = len(known) > MOST_NAMED
    named = {
        row: short(s) for row, (s, _) in enumerate(known) if not is_crowded or s == difference.stands_out
    }
    left = 0.3 + 0.072 * min(max(map(len, named.values()), default=0), 20)
    label = f"{'Percent change' if scale.in_percent else 'Change'} in {clipped(scale.subject, 18)}"
    label = "Change in percentage points" if scale.in_points else label
    figure, axes = canvas(label, "", max(2.2, 0.7 + 0.17 * min(len(known), MOST_NAMED)), left)
    axes.axvline(0, color=MUTED, linewidth=1)
    values, lows, highs = np.array([[amount.value, amount.low, amount.high] for _, amount in known]).T
    colour = ACCENT if difference.differs else MUTED
    axes.hlines(range(len(known)), lows, highs, color=colour, linewidth=0.8 if is_crowded else 1.5)
    axes.plot(values, range(len(known)), "o", markersize=3 if is_crowded else 5, color=colour)
    axes.set_yticks(list(named), [clipped(text, 20) for text in named.values()], parse_math=False, color=INK)
    axes.set_ylim(-0.6, len(known) - 0.4)
    room = 1.5 * np.nanmedian(highs - lows)  # one huge interval runs off the edge
    axes.set_xlim(*np.clip(axes.get_xlim(), min(values.min(), 0) - room, max(values.max(), 0) + room))
    return figure
