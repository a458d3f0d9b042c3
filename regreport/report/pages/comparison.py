"""Models side by side."""

from collections.abc import Iterator, Sequence

from regreport.report import columns
from regreport.report.document import (
    Alert,
    Block,
    Code,
    Document,
    Paragraph,
    Section,
)
from regreport.report.formats import (
    count,
    number,
)
from regreport.report.table import Cell, Column, Table, column, pick
from regreport.report.words.answer import comparison_answer
from regreport.results.crosscheck import CrossCheck
from regreport.results.records import Coefficient, Rival
from regreport.results.scale import Scale

BRIEF = ("R²", "AIC", "BIC", "Left-out error", "Against", "F", "p", "Robust p")


def comparison_brief(scale: Scale, rivals: Sequence[Rival]) -> Document:
    shown = [column("Model", "model"), column("Coefs", "rank"), *pick(columns.RIVALS, *BRIEF)]
    blocks: list[Block] = [
        Code("\n".join(f"{rival.model}: {rival.formula}" for rival in rivals)),
        Paragraph(comparison_answer(scale, rivals)),
        Table.of("Models", rivals, shown),
    ]
    return Document("", [Section("answer", "", blocks)], about=_about(rivals))


def comparison_report(
    scale: Scale,
    rivals: Sequence[Rival],
    coefficients: Sequence[Sequence[Coefficient]],
    crosschecks: Sequence[CrossCheck],
) -> Document:
    agrees = Column[Rival](
        "Cross-check", lambda r: Cell("pass" if crosschecks[r.model - 1].passed else "fail"), "status"
    )
    best = min(rivals, key=lambda rival: rival.loo_rmse)
    opening: list[Block] = [
        Paragraph(comparison_answer(scale, rivals), "lead"),
        *(Alert("", crosscheck.summary, severe=True) for crosscheck in crosschecks if not crosscheck.passed),
        Table.of("Models", rivals, [*columns.RIVALS, agrees], chosen=best.model - 1),
        Paragraph(
            "Each model is tested against the largest other model that it contains. Lower AIC, BIC and "
            "left-out error are better.",
            "quiet",
        ),
    ]
    estimates: list[Block] = [
        Paragraph("Each model's estimates, and their robust standard errors in brackets.", "quiet"),
        _side_by_side(coefficients),
    ]
    sections = [Section("answer", "", opening), Section("coefficients", "Coefficients", estimates)]
    return Document(f"{len(rivals)} models compared", sections, about=_about(rivals))


def _side_by_side(tables: Sequence[Sequence[Coefficient]]) -> Table:
    def of_model(place: int, table: Sequence[Coefficient]) -> Iterator[Column[str]]:
        estimates = {c.name: Cell(number(c.estimate, 4), c.estimate) for c in table}
        errors = {c.name: Cell(f"({number(c.robust_std_error, 2)})", c.robust_std_error) for c in table}
        yield Column(f"Model {place}", lambda name: estimates.get(name, Cell("")))
        yield Column(f"Error {place}", lambda name: errors.get(name, Cell("")))

    every = list(dict.fromkeys(coefficient.name for table in tables for coefficient in table))
    shown = [
        Column("Coefficient", Cell, "name"),
        *(c for pair in enumerate(tables, 1) for c in of_model(*pair)),
    ]
    return Table.of("Coefficients", every, shown)


def _about(rivals: Sequence[Rival]) -> str:
    return f"All on the same {count(rivals[0].n, 'row')}"
