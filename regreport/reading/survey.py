"""Deciding what each column is, once, from all its rows, whatever the source."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from regreport.engine.chunks import Chunk
from regreport.errors import RegreportError, flag, listing
from regreport.options import Options
from regreport.reading import notation
from regreport.reading.readings import TICK_LEVELS, Reading, without_unit
from regreport.reading.twins import respellings, twins
from regreport.sources.raw import Raw, Text, to_text
from regreport.sources.reader import Reader
from regreport.spelling import dates, numerals, scales
from regreport.spelling.labels import fold
from regreport.spelling.names import tidy

# What the model needs of a column. A "label" only tells rows apart, so numbers and text both serve.
# A column that a bare response brought in is "auto": it is read as an analyst would take it.
Role = Literal["any", "auto", "number", "date", "category", "label"]

FIRST_DAYS = "each period as its first day"
MOST_LEVELS = 5_000
MOST_LABELS = 5_000_000
FEW = 12  # distinct numbers: no more than this among words is a scale such as 1, 2, 3, 4+
FEWEST_TICKS = 3  # and as many blanks; fewer are more likely a stray remark, or gaps in a constant


class UnusableColumnError(RegreportError):
    """An "auto" column that is better set aside than guessed at."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"Column `{name}` cannot be used: {reason}.")
        self.reason = reason


@dataclass(frozen=True)
class Tally:
    """What a column holds: rows that are numbers or dates already, and the count of each label."""

    numbers: int
    dates: int
    labels: dict[str, int]
    limit: int  # labels are counted only up to here
    declared: bool = False
    coded: bool = False
    in_order: bool = False
    rows: int = 0  # with the blank ones

    @classmethod
    def of(cls, raw: Raw, role: Role) -> "Tally":
        limit = MOST_LABELS if role in ("label", "category") else 4 * MOST_LEVELS
        if role == "category" or (not isinstance(raw, Text) and _are_labels(raw, role)):
            raw = to_text(raw)
        if not isinstance(raw, Text):
            if raw.dtype.kind == "M" or (role != "label" and dates.are_compact(raw)):
                return cls(0, len(raw), {}, limit, rows=len(raw))
            numbers = int(np.count_nonzero(~np.isnan(raw))) if np.isnan(raw[0]) else len(raw)
            return cls(numbers, 0, {}, limit, rows=len(raw))
        counts = np.bincount(raw.codes + 1, minlength=len(raw.labels) + 1)[1:]
        listed = np.flatnonzero((counts > 0) | raw.declared)[:limit]
        labels = dict(zip(raw.labels.take(listed).to_pylist(), counts[listed].tolist()))
        return cls(0, 0, labels, limit, raw.declared, raw.values is not None, raw.in_order, len(raw.codes))

    def __add__(self, other: "Tally") -> "Tally":
        labels = Counter(self.labels)
        labels.update(other.labels)
        return replace(
            self,
            numbers=self.numbers + other.numbers,
            dates=self.dates + other.dates,
            labels=dict(islice(labels.items(), self.limit)),
            declared=self.declared or other.declared,
            rows=self.rows + other.rows,
        )


def _are_labels(numbers: Any, role: Role) -> bool:
    """Ids too long for a double, or a tick box of ones and blanks."""
    if role == "label" and numbers.dtype.kind in "iu":
        return bool(max(-int(numbers.min()), int(numbers.max())) >= numerals.EXACT_INTEGERS)
    if role not in ("auto", "label") or numbers.dtype.kind != "f":
        return False
    return all(((part == 1) | np.isnan(part)).all() for part in (numbers[:20], numbers)) and 1 in numbers


def tally(roles: Mapping[str, Role], chunk: Chunk[Any]) -> dict[str, Tally]:
    return {name: Tally.of(chunk.columns[name], role) for name, role in roles.items()}


