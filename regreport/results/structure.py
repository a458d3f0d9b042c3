"""What the rows are: the units that they belong to, and the time along which they lie."""

from dataclasses import dataclass
from typing import Literal

# What a column says of the time. A "count" has steps of unknown length, as `t` and `wave` do.
Part = Literal["date", "year", "quarter", "month", "week", "day", "hour", "count"]
Season = Literal["year", "week", "day"]


@dataclass(frozen=True)
class Time:
    """One column, or several that combine as `year` and `month` do. The coarsest comes first."""

    columns: tuple[str, ...]
    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        """The column of typed rows that tells the periods apart, in order."""
        return " + ".join(self.columns)

    @property
    def scale(self) -> Part:
        """What its numbers count. A date is days since 1970, and a month is a twelfth of its year."""
        return "date" if self.parts[:3] == ("year", "month", "day") else self.parts[0]


@dataclass(frozen=True)
class Structure:
    """A unit or a time may be there without the errors needing it: `clustered` and `serial` say."""

    unit: str | None = None
    units: int | None = None
    time: Time | None = None
    periods: int | None = None
    is_panel: bool = False  # unit and time identify the rows
    seasons: tuple[Season, ...] = ()  # that the span and the spacing could show
    clustered: bool = False  # errors are by `unit`
    also_by: str | None = None  # and by this column too
    serial: bool = False  # errors are Newey-West's, along `time`
    absorbed: tuple[str, ...] = ()
