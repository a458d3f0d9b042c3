"""Rows as the reader knows them."""

from collections.abc import Iterable

from regreport.inference.fit import Fit
from regreport.results.conclusions import Row


def name_rows(fit: Fit, positions: Iterable[int]) -> tuple[Row, ...]:
    name = fit.design.rows.stream.name_row
    return tuple(Row(int(position) + 1, name(position)) for position in positions)
