"""Rows and values as the reader knows them."""

from collections.abc import Callable, Iterable

from regreport.inference.fit import Fit
from regreport.results.conclusions import Row
from regreport.spelling.labels import spell


def name_rows(fit: Fit, positions: Iterable[int]) -> tuple[Row, ...]:
    name = fit.design.rows.stream.name_row
    return tuple(Row(int(position) + 1, name(position, fit.options.row_labels)) for position in positions)


def spelling(fit: Fit, variable: str) -> Callable[[float], str]:
    """From a typed value of the variable to the text that the user wrote."""
    if reading := fit.design.rows.readings.get(variable):
        return reading.spell
    if season := fit.recipe.category(variable):
        return dict(zip(season.values.tolist(), season.levels)).__getitem__
    return spell
