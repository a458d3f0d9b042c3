"""Values that read as numbers but are not measurements. Fitting them gives nonsense, so we stop and ask."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from regreport.engine.chunks import Typed
from regreport.engine.stream import Stream
from regreport.engine.summaries import Moments, Span
from regreport.errors import RegreportError, flag
from regreport.sources.opening import totals_error
from regreport.spelling.labels import spell
from regreport.tolerances import ZERO_DIMENSION

Ranges = Mapping[str, tuple[float, float]]

_CODE = re.compile(r"-?(9{2,}(\.9+)?|9+[78]|8{3,}|7{3,})|-(1|[789]|77|88|9\.9+|[1-9]00+)")


def refuse_missing_codes(stream: Stream, ranges: Ranges, pilot: Typed, keep: Collection[str]) -> None:
    """A code is a round value at one end of a column, repeated, and far from everything else."""
    suspects = [
        (name, value)
        for name, (low, high) in ranges.items()
        for value in (min(low, 0), max(high, 0))
        if _CODE.fullmatch(spell(value)) and spell(value) not in keep
    ]
    if not suspects:
        return

    def around(chunk: Typed) -> tuple[tuple[int, Span, Moments], ...]:
        found = []
        for name, code in suspects:
            values = chunk.columns[name]
            rest = values[np.abs(values - code) > (2 if abs(code) > 90 else 0)]  # 97 and 98 go with 99
            found.append((int((values == code).sum()), Span.of(rest), Moments.of(rest)))
        return tuple(found)

    for (name, code), (count, rest, moments) in zip(suspects, stream.fold(around)):
        gap = max(rest.low - code, code - rest.high)
        far = gap > max(3 * moments.sd, (rest.high - rest.low) / 2) > 0
        varied = len(np.unique(pilot.columns[name])) > 20
        impossible = code <= -9 and rest.low >= 0 and varied and gap > moments.sd / 4
        if count >= 2 and (far or impossible):
            raise RegreportError(
                f"Column `{name}` has {code:g} in {count:,} rows, far outside its other values "
                f"({rest.low:g} to {rest.high:g}), so it looks like a code for a missing value. If it is, "
                f"pass {flag('na', spell(code))}; if it is a real value, pass `--keep {spell(code)}`."
            )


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
        if max(-low, high) >= 2**53:
            raise RegreportError(
                f"Column `{name}` has too many digits to tell its values apart as numbers. "
                f"Pass {flag('categorical', name)}."
            )
