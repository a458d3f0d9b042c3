"""Which columns `.` leaves out, which numbers look like category codes, and which names like units."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from regreport.arrays import Floats, are_whole
from regreport.reading.readings import Reading
from regreport.reading.survey import FEW

MOST_LEVELS_UNASKED = 200
IDENTIFIER = "an identifier"
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|serial|code|number|nr)$|^id[\W_]|^(index|row|rownames|obs)$|^unnamed: )"
    r"|[a-z]I[dD]$|^[A-Z]{1,2}ID$|\w[\W_](?i:no\.?)$"
)
_CODED = re.compile(
    r"(code|class|type|cat|category|origin|region|group|zone|state|status|store|zip|postal|(\b|_)id)$", re.I
)
# Times in steps of five minutes are more likely slots in a day.
_AMOUNT = re.compile(r"[-+]?[$€£]?\d+[.,]\d+ ?([kKmMB]|bn)|(\d+:)+\d[1-46-9]([.,]\d+)?")

FEWEST_UNITS = 10  # fewer groups are more likely a factor, and give clustered errors little to go on
FEWEST_EVIDENT = 5  # where a panel or an experiment shows what they are
MOST_RANGES = 40
_UNIT = re.compile(
    "(|sub)id|nr|code|key|unit|cluster|panel|entity|u?subj(ect)?|person|individual|participant|respondent|patient"
    "|child|student|pupil|teacher|worker|employee|customer|client|user|player|rater|mother|twin|pair|couple"
    "|family|household|hh|school|class(room)?|college|firm|company|store|shop|branch|plant|bank|ticker|team"
    "|hospital|clinic|cent(er|re)|site|lab|country|nation|state|province|county|district|region|city|town"
    "|village|municipality|neighbou?rhood|location|zip|farm|plot|block|replicate|batch"
    "|community|tract|precinct|stratum|facility|institution|organi[sz]ation|interviewer"
    "|animal|litter|brood|herd|cage|mouse|rat|dog|pig|cow|chick|bird|tree"
)
_MEASUREMENT = re.compile(
    "dose|dosage|score|age|educ(ation)?|exper(ience)?|tenure|income|salary|price|size|weight|height|length"
    "|distance|depth|speed|years|hours|minutes|pct|percent|rate|temp(erature)?"
)
_NO_UNIT = re.compile(
    "treat(ment)?|trt|arm|condition|variety|band|bin|bracket|decile|percentile|quantile|rank|rating|count|total"
    f"|{_MEASUREMENT.pattern}"
)
_OF_A_UNIT = {"n", "at", "in", "per", "with", "since", "years", "total", "same", "is", "has"}
_OF_A_UNIT |= {"pct", "perc", "percent", "share", "prop", "avg", "mean", "median"}
_RANGE = re.compile(r"[(\[].*\d.*,.*[)\]]|\D{0,3}\d[\d.,]*k? ?(-|–|to) ?\D?\d[\d.,]*\D{0,8}")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`schoolID` and `school_id` both give `school` and `id`."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def names_a_unit(name: str) -> bool:
    """By its last word, so that `firm` and `firm_name` do and `firm_size` and `years_at_firm` do not."""
    said = [word for word in words(name) if word not in ("name", "no", "num", "number")]
    joined = bool(said) and _UNIT.fullmatch(re.sub("^id|(id|code|name|num|no)$", "", said[-1]))
    is_named = said and (_UNIT.fullmatch(said[-1]) or joined or said[0] == "id")
    return bool(is_named) and _OF_A_UNIT.isdisjoint(said[:-1])


def names_an_id(name: str) -> bool:
    return bool(_IDENTIFIER.search(name))


def names_no_unit(name: str) -> bool:
    """Whether it names a treatment, a band or a measurement."""
    said = [word for word in words(name) if word not in ("group", "level", "code", "id", "class")]
    return bool(said and _NO_UNIT.fullmatch(said[-1]))


def are_ranges(name: str, labels: Sequence[str]) -> bool:
    """Whether the labels are bands of an amount, such as `20-24` or `(0.5, 1]`."""
    if len(labels) > MOST_RANGES or names_a_unit(name):
        return False
    return 2 * sum(bool(_RANGE.fullmatch(label)) for label in labels) > len(labels)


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
    if not are_whole(first_values) or len(np.unique(first_values)) < 0.99 * len(first_values):
        return None
    is_amount = name == "x" or any(map(_MEASUREMENT.fullmatch, words(name)))  # R calls row names `X`
    if low in (0, 1) and abs(high - low + 1 - present) <= 0.01 * present and not is_amount:
        return "row numbers"
    # The first rows may be one wave of a panel, whose numbers come round again.
    return IDENTIFIER if names_an_id(name) else None


def looks_like_codes(name: str, first_values: Floats, low: float, high: float) -> bool:
    distinct = len(np.unique(first_values))
    if not are_whole(first_values) or high - low < 2 or distinct > min(30, len(first_values) / 3):
        return False
    return bool(_CODED.search(name)) or (low == 1 and high == distinct <= 4)
