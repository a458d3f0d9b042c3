"""The columns of each table of results."""

import math
from functools import partial
from typing import Any

from regreport.report.formats import fixed, interval, name, number, p_value, percent, signed, yes_or_no
from regreport.report.table import Cell, Column, column, pick, words
from regreport.results.checks import kinds
from regreport.results.records import CheckRecord, Coefficient, PredictorRecord, Rival, StepRecord, Subset
from regreport.results.scale import LARGEST_POWER
from regreport.results.setting import Setting

Columns = list[Column[Any]]

_TEST = [
    column("F", "f", number),
    column("p", "p_value", p_value),
    column("Robust p", "robust_p_value", p_value),
]


def effect_text(predictor: PredictorRecord) -> str:
    return signed(predictor.effect) + "%" * (predictor.in_percent and not math.isnan(predictor.effect))


def predictors(level: float) -> Columns:
    return [
        words("Predictor", "name"),
        words("Verdict", "verdict", "status"),
        column("df", "df"),
        Column("Effect", lambda predictor: Cell(effect_text(predictor), predictor.effect)),
        column(f"{level * 100:g}% interval", "effect_low effect_high", interval),
        words("Measured", "effect_unit"),
        column("Standardised", "standardized_effect", fixed),
        column("Adjusted p", "adjusted_p_value", p_value),
        column("Share of R²", "shapley_r2", percent),
        column("Unique R²", "unique_r2", fixed),
        column("VIF", "vif", number, 2),
        Column(
            "Stands", lambda p: Cell(f"{yes_or_no(p.survives_classical)}, {yes_or_no(p.survives_removal)}")
        ),
        words("What the data shows", "summary", "prose"),
    ]


def ratios(family: str) -> Columns:
    def ratio(estimate: float) -> float:
        return math.inf if estimate > LARGEST_POWER else math.exp(estimate)

    def ends(low: float, high: float) -> str:
        return interval(ratio(low), ratio(high))

    title = "Odds ratio" if family == "binomial" else "Rate ratio"
    return [
        column(title, "estimate", lambda estimate: number(ratio(estimate))),
        column("Its robust interval", "robust_ci_low robust_ci_high", ends),
    ]


def coefficients(level: float, family: str = "gaussian") -> Columns:
    def robust_p(row: Coefficient) -> Cell:
        return Cell("† " * row.is_disputed(1 - level) + p_value(row.robust_p_value), row.robust_p_value)

    def estimate(row: Coefficient) -> Cell:
        return Cell("redundant" if math.isnan(row.estimate) else number(row.estimate, 4), row.estimate)

    shown = [
        words("Coefficient", "name"),
        Column("Estimate", estimate),
        column("Std. error", "std_error", number),
        column("t" if family == "gaussian" else "z", "t", fixed, 2),
        column("p", "p_value", p_value),
        column(f"{level * 100:g}% interval", "ci_low ci_high", interval),
        column("Robust error", "robust_std_error", number),
        column("Robust df", "robust_df", number, 2),
        Column("Robust p", robust_p),
        column("Robust interval", "robust_ci_low robust_ci_high", interval),
    ]
    if family == "gaussian":
        return shown
    return [
        shown[0],
        *ratios(family),
        *pick(shown, "Estimate", "Std. error", "z", "p", "Robust error", "Robust p"),
    ]


def steps(setting: Setting) -> Columns:
    sign = setting.scale.sign

    def controls(step: StepRecord) -> Cell:
        added = step.added.split(", ")
        return Cell(
            "None"
            if not step.added
            else f"+ {', '.join(map(name, added))}"
            if len(added) <= 3
            else f"+ the other {len(added)}"
        )

    return [
        words("In focus", "name"),
        Column("Controls", controls, "name"),
        column("Effect", "effect", lambda effect: signed(effect) + sign),
        column(
            f"{setting.options.level * 100:g}% interval",
            "effect_low effect_high",
            partial(interval, unit=sign),
        ),
        words("Measured", "effect_unit"),
    ]


SETS: Columns = [
    column("Members", "members", lambda members: ", ".join(map(name, members)), style="name"),
    column("Effect", "effect", signed),
    column("Interval", "effect_low effect_high", interval),
    words("Measured", "effect_unit"),
    column("Adjusted p", "adjusted_p_value", p_value),
    column("Share of R²", "shapley_r2", percent),
]

TERMS = [
    words("Term", "name"),
    column("Sum of squares", "sum_sq", number, 4),
    column("df", "df"),
    *_TEST,
    column("GVIF", "gvif", number),
]

HYPOTHESES = [
    words("Hypothesis", "hypothesis"),
    column("Difference", "estimate", number),
    column("Robust interval", "ci_low ci_high", interval),
    column("df", "df"),
    *_TEST,
]

SUBSETS: Columns = [
    Column[Subset]("Best model of each size", lambda s: Cell(s.formula, badge="chosen" * s.chosen), "code"),
    column("Terms", "terms"),
    column("R²", "r_squared", fixed),
    column("Held-out error", "cv_rmse", number, 4),
    column("±", "cv_rmse_error", number, 2),
]

CHECKS: Columns = [
    column("Check", "name", lambda name: kinds()[name].title, style="words"),
    words("Result", "status", "status"),
    Column[CheckRecord]("Advice", lambda check: Cell(check.advice, paste=check.remedy), "prose"),
]

OBSERVATIONS = [
    words("Row", "name", "words"),
    column("Fitted", "fitted", number, 4),
    column("Residual", "residual", number),
    column("Studentised", "studentized", fixed, 2),
    column("Leverage", "leverage", number, 2),
    column("Cook's distance", "cooks_distance", number, 2),
    column("DFFITS", "dffits", number, 2),
]

SHRUNK_PREDICTORS = [
    words("Predictor", "name"),
    column("Standardised effect", "standardized_effect", fixed, style="bar"),
    column("Selected in halves of the data", "selection_rate", percent),
]

SHRUNK_COEFFICIENTS = [
    words("Coefficient", "name"),
    column("Estimate", "estimate", number, 4),
    column("Per standard deviation", "standardized", number),
]

RIVALS: Columns = [
    Column[Rival]("Model", lambda rival: Cell(f"{rival.model}. {rival.formula}"), "code"),
    column("Coefficients", "rank"),
    column("R²", "r_squared", fixed),
    column("Adjusted", "adj_r_squared", fixed),
    column("AIC", "aic", fixed, 1),
    column("BIC", "bic", fixed, 1),
    column("Left-out error", "loo_rmse", number, 4),
    column("Against", "against", number, 1),
    column("df", "df", number, 1),
    *_TEST,
]

FINDINGS = [
    words("Result", "status", "status"),
    words("What", "what"),
    column("Baseline", "baseline"),
    column("Current", "current"),
    words("Limit", "limit"),
]
