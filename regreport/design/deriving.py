"""A source with only the rows that `where` chooses, and with computed columns beside the table's own.

Both happen to raw chunks, so that whatever is learned later sees a table that was saved that way.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.design.evaluation import Evaluator, State, require_types
from regreport.design.lags import Clock, lagged_columns
from regreport.design.recipe import Recipe
from regreport.engine.chunks import Chunk, Typed, concatenate
from regreport.engine.stream import Stream
from regreport.errors import RegreportError, within
from regreport.formula import limits
from regreport.formula.expressions import Expression, Lag
from regreport.formula.functions import Functions
from regreport.formula.parsing import parse_rowwise, roles_in
from regreport.reading.readings import Reading, convert, widen
from regreport.reading.survey import Role, decide, tally
from regreport.sources.opening import Source
from regreport.sources.raw import to_raw
from regreport.sources.reader import Hold, Loaded

GIVEN_WEIGHTS = "(weights)"  # the column of weights that came as an array, named as in R


@dataclass(frozen=True)
class Derived(Source):
    where: Expression | None = None
    computed: Mapping[str, Expression] = field(default_factory=dict)  # row by row
    lags: Mapping[str, Lag] = field(default_factory=dict)
    clock: Clock | None = None
    given: Mapping[str, Floats] = field(default_factory=dict)  # a value for every row of the table
    functions: Functions = field(default_factory=dict)
    learned: dict[str, State] = field(default_factory=dict)  # each lag's clock, once the rows were read

    @classmethod
    def of(cls, source: Source, **additions: Any) -> "Derived":
        derived = cls(**{entry.name: getattr(source, entry.name) for entry in fields(Source)}, **additions)
        if not (derived.computed or derived.lags or derived.given):
            return derived
        # A code for missing values is about the table's own columns: a change of -1 is no gap.
        names, codes = source.first.names.all, source.options.na
        each = ([code] if code.rpartition("=")[0] else [f"{n}={code}" for n in names] for code in codes)
        return replace(derived, options=replace(source.options, na=tuple(chain.from_iterable(each))))

    def offers(self, name: str) -> bool:
        return self._adds(name) or name in self.first.names

    def stream(
        self, wanted: Sequence[str], as_text: Collection[str], hold: Hold = to_raw
    ) -> tuple[Stream, Loaded]:
        roles = self._roles()
        if not roles and not self.given:
            return super().stream(wanted, as_text, hold)
        own = list(dict.fromkeys(name for name in (*wanted, *roles) if not self._adds(name)))
        raw, loaded = super().stream(own, as_text)  # what is computed from must be raw
        total = sum(loaded.sizes)
        if not (tallies := raw.fold(partial(tally, roles))) and roles:
            return raw, loaded  # there are no rows
        readings = {n: decide(n, role, tallies[n], self.first, self.options) for n, role in roles.items()}
        evaluate = Evaluator(readings | {name: Reading(name) for name in self.lags}, {}, self.functions)
        for expression in self._expressions():
            require_types(expression, evaluate.readings)
        for values in self.given.values():
            if len(values) != total:
                raise RegreportError(f"There are {len(values):,} weights for the table's {total:,} rows.")
        held = {**self.given, **self._lagged(raw, readings, evaluate, total)}
        rowwise = [*self.computed.values(), *filter(None, [self.where])]
        needed = {n: readings[n] for expression in rowwise for n in expression.columns if n in readings}
        stream = raw.then(_Step(needed, held, self.computed, self.where, evaluate, wanted))
        if self.where:
            with within("`where`"):
                kept = stream.fold(len)
            if not kept:
                raise RegreportError(
                    f"No rows are left: `{self.options.where}` is true for none of the {total:,} rows. "
                    "Loosen `where`."
                )
            note = f"Only the {kept:,} of {total:,} rows where `{self.options.where}` were read."
            loaded = replace(loaded, notes=[*loaded.notes, note])
        return stream, loaded

    def _adds(self, name: str) -> bool:
        return name in self.computed or name in self.lags or name in self.given

    def _expressions(self) -> list[Expression]:
        return [*filter(None, [self.where]), *self.computed.values(), *(lag.of for lag in self.lags.values())]

    def _roles(self) -> dict[str, Role]:
        roles = roles_in(self._expressions()) | (self.clock.roles if self.clock else {})
        return {name: role for name, role in roles.items() if not self._adds(name)}

    def _lagged(
        self, raw: Stream, readings: Mapping[str, Reading], evaluate: Evaluator, total: int
    ) -> dict[str, Floats]:
        """The one thing here that holds rows: a lag may lie anywhere in the table."""
        if not self.clock:
            return {}
        names = [*self.clock.roles, *(name for lag in self.lags.values() for name in lag.of.sources)]
        used = {name: readings[name] for name in names}
        cells = total * (len(used) + len(self.lags))
        limits.require(cells, limits.LAG_CELLS, "Rows times the columns of lags", "Compute them as columns.")
        rows = concatenate(list(raw.map(partial(_typed, used))))
        clock = self.clock.set_by(rows, used[self.clock.time])
        self.learned.update(dict.fromkeys(self.lags, clock.state()))
        return lagged_columns(self.lags, clock, rows, evaluate, total)


@dataclass(frozen=True)
class _Step:
    """All that a worker needs to derive a chunk."""

    readings: Mapping[str, Reading]
    held: Mapping[str, Floats]
    computed: Mapping[str, Expression]
    where: Expression | None
    evaluate: Evaluator
    wanted: Sequence[str]

    def __call__(self, chunk: Chunk[Any]) -> Chunk[Any]:
        added = {name: values[chunk.positions] for name, values in self.held.items()}
        typed = {**_typed(self.readings, chunk).columns, **added}
        added |= {name: self.evaluate.with_gaps(each, typed) for name, each in self.computed.items()}
        derived = Chunk(chunk.positions, {**chunk.columns, **added}).select(self.wanted)
        if not self.where:
            return derived
        truth = self.evaluate.unchecked(self.where, typed)
        if not np.isin(truth[~np.isnan(truth)], (0, 1)).all():
            raise RegreportError(f"`{self.where.text}` is not true or false. Compare it, as in `x > 0`.")
        return derived[truth == 1]


def _typed(readings: Mapping[str, Reading], chunk: Chunk[Any]) -> Typed:
    return widen(convert(readings, chunk))


def given_weights(weights: Any, source: Source) -> Floats:
    """Our own copy, in the table's order. A Series is matched to a pandas frame by its labels."""
    index = source.first.index
    if isinstance(weights, pd.Series):
        if index is not None and len(weights) == len(index) and not weights.index.equals(index):
            if not (weights.index.is_unique and index.isin(weights.index).all()):
                raise RegreportError(
                    "The weights have other row labels than the data. To match them by position, pass "
                    "`weights.to_numpy()`."
                )
            weights = weights.loc[index]
        weights = weights.where(weights.notna().to_numpy(), np.nan)
    try:
        values = np.array(weights, float)
    except (TypeError, ValueError):
        values = np.zeros(())
    if values.ndim != 1:
        raise RegreportError("`weights` must be a column's name, an expression, or one number for each row.")
    return values


