"""The first screen."""

from collections.abc import Iterator, Sequence

from regreport.errors import listing
from regreport.report import columns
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
    name,
    percent,
)
from regreport.report.pages.gaps import gaps_in_brief
from regreport.report.table import Table
from regreport.report.words.absorption import what_was_absorbed
from regreport.report.words.errors import dependence
from regreport.report.words.fit import miss_size
from regreport.report.words.verdicts import explain, explain_set
from regreport.results.checks import kinds
from regreport.results.conclusions import Conclusions, Predictor, PredictorSet
from regreport.results.crosscheck import CrossCheck
from regreport.results.scale import Scale
from regreport.results.setting import Setting
from regreport.results.summary import InferentialSummary, Summary

FIRST_SCREEN = 10  # predictors
MOST_CHOICES = 3


def opening(summary: InferentialSummary, found: Conclusions, crosscheck: CrossCheck) -> Iterator[Block]:
    problems = [check for check in summary.checks if check.status == "problem"]
    pressing = [
        check
        for check in problems
        if kinds()[check.name].can_change_the_answer or found.errors.kind == "classical"
    ]
    yield Paragraph(" ".join(summary.answer), "lead")
    yield from glance(
        crosscheck,
        *_fit_facts(found),
        Fact("Checks without a problem", f"{len(summary.checks) - len(problems)} of {len(summary.checks)}"),
    )
    if pressing:
        listed = listing((kinds()[check.name].title.lower() for check in pressing), mark="")
        yield Alert(
            f"What could change this answer: {listed}.", "Read with care.", severe=True, link="problems"
        )
    if found.absorption:
        yield Alert(" ".join(what_was_absorbed(found)))
    if summary.errors.automatic:
        yield Alert(dependence(found.errors))
    yield from gaps_in_brief(summary)
    if summary.choices:
        shown = " ".join(summary.choices[:MOST_CHOICES])
        more = f" {count(len(summary.choices) - MOST_CHOICES, 'more choice')} under Data and method." * (
            len(summary.choices) > MOST_CHOICES
        )
        yield Paragraph(f"How the model was built: {shown}{more}", "quiet")
    if summary.adjustments:
        yield Table.of(
            "As the controls enter", summary.adjustments, columns.steps(found.setting), layout="narrow"
        )
    if entries := ranked(found):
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
    if pressing:
        yield Heading("Before you rely on this", "problems")
        yield from (Alert(c.advice, f"{kinds()[c.name].title}.", c.remedy, severe=True) for c in pressing)


def _fit_facts(found: Conclusions) -> Iterator[Fact]:
    stats, likelihood, scale = found.stats, found.likelihood, found.setting.scale
    explained = Fact(
        f"Variation accounted for ({'pseudo-R²' if likelihood else 'R²'})", percent(stats.r_squared)
    )
    if likelihood and likelihood.auc is not None:
        yield Fact(
            "Rows with the outcome" if scale.event in ("", "1") else f"Rows that are {scale.event}",
            percent(likelihood.mean),
        )
        yield from (Fact("Pairs told apart (AUC)", percent(likelihood.auc)), explained)
        return
    left_out = percent(max(stats.predicted_r_squared, 0))
    yield explained
    if found.absorption:
        yield Fact("Of what is left (within R²)", percent(stats.within_r_squared))
    yield Fact(f"On {'units' if found.left_out else 'rows'} left out", left_out)
    yield miss(scale, stats.loo_rmse)


def glance(crosscheck: CrossCheck, *facts: Fact) -> Iterator[Block]:
    state = "✓ passed" if crosscheck.passed else "✗ failed"
    state += " on a sample" * bool(crosscheck.sampled and crosscheck.rows)
    yield Glance([*facts, Fact("Cross-check", state, "agrees" if crosscheck.passed else "differs")])
    if not crosscheck.passed:
        yield Alert("", crosscheck.summary, severe=True)


def miss(scale: Scale, error: float) -> Fact:
    return Fact("Typical miss (RMSE)", miss_size(scale, error).replace("a factor of ", "× "))


def ranked(found: Conclusions) -> list[Ranked]:
    """The focus first and blocks last. A set stands in for its members."""
    predictors, sets = found.ranking.predictors, found.ranking.sets
    in_sets = {member for together in sets for member in together.members}
    shown: list[Predictor | PredictorSet] = [
        *sets,
        *(p for p in predictors if p.name not in in_sets or p.role == "focus"),
    ]
    largest = max((item.shapley_r2 for item in shown), default=0) or 1

    def place(item: Predictor | PredictorSet) -> tuple[int, float]:
        role = item.role if isinstance(item, Predictor) else ""
        return {"focus": 0, "block": 2}.get(role, 1), -item.adjusted_shapley_r2

    def entry(item: Predictor | PredictorSet) -> Ranked:
        share, length = percent(item.shapley_r2), item.shapley_r2 / largest
        if isinstance(item, PredictorSet):
            return Ranked(
                "set",
                listing(map(name, item.members), mark=""),
                "matter together",
                share,
                length,
                explain_set(found, item),
                value=item.shapley_r2,
            )
        rank = f"{item.rank_low}–{item.rank_high}" if item.rank_high != item.rank_low else str(item.rank_low)
        why = explain(found, item, in_full=False)
        return Ranked(rank, item.name, item.verdict, share, length, why, item.role, item.shapley_r2)

    return list(map(entry, sorted(shown, key=place)))


def titled(summary: Summary, setting: Setting, sections: Sequence[Section], figures: Figures) -> Document:
    about = " · ".join(filter(None, [setting.file, rows_used(summary), summary.method]))
    return Document(
        f"What goes with {name(setting.scale.subject)}?", sections, summary.formula, about, figures
    )


def rows_used(summary: Summary) -> str:
    dropped = summary.stats.n_dropped
    where = f" where {name(summary.options['where'])}" if "where" in summary.options else ""
    return count(summary.stats.n, "row") + where + f" ({dropped:,} dropped)" * bool(dropped)
