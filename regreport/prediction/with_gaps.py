"""Predictions for rows that have gaps: over all that the missing values might be."""

import numpy as np
from scipy.special import ndtr, ndtri

from regreport.arrays import Floats
from regreport.engine.chunks import Typed
from regreport.gaps.new_rows import COMPLETIONS, Completer
from regreport.prediction.rule import PredictionRule
from regreport.tolerances import TINY

MOST_CELLS = 2**21  # of completed design rows, at a time
HALVINGS = 30


def predict_with_gaps(rule: PredictionRule, complete: Completer, rows: Typed, classical: bool) -> Floats:
    """The rule's columns. Each interval is that of the mixture of the completions' own."""
    size = max(MOST_CELLS // (COMPLETIONS * len(rule.encode.shift)), 1)
    parts = (complete(rows[start : start + size]) for start in range(0, len(rows), size))
    return np.hstack([_mixed(rule, rule(part, classical)) for part in parts])


def _mixed(rule: PredictionRule, table: Floats) -> Floats:
    each = table.reshape(len(table), -1, COMPLETIONS)
    centres, tail = each[0], (1 - rule.level) / 2
    ends = [_end(centres, bounds, sign, tail) for bounds, sign in zip(each[1:5], (-1, 1, -1, 1))]
    columns = [centres.mean(axis=1), *ends, each[5].mean(axis=1) > 0.5]
    if rule.scale.is_logged:
        columns += [each[6].mean(axis=1), *map(rule.scale.original, ends[2:])]
    return np.stack(columns, dtype=float)


def _end(centres: Floats, bounds: Floats, sign: int, tail: float) -> Floats:
    """Beyond which the mixture has `tail`, if each part is normal and has as much beyond its own bound."""
    centres, bounds = sign * centres, sign * bounds
    spreads = np.maximum((bounds - centres) / -ndtri(tail), TINY)
    low, high = bounds.min(axis=1), bounds.max(axis=1)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        with np.errstate(over="ignore"):
            is_short = ndtr((centres - middle[:, None]) / spreads).mean(axis=1) > tail
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return np.asarray(sign * high)
