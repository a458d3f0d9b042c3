"""Numbers and names as a reader sees them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence, Sized
from typing import Any, TypeVar

from regreport.errors import listing
from regreport.results.conclusions import Row

MISSING = "–"
_UNPRINTABLE = dict.fromkeys([*range(32), *range(127, 160), 0xFFFE, 0xFFFF], " ")
Word = TypeVar("Word")


def number(value: Any, digits: int = 3) -> str:
    """At least `digits` significant digits, with digit groups, and an exponent only at the extremes."""
    if value is None or math.isnan(value):
        return MISSING
    if math.isinf(value):
        text = "∞" if value > 0 else "-∞"
    elif value == 0:
        text = "0"
    elif 1e-5 <= abs(value) < 1e12:
        magnitude = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
        text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}"
    else:
        text = f"{value:.{digits - 1}e}".replace("e+", "e").replace("e-0", "e-")
    return text.replace("-", "−")


def interval(low: float, high: float, unit: str = "", digits: int = 3) -> str:
    """Both ends, with enough digits to tell them apart."""
    if not low <= high:
        return MISSING
    narrowness = max(abs(low), abs(high)) / (high - low) if 0 < high - low < math.inf else 1
    digits = min(max(digits, 2 + int(math.log10(narrowness))), 12)
    first = "" if unit.startswith(" ") else unit  # a word is said once, and a sign twice
    return f"{number(low, digits)}{first} to {number(high, digits)}{unit}"


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def short(text: str) -> str:
    """A value from the data, with a long decimal tail rounded off."""
    try:
        rounded = number(float(text), 4)
        rounded = rounded.replace(",", "") if abs(float(text)) < 1e4 else rounded  # it may be a year
    except ValueError:
        return text
    return rounded if "." in text and len(text) > len(rounded) else re.sub("^-", "−", text)


def fixed(value: float, places: int = 3) -> str:
    return (
        number(value) if not abs(value) < 1e6 else f"{round(value, places) + 0:,.{places}f}".replace("-", "−")
    )


def p_value(value: float) -> str:
    return MISSING if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def p_clause(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def percent(share: float) -> str:
    """A share, never rounded to none or all unless it is."""
    if math.isnan(share):
        return MISSING
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.{int(0 < abs(share) < 0.0995 or 0.99 < share < 1)}%}".replace("-", "−")


def yes_or_no(truth: bool) -> str:
    return "yes" if truth else "no"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def agree(subjects: Sized, one: Word, several: Word) -> Word:
    return one if len(subjects) == 1 else several


def csv_line(texts: Iterable[str]) -> str:
    """Names between commas, quoted where they hold one."""
    csv.writer(line := io.StringIO(), lineterminator="").writerow(texts)
    return line.getvalue()


def name(text: str) -> str:
    """Backticks mark a name in a sentence, and each output shows them its own way."""
    return f"`{text.replace('`', '')}`"


def names(texts: Iterable[str], most: int = 5) -> str:
    return listing(texts, most, mark="", spell=name)


def rows(named: Sequence[Row]) -> str:
    return f"{agree(named, 'row', 'rows')} {listing((row.label for row in named), 6, mark='')}"


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey and XML refuses."""
    return text.translate(_UNPRINTABLE)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
