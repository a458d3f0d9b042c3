"""What was missing and what was done: on the first screen, and in full."""

from collections.abc import Iterator

from regreport.report.document import Alert, Block, Heading, Paragraph
from regreport.report.formats import number, percent
from regreport.report.table import Cell, Column, Table, column, words
from regreport.report.words.commands import as_flags
from regreport.report.words.gaps import explain_imputation, tell_if_kept, tell_imputed
from regreport.results.gaps import Gap, Imputed
from regreport.results.summary import InferentialSummary


def gaps_in_brief(summary: InferentialSummary) -> Iterator[Block]:
    if summary.imputed:
        yield Paragraph(tell_imputed(summary.imputed), "quiet")
    if summary.if_kept:
        title, remedy = "Keeping the dropped rows would change a verdict.", as_flags({"missing": "impute"})
        yield Alert(tell_if_kept(summary.if_kept), title, remedy, severe=True)


def gaps_in_full(imputed: Imputed | None) -> Iterator[Block]:
    def lost(gap: Gap) -> Cell:
        share = gap.information_lost
        return Cell("") if share is None else Cell(percent(share), share)

    if imputed:
        yield Heading("Gaps")
        yield Paragraph(explain_imputation(imputed))
        shown = [
            words("Column", "name"),
            column("Imputed", "filled", number, 1),
            Column("Information lost", lost),
        ]
        yield Table.of("Gaps", imputed.columns, shown, layout="narrow")
