"""Running a rule over new rows, from any source, keeping their order."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regreport.arrays import Floats, Ints
from regreport.design.deriving import for_new_rows
from regreport.engine.chunks import Chunk, Typed
from regreport.engine.stream import Stream
from regreport.errors import RegreportError
from regreport.prediction.rule import PredictionRule
from regreport.prediction.with_gaps import predict_with_gaps
from regreport.reading.absences import companions, mark_absences
from regreport.reading.profile import LARGEST, refuse_infinite
from regreport.reading.readings import Reading
from regreport.reading.replay import replay
from regreport.sources.opening import Source
from regreport.sources.raw import Text, as_stored, to_raw, to_text


def predict_all(rule: PredictionRule, source: Source, interval: str) -> pd.DataFrame:
    """Predictions for every row, under the source's index."""
    raw, work = _plan(rule, source, interval, {})
    pieces = list(raw.map(work)) or [(np.zeros(0, int), np.zeros((len(rule.columns), 0)), {})]
    positions, tables, _ = zip(*pieces)
    return as_frame(rule, np.hstack(tables), raw.labels(np.concatenate(positions)))


def predict_beside_inputs(rule: PredictionRule, source: Source, interval: str) -> Iterator[pd.DataFrame]:
    """The source's own columns and then the predictions, a chunk at a time."""
    names = source.first.names.columns
    repeated = {name for name, count in Counter(names).items() if count > 1}
    raw, work = _plan(
        rule, source, interval, {i: name for i, name in enumerate(names) if name not in repeated}
    )
    empty = True
    for _, table, inputs in raw.map(work):
        empty = False
        yield as_frame(rule, table, inputs=inputs)
    if empty:
        yield as_frame(rule, np.zeros((len(rule.columns), 0)))


def _plan(
    rule: PredictionRule, source: Source, interval: str, echo: Mapping[int, str]
) -> tuple[Stream, Callable[[Chunk[Any]], tuple[Ints, Floats, dict[str, Any]]]]:
    """The rows, and what turns a chunk into its positions, its predictions and the columns to `echo`."""
    if interval not in ("robust", "classical"):
        raise RegreportError(f"`interval` must be `robust` or `classical`, not {interval!r}.")
    if interval == "classical" and not rule.uncertainty:
        raise RegreportError("A penalised fit has no classical intervals. Leave `interval` out.")
    recipe, weights, names = rule.encode.recipe, rule.encode.weights, source.first.names
    readings = {name: recipe.evaluate.readings[name] for name in recipe.variables}
    for factor in rule.absorbed.factors if rule.absorbed else ():  # an unseen level is read as missing
        readings.setdefault(factor.reading.name, replace(factor.reading, lenient=True))
    source = for_new_rows(source, recipe, weights)
    if weights and source.offers(weights):
        readings.setdefault(weights, Reading(weights))
    readings |= {name: reading for name, reading in companions(readings).items() if name in names}
    used = {names.place(name, source.first.title): name for name in readings if name in names}
    shown = {used.get(place, title): title for place, title in echo.items()}
    wanted = list(dict.fromkeys([*readings, *shown])) or names.all[:1]
    numbers = {name for name, reading in readings.items() if reading.kind == "number"}
    as_text = [name for name in wanted if name not in numbers]
    raw, _ = source.stream(wanted, as_text, as_stored if echo else to_raw)

    def inputs(chunk: Chunk[Any]) -> Chunk[Any]:
        return Chunk(chunk.positions, {name: to_raw(chunk.columns[name]) for name in readings})

    typed = replay(source, raw.then(inputs), readings)
    worded: set[str] = set()  # a file's column of numbers that has text in any chunk is text in all
    if echo and not source.first.typed:
        worded.update(raw.fold(lambda chunk: [n for n in shown if isinstance(chunk.columns[n], Text)]) or ())

    def work(chunk: Chunk[Any]) -> tuple[Ints, Floats, dict[str, Any]]:
        rows = mark_absences(readings, typed(inputs(chunk)))
        table = np.hstack([_predict(rule, part, interval) for part in rule.encode.split(rows)])
        given = {**chunk.columns, **{name: to_text(chunk.columns[name]) for name in worded}}
        if len(source.tables) > 1:  # one file may hold as integers what the next holds as fractions
            given |= rows.select(numbers).columns
        cells = {title: _cells(given[name]) for name, title in shown.items()}
        return chunk.positions, table, cells

    return raw, work


def as_frame(
    rule: PredictionRule,
    table: Floats,
    index: "pd.Index[Any] | None" = None,
    inputs: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    results = {name: row == 1 if name == "extrapolated" else row for name, row in zip(rule.columns, table)}
    given = {f"{name}_input" if name in results else name: cells for name, cells in (inputs or {}).items()}
    return pd.DataFrame(given | results, index, copy=False)


def _predict(rule: PredictionRule, rows: Typed, interval: str) -> Floats:
    """A row with a missing predictor keeps its place, with a missing prediction unless the model imputes."""
    complete = np.ones(len(rows), bool)
    for name in rule.encode.recipe.variables:
        if not np.vdot(rows.columns[name], rows.columns[name]) < LARGEST**2:  # one quick look finds NaN and ∞
            refuse_infinite(rows, name)
            complete &= ~np.isnan(rows.columns[name])
    if complete.all():
        return rule(rows, interval == "classical")
    table = np.full((len(rule.columns), len(rows)), np.nan)
    if complete.any():
        table[:, complete] = rule(rows[complete], interval == "classical")
    if rule.completer:
        table[:, ~complete] = predict_with_gaps(
            rule, rule.completer, rows[~complete], interval == "classical"
        )
    return table


def _cells(raw: Any) -> Any:
    if isinstance(raw, Text):
        return pd.array(raw.labels, dtype="str").take(raw.codes, allow_fill=True)
    return raw
