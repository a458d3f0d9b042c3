"""Which calendar is the rows' time, and whether the residuals are correlated along it."""

from dataclasses import dataclass

import numpy as np

from regreport.arrays import Floats
from regreport.design.matrices import Block
from regreport.engine.summaries import Steps, Totals
from regreport.fitting.quality import Solved
from regreport.reading.calendars import Calendar
from regreport.reading.rows import Rows
from regreport.results.structure import Part, Season, Time
from regreport.spelling.dates import YEARS
from regreport.tolerances import SLACK

FEWEST_PERIODS = 20  # for Newey-West errors
MATERIAL_CORRELATION = 0.2
MOST_UNDATED = 0.1  # of the rows
REGULAR = 0.8  # of a counter's steps are of one length
EVEN = 1.5  # times the usual count of rows, in a counter's fullest period
DAYS: dict[Part, float] = {
    "date": 1,
    "year": 365.25,
    "quarter": 365.25 / 4,
    "month": 365.25 / 12,
    "week": 7,
    "day": 1,
    "hour": 1 / 24,
}
# In days: the shortest span that repeats a season, and the widest mean spacing that still shows it.
SEASONS: dict[Season, tuple[float, float]] = {"year": (630, 100), "week": (20, 2), "day": (3, 0.34)}


@dataclass(frozen=True)
class Timeline:
    calendar: Calendar
    periods: int
    span: float
    is_complete: bool  # every row has a time
    is_likely: bool  # its values look like times, and not like durations
    is_correlated: bool

    @property
    def seasons(self) -> tuple[Season, ...]:
        days = self.span * DAYS.get(self.calendar.time.scale, 0)
        spacing = days / max(self.periods - 1, 1)
        return tuple(name for name, (least, most) in SEASONS.items() if days >= least and spacing <= most)


def time_of(rows: Rows, time: Time) -> Calendar:
    """A function from a typed chunk to each row's time, on `time.scale`."""
    found = (calendar for calendar in rows.calendars if calendar.time == time)
    return next(found, None) or Calendar.of([rows.readings[name] for name in time.columns], time.parts)


def find_timeline(solved: Solved) -> Timeline | None:
    """The first along which residuals are correlated, and failing that the first."""
    response = set(solved.design.recipe.response.columns)
    found: list[Timeline] = []
    for calendar in solved.design.rows.calendars:
        columns = set(calendar.time.columns)
        # Neither `month` beside `year` nor `day` beside a date orders the rows by itself.
        is_part = any(columns < set(line.calendar.time.columns) for line in found)
        if columns & response or is_part or (found and calendar.time.scale not in ("date", "year", "count")):
            continue
        if (line := trace(solved, calendar)).is_likely:
            if line.is_correlated:
                return line
            found.append(line)
    return found[0] if found else None


def trace(solved: Solved, calendar: Calendar) -> Timeline:
    design, solution, quality = solved
    counts_itself = calendar.time.scale != "date"

    def by_period(block: Block) -> Totals:
        residuals = solution.residuals(block)
        times = np.nan_to_num(calendar(block.rows), nan=np.inf)
        return Totals.of(times, np.vstack([residuals, np.ones(len(residuals))]))

    order = design.rows.stream.fold(lambda chunk: Steps.of(calendar(chunk)))
    if order.rising:  # a sum for each period takes memory, which a series that is in order can do without
        steps = design.fold(lambda block: Steps.of(solution.residuals(block)))
        periods, span, squares, undated = solution.n, order.last - order.first, quality.deviance, 0.0
        is_likely = True
    else:
        times, (sums, counts) = design.fold(by_period, grouped=True).compact()
        dated = np.isfinite(times)
        times, sums, counts, undated = times[dated], sums[dated], counts[dated], counts[~dated].sum()
        if len(times) < 2:
            return Timeline(calendar, len(times), 0.0, not undated, is_likely=False, is_correlated=False)
        steps, periods, span, squares = Steps.of(sums), len(times), times[-1] - times[0], float(sums @ sums)
        are_years = calendar.time.scale == "year" and YEARS[0] <= float(np.median(times)) <= YEARS[1]
        is_likely = not counts_itself or are_years or len(calendar.readings) > 1 or _counts(times, counts)
    is_likely = is_likely and bool(undated <= MOST_UNDATED * solution.n)
    is_correlated = not undated and _is_correlated(periods, steps, squares, quality.deviance)
    return Timeline(calendar, periods, float(span), not undated, is_likely, is_correlated)


def _counts(times: Floats, rows: Floats) -> bool:
    """Whether values tick as a clock's do. Durations are irregular, and heaped on some values."""
    steps = np.diff(times)
    is_regular = np.isclose(steps, np.median(steps), rtol=0.02).mean() >= REGULAR
    usual = np.median(rows)
    is_even = rows.max() <= EVEN * usual + 3 * (usual - 1) ** 0.5
    return bool(is_even and (is_regular or usual >= 5))


def _is_correlated(periods: int, steps: Steps, squares: float, deviance: float) -> bool:
    """Whether residuals resemble those of the period before, or of the same period, beyond doubt."""
    if periods < FEWEST_PERIODS or not squares > SLACK * deviance:
        return False
    between, within = 1 - steps.squares / (2 * squares), squares / deviance - 1
    return bool(
        between > max(MATERIAL_CORRELATION, 3 / periods**0.5) or within > max(0.5, 4 * (2 / periods) ** 0.5)
    )
