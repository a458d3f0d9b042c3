"""Whether a finding rests on a few rows, and whether a gross outlier hides one.

No other rows are tried against a predictor that was not detected: some can always be found without which it
would be, and to name them would invite deleting data until it is significant.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.significance import test_spaces
from regreport.engine.summaries import Span, Top
from regreport.errors import RegreportError
from regreport.fitting.deletion import Deletion
from regreport.importance.players import Place
from regreport.importance.supporters import supporting_rows, supporting_units
from regreport.importance.verdicts import Evidence, adjust
from regreport.inference.fit import Fit
from regreport.inference.naming import name_rows
from regreport.inference.outliers import gross_outliers
from regreport.inference.refitting import refit
from regreport.results.conclusions import Removal, Role

CAUTION = 5  # refit whenever a quick estimate of the new p-value is within this factor of the level
NOISIER = 1.5  # the variance that the quick estimate allows for, over the present one
MOST_REFITS = 8  # for the largest effects in doubt; the quick estimate judges the rest
MOST_WORK = 5e9  # for all refits but the first, in rows × columns²


class _Trial(NamedTuple):
    removal: Removal
    left: float  # the share of the effect's sum of squares
    unit: float | None = None


def removals(
    fit: Fit, places: Sequence[Place], roles: Sequence[Role], evidence: Sequence[Evidence]
) -> list[Removal]:
    alpha, p_values = 1 - fit.options.level, np.array([item.p_value for item in evidence])
    found = dict(_hidden(fit, places, roles, evidence))

    def survives(i: int, p_value: float, bar: float = alpha) -> bool:
        return bool(adjust(np.where(np.arange(len(places)) == i, p_value, p_values), roles)[i] < bar)

    tested = [
        i
        for i, item in enumerate(evidence)
        if item.verdict == "matters" and item.is_own and np.isfinite(item.p_value)
    ]
    tested.sort(key=lambda i: -evidence[i].size.value)
    n, rank = fit.solution.n, fit.solution.rank
    refits = min(1 + MOST_WORK // (n * rank * fit.design.encode.cells + rank**3), MOST_REFITS)
    for i, trial in zip(tested, _trials(fit, [evidence[i] for i in tested])):
        test, found[i] = evidence[i].test, trial.removal
        is_safe = survives(i, test.scaled(trial.left / NOISIER).p_value, alpha / CAUTION)
        if trial.left == np.inf or (is_safe and len(test.space) == len(places[i].space)):
            continue
        if (refits := refits - 1) < 0:
            p_value = test.scaled(trial.left).p_value
        else:
            p_value = float(_p_values_without(fit, trial, [places[i]])[0])
        named = trial.removal if trial.unit is None else _named_unit(fit, trial.unit)
        found[i] = replace(named, survives=survives(i, p_value), p_value=p_value)
    return [found.get(i, Removal()) for i in range(len(places))]


def _hidden(
    fit: Fit, places: Sequence[Place], roles: Sequence[Role], evidence: Sequence[Evidence]
) -> Iterator[tuple[int, Removal]]:
    doubtful = [i for i, item in enumerate(evidence) if not item.detected]
    if not doubtful or not (rows := name_rows(fit, gross_outliers(fit))):
        return
    p_values = _p_values_without(fit, _Trial(Removal(rows), 1.0), places)
    adjusted = adjust(p_values, roles)
    for i in doubtful:
        if adjusted[i] < (1 - fit.options.level) / CAUTION:
            yield i, Removal(rows, False, float(p_values[i]))


def _trials(fit: Fit, evidence: Sequence[Evidence]) -> list[_Trial]:
    """For each effect, the removal that leaves least of it."""
    if not evidence:
        return []
    errors, projection = fit.sandwich.errors, fit.solution.projection
    parts = np.array([item.test.space.T @ (item.test.space @ projection) for item in evidence])
    if errors.is_clustered and errors.by and (errors.groups or 0) > 2:
        return [_Trial(Removal(), left, key) for key, left in supporting_units(fit, parts, errors.by)]
    return [
        min((_downdated(fit, item, top) for top in tops), key=lambda trial: trial.left)
        for item, tops in zip(evidence, supporting_rows(fit, parts))
    ]


def _downdated(fit: Fit, evidence: Evidence, top: Top) -> _Trial:
    """Without these rows, or without fewer if they would take a whole level with them."""
    for count in range(len(top.scores), 0, -1):
        deletion = Deletion(fit.solution, top.records[:-2, :count], top.records[-2, :count])
        if deletion.is_possible:
            rows = name_rows(fit, sorted(top.records[-1, :count].astype(int).tolist()))
            return _Trial(Removal(rows), deletion.sum_sq(evidence.test.space) / evidence.test.sum_sq)
    return _Trial(Removal(), np.inf)


def _named_unit(fit: Fit, key: float) -> Removal:
    """By its label, if the model read its column, and otherwise by its first row."""
    by = str(fit.sandwich.errors.by)
    if reading := fit.design.rows.readings.get(by):
        return Removal(unit=reading.spell(key), is_unit=True)
    first = fit.design.rows.stream.fold(
        lambda chunk: Span.of(chunk.positions[chunk.columns[by] == key] * 1.0)
    ).low
    return Removal(name_rows(fit, [int(first)]), is_unit=True)


def _p_values_without(fit: Fit, trial: _Trial, places: Sequence[Place]) -> Floats:
    """Missing where what is left cannot be tested, and zero where it is fitted perfectly."""
    design, by, key = fit.problem.design, str(fit.sandwich.errors.by), trial.unit
    rows = design.rows.without([row.number - 1 for row in trial.removal.rows])
    if key is not None:
        rows = design.rows.where(lambda chunk: chunk.columns[by] != key)
    if rows.n > fit.solution.rank:
        with suppress(RegreportError):  # those rows may have held all that varies
            after = refit(fit, replace(fit.problem, design=replace(design, rows=rows)))
            if after.solution.is_exact:
                return np.zeros(len(places))
            spaces = [Place(place.player, after.solution, after.aliasing).space for place in places]
            return np.array([test.p_value for test in test_spaces(after.sandwich, spaces)])
    return np.full(len(places), np.nan)
