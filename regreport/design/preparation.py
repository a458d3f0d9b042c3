"""From the user's formula and data to a design that can be fitted."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from regreport.design.blocks import Design
from regreport.design.building import learn_recipe
from regreport.design.deriving import GIVEN_WEIGHTS, Derived, given_weights
from regreport.design.factors import Category
from regreport.design.lags import Clock
from regreport.design.levels import without_singletons
from regreport.design.outcomes import with_family
from regreport.errors import RegreportError, flag, listing, within
from regreport.formula import limits
from regreport.formula.functions import Functions
from regreport.formula.parsing import Formula, parse_formula, parse_rowwise
from regreport.options import CLUSTER_ERRORS, Options
from regreport.reading.keeping import TOLERABLE_LOSS
from regreport.reading.rows import Rows, read_rows
from regreport.reading.screening import looks_like_codes, unread_amount
from regreport.reading.survey import Role
from regreport.results.choices import Choice
from regreport.sources.opening import Source
from regreport.spelling.names import Names, tidy


@dataclass(frozen=True)
class Problem:
    """A model that is ready to fit. `options` spell each column as the formula does."""

    formula: Formula
    design: Design
    options: Options
    choices: tuple[Choice, ...] = ()  # if it was built from a bare response
    labels: Mapping[str, str] = field(default_factory=dict)  # its file's, once it has no source to ask
    by: str | None = None  # the column of segments, read beside the formula's
    keeping_rows: "Callable[[], Problem] | None" = None  # reads it again, if it dropped many rows unasked

    @property
    def code_like(self) -> list[str]:
        """Predictors that were taken as amounts but look like category codes."""
        recipe, rows = self.design.recipe, self.design.rows
        return [
            name
            for name in recipe.variables
            if (column := rows.account.columns[name]).reading.kind == "number" and not recipe.category(name)
            if looks_like_codes(name, rows.pilot.columns[name], column.low, column.high)
        ]

    def require_enough_rows(self) -> None:
        rows, columns = self.design.rows, len(self.design.recipe.columns)
        if rows.n <= columns:
            dropped = rows.account.total - rows.n
            lost = f" ({dropped:,} more have missing values)" if dropped else ""
            raise RegreportError(
                f"There are {rows.n:,} rows{lost} for {columns:,} coefficients, and least squares needs more "
                f"rows than coefficients. Use fewer predictors, or pass {flag('penalty', 'ridge')}."
            )

    def on(self, rows: Rows) -> "Problem":
        """The same formula, learned afresh from other rows."""
        known = self.design.recipe.evaluate
        recipe = learn_recipe(self.formula, rows, known.functions, limits.PENALISED_COLUMNS, known.states)
        recipe = replace(recipe, family=self.design.recipe.family, event=self.design.recipe.event)
        return replace(self, design=Design.of(rows, recipe, self.options.weights))

    def rewritten(self, text: str) -> "Problem":
        """Another formula, on the rows that have been read already."""
        rows, functions = self.design.rows, self.design.recipe.evaluate.functions
        names = Names(dict.fromkeys([*rows.readings, *self.formula.absorbed]))
        return replace(self, formula=parse_formula(text, names, functions, ())).on(rows)


def prepare(
    texts: Sequence[str],
    source: Source,
    functions: Functions,
    weights: Any = None,
    as_analyst: bool = False,
    by: str | None = None,
) -> list[Problem]:
    """One problem per formula, all on the same rows. `weights` are values for them, in place of a column.

    `as_analyst` reads scales as amounts and odd columns leniently, as a bare response does.
    """
    options, names = source.options, source.first.names
    reserved = [name for name in (*options.cluster, options.time, by) if name]
    reserved += [options.weights] if options.weights and options.weights in names else []
    formulas = [parse_formula(text, names, functions, reserved) for text in texts]
    return prepare_parsed(formulas, source, functions, weights, as_analyst, by)


def prepare_parsed(
    formulas: Sequence[Formula],
    source: Source,
    functions: Functions,
    weights: Any = None,
    as_analyst: bool = False,
    by: str | None = None,
) -> list[Problem]:
    roles: dict[str, Role] = {}
    for formula in formulas:
        roles |= {name: role for name, role in formula.roles().items() if roles.get(name) != "number"}
    asked = {name for formula in formulas for name in formula.roles().keys() - set(formula.optional)}
    derived = _derived(formulas, replace(source, options=_respelt(source, roles)), functions, weights)
    options = replace(derived.options, na=source.options.na)
    extra: dict[str | None, Role] = {
        **dict.fromkeys([*options.cluster, by], "label"),
        options.time: "number",
        options.weights: "number",
    }
    roles |= {name: role for name, role in extra.items() if name and roles.get(name) != "number"}
    roles |= {name: "category" for name in options.categorical if name in roles}
    optional = dict.fromkeys(name for name in roles if name not in asked and name not in extra)
    roles |= {name: "auto" for name in optional if as_analyst and roles[name] == "any"}
    absorbed = list(dict.fromkeys(name for formula in formulas for name in formula.absorbed))
    if absorbed or by:
        options = _without_imputing(options, "Absorbed effects" if absorbed else "Segments")
    missing = "drop" if options.missing == "auto" and not as_analyst else options.missing
    rows = read_rows(derived, roles, optional, _fillable(formulas, extra), missing)
    rows = replace(rows, groupings=[grouping for grouping in rows.groupings if grouping.name != by])
    if absorbed:
        rows = without_singletons(rows, absorbed)
    if rows.account.keeps_rows:
        options = replace(options, missing="impute")
    problems = [
        replace(_problem(formula.without(roles.keys() - rows.readings.keys()), rows, options, derived), by=by)
        for formula in formulas
    ]
    if options.missing != "auto" or rows.account.avoidable <= TOLERABLE_LOSS * (
        rows.n + rows.account.avoidable
    ):
        return problems
    return [
        replace(problem, keeping_rows=partial(_keeping_rows, problem.formula, source, functions, weights))
        for problem in problems
    ]


def _without_imputing(options: Options, what: str) -> Options:
    if options.missing == "impute":
        raise RegreportError(f"{what} need complete rows. Leave out {flag('missing', 'impute')}.")
    return replace(options, missing="drop")


def imputing(source: Source) -> Source:
    return replace(source, options=replace(source.options, missing="impute"))


def _keeping_rows(formula: Formula, source: Source, functions: Functions, weights: Any) -> Problem:
    return prepare_parsed([formula], imputing(source), functions, weights)[0]


def _fillable(formulas: Sequence[Formula], reserved: Collection[str | None]) -> list[str]:
    """The predictors' columns, but for lags, offsets and those whose gaps the formula itself asks about."""
    factors = [factor for formula in formulas for factor in formula.factors]
    barred = {
        *reserved,
        *(name for formula in formulas for name in (*formula.response.columns, *formula.lags)),
        *(name for formula in formulas for offset in formula.offset for name in offset.columns),
    }
    barred |= {
        name for f in factors for node in f.walk() if node.operation == "is.na" for name in node.columns
    }
    return list(dict.fromkeys(name for factor in factors for name in factor.columns if name not in barred))


