"""How each column was read, what its gaps cost, and which are no use as predictors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from regreport.engine.stream import Stream
from regreport.reading import screening
from regreport.reading.profile import Profile, complete_rows, profile
from regreport.reading.readings import Reading


@dataclass(frozen=True)
class ColumnAccount:
    reading: Reading
    missing: int
    costs: int  # rows dropped for this column alone
    low: float
    high: float


@dataclass(frozen=True)
class Account:
    name: str | None  # of the file
    total: int
    columns: Mapping[str, ColumnAccount]
    set_aside: Mapping[str, str]  # column: reason
    notes: Sequence[str]
    keeps_rows: bool = False  # whose predictors have blanks
    avoidable: int = 0  # rows that were dropped for such blanks alone
    singletons: int = 0  # rows that were alone in an absorbed level, and are no part of the total


def account_columns(readings: Mapping[str, Reading], found: Profile) -> dict[str, ColumnAccount]:
    facts = zip(
        found.missing.tolist(), found.alone.tolist(), found.span.low.tolist(), found.span.high.tolist()
    )
    return {name: ColumnAccount(reading, *fact) for (name, reading), fact in zip(readings.items(), facts)}


def only_complete(stream: Stream, columns: Mapping[str, ColumnAccount], weights: str | None) -> Stream:
    gappy = [name for name, column in columns.items() if column.missing]
    return stream.then(partial(complete_rows, gappy, weights)) if gappy else stream


def find_unusable(
    typed: Stream,
    found: Profile,
    columns: Mapping[str, ColumnAccount],
    optional: Collection[str],
    times: Sequence[str],
    weights: str | None,
) -> dict[str, str]:
    """The reason for each. The only column among `times` is kept, though it may count the rows."""
    candidates = {name: columns[name] for name in optional if name in columns}
    missing, total = {name: column.missing for name, column in candidates.items()}, found.total
    # Rows without a response do not count, as a question may have been put to only those with one.
    rest = only_complete(typed, {name: c for name, c in columns.items() if name not in candidates}, weights)
    if rest is not typed and any(missing.values()) and (own := rest.fold(partial(profile, [*missing], None))):
        missing, total = dict(zip(missing, own.missing.tolist())), own.total
    reasons = {
        name: screening.uninformative(missing[name] / total, column.low, column.high)
        for name, column in candidates.items()
    }
    if not any(reasons.values()) and len(candidates) > 1 and found.complete:
        first = found.pilot.rows.columns
        reasons = {
            name: screening.numbering(
                name, first[name], column.low, column.high, found.total - column.missing
            )
            for name, column in candidates.items()
            if column.reading.kind == "number" and times != [name]
        }
    return {name: reason for name, reason in reasons.items() if reason}
