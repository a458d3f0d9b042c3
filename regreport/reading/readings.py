"""How one column is read: the rule that turns its raw values into numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from regreport.arrays import Bools, Floats, Ints
from regreport.engine.chunks import Chunk, Typed
from regreport.engine.stream import RowError
from regreport.errors import flag, sentence_case, suggestion
from regreport.reading.twins import is_code
from regreport.sources.raw import Raw, Text, to_text
from regreport.spelling import dates, numerals
from regreport.spelling.labels import fold, spell
from regreport.spelling.names import tidy

Kind = Literal["number", "category", "date"]

TICK_LEVELS = ("no", "yes")


@dataclass(frozen=True)
class Reading:
    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    decimal: str = "."
    date_order: str | None = None  # only where the column itself showed one
    percent: bool = False  # written with % signs, so 45% is 45
    missing: tuple[str, ...] = ()  # codes that the user declared missing
    notes: tuple[str, ...] = ()
    declared: bool = False  # the source itself calls it a category
    lenient: bool = False  # an unreadable value is missing: for columns that the model does not use
    ordered: bool = False  # a rating scale: its levels are in order or, as a number, it has `places`
    places: tuple[tuple[str, float], ...] = ()  # each answer's folded wording, and its place on the scale
    tick: str | None = None  # what a tick box holds when it is ticked; a blank is then "no"
    unit: str = ""  # written after each number
    none_with: str | None = None  # the amount that is zero where a blank here means "none"

    def convert(self, raw: Raw, positions: Ints) -> Floats:
        if self.kind == "category":
            raw = to_text(raw)
        if isinstance(raw, Text):
            return self._from_text(raw, positions)
        if raw.dtype.kind == "M":
            return dates.to_days(raw)
        values = np.where(np.isin(raw, self._missing_numbers), np.nan, raw) if self.missing else raw
        if self.kind != "date":
            return values
        days = dates.from_compact(values)
        if not self.lenient and (stray := np.isnan(days) & ~np.isnan(values)).any():
            raise self._stray(spell(values[stray.argmax()]), int(positions[stray.argmax()]))
        return days

    def spell(self, value: float) -> str:
        """A typed value as the user would write it."""
        if self.kind == "category":
            return self.levels[int(value)]
        return dates.spell_days(value) if self.kind == "date" else spell(value)

    def is_blank(self, label: str) -> bool:
        blanks = numerals.MISSING if self.ordered else numerals.NEVER_LEVELS
        return label.casefold() in blanks or (self.ordered and fold(label) in blanks) or label in self.missing

    def strays(self, labels: Sequence[str]) -> list[str]:
        """Those of these labels that can be read neither as a value nor as missing."""
        values, blank = self._interpret(Text(np.zeros(0, int), pa.array(labels, pa.string())))
        return list(compress(labels, np.isnan(values) & ~blank))

    @cached_property
    def codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _folded_codes(self) -> dict[str, float]:
        """For other spellings of a word. Twins that were kept apart must be spelt exactly."""
        if self.tick:
            return {"no": 0, "false": 0, "0": 0, "yes": 1, "true": 1, "1": 1, fold(self.tick): 1}
        codes: dict[str, float] = {}
        for code, level in enumerate(self.levels):
            codes[fold(level)] = np.nan if fold(level) in codes or is_code(level) else code
        return codes

    def _code(self, label: str) -> float:
        return self.codes[label] if label in self.codes else self._folded_codes.get(fold(label), np.nan)

    @cached_property
    def _missing_numbers(self) -> Floats:
        codes = pa.array(self.missing, pa.string())
        return np.fmin(numerals.parse(codes, "."), numerals.parse(codes, ","))

    def _from_text(self, text: Text, positions: Ints) -> Floats:
        values, blank = self._interpret(text)
        unreadable = np.isnan(values) & ~blank
        if unreadable.any() and not self.lenient and (rows := text.spread(unreadable, False)).any():
            row = int(rows.argmax())
            raise self._stray(tidy(text.labels[text.codes[row]].as_py()), int(positions[row]))
        gap = 0.0 if self.tick else np.nan
        return text.spread(np.where(blank, gap, values), gap)

    def _interpret(self, text: Text) -> tuple[Floats, Bools]:
        """Each label's value, and whether it means missing."""
        if self.kind == "category":
            labels = [tidy(label) for label in text.labels.to_pylist()]
            codes = np.array([self._code(label) for label in labels], float)
            return codes, np.array([self.is_blank(label) for label in labels], bool)
        blank = numerals.is_missing(text.labels)
        if self.kind == "date":
            values = dates.parse(text.labels, self.date_order)
        elif self.places:
            labels, places = list(map(tidy, text.labels.to_pylist())), dict(self.places)
            values = np.array([places.get(fold(label), np.nan) for label in labels], float)
            values = np.where(np.isnan(values), numerals.parse(text.labels, "."), values)
            blank = np.array([self.is_blank(label) for label in labels], bool)
        elif text.values is not None:  # the code counts, even if its label is `None`
            values = text.values
            blank = np.array([fold(label) in numerals.NO_ANSWERS for label in text.labels.to_pylist()], bool)
        else:
            values = numerals.parse(without_unit(text.labels, self.unit), self.decimal)
        if self.missing:
            declared = np.array([tidy(label) in self.missing for label in text.labels.to_pylist()], bool)
            blank = blank | declared | np.isin(values, self._missing_numbers)
        return values, blank

    def _stray(self, value: str, position: int) -> RowError:
        if self.kind == "category":
            return unseen_level(self.name, value, self.levels, position)
        if self.places:
            return unseen_level(self.name, value, [answer for answer, _ in self.places], position)
        holds = f"Column `{self.name}` is read as {self.kind}s, but has `{value[:60]}`"
        ways_out = (
            f"correct it, call it missing with {flag('na', value[:60])}, or read the column as "
            f"categories with {flag('categorical', self.name)}."
        )
        if position == 0 and not value[:1].isdigit():
            units = f"If that is a row of units, leave it out with {flag('exclude_rows', 1)}"
            return RowError(position, holds, f". {units}; otherwise {ways_out}")
        return RowError(position, holds, f". {sentence_case(ways_out)}")


def without_unit(labels: Any, unit: str) -> Any:
    if not unit:
        return labels
    split = ((label, *numerals.split_unit(tidy(label))) for label in labels.to_pylist())
    return pa.array([n if numerals.same_unit(own, unit) else label for label, n, own in split], pa.string())


def unseen_level(name: str, value: str, levels: Sequence[str], position: int) -> RowError:
    way_out = f"To leave such rows without a prediction, pass {flag('na', f'{name}={value}')}."
    if value.casefold() in numerals.MAYBE_LEVELS:
        way_out = f"If it means missing, pass {flag('na', value)}."
    after = f", a level that the model has never seen. {suggestion(value, levels)} {way_out}"
    return RowError(position, f"Column `{name}` has `{value}`", after)


def convert(readings: Mapping[str, Reading], chunk: Chunk[Any]) -> Typed:
    typed = {
        name: reading.convert(chunk.columns[name], chunk.positions) for name, reading in readings.items()
    }
    return Chunk(chunk.positions, typed)


def widen(chunk: Typed, names: Iterable[str] | None = None) -> Typed:
    """Integers and single precision become doubles only here, a chunk at a time, to spare a copy."""
    wide = {
        name: np.asarray(chunk.columns[name], float) for name in (chunk.columns if names is None else names)
    }
    return Chunk(chunk.positions, {**chunk.columns, **wide})
