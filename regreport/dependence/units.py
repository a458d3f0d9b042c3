"""Which grouping of the rows, if any, is a unit whose rows depend on each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Bools, Floats, Ints
from regreport.dependence.periods import FEWEST_PERIODS, Timeline
from regreport.dependence.scores import SAMPLE_ROWS, Scores, draw_scores, excess, persistence, sums
from regreport.fitting.quality import Solved
from regreport.reading.screening import FEWEST_EVIDENT, FEWEST_UNITS, names_a_unit, names_an_id
from regreport.reading.spares import Grouping
from regreport.tolerances import ROUNDING, SLACK

# How often independent rows may be taken for dependent ones.
LIKELY_ALPHA = 0.02  # over all the groupings that are named as units, or make a panel
OTHER_ALPHA = 0.005  # over all the rest
COARSER_ALPHA = 0.1  # for a level above one that is dependent
ASSIGNED_ALPHA = 0.4  # where a predictor is constant within groups, since a miss then costs the most
FEW_ASSIGNED_ALPHA = 0.7  # the same, where the groups are too few to show much

MATERIAL_RATIO = 1.1  # of variances; up to here a test at 5% errs 6% of the time
MATERIAL_PERSISTENCE = 0.1
WANDERING = 0.7  # a persistence that Newey-West errors cannot follow
SECOND_WAY = 0.5  # of a variance clustered one way, which the second must add
SMOOTH = 0.4  # of the variance between values, which each shares with the next
NEARLY_ALL = 0.95
THIN_ENDS = 0.1  # of the rows, in the outer tenths of a range; a bell has about 4% there, and codes have 20%
# A category in the formula that has fewer levels, or fuller ones, is a factor unless it shows otherwise.
FEWEST_LEVELS, MOST_ROWS_A_LEVEL = 20, 500


@dataclass(frozen=True)
class Units:
    name: str
    is_panel: bool
    is_dependent: bool
    also_by: str | None = None


@dataclass(frozen=True)
class Candidate:
    grouping: Grouping
    sample: Scores
    has_dummies: bool
    line: Timeline | None
    is_amount: bool = False  # the model gives it a slope

    @property
    def name(self) -> str:
        return self.grouping.name

    @cached_property
    def groups(self) -> Ints:
        return self.sample.groups(self.name)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.groups)

    @property
    def is_likely(self) -> bool:
        return self.is_panel or names_a_unit(self.name)

    @cached_property
    def is_panel(self) -> bool:
        """Whether it and the time identify the rows, as they would not by chance."""
        if not self.line:
            return False
        periods = self.sample.groups(self.line.calendar.time.name)
        cells = np.unique(self.groups * (periods.max() + 1) + periods, return_counts=True)[1]
        by_chance = _pairs(self.sizes) * _pairs(np.bincount(periods)) / _pairs(np.array([len(periods)]))
        return by_chance >= FEWEST_UNITS and _pairs(cells) <= (1 - NEARLY_ALL) * by_chance

    @cached_property
    def assigned(self) -> Bools:
        """The watched columns that vary between its groups only."""
        shared = self.sizes[self.groups] > 1
        values = self.sample.values
        means = (sums(self.groups, values) / self.sizes)[:, self.groups]
        within, total = (values - means)[:, shared].var(axis=1), values[:, shared].var(axis=1)
        return np.asarray((within < SLACK * total) & self.sample.apart_from([self.name]))

    @cached_property
    def could_be_unit(self) -> bool:
        repeated = self.sizes[self.sizes > 1]
        if len(repeated) < FEWEST_EVIDENT:
            return False
        if len(repeated) < FEWEST_UNITS and not (self.is_panel or self._is_experimental):
            return False
        if self.sizes.max() > len(self.groups) / 2:  # one value that most rows share is a default
            return False
        if self.is_panel:
            return True
        if self.line and self.line.is_correlated and self._slices(self.line.calendar.time.name):
            return False
        if self.is_likely:  # but `school` can be years of schooling, and `family` its size
            is_label = self.grouping.is_text or names_an_id(self.name)
            return is_label or self._is_laid_out or not (self._tails_off or self._is_smooth)
        if repeated.sum() < len(self.groups) / 2:
            return False
        if self._is_laid_out and self._has_traits:  # the response too may be one of its traits
            return True
        if _are_bands(self.groups, self.sample.response):
            return False
        return self.grouping.is_text or ((self._is_laid_out or self._has_traits) and not self._is_smooth)

    @cached_property
    def p_value(self) -> float:
        """That its rows are independent. Half the level goes to the residuals, and half to the scores."""
        sample = self.sample
        scores = sample.scores[sample.apart_from([self.name])]
        of_residuals = [] if self.has_dummies else [_material(self.groups, sample.residuals[None])]
        if self.is_panel and self.line:
            times = sample.keys[self.line.calendar.time.name]
            size, p_value = persistence(self.groups, times, sample.residuals, self.has_dummies)
            least = WANDERING if self._is_few_and_long else MATERIAL_PERSISTENCE
            of_residuals.append(p_value if size > least else 1.0)
        # An interaction that the model lacks makes the scores alike wherever an amount is the same.
        is_misled = self._is_few_and_long or (self.is_amount and not self.is_likely)
        of_scores = 1.0 if is_misled else _material(self.groups, scores)
        return min(2 * min(of_residuals, default=1) * max(len(of_residuals), 1), 2 * of_scores, 1)

    def is_dependent(self, alpha: float) -> bool:
        if self.p_value < alpha:
            return True
        is_assigned = not self.has_dummies and self.assigned.any()
        alpha = FEW_ASSIGNED_ALPHA if self._is_experimental else ASSIGNED_ALPHA
        return bool(is_assigned and excess(self.groups, self.sample.residuals[None]).p_value.min() < alpha)

    def contains(self, finer: "Candidate") -> bool:
        """Whether nearly all the other's groups lie each within one of these, and are more."""
        parts = self.sample.groups(finer.name)
        count, cells = parts.max() + 1, len(np.unique(parts * len(self.sizes) + self.groups))
        return bool(count > len(self.sizes) and count >= NEARLY_ALL * cells)

    def adds_to(self, finer: "Candidate") -> bool:
        """Whether the sums of the finer groups still depend on each other within these."""
        cells = self.sample.groups(finer.name) * len(self.sizes) + self.groups
        distinct, parts = np.unique(cells, return_inverse=True)
        groups = distinct % len(self.sizes)
        is_centred = self.has_dummies or finer.has_dummies  # sums of residuals are then only rounding
        if self.assigned.any() and not is_centred:
            return bool(
                excess(groups, sums(parts, self.sample.residuals[None])).p_value.min() < ASSIGNED_ALPHA
            )
        scores = np.vstack([self.sample.residuals, self.sample.scores])[int(is_centred) :]
        return _material(groups, sums(parts, scores)) < COARSER_ALPHA

    def needs_also(self, name: str, own: Sequence[str]) -> bool:
        """Whether a crossed grouping adds much to the variance of a column that is not made of `own`."""
        others = self.sample.groups(name)
        scores = self.sample.scores[self.sample.apart_from([*own, self.name])]
        if others.max() + 1 < FEWEST_UNITS or not len(scores):
            return False
        cells = np.unique(others * len(self.sizes) + self.groups, return_inverse=True)
        first, second = (
            excess(self.groups, scores),
            excess(cells[0] // len(self.sizes), sums(cells[1], scores)),
        )
        added = (second.ratio - 1) * excess(cells[1], scores).ratio
        return bool(
            ((added > SECOND_WAY * first.ratio) & (second.p_value < LIKELY_ALPHA / len(scores))).any()
        )

    @property
    def _is_experimental(self) -> bool:
        """Whether whole groups were given a treatment, as cages are a diet, in a model that they can bear."""
        is_small = self.sample.apart_from([self.name]).sum() + 1 < len(self.sizes) < FEWEST_UNITS
        is_unit = names_a_unit(self.name) and not self.has_dummies
        return bool(is_unit and is_small and self._is_laid_out and self.assigned.any())

    @property
    def _is_few_and_long(self) -> bool:
        return are_few_and_long(len(self.sizes), self.line.periods if self.line else 0)

    def _slices(self, column: str) -> bool:
        return _are_bands(self.groups, self.sample.keys[column])

    @property
    def _is_laid_out(self) -> bool:
        """Whether its groups come in runs or in equal sizes. A measurement heaps on its middle values."""
        in_runs = np.count_nonzero(np.diff(self.groups)) < len(self.sizes) / NEARLY_ALL
        return bool(in_runs or self.sizes.var() <= 2 * self.sizes.mean())

    @property
    def _tails_off(self) -> bool:
        """As a count does: the top third of its few values have next to no rows."""
        top = self.sizes[-(len(self.sizes) // 3) :].sum()
        return bool(len(self.sizes) < FEWEST_LEVELS and top < (1 - NEARLY_ALL) / 2 * len(self.groups))

    @property
    def _has_traits(self) -> bool:
        """Whether a predictor is constant within its groups, and is no mere square or band of its values."""
        steps = np.diff(sums(self.groups, self.sample.values[self.assigned]) / self.sizes, axis=1)
        least = SLACK * np.abs(steps).max(axis=1, keepdims=True)
        return bool(((steps > least).any(axis=1) & (steps < -least).any(axis=1)).any())

    @property
    def _is_smooth(self) -> bool:
        """Whether neighbouring values have like residuals, as a measurement's do and a label's do not."""
        residuals = self.sample.residuals
        levels = np.bincount(self.groups, residuals) / np.sqrt(self.sizes)
        between = levels @ levels - len(levels) * np.square(residuals).mean()
        return not self.has_dummies and bool(
            levels[1:] @ levels[:-1] > max(between * SMOOTH, ROUNDING * residuals @ residuals)
        )


def are_few_and_long(units: int, periods: int) -> bool:
    """Many periods say more of dependence along time than a few units do."""
    return units < FEWEST_UNITS and periods >= FEWEST_PERIODS


def find_units(solved: Solved, line: Timeline | None) -> Units | None:
    candidates = [c for c in _candidates(solved, line) if c.could_be_unit]
    likely = sum(c.is_likely for c in candidates)
    dependent = [
        c
        for c in candidates
        if c.is_dependent(LIKELY_ALPHA / likely if c.is_likely else OTHER_ALPHA / (len(candidates) - likely))
    ]
    if not dependent:
        evident = (c for c in candidates if c.is_panel or (c.is_likely and c.has_dummies))
        idle = min(evident, key=_preference, default=None)
        return Units(idle.name, idle.is_panel, is_dependent=False) if idle else None
    dependent.sort(key=_preference)
    best = _right_level(dependent)
    seconds: list[tuple[str, Sequence[str]]] = [
        (c.name, (c.name,))
        for c in dependent
        if c is not best and (c.is_likely or len(c.sizes) >= FEWEST_LEVELS or c.assigned.any())
    ]
    if line and line.is_complete:
        seconds.insert(0, (line.calendar.time.name, line.calendar.time.columns))
    coarser = {c.name for c in dependent if c.contains(best)}
    also_by = next(
        (name for name, own in seconds if name not in coarser and best.needs_also(name, own)), None
    )
    return Units(best.name, best.is_panel, is_dependent=True, also_by=also_by)


def could_depend(solved: Solved, besides: str) -> bool:
    """Whether `find_units` could find dependence in any other grouping, where rows have no time."""
    return any(c.could_be_unit and c.is_dependent(LIKELY_ALPHA) for c in _candidates(solved, None, besides))


def is_panel(solved: Solved, unit: str, line: Timeline) -> bool:
    sample = draw_scores(solved, [unit], [line.calendar.time.name]).get(unit)
    return sample is not None and Candidate(Grouping(unit, True), sample, False, line).is_panel


def _candidates(solved: Solved, line: Timeline | None, besides: str | None = None) -> list[Candidate]:
    design, solution, _ = solved
    recipe = design.recipe

    def has_dummies(name: str) -> bool:
        return recipe.category(name) is not None or bool(
            solution.absorbed and name in solution.absorbed.names
        )

    def is_amount(grouping: Grouping) -> bool:
        return grouping.name in recipe.variables and not (grouping.is_text or has_dummies(grouping.name))

    def is_worth_a_look(name: str) -> bool:
        if name in recipe.response.columns or name in (design.encode.weights, besides):
            return False
        if not (category := recipe.category(name)):
            is_costly = solution.n > SAMPLE_ROWS and name in recipe.variables and not names_a_unit(name)
            return not (is_costly and _is_heaped(design.rows.pilot.columns[name]))
        levels = len(category.levels)
        is_fine = levels >= FEWEST_LEVELS and solution.n <= MOST_ROWS_A_LEVEL * levels
        return levels >= FEWEST_EVIDENT and (is_fine or names_a_unit(name) or line is not None)

    groupings = [grouping for grouping in design.rows.groupings if is_worth_a_look(grouping.name)]
    if not groupings:
        return []
    samples = draw_scores(solved, [g.name for g in groupings], [line.calendar.time.name] if line else [])
    found = (
        Candidate(grouping, samples[grouping.name], has_dummies(grouping.name), line, is_amount(grouping))
        for grouping in groupings
        if grouping.name in samples
    )
    return [c for c in found if not c.has_dummies or len(c.sizes) >= FEWEST_LEVELS or c.is_likely]


def _is_heaped(values: Floats) -> bool:
    """A measurement thins out towards both ends of its range, as codes do not."""
    counts = np.histogram(values, 10)[0]
    return bool(counts[0] + counts[-1] < THIN_ENDS * len(values))


def _preference(candidate: Candidate) -> tuple[bool, bool, bool, float, int]:
    """Least first. P-values are rounded so that ties do not turn on the order of a sum."""
    strength = round(float(np.log10(max(candidate.p_value, 1e-100))), 3)
    named, is_text = names_a_unit(candidate.name), candidate.grouping.is_text
    return not candidate.is_panel, not named, not is_text, strength, -len(candidate.sizes)


def _right_level(dependent: Sequence[Candidate]) -> Candidate:
    """From the finest level within the first, up through each that adds dependence of its own."""
    first = dependent[0]
    within = [c for c in dependent if first.contains(c) and c.is_likely >= first.is_likely]
    chain = sorted(within, key=lambda c: -first.sample.groups(c.name).max())
    best = chain[0] if chain else first
    for coarser in sorted(dependent, key=lambda c: -len(c.sizes)):
        is_label = coarser.grouping.is_text or coarser.is_likely or coarser is first
        is_enough = len(coarser.sizes) >= FEWEST_UNITS
        if is_label and is_enough and coarser.contains(best) and coarser.adds_to(best):
            best = coarser
    return best


def _material(groups: Ints, scores: Floats) -> float:
    """The least p-value among the material excesses, by Bonferroni."""
    found = excess(groups, scores)
    return float(found.p_value[found.ratio > MATERIAL_RATIO].min(initial=1) * max(len(scores), 1))


def _are_bands(groups: Ints, values: Floats) -> bool:
    """Whether the groups' ranges follow one another without overlapping."""
    low, high = np.full((2, groups.max() + 1), np.nan)
    np.fmin.at(low, groups, values)
    np.fmax.at(high, groups, values)
    order = np.lexsort((high, low))
    return bool((high[order[:-1]] <= low[order[1:]]).mean() >= NEARLY_ALL)


def _pairs(sizes: Ints) -> float:
    return float(sizes @ (sizes - 1.0)) / 2
