"""Predictions for a few rows, and where their error comes from."""

import re
from collections.abc import Iterator

from regreport.report.document import (
    Block,
    Heading,
    Paragraph,
)
from regreport.report.formats import (
    MISSING,
    count,
    interval,
    name,
    number,
    percent,
    short,
)
from regreport.report.table import Cell, Column, Table, column
from regreport.results.cases import Case, Cases
from regreport.results.setting import Setting
from regreport.results.statistics import ErrorBudget


def cases_table(cases: Cases, setting: Setting) -> Iterator[Block]:
    if not cases.rows:
        return
    varied = "; then that row with one leading predictor changed."
    yield Paragraph(
        {
            "given": f"Predictions for the first {count(len(cases.rows), 'row')} given.",
            "central": f"The most central row of the data{varied}",
            "typical": f"A typical row, with every predictor at its median or commonest level{varied}",
        }[cases.origin]
    )
    numbers = {id(case): place for place, case in enumerate(cases.rows, 1)}

    def label(case: Case) -> Cell:
        place = numbers[id(case)]
        text = str(place) if cases.origin == "given" else "Typical" if place == 1 else "Varied"
        return Cell(text, badge="extrapolated" * bool(case.extrapolated))

    def given(place: int) -> Column[Case]:
        variable = setting.variables.get(cases.inputs[place])

        def cell(case: Case) -> Cell:
            text = case.inputs[place]
            is_number = variable and variable.kind == "number" and re.fullmatch(r"-?\d+\.?\d*", text)
            return Cell(short(text) or MISSING, float(text) if is_number else None)

        return Column(name(cases.inputs[place]), cell)

    level = f"{setting.options.level * 100:g}%"
    shown = [
        Column("Case", label, "words"),
        *map(given, range(len(cases.inputs))),
    ]
    if setting.scale.event:
        shown.append(column("Chance", "prediction", percent))
        shown.append(column(f"{level} interval", "ci_low ci_high", _percentages))
    else:
        shown.append(column("Prediction", "prediction", number, 4))
        shown.append(column(f"Its mean, {level}", "ci_low ci_high", interval))
        shown.append(column(f"A new row, {level}", "prediction_low prediction_high", interval))
    if setting.scale.is_logged:
        shown.append(column("Unlogged mean", "original_mean", number, 4))
        shown.append(column("Unlogged, a new row", "original_low original_high", interval))
    yield Table.of("Predictions", cases.rows, shown)


def _percentages(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}" if low <= high else MISSING


def error_budget(budget: ErrorBudget) -> Iterator[Block]:
    if not budget.total:
        return
    found = "The curves and interactions that the checks found."
    parts = [
        ("Misfit", budget.misfit, found if budget.misfit else "The checks found nothing to add."),
        ("Estimation", budget.estimation, "More rows."),
        (
            "Remainder",
            budget.remainder,
            "New predictors, if any exist: this is an upper bound on the irreducible noise.",
        ),
    ]
    rows = [
        [
            Cell(part),
            Cell(number(error), error),
            Cell(percent(error / budget.total), error / budget.total),
            Cell(cure),
        ]
        for part, error, cure in parts
    ]
    yield Heading("Where the error comes from")
    headings = ["Part", "Squared error", "Share", "What would shrink it"]
    yield Table("Expected squared error", headings, ["words", "number", "number", "words"], rows)
