"""The few predictions that a report shows."""

import numpy as np
import pandas as pd

from regreport.arrays import Floats
from regreport.engine.chunks import Chunk
from regreport.errors import RegreportError
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.prediction.batches import as_frame, predict_beside_inputs
from regreport.prediction.rule import PredictionRule
from regreport.results.cases import Case, Cases, Origin
from regreport.sources.opening import Source

MOST_ROWS, MOST_INPUTS = 50, 6


def given_cases(rule: PredictionRule, source: Source) -> Cases:
    first = next(predict_beside_inputs(rule, source, "robust"))[:MOST_ROWS]
    variables = {name.casefold() for name in rule.encode.recipe.variables}
    return _cases("given", rule, first, [name for name in first.columns if name.casefold() in variables])


def typical_cases(fit: Fit, rule: PredictionRule, leading: list[str]) -> Cases:
    """A typical row, and then that row with each leading variable at a low and a high value."""
    usual = {name: _usual_values(fit, name) for name in fit.recipe.variables}
    typical = {name: values[0] for name, values in usual.items()}
    if fit.redundant:  # medians need not add up as the columns do, so the most central real row stands in
        distance = fit.sample.rows.leverage
        if fit.family.link:  # a row that is all but certain has no leverage, however odd it is
            distance = distance / fit.sample.block.root_weights**2
        typical = {name: fit.sample.column(name)[distance.argmin()] for name in usual}
    changes = [
        {name: value} for name in leading for value in dict.fromkeys(usual[name]) if value != typical[name]
    ]
    cases = [typical | change for change in ({}, *changes)]
    columns = {name: np.array([case[name] for case in cases]) for name in usual}
    shown = {name: list(map(fit.design.rows.readings[name].spell, columns[name])) for name in leading}
    try:
        frame = as_frame(rule, rule(Chunk(np.arange(len(cases)), columns), False), inputs=shown)
    except RegreportError:  # the formula is undefined for this mix of values, which no real row has
        return Cases("typical", [], [])
    return _cases("central" if fit.redundant else "typical", rule, frame, list(frame.columns[: len(shown)]))


def _usual_values(fit: Fit, variable: str) -> Floats:
    """The most typical first."""
    if levels := levels_of(fit, variable):
        return levels.values[levels.commonest(3)]
    return np.quantile(fit.sample.observed(variable), [0.5, 0.1, 0.9], method="inverted_cdf")


def _cases(origin: Origin, rule: PredictionRule, frame: pd.DataFrame, inputs: list[str]) -> Cases:
    inputs = inputs[:MOST_INPUTS]
    cells = frame[inputs].astype("str").fillna("").to_numpy().tolist()
    predictions = frame[list(rule.columns)].itertuples(index=False)
    return Cases(origin, inputs, [Case(given, *row) for given, row in zip(cells, predictions)])
