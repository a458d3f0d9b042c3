"""What a model absorbed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Absorption:
    levels: dict[str, int]  # of each factor
    singletons: int  # rows that were left out for being alone in a level
    swallowed: tuple[str, ...]  # variables that have a term of which the effects leave nothing
