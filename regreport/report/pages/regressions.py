"""Regression tables for papers: a column for each model, and estimates over their errors."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from regreport.errors import listing, sentence_case
from regreport.options import Options
from regreport.report.document import Document, Paragraph, Section
from regreport.report.formats import MISSING, fixed, number
from regreport.report.table import Cell, Style, Table
from regreport.results.labels import Labels, Origin
from regreport.results.summary import InferentialSummary, Summary

STARS = (0.05, 0.01, 0.001)
MOST_PLACES = 8  # past these a number is better off with an exponent


class Statistic(NamedTuple):
    title: str
    spell: Callable[[float], str] = fixed
    by_default: bool = False


# By field of a summary's `stats`. A model without the field, or with NaN there, has an empty cell.
STATISTICS = {
    "n": Statistic("Observations", partial(number, digits=1), by_default=True),
    "r_squared": Statistic("R²", by_default=True),
    "adj_r_squared": Statistic("Adjusted R²", by_default=True),
    "predicted_r_squared": Statistic("Predicted R²"),
    "cv_r_squared": Statistic("Held-out R²", by_default=True),
    "sigma": Statistic("Residual std. error", number),
    "f": Statistic("F (classical)", number),
    "log_likelihood": Statistic("Log-likelihood", partial(fixed, places=1)),
    "aic": Statistic("AIC", partial(fixed, places=1)),
    "bic": Statistic("BIC", partial(fixed, places=1)),
}


@dataclass(frozen=True)
class Estimate:
    estimate: float
    std_error: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    p_value: float = math.nan

    def times(self, factor: float) -> "Estimate":
        scaled = (factor * value for value in (self.estimate, self.std_error, self.ci_low, self.ci_high))
        return replace(Estimate(*scaled), p_value=self.p_value)


@dataclass(frozen=True)
class Entry:
    """One model's column."""

    heading: str
    summary: Summary
    response: str
    labels: Labels
    origins: Mapping[str, Origin]  # of each coefficient
    absorbed: Sequence[str] = ()  # the names of effects that are in the model and have no coefficients

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        if not isinstance(self.summary, InferentialSummary):
            return {c.name: Estimate(c.estimate) for c in self.summary.coefficients}
        return {
            c.name: Estimate(
                c.estimate, c.robust_std_error, c.robust_ci_low, c.robust_ci_high, c.robust_p_value
            )
            for c in self.summary.coefficients
        }

    @cached_property
    def standardized(self) -> dict[str, Estimate]:
        factors = self.summary.standardizers
        return {name: value.times(factors[name]) for name, value in self.estimates.items() if name in factors}


