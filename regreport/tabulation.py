"""Any models side by side, as a table for a paper."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from regreport.api import fit_source
from regreport.design.labelling import Naming, term_key
from regreport.errors import RegreportError, suggestion, within
from regreport.formula.functions import Functions
from regreport.models.base import Model
from regreport.models.delivery import TABLES, require_format, write_document
from regreport.options import Options
from regreport.report.pages.regressions import STARS, STATISTICS, Entry, Estimate, Regressions
from regreport.report.writers.html import Page
from regreport.report.writers.latex import as_latex
from regreport.report.writers.markdown import as_markdown
from regreport.results.summary import InferentialSummary
from regreport.sources.opening import open_source
from regreport.writing import Destination, write_frames

Terms = str | Sequence[str]
Controls = str | Mapping[str, Terms] | Sequence[str | Mapping[str, Terms]]
MOST_DIGITS = 15


@dataclass(frozen=True, repr=False, eq=False)
class RegressionTable:
    _page: Regressions
    _inputs: Sequence[Path]

    def write(self, path: Destination) -> None:
        """Word, Excel, LaTeX, Markdown, HTML or CSV, by the path's extension."""
        if require_format(path, TABLES) == ".csv":
            write_frames(path, [self.to_frame().map(_as_text).reset_index()], self._inputs)
        else:
            write_document(self._page.document(), path, Page(), self._inputs, TABLES)

    def to_frame(self) -> pd.DataFrame:
        """Unrounded, with a column per model and a row for each number of each term."""
        page = self._page
        rows: list[tuple[str, str, str, Sequence[Any]]] = [
            ("", "", "response", [entry.response for entry in page.entries])
        ]
        for name in page.coefficients:
            found, label = page.estimates(name), page.label(name)
            for key in (entry.name for entry in fields(Estimate)):
                rows.append((name, label, key, [getattr(value, key, math.nan) for value in found]))
        rows += ((title, title, "included", answers) for title, answers in page.indicators.items())
        rows += (("", STATISTICS[key].title, key, page.values(key)) for key in page.statistics)
        rows.append(("", "", "method", [entry.summary.method for entry in page.entries]))
        index = pd.MultiIndex.from_tuples([row[:3] for row in rows], names=["name", "label", "statistic"])
        return pd.DataFrame([row[3] for row in rows], index, [e.heading for e in page.entries], dtype=object)

    def to_latex(self) -> str:
        return as_latex(self._page.document())

    def to_markdown(self) -> str:
        return as_markdown(self._page.document())

    def to_html(self) -> str:
        return Page().html(self._page.document())

    def __repr__(self) -> str:
        from regreport.report.writers.terminal import as_text

        return as_text(self._page.document())

    def _repr_html_(self) -> str:
        return Page().html(self._page.document(), "notebook.html")


def table(
    models: Model | str | Iterable[Model | str] | Mapping[str, Model | str],
    data: Any = None,
    *,
    show: Terms = (),
    hide: Terms = (),
    controls: Controls = (),
    intervals: bool | None = None,
    standardized: bool = False,
    stars: bool | Sequence[float] = False,
    statistics: Terms | None = None,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    title: str = "",
    notes: Terms = (),
    functions: Functions | None = None,
    **options: Any,
) -> RegressionTable:
    """Set models side by side. They may be fitted or loaded, or formulas to fit to `data` with `options`.

    A mapping gives each its heading. `show` chooses and orders the rows, `hide` leaves some out, and
    `controls` turns them into rows of Yes and No; each names variables, terms or coefficients.
    """
    if digits is not None and not (isinstance(digits, int) and 0 <= digits <= MOST_DIGITS):
        raise RegreportError(f"`digits` must be a whole number from 0 to {MOST_DIGITS}, not {digits!r}.")
    levels, given = _star_levels(stars), Options.of({"labels": labels}).labels
    fitted = _fitted(models, data, functions or {}, options)
    entries = [_entry(heading, model, given) for heading, model in fitted.items()]
    if standardized:
        _require_standardizers(entries)
    indicators, controlled = _indicators(entries, controls)
    every = _in_order(entries)
    hidden = {*controlled, *_matching(entries, hide, "hide")}
    hidden |= {"Intercept"} if standardized else set()
    shown = [name for name in _matching(entries, show, "show") or every if name not in hidden]
    rest = set(every) - {*shown, *controlled, "Intercept"}
    page = Regressions(
        entries,
        shown,
        indicators,
        list(dict.fromkeys(term for entry in entries for term in _omitted(entry, rest))),
        _statistics(entries, statistics),
        standardized if intervals is None else intervals,
        standardized,
        levels,
        digits,
        title,
        _listed(notes),
    )
    return RegressionTable(page, [path for model in fitted.values() for path in model.inputs])


def _fitted(models: Any, data: Any, functions: Functions, options: Mapping[str, Any]) -> dict[str, Model]:
    """By heading. Unlike in a comparison, each formula has all the rows that it can use."""
    if not isinstance(models, Mapping):
        several = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        models = {f"({number})": model for number, model in enumerate(several, 1)}
    if not models or not all(isinstance(model, Model | str) for model in models.values()):
        raise RegreportError("Give `table` a list of fitted or loaded models, or of formulas with `data`.")
    settings = Options.of(options)
    if not any(isinstance(model, str) for model in models.values()):
        if options or data is not None:
            raise RegreportError(
                "These models are fitted already, so `data` and options of `fit` do nothing."
            )
        return {str(heading): model for heading, model in models.items()}
    if data is None:
        raise RegreportError("Formulas need `data`. To use a saved model, pass `regreport.load(path)`.")
    source, fitted = open_source(data, settings), {}
    for heading, model in models.items():
        with within(f"model {heading}"):
            fitted[str(heading)] = fit_source(model, source, functions) if isinstance(model, str) else model
    return fitted


