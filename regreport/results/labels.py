"""What a reader is shown in place of the names of columns, terms and coefficients."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from regreport.results.scale import Scale

_MARKED = re.compile("`([^`]*)`")


@dataclass(frozen=True)
class Labels:
    texts: Mapping[str, str] = field(default_factory=dict)  # by name, without any backticks in it
    levels: Collection[str] = ()  # sentences mark these as they do names

    def __call__(self, name: str) -> str:
        return self.texts.get(name.replace("`", ""), name)

    def __or__(self, other: "Labels") -> "Labels":
        return Labels({**self.texts, **other.texts}, {*self.levels, *other.levels})

    def sentence(self, text: str) -> str:
        """A word that is both a name and a level is left alone, as its label could be wrong there."""
        return _MARKED.sub(
            lambda word: word[0] if word[1] in self.levels else f"`{self(word[1]).replace('`', '')}`", text
        )

    def title(self, text: str) -> str:
        """For a place that does not set names apart, so that the backticks go."""
        return _MARKED.sub(lambda word: self(word[1]), text)

    def scale(self, scale: Scale) -> Scale:
        """For the axes of a figure, which show a logged response in its original units."""
        return replace(scale, subject=self(scale.original_name))


@dataclass(frozen=True)
class Origin:
    """Where a coefficient comes from."""

    term: str
    variables: tuple[str, ...] = ()
    is_category: bool = False  # the term is nothing but one category
    references: tuple[str, ...] = ()  # the levels that it is measured from, as they are shown
