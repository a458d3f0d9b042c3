"""Whether each variable matters, is small, is entangled with others or with time, or is unclear."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.significance import Test, test_spaces
from regreport.dependence.confounding import TimeCheck, confounded_by_time
from regreport.distributions import holm, simes, t_critical
from regreport.importance.overlaps import Overlap
from regreport.importance.players import Place
from regreport.importance.sizes import Candidate, Size, are_small, size_of
from regreport.inference.fit import Fit
from regreport.results.conclusions import MATERIAL, AfterTime, Effect, Role, Verdict
from regreport.results.errors import Errors

FRAIL = 10  # degrees of freedom for a joint test's noise
TYPICAL_SHARE = 0.2


@dataclass(frozen=True)
class Evidence:
    test: Test
    p_value: float
    adjusted_p_value: float
    detected: bool
    detected_classically: bool
    size: Size
    small: bool
    tangled: bool  # others could stand in for it
    after_time: AfterTime | None
    is_own: bool  # the model's own test, with its own errors, is what detects it or not

    @property
    def verdict(self) -> Verdict:
        if self.small:
            return "small"
        if self.detected:
            return "matters"
        is_confounded = self.after_time and self.after_time.is_confounded
        return "entangled" if self.tangled or is_confounded else "unclear"

    @property
    def classical_verdict(self) -> Verdict:
        return replace(self, detected=self.detected_classically, after_time=None).verdict


def adjust(p_values: Floats, roles: Sequence[Role]) -> Floats:
    """Holm's adjustment. The predictors in focus are a family apart, so that controls cost them nothing."""
    in_focus, adjusted = np.array(roles) == "focus", np.empty(len(p_values))
    for family in (in_focus, ~in_focus):
        adjusted[family] = holm(p_values[family])
    return adjusted


def weigh(
    fit: Fit,
    places: Sequence[Place],
    roles: Sequence[Role],
    overlaps: Sequence[Overlap],
    effects: Mapping[str, Effect],
) -> list[Evidence]:
    count, alpha = len(places), 1 - fit.options.level
    freed = [
        place.space[:0] if overlap.freed is None else overlap.freed
        for place, overlap in zip(places, overlaps)
    ]
    tests = test_spaces(fit.sandwich, [place.space for place in places] + freed)
    units = [i for i, place in enumerate(places) if _is_unit(fit, place, tests[i])]
    sandwiches = dict.fromkeys(range(count), fit.sandwich)
    if units:  # clusters cannot test the differences between themselves, but their rows can
        sandwiches |= dict.fromkeys(units, fit.errors_of(Errors("HC3")))
        by_row = test_spaces(sandwiches[units[0]], [places[i].space for i in units])
        tests = [dict(zip(units, by_row)).get(i, test) for i, test in enumerate(tests)]
    own = np.array([test.p_value for test in tests[:count]])
    checks = time_checks(fit, [[place] for place in places])
    found = (_p_value(fit, place, test, effects.get(place.player.name)) for place, test in zip(places, tests))
    p_values = np.array([check.verdict_p_value(p) if check else p for check, p in zip(checks, found)])
    adjusted = adjust(p_values, roles)
    # A perfect fit has no tests, but is certain of whatever it needs.
    detected = [
        bool(p < alpha or (fit.solution.is_exact and len(place.space))) for place, p in zip(places, adjusted)
    ]
    sizes = [size_of(fit, place, tests[i], sandwiches[i]) for i, place in enumerate(places)]
    small = are_small(
        fit,
        [
            Candidate(sizes[i], effects.get(place.player.name), detected[i], roles[i] == "focus")
            for i, place in enumerate(places)
        ],
    )
    tangled = [
        alone.p_value < alpha / count or (bool(overlap.partners) and not len(place.space))
        for place, overlap, alone in zip(places, overlaps, tests[count:])
    ]
    classical = np.array(
        [test.p_value for test in test_spaces(fit.classical, [place.space for place in places])]
    )
    seeming = adjust(own if fit.sandwich.errors.is_clustered else np.fmin(own, classical), roles) < alpha
    refitted = [c.effect.p_value if c and not c.reverses else p for c, p in zip(checks, p_values)]
    left = adjust(np.array(refitted), roles)
    after_time = [
        check
        and AfterTime(
            check.cause,
            bool(seeming[i] and not detected[i] and left[i] >= alpha),
            _beside_time(fit, place, effects.get(place.player.name), check) if detected[i] else None,
        )
        for i, (place, check) in enumerate(zip(places, checks))
    ]
    is_own = [i not in units and own[i] <= p_values[i] for i in range(count)]
    by_classical = (adjust(classical, roles) < alpha) | (fit.solution.is_exact & np.array(detected))
    columns = (
        tests,
        p_values.tolist(),
        adjusted.tolist(),
        detected,
        by_classical.tolist(),
        sizes,
        small,
        tangled,
        after_time,
        is_own,
    )
    return list(map(Evidence, *columns))


