"""The steps from `y ~ .` to a built model."""

from dataclasses import replace

from regreport.building.columns import (
    leave_out_aftermath,
    leave_out_constants,
    leave_out_copies,
    make_room,
    read_codes_as_categories,
)
from regreport.building.plan import Plan
from regreport.building.recodings import leave_out_date_parts, leave_out_recodings
from regreport.building.relations import join_functions, leave_out_products, resolve_redundancy
from regreport.building.search import add_shapes
from regreport.building.units import absorb_unit, leave_out_units
from regreport.design.preparation import Problem, imputing, prepare
from regreport.diagnostics.computed import computed_from
from regreport.inference.fit import Fit
from regreport.sources.opening import Source

# These search the response for no effect, so they cost the verdicts nothing.
STEPS = (
    leave_out_constants,
    leave_out_copies,
    absorb_unit,
    leave_out_units,
    leave_out_date_parts,
    leave_out_recodings,
    resolve_redundancy,
    join_functions,
    leave_out_products,
    read_codes_as_categories,
)


def build(plain: Problem, source: Source, weights: object = None) -> Fit:
    """`plain` has the response against every usable column of `source`."""
    plan = Plan.of(plain)
    leave_out_aftermath(plan)
    make_room(plan)
    roomy = plan.as_problem() if plan.choices else plain
    roomy.require_enough_rows()
    first = Fit.of(roomy)
    fit = first.unpooled
    for step in STEPS:
        step(plan, fit)
    if not plan.is_plain:
        fit = plan.trial()
    if not computed_from(fit):  # rounding errors have no shape worth modelling
        add_shapes(plan, fit)
    if plan.is_plain:
        # `.` would bring back what only a bare response sets aside.
        text = plan.formula if plain.design.rows.account.set_aside else plain.formula.text
        return (
            first
            if text == plain.formula.text
            else replace(
                first, problem=replace(first.problem, formula=replace(plain.formula, text=text, optional=()))
            )
        )
    # Read afresh, as anyone would who typed the formula: a column that is left out gives back its rows.
    source = imputing(source) if plain.options.missing == "impute" else source
    (built,) = prepare([plan.formula], source, plain.design.recipe.evaluate.functions, weights, by=plain.by)
    rows = built.design.rows
    aside = {**plain.design.rows.account.set_aside, **plan.left_out}
    account = replace(
        rows.account, set_aside={k: v for k, v in aside.items() if k not in built.formula.absorbed}
    )
    design = replace(built.design, rows=replace(rows, account=account))
    return Fit.of(replace(built, design=design, choices=tuple(plan.choices)))
