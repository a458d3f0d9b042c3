"""The gate's result."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from regreport.report import columns
from regreport.report.document import (
    Block,
    Document,
    Heading,
    Paragraph,
    Section,
)
from regreport.report.formats import (
    MISSING,
    count,
    interval,
    name,
    number,
)
from regreport.report.table import Cell, Column, Table, column
from regreport.results.gate import Outcome
from regreport.results.summary import InferentialSummary, Summary
from regreport.version import __version__


def gate_page(outcomes: Sequence[Outcome], models: Sequence[Mapping[str, Summary]] = ()) -> Document:
    """For each model, only what failed, warned or is worth a note. `models` are set side by side."""
    sections = []
    for place, outcome in enumerate(outcomes):
        mode = "" if outcome.data_changed is None else f" in {outcome.mode} mode"
        blocks: list[Block] = [
            Paragraph(f"{count(len(outcome.findings), 'comparison')}{mode}. {remark(outcome)}".strip())
        ]
        if outcome.changes:
            blocks.append(Table.of("Changes", outcome.changes, columns.FINDINGS))
        blocks += _side_by_side(models[place]) if models else ()
        sections.append(
            Section(f"model-{place + 1}", outcome.name, blocks, "pass" if outcome.passed else "fail")
        )
    return Document(
        f"Model check {'passed' if all(outcome.passed for outcome in outcomes) else 'failed'}", sections
    )


def remark(outcome: Outcome) -> str:
    if outcome.withheld:
        return "The baseline was not written, because the model fails."
    if outcome.updated or outcome.data_changed is None:
        return "The baseline was written." if outcome.updated else ""
    if outcome.data_changed:
        hint = " For new data use `--mode drift`; to accept it, `--update`."
        return "The data differs from the baseline's." + hint * (
            outcome.mode == "exact" and not outcome.passed
        )
    moved = any(finding.status == "fail" and finding.baseline for finding in outcome.findings)
    if moved and outcome.other_release:
        return (
            f"The data, formula and options are the same as the baseline's, which {outcome.other_release} "
            f"wrote. The cause is this release, {__version__}: read its changelog, then accept the change "
            "with `--update`."
        )
    return "The data is the same as the baseline's" + (
        ", so the formula, options or code changed." if moved else "."
    )


def _side_by_side(models: Mapping[str, Summary]) -> Iterator[Block]:
    shown: list[Column[str]] = [Column("Coefficient", Cell, "words")]
    for label, summary in models.items():
        yield Heading(label)
        yield Paragraph(f"{name(summary.formula)} · {count(summary.stats.n, 'row')}", "quiet")
        yield Paragraph(" ".join(summary.answer))
        shown.append(_by_name(summary, column(label, "estimate", number, 4)))
        if isinstance(summary, InferentialSummary):
            shown.append(_by_name(summary, column("Its interval", "robust_ci_low robust_ci_high", interval)))
    if len(models) > 1:
        every = dict.fromkeys(row.name for summary in models.values() for row in summary.coefficients)
        yield Table.of("Coefficients", list(every), shown)


def _by_name(summary: Summary, of_record: Column[Any]) -> Column[str]:
    cells = {row.name: of_record.cell(row) for row in summary.coefficients}
    return Column(of_record.title, lambda name: cells.get(name, Cell(MISSING)))