def decide(name: str, role: Role, found: Tally, table: Reader, options: Options) -> Reading:
    """A reading for the column. A value that does not fit it is refused later, with its row."""
    if role == "auto" and name in table.bookkeeping:
        raise UnusableColumnError(name, "the survey tool's own record")
    reading = Reading(name, missing=declared_missing(name, options))
    if not found.labels:
        return replace(reading, kind="date" if found.dates > found.numbers or role == "date" else "number")
    counts: Counter[str] = Counter()
    for label, count in found.labels.items():
        if count and not reading.is_blank(label := tidy(label)):
            counts[label] += count
    if role == "number" and found.coded:
        return replace(reading, notes=("read as the codes behind its value labels",))
    if answers := _answers(reading, role, counts, found, options):
        return answers
    if role == "category" or (found.declared and role not in ("number", "date")):
        return _category(reading, counts, found, options)

    words = [label for label in counts if label.casefold() not in numerals.MAYBE_LEVELS]
    labels = pa.array(words, pa.string())
    rows = np.array([counts[word] for word in words], int)
    if _are_times(labels, role):
        return replace(reading, kind="date", notes=(FIRST_DAYS,))
    if role == "date" or found.dates or 2 * rows[dates.look_like_dates(labels)].sum() > rows.sum():
        order, days = notation.date_order(name, labels, options)
        if role == "date" or found.dates or 2 * rows[~np.isnan(days)].sum() > rows.sum():
            notation.refuse_unclear_years(name, labels, days)
            return _without_strays(replace(reading, kind="date", date_order=order), role, words)

    unit = (
        ""
        if found.numbers or role == "label" or (role == "any" and len(words) <= FEW)
        else notation.unit(words)
    )
    labels = without_unit(labels, unit)
    numeric = ~np.isnan(numerals.parse(labels, ".")) | ~np.isnan(numerals.parse(labels, ","))
    amounts = numeric | numerals.looks_like_quantity(labels)
    if role == "number" or found.numbers:
        # With no number at all, whoever needs numbers can say best why text will not do.
        is_number = bool(found.numbers or numeric.any() or (amounts.any() and len(words) > 2) or not words)
    elif numeric.all() and words:
        is_number = not _are_codes(words, role, table)
    elif role == "auto" and len(words) <= FEW:
        is_number = not counts  # as categories, a few numbers and `rotary` all keep their meaning
    else:
        many = amounts.sum() > max(FEW, len(words) / 2)
        is_number = not counts or (role != "label" and (many or rows[~numeric].sum() < 0.05 * rows.sum()))
    if not is_number:
        return _category(reading, counts, found, options)
    mark = notation.decimal_mark(name, labels, table, options)
    percent = notation.is_percent(name, labels.filter(numeric), bool(found.numbers))
    remarks = {
        "decimal comma": mark == "," and any("," in word for word in words),
        "in percentage points": percent,
        f"in {unit}": bool(unit),
    }
    notes = tuple(compress(remarks, remarks.values()))
    return _without_strays(
        replace(reading, decimal=mark, percent=percent, unit=unit, notes=notes), role, words
    )


def _answers(
    reading: Reading, role: Role, counts: Counter[str], found: Tally, options: Options
) -> Reading | None:
    """The reading of a tick box or a rating scale, if the column is one."""
    if role == "date" or found.dates or (found.numbers and role != "number" and role != "auto"):
        return None
    if len(counts) == 1 and role in ("auto", "label", "category") and not found.numbers:
        (tick, ticked), blank = *counts.items(), found.rows - counts.total()
        declined = sum(count for label, count in found.labels.items() if tidy(label) in reading.missing)
        means_no = fold(tick) in {"no", "n", "false", "0"} or tick.casefold() in numerals.MAYBE_LEVELS
        if min(ticked, blank) >= FEWEST_TICKS and not means_no and not declined:
            note = f"a tick box: `{tick}` is yes, and a blank is no"
            return replace(reading, kind="category", levels=TICK_LEVELS, tick=tick, notes=(note,))
    scale = replace(reading, ordered=True)
    unanswered = sorted(label for label in counts if scale.is_blank(label))
    given = Counter({label: count for label, count in counts.items() if label not in unanswered})
    if set(unanswered) & set(options.keep) or not (places := scales.places(given)):
        return None
    ranked = sorted(given, key=lambda label: (places[fold(label)], -given[label], label))
    if found.numbers and not any(map(str.isdigit, fold(ranked[0]))):
        return None  # numbers among plain words need not be places on their scale
    notes = [f"{listing(unanswered)} as missing"] if unanswered else []
    if role in ("auto", "number"):
        ends = (f"`{label}` is {places[fold(label)]:g}" for label in (ranked[0], ranked[-1]))
        notes.insert(0, f"a rating scale, on which {' and '.join(ends)}")
        return replace(scale, places=tuple(places.items()), notes=tuple(notes))
    category = _category(scale, given, found, options)
    levels = [label for label in ranked if label in category.levels]
    if found.in_order and list(category.levels) != sorted(category.levels):  # its author chose the order
        return replace(category, ordered=True, notes=(*notes, *category.notes))
    return replace(category, levels=tuple(levels), notes=("a rating scale", *notes, *category.notes))


