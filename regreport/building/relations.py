"""Choices that exact relations among the columns call for: totals, sets of flags, duplicates and powers."""

from collections.abc import Callable

import numpy as np

from regreport.arrays import Floats
from regreport.building.plan import Plan
from regreport.errors import listing
from regreport.fitting.spaces import unit
from regreport.formula.expressions import quote
from regreport.importance.players import Place, players_of
from regreport.inference.fit import Fit
from regreport.results.choices import Choice
from regreport.tolerances import SLACK

MOST_ROWS, FEWEST_ROWS = 500, 12
FEWEST_VALUES = 5  # any function of fewer is some polynomial or other
LEFT_OVER = 2e-3  # of a column's own curvature, which rounding can leave
MOST_FACTORS = 40  # columns, among which every triple is tried
ROUGHLY = 0.02  # of a factor's variance in logs, which a product may miss by
NEEDED = 0.05  # of what the model explains
# In order of preference, as either of two columns is some function of the other.
FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "I({} ** 2)": np.square,
    "log({})": np.log,
    "log1p({})": np.log1p,
    "I({} ** 3)": lambda x: x**3,
}


def resolve_redundancy(plan: Plan, fit: Fit) -> None:
    """Other relations stay, as which column to drop would decide the others' verdicts."""
    names = fit.recipe.names
    for relation in fit.aliasing.relations:
        weights = {names[column]: relation[column] for column in np.flatnonzero(relation[1:-1]) + 1}
        if len(weights) < 2 or not weights.keys() <= set(plan.amounts()):
            continue
        smaller, larger = sorted(
            ([name for name in weights if (weights[name] > 0) == up] for up in (True, False)), key=len
        )
        is_sum = np.allclose(np.abs(list(weights.values())), 1, rtol=SLACK)
        if len(weights) == 2:
            first, second = weights
            plan.leave_out([second], f"the same as `{first}`", Choice("duplicate", first, (second,)))
        elif is_sum and len(smaller) == 1 and not relation[0]:
            plan.leave_out(larger, f"a part of `{smaller[0]}`", Choice("total", smaller[0], tuple(larger)))
        elif (
            is_sum and not smaller and all(np.isin(fit.sample.column(name), (0, 1)).all() for name in larger)
        ):
            commonest = max(larger, key=lambda name: fit.sample.column(name).sum())
            others = tuple(name for name in larger if name != commonest)
            plan.leave_out(
                [commonest], "the reference for other flags", Choice("reference", commonest, others)
            )


def join_functions(plan: Plan, fit: Fit) -> None:
    """`exper` and `expersq` become one variable with a curve."""
    if not (amounts := plan.amounts()):
        return
    values = fit.sample.observed(*amounts)
    columns = dict(zip(amounts, values[:, :: -(-values.shape[1] // MOST_ROWS) or 1]))
    columns = {
        name: x for name, x in columns.items() if len(x) >= FEWEST_ROWS and len(np.unique(x)) >= FEWEST_VALUES
    }
    if len(columns) < 2:
        return
    names, x = list(columns), np.array(list(columns.values()))
    straight = _standard(x)
    cosines = straight @ straight.T
    own = 1 - cosines**2  # what a line in one column leaves of another
    for pattern, function in FUNCTIONS.items():
        with np.errstate(all="ignore"):
            bent = _standard(function(x))
            bent = unit(bent - np.vecdot(bent, straight)[:, None] * straight)
        left = own - np.nan_to_num(bent @ straight.T) ** 2
        for source, derived in np.argwhere((left < LEFT_OVER * own) & (own > SLACK)).tolist():
            variable, term = names[source], pattern.format(quote(names[source]))
            if (
                variable in plan.terms
                and names[derived] in plan.amounts()
                and _is_defined(fit, variable, function)
            ):
                choice = Choice("function", variable, (names[derived],), (term,))
                if plan.leave_out(choice.others, f"computed from `{variable}`", choice):
                    plan.terms[variable] += (term,)


def leave_out_products(plan: Plan, fit: Fit) -> None:
    """Of a product and its two factors the last in the table goes, unless the fit needs it.

    Left in, it would take the credit for a curve in either factor.
    """
    rows = slice(None, None, -(-fit.sample.size // MOST_ROWS))
    columns = {name: fit.sample.column(name)[rows] for name in plan.amounts()}
    names = [name for name, x in columns.items() if x.min() > 0 and len(np.unique(x)) >= FEWEST_ROWS]
    if not 3 <= len(names) <= MOST_FACTORS:
        return
    c = np.cov(np.log([columns[name] for name in names]))
    own, p, a, b = c.diagonal(), *np.ogrid[: len(c), : len(c), : len(c)]
    left = own[p] + own[a] + own[b] + 2 * (c[a, b] - c[p, a] - c[p, b])
    players = {player.name: player for player in players_of(fit.recipe, {})}
    for triple in np.argwhere((left < ROUGHLY * np.minimum(own[a], own[b])) & (a < b) & (p != a) & (p != b)):
        *others, last = (names[i] for i in sorted(triple))
        part = Place(players[last], fit.solution, fit.aliasing).space @ fit.solution.projection
        is_needed = part @ part > NEEDED * fit.quality.explained * fit.quality.null_deviance
        if not is_needed and {*others, last} <= plan.terms.keys():
            plan.leave_out([last], f"made of {listing(others)}", Choice("product", last, tuple(others)))


def _is_defined(fit: Fit, variable: str, function: Callable[[Floats], Floats]) -> bool:
    column = fit.design.rows.account.columns[variable]
    with np.errstate(all="ignore"):
        return bool(np.isfinite(function(np.array([column.low, column.high]))).all())


def _standard(rows: Floats) -> Floats:
    return unit(rows - rows.mean(axis=1, keepdims=True))
