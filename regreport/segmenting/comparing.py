"""The same effects in every segment, and which of them differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regreport.arrays import Bools, Floats
from regreport.distributions import holm
from regreport.effects.averaging import average_rows
from regreport.effects.differences import Differences, Move
from regreport.effects.intervals import corrected_error, robustly
from regreport.effects.predictions import Averages, affordable_rows, average_predictions
from regreport.effects.shapes import form_of, is_bent
from regreport.errors import RegreportError
from regreport.importance.players import players_of
from regreport.importance.roles import role_of
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.results.segments import Difference, SideBySide
from regreport.segmenting.equality import (
    Equality,
    Estimated,
    any_of,
    correlations,
    equality,
    errors_for_testing,
)
from regreport.segmenting.fitting import Segment

MOST_LEVELS = 30  # of a category, the commonest, to compare
ALONG_A_CURVE = (0.05, 0.25, 0.5, 0.75, 0.95)


class Probe(NamedTuple):
    """A contrast of the shared design. Along a curve it is only tested, and has no `move` to show."""

    variable: str
    row: Floats
    move: Move | None


class Compared(NamedTuple):
    moves: dict[str, list[SideBySide]]
    differences: list[Difference]
    in_shape: list[str]


def compare_segments(whole: Fit, segments: Mapping[str, Segment]) -> Compared:
    """Effects are averaged over the whole table's rows, so that a different mix of rows is no difference."""
    fits, names, level = [s.aligned for s in segments.values()], list(segments), whole.options.level
    players = (p for p in players_of(whole.recipe, {}) if role_of(whole, p) in ("", "focus"))
    differences = Differences(whole, [name for player in players for name in player.variables])
    if not (probes := list(_probes(differences, fits))):
        raise RegreportError("The formula has no predictor whose effect could differ between segments.")
    changes = [_changes(fit, probes, differences) for fit in fits]
    shown = [robustly(fit, *change, level) for fit, change in zip(fits, changes)]
    tested = [
        own if errors is fit.sandwich else robustly(fit, own.estimate, change.gradients, level, errors)
        for fit, own, change in zip(fits, shown, changes)
        for errors in [errors_for_testing(fit, whole)]
    ]
    directions = [np.nan_to_num(c.gradients) @ fit.solution.directions for fit, c in zip(fits, changes)]
    # Indexed by the quantity, the probe and the segment.
    table = np.stack(
        [
            [found.estimate, corrected_error(found, level), found.df, np.linalg.norm(own, axis=1)]
            for found, own in zip(tested, directions)
        ],
        axis=-1,
    )
    links = correlations(whole, fits, directions)
    tests = [equality(Estimated(*table[:, i]), links[i] if links else None) for i in range(len(probes))]
    numbers = np.array([[found.estimate, found.ci_low, found.ci_high, found.p_value] for found in shown])
    moves: dict[str, list[SideBySide]] = {}
    for i, (variable, _, move) in enumerate(probes):
        if move:
            like = differences.bent(differences.effect(move, numbers[0, :, i].tolist()))
            effects = {
                name: replace(like, change=change, low=low, high=high, p_value=p_value)
                for name, (change, low, high, p_value) in zip(names, numbers[:, :, i].tolist())
            }
            moves.setdefault(variable, []).append(SideBySide(effects, tests[i].p_value))
    return Compared(moves, *_judged(probes, tests, Estimated(*table).known, names, 1 - level))


def _changes(fit: Fit, probes: Sequence[Probe], whole: Differences) -> Averages:
    """What one segment's model makes of each probe."""
    if not fit.family.link:
        rows = np.array([probe.row for probe in probes])
        return Averages(rows @ fit.solution.estimates, rows)
    everyone, ends = affordable_rows(whole.fit, 2 * len(probes)), []
    for variable, _, move in probes:
        assert move
        ends.append(
            average_predictions(fit, variable, whole.ends(move), rows=everyone).as_told(fit.recipe.scale)
        )
    return Averages(*(np.diff(np.array(parts), axis=1)[:, 0] for parts in zip(*ends)))


def _judged(
    probes: Sequence[Probe], tests: Sequence[Equality], known: Bools, names: Sequence[str], alpha: float
) -> tuple[list[Difference], list[str]]:
    """One test for each variable, with Holm's adjustment across them."""
    places: dict[str, list[int]] = {}
    for i, probe in enumerate(probes):
        places.setdefault(probe.variable, []).append(i)
    each = np.array([test.p_value for test in tests])
    joint = np.array([any_of(each[own]) for own in places.values()])
    found, in_shape = [], []
    for (variable, own), p, adjusted in zip(places.items(), joint.tolist(), holm(joint).tolist()):
        clearest = own[int(np.argsort(each[own])[0])]
        count, differs = int(known[own].any(axis=0).sum()), adjusted < alpha
        furthest = names[tests[clearest].furthest] if differs and count > 2 else ""
        found.append(Difference(variable, differs, count, p, adjusted, furthest))
        if differs and not probes[clearest].move:
            in_shape.append(variable)
    return [found[i] for i in np.argsort(joint, kind="stable")], in_shape


def _probes(differences: Differences, fits: Sequence[Fit]) -> Iterator[Probe]:
    whole = differences.fit
    for variable in differences.variables:
        for move in _moves(whole, variable, fits):
            yield Probe(variable, differences.row(move), move)
    # Two curves can differ, and yet rise as much between the quartiles.
    grids = {
        name: np.unique(np.quantile(whole.sample.column(name), ALONG_A_CURVE, method="inverted_cdf"))
        for name in differences.variables
        if not (whole.family.link or levels_of(whole, name))
        and is_bent(whole.recipe, name)
        and form_of(whole, name) == "curved"
    }
    for name, averages in average_rows(whole.recipe, grids, whole.design.rows).items():
        yield from (Probe(name, np.append(leg, 0.0), None) for leg in np.diff(averages, axis=0))


def _moves(whole: Fit, variable: str, fits: Sequence[Fit]) -> list[Move]:
    """Across the quartiles, or from the reference level, unless another level is in more segments."""
    level, levels = whole.options.level, levels_of(whole, variable)
    if not levels:
        return [Move(variable, 0, 1, level)]
    base = levels.reference
    if categories := [category for fit in fits if (category := fit.recipe.category(variable))]:
        spread = np.count_nonzero([category.counts for category in categories], axis=0)
        base = base if spread[base] == spread.max() else int(spread.argmax())
    places = np.sort(levels.commonest(MOST_LEVELS)).tolist()
    return [Move(variable, base, place, level) for place in places if place != base]
