"""What was fitted to what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from regreport.options import Options
from regreport.results.choices import Choice
from regreport.results.scale import Scale


@dataclass(frozen=True)
class Variable:
    """A column of the table, as it was read."""

    name: str
    kind: str  # number, date or category
    levels: Sequence[str]
    is_coded: bool  # the model has a column for each of its levels
    is_flag: bool  # a number that is 0 or 1
    low: str
    high: str
    missing: int
    costs: int  # rows dropped for this column alone
    missing_codes: Sequence[str]
    notes: Sequence[str]


@dataclass(frozen=True)
class Setting:
    formula: str
    options: Options
    scale: Scale
    file: str | None
    n: int
    total: int  # rows, before any were dropped
    variables: Mapping[str, Variable]
    set_aside: dict[str, str]  # column: reason
    code_like: list[str]  # taken as amounts, but perhaps category codes
    notes: Sequence[str]
    choices: Sequence[Choice]
    labels: Mapping[str, str]  # the caller's and the file's