@dataclass(frozen=True)
class Regressions:
    entries: Sequence[Entry]
    coefficients: Sequence[str]  # those to show, in order
    indicators: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a row of Yes and No, by title
    omitted: Sequence[str] = ()  # terms that are in a model and in no row
    statistics: Sequence[str] = ()
    intervals: bool = False
    standardized: bool = False
    stars: Sequence[float] = ()
    digits: int | None = None
    title: str = ""
    notes: Sequence[str] = ()

    def document(self) -> Document:
        rows = [row for name in self.coefficients for row in self._coefficient(name)]
        starts = [len(rows)]
        rows += ([Cell(title), *map(Cell, answers)] for title, answers in self.indicators.items())
        starts.append(len(rows))
        for key in self.statistics:
            title, spell, _ = STATISTICS[key]
            rows.append(
                [Cell(title), *(Cell("" if math.isnan(v) else spell(v), v) for v in self.values(key))]
            )
        numbers: list[Style] = ["number"]
        table = Table(
            self.title or "Regressions",
            ["", *(entry.heading for entry in self.entries)],
            ["words", *numbers * len(self.entries)],
            rows,
            layout="regressions",
            spanners=["", *(entry.labels(entry.response) for entry in self.entries)],
            rules=sorted({start for start in starts if 0 < start < len(rows)}),
        )
        notes = Paragraph(" ".join([*self._notes(), *self.notes]), "quiet")
        return Document(self.title, [Section("table", "", [table, notes])])

    def label(self, coefficient: str) -> str:
        return next(entry.labels(coefficient) for entry in self.entries if coefficient in entry.estimates)

    def estimates(self, coefficient: str) -> list[Estimate | None]:
        return [(e.standardized if self.standardized else e.estimates).get(coefficient) for e in self.entries]

    def values(self, statistic: str) -> list[float]:
        return [getattr(entry.summary.stats, statistic, math.nan) for entry in self.entries]

    def _coefficient(self, name: str) -> Iterator[list[Cell]]:
        found = self.estimates(name)
        spell = self._speller([value for value in found if value])

        def above(value: Estimate | None) -> Cell:
            if not value or math.isnan(value.estimate):
                return Cell(MISSING if value else "")
            stars = "*" * sum(value.p_value < level for level in self.stars)
            return Cell(spell(value.estimate) + stars, value.estimate)

        def below(value: Estimate | None) -> Cell:
            if not value or math.isnan(value.std_error):
                return Cell("")
            if self.intervals:
                return Cell(f"[{spell(value.ci_low)}, {spell(value.ci_high)}]", (value.ci_low, value.ci_high))
            return Cell(f"({spell(value.std_error)})", value.std_error)

        yield [Cell(self.label(name)), *map(above, found)]
        if any(cell.text for cell in map(below, found)):
            yield [Cell(""), *map(below, found)]

    def _speller(self, row: Sequence[Estimate]) -> Callable[[float], str]:
        """One number of places for a row: three digits of its largest estimate and two of every error."""
        largest = max((abs(value.estimate) for value in row if math.isfinite(value.estimate)), default=0)
        needs = [(largest, 3), *((value.std_error, 2) for value in row)]
        needed = (digits - 1 - math.floor(math.log10(size)) for size, digits in needs if 0 < size < math.inf)
        places = max([0, *needed]) if self.digits is None else self.digits
        return number if places > MOST_PLACES and self.digits is None else partial(fixed, places=places)

    def _notes(self) -> Iterator[str]:
        if self.standardized:
            yield "Coefficients are in standard deviations of the response per standard deviation."
        tested = [entry for entry in self.entries if isinstance(entry.summary, InferentialSummary)]
        if tested and self.intervals:
            levels = self._by_model(tested, lambda e: f"{Options.of(e.summary.options).level * 100:g}%")
            yield f"Confidence intervals in brackets: {levels}."
        elif tested:
            yield "Standard errors in parentheses."
        yield sentence_case(self._by_model(self.entries, lambda e: e.labels.title(e.summary.method))) + "."
        for title, option in (("Weights", "weights"), ("Rows", "where")):
            if some := [entry for entry in self.entries if option in entry.summary.options]:
                yield f"{title}: {self._by_model(some, partial(_option, option))}."
        if some := [entry for entry in self.entries if self._references(entry)]:
            alike = len(set(map(self._references, some))) == 1
            told = self._references(some[0]) if alike else self._by_model(some, self._references)
            yield f"Reference levels are {told}."
        if self.omitted:
            yield f"Not shown: {listing(self.omitted, mark='')}."
        if any(
            value and math.isnan(value.estimate) for c in self.coefficients for value in self.estimates(c)
        ):
            yield "A dash marks a redundant term."
        if self.stars and tested:
            yield ", ".join(f"{'*' * many} p < {level:g}" for many, level in enumerate(self.stars, 1)) + "."

    def _references(self, entry: Entry) -> str:
        shown = (entry.origins[name] for name in self.coefficients if name in entry.origins)
        return listing(dict.fromkeys(level for origin in shown for level in origin.references), mark="")

    def _by_model(self, entries: Iterable[Entry], tell: Callable[[Entry], str]) -> str:
        """Said once if it holds for all, and otherwise with the models for which it does."""
        groups: dict[str, list[str]] = {}
        for entry in entries:
            groups.setdefault(tell(entry), []).append(entry.heading)
        return "; ".join(
            text if len(headings) == len(self.entries) else f"{text} in {listing(headings, 20, mark='')}"
            for text, headings in groups.items()
        )


def _option(name: str, entry: Entry) -> str:
    return entry.labels(entry.summary.options[name])
