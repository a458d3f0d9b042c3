"""The summary for a terminal. Text goes in as `Text`, so that no name is ever read as markup."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from regreport.errors import listing
from regreport.report.advice import TITLES
from regreport.report.formats import count, fixed, name, names, number, p_value, percent, signed

MOST_ROWS = 60
STYLES = {
    "matters": "bold green",
    "entangled": "yellow",
    "problem": "bold red",
    "fail": "bold red",
    "warn": "yellow",
}
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")

Record = Mapping[str, Any]


def plain(text: object, style: str = "") -> Text:
    return Text(str(text).translate(_CONTROLS), style)


def prose(text: str, style: str = "") -> Text:
    return Text.assemble(
        *(plain(piece, "bold" if i % 2 else "") for i, piece in enumerate(text.split("`"))), style=style
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> Table:
    """The first `words` columns hold words and may wrap; the rest hold numbers."""
    result, listed = (
        Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0)),
        list(rows),
    )
    for place, title in enumerate(header):
        result.add_column(plain(title), justify="left" if place < words else "right", overflow="fold")
    for row in listed[:MOST_ROWS]:
        result.add_row(*(plain(cell, STYLES.get(str(cell), "")) for cell in row))
    if len(listed) > MOST_ROWS:
        result.add_row(plain(f"and {len(listed) - MOST_ROWS:,} more", "dim"))
    return result


def as_text(renderable: RenderableType) -> str:
    buffer = io.StringIO()
    Console(file=buffer, width=110, color_system=None, force_jupyter=False).print(renderable, crop=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def summary(result: Record, details: bool = True) -> Group:
    """`result` is a model's `summary`, so the terminal and the JSON cannot disagree."""
    stats = result["stats"]
    dropped = f" ({stats['n_dropped']:,} dropped)" if stats["n_dropped"] else ""
    about = prose(f"{count(stats['n'], 'row')}{dropped}; {result['method']}", "dim")
    paragraphs: list[RenderableType] = [prose(" ".join(result["answer"]))]
    if details:
        paragraphs += _penalised(result) if "penalty" in stats else _least_squares(result)
    if "hypotheses" in result:
        paragraphs.append(_hypotheses(result["hypotheses"]))
    if "simpler" in result:
        paragraphs.append(_simpler(result["simpler"]))
    paragraphs += map(prose, _remarks_on_columns(result))
    shown = ("problem", "note") if details else ("problem",)
    paragraphs += (_finding(check) for check in result.get("checks", []) if check["status"] in shown)
    return Group(plain(result["formula"], "bold"), about, *(Group("", paragraph) for paragraph in paragraphs))


def _remarks_on_columns(result: Record) -> Iterator[str]:
    if aside := result["set_aside"]:
        reasons = (f"{name(column)} ({reason.partition(':')[0]})" for column, reason in aside.items())
        yield f"Set aside: {listing(reasons, mark='')}."
    if coded := result["code_like"]:
        yield f"Taken as amounts, but perhaps category codes (see --categorical): {names(coded)}."
    if redundant := result.get("redundant"):
        reasons = (
            f"{name(column)} (from {names(others, 3) or 'nothing'})" for column, others in redundant.items()
        )
        yield f"Redundant: {listing(reasons, most=4, mark='')}."


def _finding(check: Record) -> Group:
    label = plain(f"{TITLES[check['name']]} ({check['status']}): ", STYLES.get(check["status"], "bold"))
    advice = label + prose(check["advice"])
    return Group(advice, _to_paste(check["remedy"])) if check["remedy"] else Group(advice)


def _to_paste(remedy: str) -> Text:
    return Text(f"  {plain(remedy)}", "cyan", no_wrap=True, overflow="ignore")


