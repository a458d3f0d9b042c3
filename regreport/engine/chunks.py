"""A run of rows, held column by column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from regreport.arrays import Bools, Floats, Ints

Selection = slice | Ints | Bools


Values = TypeVar("Values")


@dataclass(frozen=True)
class Chunk(Generic[Values]):
    """`positions` count the table's rows from 0, and survive filtering."""

    positions: Ints
    columns: Mapping[str, Values]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Selection) -> "Chunk[Values]":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # once, and not again for each column
        columns: Mapping[str, Any] = self.columns
        return Chunk(self.positions[rows], {name: column[rows] for name, column in columns.items()})

    def select(self, names: Iterable[str]) -> "Chunk[Values]":
        return Chunk(self.positions, {name: self.columns[name] for name in names})


# Once typed, every column is numbers: a date is days, a category its level's code, and missing is NaN.
Typed = Chunk[Floats]


def concatenate(chunks: list[Typed]) -> Typed:
    columns = {name: np.concatenate([chunk.columns[name] for chunk in chunks]) for name in chunks[0].columns}
    return Chunk(np.concatenate([chunk.positions for chunk in chunks]), columns)


def rows_per_chunk(columns: int) -> int:
    """Enough rows to hide Python's overhead, and few enough to keep each thread's memory small."""
    return max(2048, min(65_536, 2**21 // max(columns, 1)))
