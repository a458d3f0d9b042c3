"""What the commands print: a model's summary, a comparison and the gate's result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from regreport.errors import listing
from regreport.report.console import STYLES, Record, cell, plain, prose, table
from regreport.report.formats import count, fixed, name, names, number, p_value, percent, signed
from regreport.report.words.advice import TITLES
from regreport.report.words.answer import comparison_answer

_TEST = {"F": cell("f", number), "p": cell("p_value", p_value), "Robust p": cell("robust_p_value", p_value)}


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
    def effect(predictor: Record) -> str:
        in_percent = predictor["in_percent"] and not math.isnan(predictor["effect"])
        return signed(predictor["effect"]) + ("%" if in_percent else "")

    predictors = table(
        result["predictors"],
        {"Predictor": cell("name"), "Verdict": cell("verdict"), "Measured": cell("effect_unit")},
        {
            "Effect": effect,
            "Adjusted p": cell("adjusted_p_value", p_value),
            "Share of R²": cell("shapley_r2", percent),
        },
    )
    coefficients = table(
        result["coefficients"],
        {"Coefficient": cell("name")},
        {
            "Estimate": cell("estimate", number, 4),
            "Std. error": cell("std_error", number),
            "p": cell("p_value", p_value),
            "Robust error": cell("robust_std_error", number),
            "Robust p": cell("robust_p_value", p_value),
        },
    )
    stats = result["stats"]
    quality = (
        f"R² {fixed(stats['r_squared'])}, adjusted {fixed(stats['adj_r_squared'])}, "
        f"predicted {fixed(stats['predicted_r_squared'])}; noise SD {number(stats['sigma'])}; "
        f"F {number(stats['f'])}; AIC {fixed(stats['aic'], 1)}"
    )
    return [predictors, coefficients, plain(quality)]


def _penalised(result: Record) -> list[RenderableType]:
    sizes = {
        "Standardised effect": cell("standardized_effect", fixed),
        "Selected": cell("selection_rate", percent),
    }
    nonzero = [coefficient for coefficient in result["coefficients"] if coefficient["estimate"]]
    return [
        table(result["predictors"], {"Predictor": cell("name")}, sizes),
        table(nonzero, {"Coefficient": cell("name")}, {"Estimate": cell("estimate", number, 4)}),
    ]


def _simpler(subsets: Sequence[Record]) -> Table:
    return table(
        subsets,
        {"Best model of each size": cell("formula"), "": lambda subset: "chosen" if subset["chosen"] else ""},
        {
            "Terms": cell("terms"),
            "R²": cell("r_squared", fixed),
            "Held-out error": cell("cv_rmse", number, 4),
        },
    )


def _hypotheses(tests: Sequence[Record]) -> Table:
    numbers = {"Difference": cell("estimate", number), "df": cell("df"), **_TEST}
    return table(tests, {"Hypothesis": cell("hypothesis")}, numbers)


def comparison(models: Sequence[Record]) -> Group:
    numbers = {
        "Coefs": cell("rank"),
        "R²": cell("r_squared", fixed),
        "AIC": cell("aic", fixed, 1),
        "BIC": cell("bic", fixed, 1),
        "LOO error": cell("loo_rmse", number, 4),
        "Against": cell("against", lambda other: str(other or "")),
        **_TEST,
    }
    formulas = (plain(f"{model['model']}: {model['formula']}") for model in models)
    about = plain(f"All on the same {count(models[0]['n'], 'row')}", "dim")
    answer = prose(comparison_answer(models))
    return Group(*formulas, about, "", answer, "", table(models, {"Model": cell("model")}, numbers))


def gate(outcomes: Sequence[Any]) -> Group:
    """For each model, only what failed, warned or is worth a note."""
    words = {"": cell("status")} | {
        key.title(): cell(key) for key in ("what", "baseline", "current", "limit")
    }
    parts: list[RenderableType] = []
    for outcome in outcomes:
        state = plain("PASS", "bold green") if outcome.passed else plain("FAIL", "bold red")
        about = plain(count(len(outcome.findings), "comparison"), "dim")
        parts.append(Text("  ").join([state, plain(outcome.name, "bold"), about]))
        if outcome.remark:
            parts.append(prose(outcome.remark))
        if outcome.changes:
            parts += [table(list(map(asdict, outcome.changes)), words, {}), ""]
    return Group(*parts)
