"""The parts of a date, from days since 1970."""

import numpy as np

from regreport.arrays import Floats

PARTS = ("year", "month", "weekday", "hour")
SEASONS = PARTS[1:]  # they come round again, so each is a category when it stands alone
NAMES = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
}
DAY = 86_400  # seconds
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday


def seconds(days: Floats) -> Floats:
    """To the millisecond, as a fraction of a day holds no hour exactly."""
    return np.round(days * DAY, 3)


def months(days: Floats) -> Floats:
    """Whole months since 1970."""
    dates = np.nan_to_num(seconds(days) // DAY).astype(np.int64).astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, dates.astype("datetime64[M]").astype(np.int64))


def part(name: str, days: Floats) -> Floats:
    """January and Monday are 1, and hours run from 0 to 23."""
    if name == "hour":
        return seconds(days) // 3600 % 24
    if name == "weekday":
        return (seconds(days) // DAY + _FIRST_WEEKDAY) % 7 + 1
    return months(days) // 12 + 1970 if name == "year" else months(days) % 12 + 1
