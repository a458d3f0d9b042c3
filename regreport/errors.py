"""The one exception that bad input raises, and the phrases its messages share."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any


class RegreportError(ValueError):
    """Bad input or usage. The message names the culprit and the way out."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Errors say where they arose."""
    try:
        yield
    except RegreportError as error:
        raise RegreportError(f"In {place}: {error}") from None


def listing(
    items: Iterable[Any],
    most: int = 8,
    mark: str = "`",
    last: str = "and",
    spell: Callable[[Any], str] = format,
) -> str:
    """`a`, `b` and `c`, cut short after `most` items."""
    every = list(items)
    words = [f"{mark}{spell(item)}{mark}" for item in every[:most]]
    if len(every) > most:
        words[-1] = f"{len(every) - most + 1:,} more"
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def near_miss(wanted: str, known: Iterable[str]) -> str:
    """The nearest known name as a question, or nothing if none is near."""
    spellings = {name.casefold(): name for name in known}
    nearest = get_close_matches(wanted.casefold()[:200], spellings, n=1)
    return f"Did you mean `{spellings[nearest[0]]}`?" if nearest else ""


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """The nearest known name as a question, or else the choices."""
    known = list(known)
    return near_miss(wanted, known) or f"Choose from {listing(known, most=20, last='or')}."


def flag(option: str, value: object) -> str:
    """An option as it is typed on the command line and in Python."""
    typed = shlex.quote(",".join(map(str, value)) if isinstance(value, list) else str(value))
    return f"`--{option.replace('_', '-')} {typed}` (in Python, `{option}={value!r}`)"
