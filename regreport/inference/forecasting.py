"""Running a forecaster over new rows, from any source, keeping their order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from regreport.arrays import Floats, Ints
from regreport.data.chunks import Chunk, Text, Typed
from regreport.data.profile import LARGEST, refuse_infinite
from regreport.data.readings import Reading
from regreport.data.replay import replay
from regreport.data.sources.opening import Source
from regreport.errors import RegreportError
from regreport.inference.effects import levels_of
from regreport.inference.fit import Fit
from regreport.inference.prediction import Forecaster


def forecast(
    forecaster: Forecaster, source: Source, interval: str, echo: bool = False
) -> Iterator[pd.DataFrame]:
    """Predictions a chunk at a time, under the source's index. `echo` puts the source's columns first."""
    if interval not in ("robust", "classical"):
        raise RegreportError(f"`interval` must be `robust` or `classical`, not {interval!r}.")
    if interval == "classical" and not forecaster.uncertainty:
        raise RegreportError("A penalised fit has no classical intervals. Leave `interval` out.")
    recipe, weights, names = forecaster.encode.recipe, forecaster.encode.weights, source.first.names
    readings = {name: recipe.evaluate.readings[name] for name in recipe.variables}
    if weights and weights in names:
        readings.setdefault(weights, Reading(weights))
    places = {names.place(name, source.first.title): name for name in readings}
    shown = {
        places.get(i, name): name for i, name in enumerate(names.all) if echo and names.all.count(name) == 1
    }
    wanted = list(dict.fromkeys([*readings, *shown])) or names.all[:1]
    raw = source.stream(
        wanted, [name for name in wanted if name not in readings or readings[name].kind == "category"]
    )[0]
    typed = replay(source, raw, readings)

    def of(chunk: Chunk[Any]) -> tuple[Ints, Floats, dict[str, Any]]:
        rows = typed(chunk)
        table = np.hstack([_predict(forecaster, part, interval) for part in forecaster.encode.split(rows)])
        echoed = {
            title: rows.columns[name]
            if name in readings and readings[name].kind == "number"
            else _cells(chunk.columns[name])
            for name, title in shown.items()
        }
        return chunk.positions, table, echoed

    empty = True
    for positions, table, echoed in raw.map(of):
        empty, frame = False, as_frame(forecaster, table, raw.labels(positions))
        inputs = {name + "_input" * (name in frame): cells for name, cells in echoed.items()}
        yield pd.concat([pd.DataFrame(inputs, frame.index), frame], axis=1) if inputs else frame
    if empty:
        yield as_frame(forecaster, np.zeros((len(forecaster.columns), 0)), pd.RangeIndex(0))


def as_frame(forecaster: Forecaster, table: Floats, index: "pd.Index[Any]") -> pd.DataFrame:
    columns = {
        name: row == 1 if name == "extrapolated" else row for name, row in zip(forecaster.columns, table)
    }
    return pd.DataFrame(columns, index, copy=False)


def typical_cases(fit: Fit, forecaster: Forecaster, leading: list[str]) -> pd.DataFrame:
    """A typical row, and then that row with each leading variable at a low and a high value."""
    readings, values = fit.design.rows.readings, {}
    for variable in fit.recipe.variables:
        if levels := levels_of(fit, variable):
            values[variable] = levels[0][np.argsort(-levels[1], kind="stable")[:3]]
        else:
            values[variable] = np.quantile(
                fit.sample.column(variable), [0.5, 0.1, 0.9], method="inverted_cdf"
            )
    cases = [
        (name, value) for name in leading for value in dict.fromkeys(values[name]) if value != values[name][0]
    ]
    columns = {
        name: np.array([found[0], *(v if n == name else found[0] for n, v in cases)])
        for name, found in values.items()
    }
    rows = Chunk(np.arange(len(cases) + 1), columns)
    try:
        frame = as_frame(forecaster, forecaster(rows, classical=False), pd.RangeIndex(len(rows)))
    except RegreportError:  # the formula is undefined for this mix of values, which no real row has
        return pd.DataFrame()
    shown = pd.DataFrame(
        {name: list(map(readings[name].spell, columns[name])) for name in leading}, frame.index
    )
    return pd.concat([shown.rename(columns=lambda name: name + "_input" * (name in frame)), frame], axis=1)


def _predict(forecaster: Forecaster, rows: Typed, interval: str) -> Floats:
    """A row with a missing predictor keeps its place, with a missing prediction."""
    complete = np.ones(len(rows), bool)
    for name in forecaster.encode.recipe.variables:
        if not np.vdot(rows.columns[name], rows.columns[name]) < LARGEST**2:  # one quick look finds NaN and ∞
            refuse_infinite(rows, name)
            complete &= ~np.isnan(rows.columns[name])
    if complete.all():
        return forecaster(rows, interval == "classical")
    table = np.full((len(forecaster.columns), len(rows)), np.nan)
    if complete.any():
        table[:, complete] = forecaster(rows[complete], interval == "classical")
    return table


def _cells(raw: Any) -> Any:
    if isinstance(raw, Text):
        return pd.array(raw.labels, dtype="str").take(raw.codes, allow_fill=True)
    return raw
