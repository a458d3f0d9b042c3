"""The first screen."""

from collections.abc import Iterator, Sequence

from regreport.report.document import (
    Alert,
    Block,
    Document,
    Fact,
    Figures,
    Glance,
    Heading,
    Paragraph,
    Ranked,
    RankedList,
    Section,
)
from regreport.report.formats import (
    count,
    number,
    percent,
)
from regreport.results.checks import titles
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Details
from regreport.results.scale import Scale
from regreport.results.setting import Setting
from regreport.results.summary import InferentialSummary, Summary

FIRST_SCREEN = 10  # predictors


def opening(
    summary: InferentialSummary, setting: Setting, details: Details, crosscheck: CrossCheck
) -> Iterator[Block]:
    stats, problems = summary.stats, [check for check in summary.checks if check.status == "problem"]
    yield Paragraph(" ".join(summary.answer), "lead")
    yield from glance(
        crosscheck,
        Fact("Variation accounted for (R²)", percent(stats.r_squared)),
        Fact("On rows left out", percent(stats.predicted_r_squared)),
        miss(setting.scale, stats.loo_rmse),
        Fact("Checks without a problem", f"{len(summary.checks) - len(problems)} of {len(summary.checks)}"),
    )
    if problems:
        found = ", ".join(titles()[check.name].lower() for check in problems)
        text = f"The checks found {count(len(problems), 'problem')}: {found}."
        yield Alert(text, "Read with care.", severe=True, link="problems")
    if summary.errors.automatic:
        yield Alert(next(check.advice for check in summary.checks if check.name == "serial_correlation"))
    if details.lone:
        counts = "counts" if details.lone == 1 else "count"
        yield Alert(
            f"{count(details.lone, 'row')} with leverage 1, such as the only row of a level, {counts} as no "
            "evidence."
        )
    if entries := ranked(summary):
        yield RankedList("Predictors", entries[:FIRST_SCREEN])
        rest = f"The other {len(entries) - FIRST_SCREEN} are listed under Effects. " * (
            len(entries) > FIRST_SCREEN
        )
        yield Paragraph(
            f"{rest}Effects are associations with the other predictors held fixed, not proof of cause. "
            "Shares credit indirect association too, so they set the order but never the verdict. A range "
            "of ranks means a near tie.",
            "quiet",
        )
    if problems:
        yield Heading("Before you rely on this", "problems")
        yield from (Alert(c.advice, f"{titles()[c.name]}.", c.remedy, severe=True) for c in problems)


def glance(crosscheck: CrossCheck, *facts: Fact) -> Iterator[Block]:
    state = "✓ passed" if crosscheck.passed else "✗ failed"
    state += " on a sample" * bool(crosscheck.sampled and crosscheck.rows)
    yield Glance([*facts, Fact("Cross-check", state, "agrees" if crosscheck.passed else "differs")])
    if not crosscheck.passed:
        yield Alert("", crosscheck.summary, severe=True)


def miss(scale: Scale, error: float) -> Fact:
    return Fact("Typical miss (RMSE)", number(scale.shown(error)) + scale.sign)


def ranked(summary: InferentialSummary) -> list[Ranked]:
    largest = max((p.shapley_r2 for p in summary.predictors), default=0) or 1
    return [
        Ranked(
            f"{p.rank_low}–{p.rank_high}" if p.rank_high != p.rank_low else str(p.rank_low),
            p.name,
            p.verdict,
            percent(p.shapley_r2),
            p.shapley_r2 / largest,
            p.summary,
        )
        for p in summary.predictors
    ]


def titled(summary: Summary, setting: Setting, sections: Sequence[Section], figures: Figures) -> Document:
    about = " · ".join(filter(None, [setting.file, rows_used(summary), summary.method]))
    return Document(f"What goes with {setting.scale.response}?", sections, summary.formula, about, figures)


def rows_used(summary: Summary) -> str:
    dropped = summary.stats.n_dropped
    return count(summary.stats.n, "row") + f" ({dropped:,} dropped)" * bool(dropped)
