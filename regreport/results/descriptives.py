"""A variable in the rows that a model uses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Description:
    """A number has moments and a range, a date has a range, and a category the count of each level."""

    name: str
    mean: float = math.nan
    sd: float = math.nan
    low: float | str = math.nan
    high: float | str = math.nan
    counts: Mapping[str, int] = field(default_factory=dict)