def _least_squares(result: Record) -> list[RenderableType]:
    stats = result["stats"]
    predictors = [
        (
            p["name"],
            p["verdict"],
            p["effect_unit"],
            signed(p["effect"]) + ("%" if p["in_percent"] and p["effect"] == p["effect"] else ""),
            p_value(p["adjusted_p_value"]),
            percent(p["shapley_r2"]),
        )
        for p in result["predictors"]
    ]
    coefficients = [
        (
            c["name"],
            number(c["estimate"], 4),
            number(c["std_error"]),
            p_value(c["p_value"]),
            number(c["robust_std_error"]),
            p_value(c["robust_p_value"]),
        )
        for c in result["coefficients"]
    ]
    return [
        table(
            ["Predictor", "Verdict", "Measured", "Effect", "Adjusted p", "Share of R²"], predictors, words=3
        ),
        table(["Coefficient", "Estimate", "Std. error", "p", "Robust error", "Robust p"], coefficients),
        plain(
            f"R² {fixed(stats['r_squared'])}, adjusted {fixed(stats['adj_r_squared'])}, predicted "
            f"{fixed(stats['predicted_r_squared'])}; noise SD {number(stats['sigma'])}; "
            f"F {number(stats['f'])}; "
            f"AIC {fixed(stats['aic'], 1)}"
        ),
    ]


def _penalised(result: Record) -> list[RenderableType]:
    predictors = [
        (p["name"], fixed(p["standardized_effect"]), percent(p["selection_rate"]))
        for p in result["predictors"]
    ]
    coefficients = [(c["name"], number(c["estimate"], 4)) for c in result["coefficients"] if c["estimate"]]
    return [
        table(["Predictor", "Standardised effect", "Selected"], predictors),
        table(["Coefficient", "Estimate"], coefficients),
    ]


def comparison(models: Sequence[Record]) -> Group:
    rows = [
        (
            m["model"],
            m["rank"],
            fixed(m["r_squared"]),
            fixed(m["aic"], 1),
            fixed(m["bic"], 1),
            number(m["loo_rmse"], 4),
            m["against"] or "",
            number(m["f"]),
            p_value(m["p_value"]),
            p_value(m["robust_p_value"]),
        )
        for m in models
    ]
    header = ["Model", "Rank", "R²", "AIC", "BIC", "LOO error", "Against", "F", "p", "Robust p"]
    formulas = (plain(f"{m['model']}: {m['formula']}") for m in models)
    return Group(
        *formulas, plain(f"All on the same {count(models[0]['n'], 'row')}", "dim"), "", table(header, rows)
    )


def _simpler(subsets: Sequence[Record]) -> Table:
    rows = [
        (
            s["formula"],
            ("chosen" if s["chosen"] else ""),
            s["terms"],
            fixed(s["r_squared"]),
            number(s["cv_rmse"], 4),
        )
        for s in subsets
    ]
    return table(["Best model of each size", "", "Terms", "R²", "Held-out error"], rows, words=2)


def _hypotheses(tests: Sequence[Record]) -> Table:
    rows = [
        (
            t["hypothesis"],
            number(t["estimate"]),
            t["df"],
            number(t["f"]),
            p_value(t["p_value"]),
            p_value(t["robust_p_value"]),
        )
        for t in tests
    ]
    return table(["Hypothesis", "Difference", "df", "F", "p", "Robust p"], rows)


def gate(outcomes: Sequence[Any]) -> Group:
    """For each model, only what failed, warned or is worth a note."""
    parts: list[RenderableType] = []
    for outcome in outcomes:
        state = plain("PASS", "bold green") if outcome.passed else plain("FAIL", "bold red")
        about = plain(count(len(outcome.findings), "comparison"), "dim")
        parts += [Text("  ").join([state, plain(outcome.name, "bold"), about]), prose(outcome.remark)][
            : 1 + bool(outcome.remark)
        ]
        if rows := [astuple(finding) for finding in outcome.changes]:
            parts += [table(["", "What", "Baseline", "Current", "Limit"], rows, words=5), ""]
    return Group(*parts)