def _p_value(fit: Fit, place: Place, test: Test, effect: Effect | None) -> float:
    """A few far rows can blind the test of a whole curve, though its rise across the typical range is plain.

    That range comes from the predictor alone, so its test can take a share of the level.
    """
    player, is_frail = place.player, len(test.space) > 1 and test.spread.df < FRAIL
    if not (is_frail and effect and effect.form == "curved" and not effect.between_levels):
        return test.p_value
    is_one_curve = len(player.variables) == 1 and player.columns == player.main_columns
    if not is_one_curve or fit.family.link or fit.sandwich.errors.is_conventional or np.isnan(effect.p_value):
        return test.p_value
    return simes(effect.p_value, test.p_value, TYPICAL_SHARE)


def _beside_time(fit: Fit, place: Place, effect: Effect | None, check: TimeCheck) -> Effect | None:
    """The effect of one column in the fit that allows for time, if the model's own would mislead."""
    p_value, estimate, error, df = check.effect
    # A chance is not in proportion to its coefficient.
    if not effect or len(place.player.columns) > 1 or np.isnan(estimate) or fit.recipe.scale.in_points:
        return None
    own, margin = fit.solution.estimates[place.player.columns[0]], t_critical(fit.options.level, df) * error
    is_off = check.reverses or abs(own - estimate) > max(margin, MATERIAL * max(abs(own), abs(estimate)))
    if not (own and effect.change and (is_off or effect.low < 0 < effect.high)):
        return None
    low, change, high = sorted(float(effect.change / own * (estimate + k * margin)) for k in (-1, 0, 1))
    if fit.family.link:  # the refit is one step from the model's, too rough for an interval
        low = high = np.nan
    return replace(effect, change=change, low=low, high=high, p_value=p_value)


def time_checks(fit: Fit, teams: Sequence[Sequence[Place]]) -> list[TimeCheck | None]:
    """For each team of players that time could confound. Time itself, its seasons and the units cannot be."""
    structure, readings = fit.structure, fit.design.rows.readings
    if not structure.time:
        return [None] * len(teams)
    names, asked = [" + ".join(place.player.name for place in team) for team in teams], {}
    for name, team in zip(names, teams):
        variables = {variable for place in team for variable in place.player.variables}
        is_exempt = not variables <= readings.keys() or not variables.isdisjoint(
            [*structure.time.columns, structure.unit]
        )
        columns = sorted(
            {column for place in team for column in place.player.columns if fit.solution.is_kept[column]}
        )
        if columns and not is_exempt:
            asked[name] = columns
    found = confounded_by_time(fit.solved, structure, asked)
    if fit.family.link:  # the refits are least squares, whose errors few events make too small
        found = {name: replace(check, caution=np.inf) for name, check in found.items()}
    return list(map(found.get, names))


def _is_unit(fit: Fit, place: Place, test: Test) -> bool:
    errors = fit.sandwich.errors
    is_cluster = errors.is_clustered and place.player.variables in ((errors.by,), (errors.also_by,))
    return is_cluster and len(test.space) < len(place.space)
