"""The parts of a date, from days since 1970."""

import numpy as np

from regreport.arrays import Floats
from regreport.spelling.dates import YEARS

PARTS = ("year", "month", "weekday", "hour")
SEASONS = PARTS[1:]  # they come round again, so each is a category when it stands alone
NAMES = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
}
DAY = 86_400  # seconds
NUDGE = 0.02  # of a month or an hour, so that a rounded fraction falls in the one that it starts
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday


def seconds(days: Floats) -> Floats:
    """To the millisecond, as a fraction of a day holds no hour exactly."""
    return np.round(days * DAY, 3)


def months(days: Floats) -> Floats:
    """Whole months since 1970."""
    dates = np.nan_to_num(seconds(days) // DAY).astype(np.int64).astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, dates.astype("datetime64[M]").astype(np.int64))


def month_of_year(years: Floats) -> Floats:
    """Of years with a fraction, as R's series have them: 1949.083 is in February."""
    is_year = (years >= YEARS[0]) & (years <= YEARS[1])
    return np.where(is_year, np.floor(years * 12 + NUDGE) % 12 + 1, np.nan)


def part(name: str, days: Floats) -> Floats:
    """January and Monday are 1, and hours run from 0 to 23."""
    if name == "hour":
        return seconds(days) // 3600 % 24
    if name == "weekday":
        return (seconds(days) // DAY + _FIRST_WEEKDAY) % 7 + 1
    return months(days) // 12 + 1970 if name == "year" else months(days) % 12 + 1
