"""A model in brief, for a terminal or a notebook."""

from collections.abc import Iterator, Sequence

from regreport.errors import listing
from regreport.options import Options
from regreport.report import columns
from regreport.report.document import (
    Alert,
    Block,
    Document,
    Paragraph,
    Section,
)
from regreport.report.formats import (
    fixed,
    name,
    names,
    number,
)
from regreport.report.pages.gaps import gaps_in_brief
from regreport.report.pages.likelihood import likelihood_tables
from regreport.report.pages.margins import margin_blocks
from regreport.report.pages.opening import rows_used
from regreport.report.pages.penalised import coefficients_table, predictors_table
from regreport.report.table import Table, pick
from regreport.report.words.commands import as_flags
from regreport.results.checks import kinds
from regreport.results.details import Extras
from regreport.results.summary import InferentialSummary, PenalisedSummary, Summary

MOST = 60  # rows of a table
PREDICTORS = ("Predictor", "Verdict", "Measured", "Effect", "Adjusted p", "Share of R²")
PREDICTORS_IN_WORDS = ("Predictor", "Verdict", "Share of R²", "What the data shows")
COEFFICIENTS = ("Coefficient", "Estimate", "Std. error", "p", "Robust error", "Robust p")


def brief(
    summary: Summary,
    extras: Extras | None = None,
    tables: bool = True,
    predictors: Sequence[str] = PREDICTORS,
) -> Document:
    """Without `tables`, only the answer and what is a problem for it."""
    blocks: list[Block] = [Paragraph(" ".join(summary.answer))]
    if tables:
        blocks += _tables(summary, predictors)
    if extras and extras.hypotheses:
        blocks.append(Table.of("Hypotheses", extras.hypotheses, columns.HYPOTHESES, MOST))
    if extras and extras.simpler:
        blocks.append(Table.of("Simpler models", extras.simpler, columns.SUBSETS, MOST))
    if extras:
        blocks += margin_blocks(extras, Options.of(summary.options).level, headed=False)
    blocks += _remarks_on_columns(summary)
    if isinstance(summary, InferentialSummary):
        blocks += _findings(summary, ("problem", "note") if tables else ("problem",))
    about = f"{rows_used(summary)}; {summary.method}"
    return Document("", [Section("answer", "", blocks)], summary.formula, about)


def _tables(summary: Summary, predictors: Sequence[str]) -> Iterator[Block]:
    if isinstance(summary, PenalisedSummary):
        yield from (predictors_table(summary, MOST), coefficients_table(summary, MOST))
        return
    stats, level = summary.stats, Options.of(summary.options).level
    yield Table.of("Predictors", summary.predictors, pick(columns.predictors(level), *predictors), MOST)
    if summary.likelihood:
        yield from likelihood_tables(summary, summary.likelihood, level, MOST)
        return
    yield Table.of(
        "Coefficients", summary.coefficients, pick(columns.coefficients(level), *COEFFICIENTS), MOST
    )
    within = f"within {fixed(stats.within_r_squared)}, " if summary.absorbed else ""
    yield Paragraph(
        f"R² {fixed(stats.r_squared)}, {within}adjusted {fixed(stats.adj_r_squared)}, "
        f"predicted {fixed(stats.predicted_r_squared)}; noise SD {number(stats.sigma)}; "
        f"F {number(stats.f)}; AIC {fixed(stats.aic, 1)}"
    )


def _remarks_on_columns(summary: Summary) -> Iterator[Block]:
    if aside := summary.set_aside:
        reasons = (f"{name(column)} ({reason.partition(':')[0]})" for column, reason in aside.items())
        yield Paragraph(f"Set aside: {listing(reasons, mark='')}.")
    if coded := summary.code_like:
        text = f"Taken as amounts, but perhaps category codes: {names(coded)}. If so:"
        yield Alert(text, paste=as_flags({"categorical": coded}))


def _findings(summary: InferentialSummary, statuses: Sequence[str]) -> Iterator[Block]:
    yield from gaps_in_brief(summary)
    if summary.choices:
        yield Paragraph(" ".join(summary.choices))
    if redundant := summary.redundant:
        reasons = (
            f"{name(column)} (from {names(others, 3) or 'nothing'})" for column, others in redundant.items()
        )
        yield Paragraph(f"Redundant: {listing(reasons, most=4, mark='')}.")
    for check in summary.checks:
        if check.status in statuses:
            title = f"{kinds()[check.name].title} ({check.status}):"
            yield Alert(check.advice, title, check.remedy, severe=check.status == "problem")
