"""The part of a formula after `|`, which names the factors to absorb."""

import re
from collections.abc import Callable

from regreport.errors import RegreportError
from regreport.formula.expressions import Expression
from regreport.formula.syntax import NAME, QUOTED, STRING

MOST_FACTORS = 3
_FACTOR = re.compile(rf"{QUOTED}|{NAME}|(?:C|factor|as\.factor)\(\s*(?:{QUOTED}|{NAME})\s*\)")


def split_absorbed(right: str, read: Callable[[str], Expression]) -> tuple[str, tuple[str, ...]]:
    """The predictors' text, and the columns to absorb."""
    predictors, *bars = _split(right, "|")
    if not bars:
        return right, ()
    if len(bars) > 1 or not predictors.strip() or not bars[0].strip():
        raise RegreportError(
            "A formula has one `|`, with predictors before it and the factors to absorb after it, as in "
            "`y ~ x | firm + year`. Put a logical `|` inside `I(...)`."
        )
    parts = [part.strip() for part in _split(bars[0], "+")]
    for part in parts:
        if not _FACTOR.fullmatch(part):
            raise RegreportError(
                f"Cannot absorb `{part[:60]}`. After `|`, join the names of columns with +. To absorb a "
                "combination, compute it as a column; and put a logical `|` inside `I(...)`."
            )
    names = tuple(dict.fromkeys(name for part in parts for name in read(part).columns))
    if not 0 < len(names) <= MOST_FACTORS:
        raise RegreportError(
            f"From 1 to {MOST_FACTORS} columns can be absorbed, not {len(names)}. Write those with the "
            "fewest levels among the predictors, as `C(g)`."
        )
    return predictors, names


def _split(text: str, symbol: str) -> list[str]:
    """At each `symbol` that is outside brackets and quotes."""
    depth, start, parts = 0, 0, []
    for match in re.finditer(rf"{QUOTED}|{STRING}|\S", text):
        depth += (match[0] in ("(", "[", "{")) - (match[0] in (")", "]", "}"))
        if match[0] == symbol and not depth:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]
