"""One factor of a formula, such as `log(rain + 1)`, as a tree that holds only allowed operations."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from regreport.formula.calendar import SEASONS
from regreport.formula.syntax import LITERALS, NAME, QUOTED


class Lag(NamedTuple):
    """`of` as it was some `periods` ago or, for each of its `differences`, the change since then."""

    of: "Expression"
    periods: int
    differences: int


@dataclass(frozen=True)
class Expression:
    text: str  # as it can be written in a formula
    operation: str  # "column", "constant", an operator, a function's name or a family of functions
    value: Any = None  # the column's name, the constant, or the member of the family
    arguments: tuple["Expression", ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)
    lag: Lag | None = None  # a lag needs other rows, so it is made a column of its own as the table is read

    @property
    def name(self) -> str:
        return str(self.value) if self.operation == "column" else self.text

    @property
    def columns(self) -> tuple[str, ...]:
        if self.operation == "column":
            return (self.value,)
        return tuple(dict.fromkeys(name for argument in self.arguments for name in argument.columns))

    @property
    def seasons(self) -> dict[str, "Expression"]:
        """Its months, weekdays and hours, if it reads dates for nothing else."""
        nodes = list(self.walk())
        seasons = [node for node in nodes if node.is_season]
        dates = [season.arguments[0] for season in seasons]
        return (
            {node.text: node for node in seasons}
            if sum(node in dates for node in nodes) == len(dates)
            else {}
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """Its columns, except that a season is a variable apart from its date's trend."""
        if not self.arguments or not (seasons := self.seasons):
            return self.columns
        dates = {name for season in seasons.values() for name in season.columns}
        return (*seasons, *(name for name in self.columns if name not in dates))

    @property
    def sources(self) -> tuple[str, ...]:
        """The table's own columns, with those behind any lag."""
        found = (n.lag.of.sources if n.lag else n.columns for n in self.walk() if n.operation == "column")
        return tuple(dict.fromkeys(name for names in found for name in names))

    @property
    def lags(self) -> dict[str, Lag]:
        """By the names of their columns, inner ones first."""
        found: dict[str, Lag] = {}
        for node in self.walk():
            if node.lag:
                found |= node.lag.of.lags | {node.name: node.lag}
        return found

    @property
    def subject(self) -> "Expression":
        """What `C(...)` makes categories of, or else the expression itself."""
        return self.arguments[0] if self.operation == "C" else self

    @property
    def is_logical(self) -> bool:
        return self.operation in ("<", "<=", "==", "!=", ">=", ">", "&", "|", "any of")

    @property
    def is_season(self) -> bool:
        return self.operation == "date part" and self.value in SEASONS

    @property
    def contrasts(self) -> tuple[str, Any]:
        """A category's kind of contrast, and its reference level if one is named."""
        kind, base = self.options.get("contrasts", ("treatment", None))
        return kind, base

    @property
    def compared_text(self) -> str | None:
        """The level or date in a comparison such as `soil == 'clay'`."""
        last = self.arguments[-1] if self.arguments else None
        return last.value if last and last.operation == "constant" and isinstance(last.value, str) else None

    @property
    def needs_numbers(self) -> bool:
        takes_text = self.operation in ("C", "crossing", "date part", "is.na")
        return not takes_text and self.compared_text is None

    def walk(self) -> Iterator["Expression"]:
        """Every node, inner ones first."""
        for argument in self.arguments:
            yield from argument.walk()
        yield self


def column(name: str) -> Expression:
    return Expression(quote(name), "column", name)


def constant(value: float | str) -> Expression:
    return Expression(repr(value), "constant", value if isinstance(value, str) else float(value))


def quote(name: str) -> str:
    plain = re.fullmatch(NAME, name) and name not in LITERALS and name not in ("pi", "np.pi")
    return name if plain else f"`{name.replace('`', '``')}`"


def unquote(text: str) -> str:
    return text[1:-1].replace("``", "`") if re.fullmatch(QUOTED, text) else text
