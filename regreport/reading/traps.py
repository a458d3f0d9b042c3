"""Values that read as numbers but are not measurements. Fitting them gives nonsense, so we stop and ask."""

import re
import shlex
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.engine.chunks import Typed
from regreport.engine.stream import Stream
from regreport.engine.summaries import Moments, Span
from regreport.errors import RegreportError, flag, listing
from regreport.sources.opening import totals_error
from regreport.spelling.labels import spell
from regreport.spelling.numerals import EXACT_INTEGERS
from regreport.tolerances import ZERO_DIMENSION

Ranges = Mapping[str, tuple[float, float]]

_CODE = re.compile(r"-?(9{2,}(\.9+)?|9+[78]|8{3,}|7{3,})|-(1|[789]|77|88|9\.9+|[1-9]00+)")


class Suspect(NamedTuple):
    name: str
    code: float
    rows: int
    low: float  # of the column's other values
    high: float


def refuse_missing_codes(stream: Stream, ranges: Ranges, pilot: Typed, keep: Collection[str]) -> None:
    found = _far_codes(stream, ranges, pilot, keep) + _nines(stream, ranges, pilot, keep)
    messages = []
    for code in dict.fromkeys(suspect.code for suspect in found):
        first, *others = alike = [suspect for suspect in found if suspect.code == code]
        names, value = [suspect.name for suspect in alike], spell(code)
        way_out = flag("na", value)
        if any(low <= code <= high for name, (low, high) in ranges.items() if name not in names):
            codes = [f"{name}={value}" for name in names]  # elsewhere it may be a real value
            typed = shlex.join(word for each in codes for word in ("--na", each))
            way_out = f"`{typed}` (in Python, `na={codes!r}`)"
        also = f" The same goes for {listing(names[1:], most=50)}." if others else ""
        messages.append(
            f"Column `{first.name}` has {code:g} in {first.rows:,} rows, far outside its other values "
            f"({first.low:g} to {first.high:g}), so it looks like a code for a missing value.{also} "
            f"If it is, pass {way_out}; if it is a real value, pass `--keep {value}`."
        )
    if messages:
        raise RegreportError("\n".join(messages))


def _nines(stream: Stream, ranges: Ranges, pilot: Typed, keep: Collection[str]) -> list[Suspect]:
    """A 9 beyond a scale that uses each of its points, such as 1 to 5."""
    names = [
        name
        for name, (low, high) in ranges.items()
        if low in (0, 1) and high == 9 and "9" not in keep and not _points(pilot.columns[name])[10]
    ]
    if not names:
        return []
    found = []
    for name, counts in zip(
        names, stream.fold(lambda chunk: tuple(_points(chunk.columns[n]) for n in names))
    ):
        used = np.flatnonzero(counts[:8])
        low, high = used[0], used[-1]
        is_scale = not counts[10] and len(used) == high - low + 1 > 1
        # The thin tail of a count can skip 8 by chance. Beyond a short scale, 8 is one more code.
        if is_scale and (high <= 5 or (high == 7 and not counts[8] and min(counts[7], counts[9]) >= 5)):
            found.append(Suspect(name, 9, int(counts[9]), low, high))
    return sorted(found, key=lambda suspect: -suspect.rows) if sum(s.rows for s in found) >= 2 else []


def _points(values: Floats) -> Ints:
    """How many are 0, 1, ... 9, and then how many are fractions."""
    known = values[~np.isnan(values)]
    return np.bincount(np.where(known == np.floor(known), known, 10).astype(int), minlength=11)


def _far_codes(stream: Stream, ranges: Ranges, pilot: Typed, keep: Collection[str]) -> list[Suspect]:
    """A round value at one end of a column, repeated, and far from everything else."""
    suspects = [
        (name, value)
        for name, (low, high) in ranges.items()
        for value in (min(low, 0), max(high, 0))
        if _CODE.fullmatch(spell(value)) and spell(value) not in keep
    ]
    if not suspects:
        return []

    def around(chunk: Typed) -> tuple[tuple[int, Span, Moments], ...]:
        found = []
        for name, code in suspects:
            values = chunk.columns[name]
            rest = values[np.abs(values - code) > (2 if abs(code) > 90 else 0)]  # 97 and 98 go with 99
            found.append((int((values == code).sum()), Span.of(rest), Moments.of(rest)))
        return tuple(found)

    codes = []
    for (name, code), (count, rest, moments) in zip(suspects, stream.fold(around)):
        gap = max(rest.low - code, code - rest.high)
        far = gap > max(3 * moments.sd, (rest.high - rest.low) / 2) > 0
        varied = len(np.unique(pilot.columns[name])) > 20
        impossible = code <= -9 and rest.low >= 0 and varied and gap > moments.sd / 4
        if count >= 2 and (far or impossible):
            codes.append(Suspect(name, code, count, rest.low, rest.high))
    return codes


def refuse_totals(stream: Stream, ranges: Ranges, last: Typed, keep: Collection[str]) -> None:
    """A last row that is the sum of the rows above, in two columns or more."""
    names = [
        name
        for name, (low, high) in ranges.items()
        if 0 < last.columns[name][0] == high > low + ZERO_DIMENSION
    ]
    if len(names) < 2 or "total" in keep:
        return
    position = int(last.positions[0])

    def above(chunk: Typed) -> tuple[np.typing.NDArray[np.float64], Span]:
        values = np.array([chunk.columns[name][chunk.positions != position] for name in names])
        return np.nansum(values, axis=1), Span.of(values)

    sums, span = stream.fold(above)
    totals = np.array([last.columns[name][0] for name in names])
    if ((np.abs(sums - totals) < 1e-3 * totals) & (span.high < 0.8 * totals)).sum() >= 2:
        raise totals_error([position], "the sum of the rows above it", "total")


def refuse_rounded_labels(ranges: Ranges) -> None:
    for name, (low, high) in ranges.items():
        if max(-low, high) >= EXACT_INTEGERS:
            raise RegreportError(
                f"Column `{name}` has too many digits to tell its values apart as numbers. "
                f"Pass {flag('categorical', name)}."
            )