def _entry(heading: str, model: Model, labels: Mapping[str, str]) -> Entry:
    summary = model.summary()
    naming = Naming(model.recipe, {**summary.labels, **labels})
    absorbed = summary.absorbed if isinstance(summary, InferentialSummary) else []
    return Entry(heading, summary, model.recipe.response.name, naming.labels(), naming.origins(), absorbed)


def _in_order(entries: Sequence[Entry]) -> list[str]:
    """As the terms first appear, with a term's coefficients together and the intercept last."""
    terms: dict[str, dict[str, None]] = {}
    for entry in entries:
        for name in entry.estimates:
            terms.setdefault(entry.origins[name].term, {})[name] = None
    intercept = terms.pop("Intercept", {})
    return list(dict.fromkeys(name for names in (*terms.values(), intercept) for name in names))


def _spellings(entry: Entry, coefficient: str) -> set[str]:
    """A variable stands for the terms that are made of it alone."""
    origin = entry.origins[coefficient]
    names = [coefficient, origin.term, *(origin.variables if len(origin.variables) == 1 else ())]
    return {*names, *map(entry.labels, names)}


def _matching(
    entries: Sequence[Entry], wanted: Terms, option: str, besides: Collection[str] = ()
) -> list[str]:
    """The coefficients that these names stand for, in the order of the names."""
    known: dict[str, list[str]] = {}
    for entry in entries if wanted else ():
        for coefficient in entry.estimates:
            for spelling in _spellings(entry, coefficient):
                known.setdefault(spelling, []).append(coefficient)
    found: list[str] = []
    for name in _listed(wanted):
        alike = known.get(name) or [
            c for key in sorted(known) if term_key(key) == term_key(name) for c in known[key]
        ]
        if not alike and name not in besides:
            hint = suggestion(name, sorted(known))
            raise RegreportError(f"`{option}` names `{name}`, which is in none of the models. {hint}")
        found += alike
    return list(dict.fromkeys(found))


def _indicators(entries: Sequence[Entry], controls: Controls) -> tuple[dict[str, list[str]], set[str]]:
    """The rows of Yes and No by their titles, and the coefficients that they stand for."""
    absorbed = dict.fromkeys(name for entry in entries for name in entry.absorbed)
    groups: dict[str, list[str]] = {}
    for control in [controls] if isinstance(controls, str | Mapping) else controls:
        if isinstance(control, Mapping):
            groups |= {str(title): _listed(members) for title, members in control.items()}
        else:
            groups[_control_title(entries, control, absorbed)] = [control]
    named = {member for members in groups.values() for member in members}
    groups |= {_control_title(entries, name, absorbed): [name] for name in absorbed if name not in named}
    covered = {name: _matching(entries, name, "controls", absorbed) for name in (*named, *absorbed)}

    def answer(entry: Entry, members: Sequence[str]) -> str:
        has = [name in entry.absorbed or any(c in entry.estimates for c in covered[name]) for name in members]
        return "No" if not any(has) else "Yes" if all(has) else "Some"

    rows = {title: [answer(entry, members) for entry in entries] for title, members in groups.items()}
    return rows, {coefficient for coefficients in covered.values() for coefficient in coefficients}


def _control_title(entries: Sequence[Entry], name: str, absorbed: Collection[str]) -> str:
    """Dummies and absorbed effects of one variable share a row."""
    covered = _matching(entries, name, "controls", absorbed)
    are_dummies = all(e.origins[c].is_category for e in entries for c in covered if c in e.origins)
    label = next((entry.labels(name) for entry in entries if entry.labels(name) != name), name)
    return label + " effects" * are_dummies


def _omitted(entry: Entry, coefficients: Collection[str]) -> Iterator[str]:
    """By their terms, unless part of the term is shown."""
    shown = {origin.term for name, origin in entry.origins.items() if name not in coefficients}
    for name, origin in entry.origins.items():
        if name in coefficients:
            yield entry.labels(name if origin.term in shown else origin.term)


def _statistics(entries: Sequence[Entry], asked: Terms | None) -> list[str]:
    usual = [key for key, statistic in STATISTICS.items() if statistic.by_default]
    keys = usual if asked is None else _listed(asked)
    for key in keys:
        if key not in STATISTICS:
            raise RegreportError(f"There is no statistic `{key}`. {suggestion(key, STATISTICS)}")
    stats = [entry.summary.stats for entry in entries]
    return [key for key in keys if not all(math.isnan(getattr(each, key, math.nan)) for each in stats)]


def _star_levels(stars: Any) -> Sequence[float]:
    if isinstance(stars, bool):
        return STARS if stars else ()
    levels = list(stars) if isinstance(stars, Iterable) else [stars]
    if not all(isinstance(level, Real) and 0 < float(level) < 1 for level in levels):
        raise RegreportError(f"`stars` must be true, or p-values such as 0.1, 0.05 and 0.01, not {stars!r}.")
    return sorted(set(levels), reverse=True)


def _require_standardizers(entries: Sequence[Entry]) -> None:
    for entry in entries:
        if not entry.summary.standardizers and entry.estimates.keys() - {"Intercept"}:
            raise RegreportError(
                f"Model {entry.heading} has no standardised coefficients. They need a least-squares model "
                "with an intercept; one saved by an earlier release must be fitted again."
            )


def _listed(names: Terms) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))


def _as_text(value: Any) -> str | None:
    return None if pd.isna(value) else str(value)
