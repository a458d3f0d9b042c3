"""Numbers as people write them: with either decimal mark, digit groups, currency and percent signs."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Floats

EXACT_INTEGERS = 2**53  # from here on, doubles skip whole numbers

# No text column means these as a level.
NEVER_LEVELS = frozenset(
    {"", "nan", "<na>", "null", "\\n"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# What a respondent picks in place of an answer.
NO_ANSWERS = frozenset(
    phrase.replace("'", apostrophe)
    for phrase in (
        *("don't know", "do not know", "i don't know", "i do not know", "dk", "dk/na", "not sure", "unsure"),
        *("don't know/not sure", "don't know / not sure", "don't know/no opinion", "don't know / no opinion"),
        *(
            "no opinion",
            "can't say",
            "cannot say",
            "can't choose",
            "no answer",
            "not answered",
            "no response",
        ),
        *("refused", "prefer not to say", "prefer not to answer", "rather not say", "decline to answer"),
        *("not applicable", "does not apply", "doesn't apply"),
    )
    for apostrophe in ("'", "’", "")
)
# These are missing among numbers or dates, but can be levels: "NA" is also North America.
MAYBE_LEVELS = NO_ANSWERS.union(
    {"na", "n/a", "n.a.", "n.a", "nat", "none", "nil", "missing", "unknown", "?", "-", "--", "---", "–", "—"}
    | {".", "..", "...", "…"}
)
MISSING = NEVER_LEVELS | MAYBE_LEVELS
_MISSING = pa.array(sorted(MISSING))
_TRUTH = pa.array(["false", "true"])

_SIGNS = r"[\s\p{Zs}]*(?:(?:US|CA|AU|NZ|HK|[RCA])?\p{Sc}|%|USD|EUR|GBP|CHF|JPY)[\s\p{Zs}]*"
_SPACERS = r"\p{Zs}'’"
_PLAIN = r"^\s*[+-]?(\d{1,15}|\d+[.,]\d*|[.,]\d+)([eE][+-]?\d+)?\s*$"  # more digits make an id
# Without a space, only a known unit: `12B` and `3rd` are labels.
_UNIT = re.compile(
    r"(?P<number>[-+−]?[\d.,'’ ]*\d)"
    r"(?: (?P<word>(?:[^\W\d_]|°)[\w°/.]{0,11}(?: (?:ft|m|in)\.?)?)"
    r"|(?P<symbol>[kmcµμ]?[gml][²³]?|mL|lbs?|oz|ft|hp|cc|kWh?|mph|km/h|ms|min|hrs?|yrs?|°[CF]?))"
)


def is_missing(labels: Any) -> Bools:
    return np.asarray(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(labels)), _MISSING))


def parse(labels: Any, decimal: str) -> Floats:
    """Each label's number, or NaN where it is not a number written with this decimal mark."""
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(labels), r"^\p{Sc}\s*-$", "0")  # Excel's zero
    for pattern, replacement in (
        (_SIGNS, ""),
        ("^[−–]", "-"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    group = f"[{'.' if decimal == ',' else ','}{_SPACERS}]"
    western = rf"[1-9]\d{{0,2}}({group}\d{{3}})+"
    indian = rf"[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    number = rf"(\d+|{western}|{indian})([{decimal}]\d*)?|[{decimal}]\d+"
    valid = pc.match_substring_regex(text, rf"(?i)^[+-]?(({number})(e[+-]?\d+)?|inf|infinity)$")
    plain = pc.replace_substring(pc.replace_substring_regex(text, group, ""), decimal, ".")
    truth = pc.index_in(pc.utf8_lower(text), _TRUTH).cast(pa.float64())
    return np.asarray(pc.coalesce(pc.if_else(valid, plain, None).cast(pa.float64()), truth))


def parse_plain(column: Any, decimal: str) -> Floats | None:
    """A whole column of plainly written numbers at the reader's own speed, or `None` for any other."""
    head = column.slice(0, 100).drop_null()
    plain = np.asarray(pc.match_substring_regex(head, _PLAIN))
    if not plain.any() or not (plain.all() or (plain | is_missing(head)).all()):
        return None
    if decimal == ",":
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    for tidied in (False, True):
        if tidied:
            column = pc.utf8_trim_whitespace(column)
            column = pc.if_else(is_missing(column), None, column)
        try:
            return np.asarray(column.cast(pa.float64()))
        except pa.ArrowInvalid:
            continue
    return None


def decimal_votes(labels: Any) -> tuple[int, int]:
    """How many labels make sense only with a decimal point, and only with a decimal comma."""
    point, comma = (~np.isnan(parse(labels, mark)) for mark in ".,")
    in_dollars = np.asarray(pc.match_substring_regex(labels, "^[^R]*[$£]"))  # never written with the comma
    return int((point & (~comma | in_dollars)).sum()), int((comma & ~point).sum())


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The decimal mark that the cells of text agree on, if they show one."""
    marked = [cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)]
    point, comma = decimal_votes(pa.array(marked[:5000], pa.string()))
    return "." if point > 10 * comma else "," if comma > 10 * point else None


def signs(labels: Any) -> list[str]:
    """The currency or percent sign of each label, or an empty string."""
    found = pc.extract_regex(labels, r"(?P<sign>\p{Sc}|%)").flatten()[0]
    return list(found.fill_null("").to_pylist())


def split_unit(label: str) -> tuple[str, str]:
    """`124.3 hp` as `124.3` and `hp`. Any other label has no unit."""
    match = _UNIT.fullmatch(label)
    return (match["number"], match["word"] or match["symbol"]) if match else (label, "")


def same_unit(one: str, other: str) -> bool:
    """`year` and `Years` are, but not `m` and `ms`, nor `mW` and `MW`."""
    stems = {unit.casefold().removesuffix("s") for unit in (one, other)}
    return one == other or (len(stems) == 1 and len(stems.pop()) > 2)


def looks_like_quantity(labels: Any) -> Bools:
    """Numbers with a unit or a bound attached, such as `12 kg` or `<0.5`."""
    if not pc.any(pc.match_substring_regex(labels, r"^[-+<>~≤≥\d.,]")).as_py():  # spares a slow pattern
        return np.zeros(len(labels), bool)
    unit = r"(\s+[\pL°/²³]{1,6}|\s*([kmcµ]?[gml]|lbs?|°[CF]?))"
    return np.asarray(pc.match_substring_regex(labels, rf"^([<>~≤≥]\s*[\d.,]+|[+-]?[\d.,]+{unit})$"))
