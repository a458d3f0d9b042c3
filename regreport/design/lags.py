"""Earlier values along time, within each unit of a panel. Across a gap in time they are missing."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from regreport.arrays import Floats, Ints, are_whole
from regreport.design.evaluation import Evaluator, State
from regreport.engine.chunks import Typed
from regreport.errors import RegreportError, flag, listing
from regreport.formula import calendar
from regreport.formula.expressions import Lag
from regreport.reading.readings import Reading
from regreport.reading.survey import Role
from regreport.sources.opening import Source
from regreport.sources.raw import Raw, Text
from regreport.spelling import dates

SHORTEST_MONTH = 28  # days
OFF_BEAT = 0.2  # of a period: months written as 1990.08, 1990.17 are an eighth apart at most


@dataclass(frozen=True)
class Clock:
    """What one period is. A saved model keeps it, so that new rows are lagged alike."""

    time: str
    unit: str | None
    na: tuple[str, ...] = ()
    date_order: str | None = None
    counts: str = ""  # "months", "seconds" or "numbers"; empty until the rows have set it
    step: float = 0.0

    @classmethod
    def named_by(cls, source: Source) -> "Clock":
        options = source.options
        times = [options.time] if options.time else _date_columns(source)
        if len(times) != 1:
            several = f" The table has the dates {listing(times)}." if times else ""
            raise RegreportError(
                f"`lag` and `diff` need the column that orders the rows.{several} "
                f"Name it with {flag('time', times[0] if times else 'COLUMN')}."
            )
        units = [name for name in options.cluster if name.casefold() != times[0].casefold()]
        return cls(times[0], units[0] if units else None, options.na)

    @classmethod
    def of(cls, state: State) -> "Clock":
        saved = cls(**state)
        return replace(saved, unit=saved.unit or None, date_order=saved.date_order or None)

    def state(self) -> State:
        return {key: "" if value is None else value for key, value in asdict(self).items()}

    @property
    def roles(self) -> dict[str, Role]:
        unit: dict[str, Role] = {self.unit: "label"} if self.unit else {}
        return unit | {self.time: "number"}

    def set_by(self, rows: Typed, reading: Reading) -> "Clock":
        """A period is the longest step that reaches every time in the table."""
        if reading.kind == "category":
            raise RegreportError(f"The time column `{self.time}` holds text. Lags need numbers or dates.")
        if self.step:
            return self
        times = np.unique(rows.columns[self.time])
        times = times[np.isfinite(times)]
        if len(times) < 2:
            raise RegreportError(f"The time column `{self.time}` does not vary, so there are no lags.")
        counts = "numbers"
        if reading.kind == "date":
            gaps, months = np.diff(times), np.diff(calendar.months(times))
            # Every fourth week is not every month, though a short run of them can look so.
            monthly = gaps.min() >= SHORTEST_MONTH and months.all() and (gaps > SHORTEST_MONTH).any()
            counts = "months" if monthly else "seconds"
        clock = replace(self, counts=counts, date_order=reading.date_order)
        gaps = np.diff(np.unique(clock._ticks(times)))
        whole = are_whole(gaps) and gaps.max() < 2**53
        step = np.gcd.reduce(gaps.astype(np.int64)) if whole else gaps[gaps < 1.5 * gaps.min()].mean()
        return replace(clock, step=float(step))

    def periods(self, times: Floats) -> Ints:
        distinct, places = np.unique(self._ticks(times), return_inverse=True)
        steps = np.diff(distinct, prepend=distinct[:1]) / self.step
        if (np.abs(steps - np.round(steps)) > OFF_BEAT).any() or steps.sum() > 2**53:
            raise RegreportError(
                f"The times in `{self.time}` are not whole periods apart, so a lag has no meaning. "
                "Number the periods in a column, and name that as `time`."
            )
        return np.cumsum(np.round(steps).astype(np.int64))[places]

    def _ticks(self, times: Floats) -> Floats:
        if self.counts == "numbers":
            return times
        return calendar.months(times) if self.counts == "months" else calendar.seconds(times)


def lagged_columns(
    lags: Mapping[str, Lag], clock: Clock, rows: Typed, evaluate: Evaluator, total: int
) -> dict[str, Floats]:
    """Each lag's value at every one of the table's `total` positions."""
    rows = rows[np.flatnonzero(np.isfinite([rows.columns[name] for name in clock.roles]).all(axis=0))]
    periods = clock.periods(rows.columns[clock.time])
    units = rows.columns[clock.unit] if clock.unit else np.zeros(len(rows))
    index = pd.MultiIndex.from_arrays([units, periods])
    if not index.is_unique:
        second = int(index.duplicated().argmax())
        first = int(((units == units[second]) & (periods == periods[second])).argmax())
        way_out = f"If the table is a panel, name its unit with {flag('cluster', 'COLUMN')}."
        raise RegreportError(
            f"Rows {rows.positions[first] + 1} and {rows.positions[second] + 1} have the same "
            f"{listing(clock.roles)}, so a lag is ambiguous. "
            + ("Keep one row for each." if clock.unit else way_out)
        )
    columns, placed = dict(rows.columns), {}
    for name, lag in lags.items():
        if lag.of.operation == "column" and (kind := evaluate.readings[lag.of.value].kind) != "number":
            raise RegreportError(
                f"`{name}` needs numbers, but `{lag.of.name}` is a {kind}. "
                f"Lag a comparison, as in `lag({lag.of.text} == 'value')`."
            )
        earlier = index.get_indexer(pd.MultiIndex.from_arrays([units, periods - lag.periods]))
        values = evaluate.with_gaps(lag.of, columns)
        for _ in range(lag.differences or 1):
            before = np.where(earlier < 0, np.nan, values[earlier])
            with np.errstate(invalid="ignore"):
                undefined = np.isinf(values) & np.isinf(before)
                values = np.where(undefined, np.inf, values - before) if lag.differences else before
        columns[name], placed[name] = values, np.full(total, np.nan)
        placed[name][rows.positions] = values
    return placed


def _date_columns(source: Source) -> list[str]:
    def holds_dates(head: Raw) -> bool:
        if isinstance(head, Text):
            return bool(2 * dates.look_like_dates(head.labels).sum() > len(head.labels))
        return head.dtype.kind == "M"

    names = source.first.names
    dated = [name for name, head in source.first.peek(names.all).items() if holds_dates(head)]
    return [name for name in dated if name in names.columns] or dated
