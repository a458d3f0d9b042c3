"""What was chosen for a model that was built from its response's name alone."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "category",
    "unit",
    "copy",
    "band",
    "function",
    "total",
    "reference",
    "duplicate",
    "season",
    "curve",
    "wide",
    "constant",
    "source",
    "aftermath",
    "product",
    "absorbed",
]


@dataclass(frozen=True)
class Choice:
    kind: Kind
    variable: str
    others: tuple[str, ...] = ()  # that are left out for it
    terms: tuple[str, ...] = ()  # that stand for it in the formula
