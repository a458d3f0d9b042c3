"""A value as the label of a level."""

import unicodedata
from typing import Any

import numpy as np


def spell(value: Any) -> str:
    """A value as a label. Whole numbers carry no decimal point, whatever type they arrived in."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 2**63:
        return str(int(value))
    return str(value)


def fold(label: str) -> str:
    """What is left of a label without its letter case, width, stray spaces and closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def spell_with_comma(value: Any) -> str:
    """For a number among text that has decimal commas, where 1.125 would be read as 1125."""
    return spell(value).replace(".", ",") if isinstance(value, float | np.floating) else spell(value)
