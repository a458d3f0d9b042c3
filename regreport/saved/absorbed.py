"""Absorbed effects, to and from plain values."""

from collections.abc import Callable

import numpy as np

from regreport.design.absorbed import Absorbed, AbsorbedFactor
from regreport.design.levels import Levels
from regreport.reading.readings import Reading
from regreport.saved.values import Document

_ARRAYS = ("keys", "counts", "weights", "information", "effects")


def store_absorbed(absorbed: Absorbed, column: Callable[[Reading], Document]) -> Document:
    def factor(item: AbsorbedFactor) -> Document:
        values = vars(item) | vars(item.levels)
        return {"column": column(item.reading)} | {key: values[key] for key in _ARRAYS}

    return vars(absorbed) | {"factors": list(map(factor, absorbed.factors))}


def restore_absorbed(stored: Document, reading: Callable[[Document], Reading]) -> Absorbed:
    def factor(entry: Document) -> AbsorbedFactor:
        keys, counts, *rest = (np.array(entry[key], float, order="F") for key in _ARRAYS)
        read = reading(entry["column"])
        return AbsorbedFactor(Levels(read.name, keys, counts), read, *rest)

    return Absorbed(
        list(map(factor, stored["factors"])),
        np.array(stored["means"], float),
        np.array(stored["swallowed"], bool),
        stored["total_squares"],
    )
