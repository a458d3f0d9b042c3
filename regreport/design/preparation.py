"""From the user's formula and data to a design that can be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from regreport.design.blocks import Design
from regreport.design.building import learn_recipe
from regreport.design.factors import Category
from regreport.errors import RegreportError, flag, listing
from regreport.formula import limits
from regreport.formula.functions import Functions
from regreport.formula.parsing import Formula, parse_formula
from regreport.options import Options
from regreport.reading.rows import Rows, read_rows
from regreport.reading.screening import looks_like_codes, unread_amount
from regreport.reading.survey import Role
from regreport.sources.opening import Source
from regreport.spelling.names import tidy


@dataclass(frozen=True)
class Problem:
    """A model that is ready to fit. `options` spell each column as the formula does."""

    formula: Formula
    design: Design
    options: Options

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

    def on(self, rows: Rows) -> "Problem":
        """The same formula, learned afresh from other rows."""
        recipe = learn_recipe(
            self.formula, rows, self.design.recipe.evaluate.functions, limits.PENALISED_COLUMNS
        )
        return replace(self, design=Design.of(rows, recipe, self.options.weights))


def prepare(texts: Sequence[str], source: Source, functions: Functions) -> list[Problem]:
    """One problem per formula, all on the same rows."""
    options, names = source.options, source.first.names
    reserved = [name for name in (options.weights, *options.cluster, options.time) if name]
    return prepare_parsed(
        [parse_formula(text, names, functions, reserved) for text in texts], source, functions
    )


def prepare_parsed(formulas: Sequence[Formula], source: Source, functions: Functions) -> list[Problem]:
    roles: dict[str, Role] = {}
    for formula in formulas:
        roles |= {name: role for name, role in formula.roles().items() if roles.get(name) != "number"}
    asked = {name for formula in formulas for name in formula.roles().keys() - set(formula.optional)}
    options = _respelt(source, roles)
    extra: dict[str | None, Role] = {
        **dict.fromkeys(options.cluster, "label"),
        options.time: "number",
        options.weights: "number",
    }
    roles |= {name: role for name, role in extra.items() if name and roles.get(name) != "number"}
    roles |= {name: "category" for name in options.categorical if name in roles}
    optional = [name for name in roles if name not in asked and name not in extra]
    rows = read_rows(replace(source, options=options), roles, optional)
    return [
        _problem(formula.without(roles.keys() - rows.readings.keys()), rows, options, functions)
        for formula in formulas
    ]


def _respelt(source: Source, roles: dict[str, Role]) -> Options:
    options, names = source.options, source.first.names
    spelt = {names.place(name): name for name in roles}

    def respell(name: str) -> str:
        return spelt.get(names.place(name), tidy(name))

    for code in options.na:
        if column := code.rpartition("=")[0]:
            names.place(column)
    return replace(
        options,
        weights=options.weights and respell(options.weights),
        cluster=tuple(dict.fromkeys(map(respell, options.cluster))),
        time=options.time and respell(options.time),
        categorical=tuple(map(respell, options.categorical)),
        groups={group: tuple(map(respell, members)) for group, members in options.groups.items()},
    )


def _problem(formula: Formula, rows: Rows, options: Options, functions: Functions) -> Problem:
    _require_numbers(formula, rows, options)
    if formula.optional and not formula.terms:
        reasons = [f"`{name}` ({reason})" for name, reason in rows.account.set_aside.items()]
        raise RegreportError(f"No usable predictor is left after setting aside {listing(reasons, mark='')}.")
    recipe = learn_recipe(
        formula, rows, functions, limits.PENALISED_COLUMNS if options.penalty else limits.COLUMNS
    )
    for factor in recipe.factors:
        if isinstance(factor, Category) and factor.expression.name not in formula.optional:
            _refuse_odd_levels(factor, rows, options)
    if not options.penalty and rows.n <= len(recipe.columns):
        dropped = rows.account.total - rows.n
        lost = f" ({dropped:,} more have missing values)" if dropped else ""
        raise RegreportError(
            f"There are {rows.n:,} rows{lost} for "
            f"{len(recipe.columns):,} coefficients, and least squares needs more rows than coefficients. "
            f"Use fewer predictors, or pass {flag('penalty', 'ridge')}."
        )
    if len(recipe.columns) > limits.COLUMNS:
        cells = rows.n * len(recipe.columns)
        limits.require(cells, limits.PENALISED_CELLS, "Rows times columns", "Use fewer rows or columns.")
    return Problem(formula, Design.of(rows, recipe, options.weights), options)


def _require_numbers(formula: Formula, rows: Rows, options: Options) -> None:
    one_level = f" To model one level, write `I({formula.response.text} == 'level')`."
    for role, name, way_out in (
        ("The response", formula.response.value, one_level),
        ("The weights column", options.weights, ""),
        ("The time column", options.time, ""),
    ):
        if name and (reading := rows.readings[name]).kind == "category":
            raise RegreportError(
                f"{role} `{name}` holds text, such as {listing(reading.levels[:2])}, "
                f"where numbers are needed.{way_out}"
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
