"""Tables of effects, means and pairs, for a report or a terminal."""

import math
from collections.abc import Iterator
from typing import Any

from regreport.report.document import Block, Heading, Paragraph
from regreport.report.formats import MISSING, interval, name, number, p_value, short, signed
from regreport.report.table import Cell, Column, Table, column, words
from regreport.results.details import Extras
from regreport.results.margins import Margins


def margin_blocks(extras: Extras, level: float, headed: bool = True) -> Iterator[Block]:
    """A terminal has no headings, so there each title leads its explanation."""
    for title, explanation, margins, shown in _tables(extras, f"{level * 100:g}% interval"):
        if by := margins.by:
            title += f", by {name(by)}"
            shown = [column(name(by), "within", short, style="words"), *shown]
        table = Table.of(title, margins.rows, shown, layout="narrow")
        if any(cells[-1].text == MISSING for cells in table.rows):
            explanation += " A dash marks what the data cannot tell."
        if headed:
            yield from (Heading(title), Paragraph(explanation, "quiet"))
        else:
            yield Paragraph(f"{title}. {explanation}")
        yield table


def change(title: str, field: str, in_percent: bool) -> Column[Any]:
    return column(title, field, lambda value: signed(value) + "%" * (in_percent and not math.isnan(value)))


def span(title: str, fields: str, in_percent: bool) -> Column[Any]:
    return column(title, fields, lambda low, high: interval(low, high, "%" * in_percent))


def _tables(extras: Extras, covers: str) -> Iterator[tuple[str, str, Margins[Any], list[Column[Any]]]]:
    for effects in extras.effects:
        first = effects.rows[0]
        yield (
            f"Effect of {name(effects.variable)}",
            (
                "The average change in the "
                f"{'chance, in percentage points' if effects.of_chance else 'prediction'}: "
                f"{first.effect_unit}."
            ),
            effects,
            [
                change("Effect", "effect", first.in_percent),
                span(covers, "effect_low effect_high", first.in_percent),
                column("Robust p", "robust_p_value", p_value),
            ],
        )
    for means in extras.means:
        geometric = means.rows[0].geometric
        yield (
            f"Means of each {name(means.variable)}",
            f"The average {'chance' if means.of_chance else 'prediction'} had every row been at that level, "
            "with all else as it is."
            + " The response is logged, so these are geometric means, in its original units."
            * geometric,
            means,
            [
                words(name(means.variable), "level"),
                column("Geometric mean" if geometric else "Mean", "mean", number, 4),
                span(covers, "ci_low ci_high", False),
            ],
        )
    for pairs in extras.pairs:
        in_percent = pairs.rows[0].in_percent
        yield (
            f"Pairs of {name(pairs.variable)}",
            "Intervals and p-values allow for comparing every pair"
            + (f" within each {name(pairs.by)}" if pairs.by else "")
            + ", by Tukey's method.",
            pairs,
            [
                Column(name(pairs.variable), lambda pair: Cell(f"{pair.level} vs {pair.versus}"), "words"),
                change("Difference" + ", in points" * pairs.of_chance, "difference", in_percent),
                span(covers, "ci_low ci_high", in_percent),
                column("Adjusted p", "adjusted_p_value", p_value),
            ],
        )