def _derived(formulas: Sequence[Formula], source: Source, functions: Functions, weights: Any) -> Derived:
    options, names = source.options, source.first.names
    where, computed, given = None, {}, {}
    if options.where is not None:
        with within("`where`"):
            where = parse_rowwise(options.where, names, functions, spaced=False)
    if weights is not None:
        given[GIVEN_WEIGHTS] = given_weights(weights, source)
        source = replace(source, options=replace(options, weights=GIVEN_WEIGHTS))
    elif options.weights and options.weights not in names:
        with within("`weights`"):
            computed[options.weights] = parse_rowwise(options.weights, names, functions)
    users = [*(formula.lags for formula in formulas), *(e.lags for e in (where, *computed.values()) if e)]
    lags = {name: lag for each in users for name, lag in each.items()}
    clock = Clock.named_by(source) if lags else None
    return Derived.of(
        source, where=where, computed=computed, lags=lags, clock=clock, given=given, functions=functions
    )


def _respelt(source: Source, roles: dict[str, Role]) -> Options:
    options, names = source.options, source.first.names
    spelt = {names.place(name): name for name in roles if name in names}

    def respell(name: str) -> str:
        if name in roles:
            return name
        return spelt.get(names.place(name), tidy(name))

    for code in options.na:
        if column := code.rpartition("=")[0]:
            names.place(column)
    return replace(
        options,
        weights=options.weights and (respell if options.weights in names else tidy)(options.weights),
        cluster=tuple(dict.fromkeys(map(respell, options.cluster))),
        time=options.time and respell(options.time),
        focus=tuple(respell(name) if name in names else name for name in options.focus),
        categorical=tuple(map(respell, options.categorical)),
        groups={group: tuple(map(respell, members)) for group, members in options.groups.items()},
    )


def _problem(formula: Formula, rows: Rows, options: Options, source: Derived) -> Problem:
    _require_numbers(rows, options)
    if formula.absorbed and options.penalty:
        raise RegreportError(
            "A penalised fit cannot absorb effects. Leave out `penalty`, or the part after `|`."
        )
    if options.robust in CLUSTER_ERRORS and not options.cluster:
        if not formula.absorbed:
            raise RegreportError(f"`robust={options.robust}` needs `cluster` to name a column.")
        options = replace(options, cluster=formula.absorbed[:1])
    if formula.optional and not formula.terms:
        reasons = [f"`{name}` ({reason})" for name, reason in rows.account.set_aside.items()]
        raise RegreportError(f"No usable predictor is left after setting aside {listing(reasons, mark='')}.")
    most = limits.PENALISED_COLUMNS if options.penalty else limits.COLUMNS
    recipe = learn_recipe(formula, rows, source.functions, most, source.learned)
    recipe = with_family(recipe, rows, options, absorbs=bool(formula.absorbed))
    for factor in recipe.factors:
        if isinstance(factor, Category) and factor.expression.name not in formula.optional:
            _refuse_odd_levels(factor, rows, options)
    if len(recipe.columns) > limits.COLUMNS:
        cells = rows.n * len(recipe.columns)
        limits.require(cells, limits.PENALISED_CELLS, "Rows times columns", "Use fewer rows or columns.")
    return Problem(formula, Design.of(rows, recipe, options.weights), options)


def _require_numbers(rows: Rows, options: Options) -> None:
    for role, name in (("The weights column", options.weights), ("The time column", options.time)):
        if name and (reading := rows.readings[name]).kind == "category":
            raise RegreportError(
                f"{role} `{name}` holds text, such as {listing(reading.levels[:2])}, "
                "where numbers are needed."
            )


def _refuse_odd_levels(category: Category, rows: Rows, options: Options) -> None:
    name, levels = category.expression.name, category.levels
    if len(levels) < 2:
        raise RegreportError(
            f"`{name}` has the one level `{levels[0]}` in the rows used, so it cannot explain anything. "
            "Leave it out."
        )
    asked_for = (
        category.expression.operation == "C" or name in options.categorical or rows.readings[name].declared
    )
    if not asked_for and (example := unread_amount(levels)):
        raise RegreportError(
            f"Column `{name}` has values such as `{example}`, "
            f"so each of the {len(levels):,} would be a category. "
            f"Write them as plain numbers or, if they are categories, pass {flag('categorical', name)}."
        )
