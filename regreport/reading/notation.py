"""How a column writes its numbers or dates, judged from all its labels together."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.errors import RegreportError, flag, listing
from regreport.options import Options
from regreport.sources.reader import Reader
from regreport.spelling import dates, numerals
from regreport.spelling.labels import spell

MONTHS, SHORTEST_MONTH = 12, 28


def unit(words: Sequence[str]) -> str:
    """The unit that every value has. Among plain numbers, `500 g` may well be the exception."""
    units = (numerals.split_unit(word)[1] for word in words if word != "0")
    unit = next(units, "")
    return unit if unit and all(numerals.same_unit(unit, other) for other in units) else ""


def is_percent(name: str, numbers: Any, some_plain: bool) -> bool:
    """Signs are dropped, which is safe only while they all agree."""
    numbers = numbers.filter(numerals.parse(numbers, ".") != 0)
    examples = dict(zip(numerals.signs(numbers), numbers.to_pylist()))
    if some_plain:
        examples.setdefault("", "plain numbers")
    if len(examples.keys() - {""}) > 1 or ("%" in examples and "" in examples):
        raise RegreportError(
            f"Column `{name}` mixes units, as in {listing(examples.values())}. Use one throughout."
        )
    return "%" in examples


def decimal_mark(name: str, labels: Any, table: Reader, options: Options) -> str:
    point, comma = numerals.decimal_votes(labels)
    if mark := options.decimal or ("." if point > comma else "," if comma > point else table.decimal):
        return mark
    with_point, with_comma = numerals.parse(labels, "."), numerals.parse(labels, ",")
    for place in np.flatnonzero(np.abs(with_point - with_comma) > 0):
        if "," in (example := labels[place].as_py()) or "€" in example or table.doubts_point:
            raise RegreportError(
                f"`{example}` in column `{name}` is ambiguous: it is {spell(with_point[place])} with "
                f"{flag('decimal', '.')}, and {spell(with_comma[place])} with `--decimal ,`. Pass one."
            )
    return "."


def date_order(name: str, labels: Any, options: Options) -> tuple[str | None, Floats]:
    if options.date_order:
        return options.date_order, dates.parse(labels, options.date_order)
    day_first, month_first = dates.parse(labels, "dmy"), dates.parse(labels, "mdy")
    failures = np.isnan(day_first).sum() - np.isnan(month_first).sum()
    differ = np.abs(day_first - month_first) > 0
    if failures == 0 and differ.any() and "." not in (example := labels[differ.argmax()].as_py())[:6]:
        raise RegreportError(
            f"The dates in column `{name}`, such as `{example}`, could have the day or the month first. "
            f"Pass {flag('date_order', 'dmy')} or `--date-order mdy`."
        )
    return ("mdy", month_first) if failures > 0 else ("dmy" if failures else None, day_first)


def refuse_unclear_years(name: str, labels: Any, days: Floats) -> None:
    """Two digits up to 68 are read as this century, which from 2040 on is more likely wrong than right."""
    for label in labels.filter(days >= dates.YEAR_2040).to_pylist():
        if not re.search(r"\d{4}", label):
            raise RegreportError(
                f"`{label}` in column `{name}` could be in either century. Write years in full."
            )
    if len(labels) < 3 or not re.fullmatch(pattern := r"([A-Za-z]+)-(\d\d)", example := labels[0].as_py()):
        return
    # `Jan-05` is how a spreadsheet shows a month. Days would run on within a month, or fill one.
    months, ends = zip(
        *(match.groups() for word in labels.to_pylist() if (match := re.fullmatch(pattern, word)))
    )
    runs_on = (
        2 * sum(one == other for one, other in pairwise(months)) > len(months) and len(set(ends)) > MONTHS
    )
    if min(ends) >= "01" and max(ends) <= "31" and (runs_on or len(set(ends)) >= SHORTEST_MONTH):
        raise RegreportError(
            f"`{example}` in column `{name}` could end in a day or a year. Write years in full."
        )