def _are_times(labels: Any, role: Role) -> bool:
    """Periods such as `2024 Q1` are categories, unless an amount is needed or a bare response meets many."""
    is_wanted = role == "number" or (role == "auto" and len(labels) > FEW)
    is_shaped = is_wanted and len(labels) and dates.look_like_periods(labels).all()
    return bool(is_shaped and np.isfinite(dates.parse(labels, None)).all())


def _are_codes(numbers: Sequence[str], role: Role, table: Reader) -> bool:
    if role == "label" and max(map(len, numbers)) >= len(str(numerals.EXACT_INTEGERS)):
        return all(number.removeprefix("-").isdigit() for number in numbers)
    # Digits that a typed source holds as text were most likely made text to be categories.
    return table.typed and len(numbers) <= FEW and all(map(str.isdigit, numbers))


def _without_strays(reading: Reading, role: Role, words: Sequence[str]) -> Reading:
    if role == "auto" and (strays := reading.strays(words)):
        way_out = "mend it, or name it in a formula to see how"
        if len(strays) == 1:
            way_out = f"if that means missing, pass {flag('na', f'{reading.name}={strays[0][:60]}')}"
        odd = listing((stray[:60] for stray in strays), 3)
        raise UnusableColumnError(reading.name, f"{odd} among its {reading.kind}s: {way_out}")
    return reading


def refuse_twin_levels(reading: Reading, options: Options) -> None:
    """Words have been merged by now, but `Aa` and `AA` may really differ."""
    for group in twins(reading.levels):
        if not set(group) & set(options.keep):
            raise RegreportError(
                f"Column `{reading.name}` has levels that differ only in letter case, width or a full stop: "
                f"{listing(group)}. Spell them alike or, if they really differ, "
                f"pass {flag('keep', group[0])}."
            )


def declared_missing(name: str, options: Options) -> tuple[str, ...]:
    pairs = (code.rpartition("=") for code in options.na)
    return tuple(
        tidy(value) for column, _, value in pairs if tidy(column).casefold() in ("", name.casefold())
    )


def _category(reading: Reading, counts: Mapping[str, int], found: Tally, options: Options) -> Reading:
    respelt = respellings(counts, options.keep)
    levels = [level for level in counts if level not in respelt]
    if not found.in_order:
        levels.sort()
        if not np.isnan(numbers := numerals.parse(pa.array(levels, pa.string()), ".")).any():
            levels = [levels[place] for place in np.argsort(numbers, kind="stable")]
    unclear = numerals.MAYBE_LEVELS - numerals.NO_ANSWERS - {"none", "unknown"}
    doubtful = [level for level in levels if level.casefold() in unclear]
    notes = [f"`{level}` is a level; if it means missing, pass `--na {level}`" for level in doubtful]
    if respelt:
        notes.append(
            listing((f"`{rare}` is read as `{usual}`" for rare, usual in respelt.items()), 4, mark="")
        )
    return replace(
        reading, kind="category", levels=tuple(levels), declared=found.declared, notes=tuple(notes)
    )
