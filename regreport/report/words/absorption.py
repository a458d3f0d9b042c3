"""Absorbed effects, in words."""

from collections.abc import Iterator

from regreport.errors import listing
from regreport.report.formats import agree, count, name, names
from regreport.results.absorption import Absorption
from regreport.results.conclusions import Conclusions


def what_was_absorbed(found: Conclusions) -> Iterator[str]:
    if not (absorption := found.absorption):
        return
    each = listing((f"{name(f)} ({count(n, 'level')})" for f, n in absorption.levels.items()), mark="")
    yield (
        f"The differences by {each} are absorbed, so effects and their shares are of the variation that "
        "is left."
    )
    if lone := absorption.singletons:
        yield f"{count(lone, 'row')} alone in a level {'was' if lone == 1 else 'were'} left out."


def swallowed_by(absorption: Absorption, variables: list[str]) -> str:
    return (
        f"{names(variables, 4)} {agree(variables, 'is', 'are')} absorbed by the effects of "
        f"{names(absorption.levels)}"
    )