def for_new_rows(source: Source, recipe: Recipe, weights: str | None) -> Derived:
    """New rows with the lags and weights that a fitted model computes, unless they bring their own."""
    names, evaluate = source.first.names, recipe.evaluate
    expressions = [factor.expression for factor in recipe.factors]
    absent = [node for e in expressions for node in e.walk() if node.lag and node.name not in names]
    lags = {name: lag for node in absent for name, lag in node.lags.items()}
    computed, clock = {}, None
    if weights and weights not in names:
        try:
            expression = parse_rowwise(weights, names, evaluate.functions)
            computed = {} if expression.lags else {weights: expression}
        except RegreportError:
            pass  # without the columns behind them, new rows get the typical weight
    if lags:
        clock = Clock.of(evaluate.states[absent[0].name])
        needed = dict.fromkeys([*clock.roles, *(name for node in absent for name in node.sources)])
        if lacking := [name for name in needed if name not in names]:
            raise RegreportError(
                f"`{absent[0].name}` is computed from the new rows, which have no column `{lacking[0]}`. "
                f"Add it, or give the values in a column named `{absent[0].name}`."
            )
        options = source.options
        order = options.date_order or clock.date_order
        source = replace(source, options=replace(options, na=(*options.na, *clock.na), date_order=order))
    return Derived.of(source, computed=computed, lags=lags, clock=clock, functions=evaluate.functions)
