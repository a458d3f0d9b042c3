"""Deciding what each column is, once, from all its rows, whatever the source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from regreport.arrays import Floats
from regreport.engine.chunks import Chunk
from regreport.errors import RegreportError, flag, listing
from regreport.options import Options
from regreport.reading.readings import Reading
from regreport.sources.raw import Raw, Text, to_text
from regreport.sources.reader import Reader
from regreport.spelling import dates, numerals
from regreport.spelling.labels import spell
from regreport.spelling.names import tidy

# What the model needs of a column. A "label" only tells rows apart, so numbers and text both serve.
Role = Literal["any", "number", "date", "category", "label"]

MOST_LEVELS = 5_000
MOST_LABELS = 5_000_000
FEW = 12  # distinct numbers: no more than this among words is a scale such as 1, 2, 3, 4+


@dataclass(frozen=True)
class Tally:
    """What a column holds: rows that are numbers or dates already, and the count of each label."""

    numbers: int
    dates: int
    labels: dict[str, int]
    limit: int  # labels are counted only up to here
    declared: bool = False
    coded: bool = False

    @classmethod
    def of(cls, raw: Raw, role: Role) -> "Tally":
        limit = MOST_LABELS if role in ("label", "category") else 4 * MOST_LEVELS
        if role == "category":
            raw = to_text(raw)
        if not isinstance(raw, Text):
            if raw.dtype.kind == "M" or (role != "label" and dates.are_compact(raw)):
                return cls(0, len(raw), {}, limit)
            return cls(int(np.count_nonzero(~np.isnan(raw))) if np.isnan(raw[0]) else len(raw), 0, {}, limit)
        counts = np.bincount(raw.codes + 1, minlength=len(raw.labels) + 1)[1:]
        listed = np.flatnonzero((counts > 0) | raw.declared)[:limit]
        labels = dict(zip(raw.labels.take(listed).to_pylist(), counts[listed].tolist()))
        return cls(0, 0, labels, limit, raw.declared, raw.values is not None)

    def __add__(self, other: "Tally") -> "Tally":
        labels = Counter(self.labels)
        labels.update(other.labels)
        numbers, days = self.numbers + other.numbers, self.dates + other.dates
        kept = dict(islice(labels.items(), self.limit))
        return Tally(numbers, days, kept, self.limit, self.declared or other.declared, self.coded)


def tally(roles: Mapping[str, Role], chunk: Chunk[Any]) -> dict[str, Tally]:
    return {name: Tally.of(chunk.columns[name], role) for name, role in roles.items()}


def decide(name: str, role: Role, found: Tally, table: Reader, options: Options) -> Reading:
    """A reading for the column. A value that does not fit it is refused later, with its row."""
    reading = Reading(name, missing=declared_missing(name, options))
    if not found.labels:
        return replace(reading, kind="date" if found.dates > found.numbers or role == "date" else "number")
    counts: Counter[str] = Counter()
    for label, count in found.labels.items():
        if count and not reading.is_blank(label := tidy(label)):
            counts[label] += count
    if role == "number" and found.coded:
        return replace(reading, notes=("read as the codes behind its value labels",))
    if role == "category" or (found.declared and role not in ("number", "date")):
        return _category(reading, list(counts), declared=found.declared)

    words = [label for label in counts if label.casefold() not in numerals.MAYBE_LEVELS]
    labels = pa.array(words, pa.string())
    rows = np.array([counts[word] for word in words], int)
    if role == "date" or found.dates or 2 * rows[dates.look_like_dates(labels)].sum() > rows.sum():
        order, days = _date_order(name, labels, options)
        if role == "date" or found.dates or 2 * rows[~np.isnan(days)].sum() > rows.sum():
            _refuse_unclear_century(name, labels, days)
            return replace(reading, kind="date", date_order=order)

    readable = [~np.isnan(numerals.parse(labels, mark)) for mark in ".,"]
    numeric = readable[0] | readable[1]
    if (
        role == "number"
        and words
        and not found.numbers
        and not (numeric | numerals.looks_like_quantity(labels)).any()
    ):
        is_number = False  # whoever needs numbers can say best why text will not do
    elif role == "number" or found.numbers:
        is_number = True
    elif numeric.all() and words:
        # Digits that a typed source holds as text were most likely made text to be categories.
        is_number = not (table.typed and len(words) <= FEW and all(map(str.isdigit, words)))
    else:
        many = (numeric | numerals.looks_like_quantity(labels)).sum() > max(FEW, len(words) / 2)
        is_number = not counts or (role != "label" and (many or rows[~numeric].sum() < 0.05 * rows.sum()))
    if not is_number:
        return _category(reading, list(counts), declared=False)
    mark = _decimal_mark(name, labels, table, options)
    percent = _is_percent(name, labels.filter(numeric), found)
    remarks = {
        "decimal comma": mark == "," and any("," in word for word in words),
        "in percentage points": percent,
    }
    return replace(reading, decimal=mark, percent=percent, notes=tuple(compress(remarks, remarks.values())))


def _is_percent(name: str, numbers: Any, found: Tally) -> bool:
    """Signs are dropped, which is safe only while they all agree."""
    numbers = numbers.filter(numerals.parse(numbers, ".") != 0)
    examples = dict(zip(numerals.signs(numbers), numbers.to_pylist()))
    if found.numbers:
        examples.setdefault("", "plain numbers")
    if len(examples.keys() - {""}) > 1 or ("%" in examples and "" in examples):
        raise RegreportError(
            f"Column `{name}` mixes units, as in {listing(examples.values())}. Use one throughout."
        )
    return "%" in examples


def refuse_twin_levels(reading: Reading, options: Options) -> None:
    """Such as `South` and `SOUTH`, `South.` or the same in full-width letters."""
    spellings: dict[str, list[str]] = {}
    for level in reading.levels:
        bare = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
        spellings.setdefault(bare, []).append(level)
    for twins in spellings.values():
        if len(twins) > 1 and not set(twins) & set(options.keep):
            raise RegreportError(
                f"Column `{reading.name}` has levels that differ only in letter case, width or a full stop: "
                f"{listing(twins)}. Spell them alike or, if they really differ, "
                f"pass {flag('keep', twins[0])}."
            )


def declared_missing(name: str, options: Options) -> tuple[str, ...]:
    pairs = (code.rpartition("=") for code in options.na)
    return tuple(
        tidy(value) for column, _, value in pairs if tidy(column).casefold() in ("", name.casefold())
    )


def _category(reading: Reading, levels: list[str], declared: bool) -> Reading:
    if not declared:
        numbers = numerals.parse(pa.array(levels, pa.string()), ".")
        levels = sorted(levels) if np.isnan(numbers).any() else [levels[i] for i in np.argsort(numbers)]
    doubtful = [level for level in levels if level.casefold() in numerals.MAYBE_LEVELS - {"none", "unknown"}]
    notes = [f"`{level}` is a level; if it means missing, pass `--na {level}`" for level in doubtful]
    return replace(reading, kind="category", levels=tuple(levels), declared=declared, notes=tuple(notes))


def _date_order(name: str, labels: Any, options: Options) -> tuple[str | None, Floats]:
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


def _refuse_unclear_century(name: str, labels: Any, days: Floats) -> None:
    """Two digits up to 68 are read as this century, which from 2040 on is more likely wrong than right."""
    for label in labels.filter(days >= dates.YEAR_2040).to_pylist():
        if not re.search(r"\d{4}", label):
            raise RegreportError(
                f"`{label}` in column `{name}` could be in either century. Write years in full."
            )


def _decimal_mark(name: str, labels: Any, table: Reader, options: Options) -> str:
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
