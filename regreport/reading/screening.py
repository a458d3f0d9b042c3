"""Which columns `.` leaves out, and which numbers look like category codes."""

import re
from collections.abc import Sequence

import numpy as np

from regreport.arrays import Floats
from regreport.reading.readings import Reading
from regreport.reading.survey import FEW

MOST_LEVELS_UNASKED = 200
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|serial|code|number|nr)$|^id[\W_]|^(index|row|rownames|obs)$|^unnamed: )"
    r"|[a-z]I[dD]$|^[A-Z]{1,2}ID$|\w[\W_](?i:no\.?)$"
)
_CODED = re.compile(
    r"(code|class|type|cat|category|origin|region|group|zone|state|status|store|zip|postal|(\b|_)id)$", re.I
)
# Times in steps of five minutes are more likely slots in a day.
_AMOUNT = re.compile(r"[-+]?[$€£]?\d+[.,]\d+ ?([kKmMB]|bn)|(\d+:)+\d[1-46-9]([.,]\d+)?")


def unusable_text(reading: Reading, present: int) -> str | None:
    """Why a text column is no predictor. `present` counts the rows that have a value."""
    levels = len(reading.levels)
    if levels > max(present / 2, 5):
        wordy = np.mean([level.count(" ") for level in reading.levels[:200]]) >= 3
        return "free text" if wordy else "an identifier: most rows have a value of their own"
    if levels > MOST_LEVELS_UNASKED or levels > max(50, present / 5):
        return f"too many levels: {levels:,}"
    return None


def unread_amount(levels: Sequence[str]) -> str | None:
    """An example, if a category's many levels are really amounts, as in `12.1K` or `4:37`."""
    amounts = [level for level in levels if _AMOUNT.fullmatch(level)]
    return amounts[0] if len(amounts) > max(FEW, len(levels) / 2) else None


def uninformative(missing_share: float, low: float, high: float) -> str | None:
    if missing_share == 1:
        return "empty"
    if missing_share > 0.5:
        return f"mostly empty: {min(missing_share, 0.99):.0%} missing"
    return "constant" if low == high else None


def numbering(name: str, first_values: Floats, low: float, high: float, present: int) -> str | None:
    """Whether a numeric column merely tells rows apart."""
    # Nearly, not exactly: real files repeat or skip the odd row.
    if not _whole(first_values) or len(np.unique(first_values)) < 0.99 * len(first_values):
        return None
    if low in (0, 1) and abs(high - low + 1 - present) <= 0.01 * present:
        return "row numbers"
    return "an identifier: each row has a number of its own" if _IDENTIFIER.search(name) else None


def looks_like_codes(name: str, first_values: Floats, low: float, high: float) -> bool:
    distinct = len(np.unique(first_values))
    if not _whole(first_values) or high - low < 2 or distinct > min(30, len(first_values) / 3):
        return False
    return bool(_CODED.search(name)) or (low == 1 and high == distinct <= 4)


def _whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())
