"""Matching the names that a user types to the names in a table."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from regreport.errors import RegreportError, listing, suggestion


def tidy(text: object) -> str:
    """Text without stray spaces, and with its accents composed."""
    return unicodedata.normalize("NFC", " ".join(str(text).replace("\ufeff", "").split()))


class Names:
    """A table's column names. An exact match wins; failing that, letter case is ignored."""

    def __init__(self, header: Iterable[object], index: Iterable[str] = ()) -> None:
        """The names of a frame's `index` come last. They can be asked for, but are none of its `columns`."""
        self.columns = [tidy(name) or f"Unnamed: {place}" for place, name in enumerate(header)]
        self.all = [*self.columns, *index]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(self.all):
            self._places[name.casefold()].append(place)

    def __contains__(self, name: str) -> bool:
        return tidy(name).casefold() in self._places

    def place(self, name: str, where: str = "the data") -> int:
        name = tidy(name)
        alike = self._places.get(name.casefold(), [])
        places = [place for place in alike if self.all[place] == name] or alike
        if not places:
            raise RegreportError(f"Column `{name}` is not in {where}. {suggestion(name, self.all)}")
        if len(places) > 1:
            numbers = listing((place + 1 for place in places), mark="")
            raise RegreportError(f"`{name}` is a duplicate name, shared by columns {numbers}. Rename one.")
        return places[0]
