"""The report of a penalised fit."""

from regreport.report import columns
from regreport.report.document import (
    Alert,
    Document,
    Fact,
    Figures,
    Gallery,
    Paragraph,
    Picture,
    Section,
)
from regreport.report.formats import (
    number,
    percent,
)
from regreport.report.pages.method import method
from regreport.report.pages.opening import glance, miss, titled
from regreport.report.pages.predictions import cases_table
from regreport.report.table import MOST_ROWS, Table
from regreport.results.crosscheck import CrossCheck
from regreport.results.details import Extras
from regreport.results.setting import Setting
from regreport.results.summary import PenalisedSummary

MOST_PREDICTORS = 40
PICTURES = [
    Picture(
        "path",
        "Path",
        "Each line is a coefficient, shrinking as the penalty grows. The dashed line is the strength used.",
    ),
    Picture(
        "validation", "Validation curve", "The error on held-out rows, with one standard error either side."
    ),
    Picture(
        "held_out",
        "Observed against predicted",
        "Each row is predicted by a fit that did not see it. Large data is shown by a seeded sample.",
    ),
]


def penalised_report(
    summary: PenalisedSummary, setting: Setting, crosscheck: CrossCheck, extras: Extras, figures: Figures
) -> Document:
    stats = summary.stats
    opening = [
        Paragraph(" ".join(summary.answer), "lead"),
        *glance(
            crosscheck,
            Fact("R² on the rows fitted", percent(stats.r_squared)),
            Fact("On held-out rows", percent(stats.cv_r_squared)),
            miss(setting.scale, stats.cv_rmse),
            Fact("Effective degrees of freedom", number(stats.effective_df)),
        ),
        Alert(
            "A penalty pulls the coefficients towards zero on purpose, so there are no t-tests and no "
            "verdicts. Among predictors that overlap, which one is kept can be a matter of chance."
        ),
        predictors_table(summary, MOST_PREDICTORS),
    ]
    conventions = (
        f"The fit minimises RSS/2n + strength × (r‖β‖₁ + (1 − r)‖β‖²/2) with r = {stats.l1_ratio:g}, on "
        "columns standardised with divisor n. The intercept is not penalised. Errors come from ten-fold "
        "cross-validation."
    )
    nonzero = Paragraph("Those that are not zero, in the original units.", "quiet")
    sections = [
        Section("answer", "", opening),
        Section("strength", "Choosing the strength", [Gallery(PICTURES)]),
        Section.of("predictions", "Predictions", cases_table(extras.cases, setting) if extras.cases else ()),
        Section("coefficients", "Coefficients", [nonzero, coefficients_table(summary)]),
        method(setting, conventions, crosscheck, {}),
    ]
    return titled(summary, setting, [section for section in sections if section.blocks], figures)


def predictors_table(summary: PenalisedSummary, most: int) -> Table:
    selects = bool(summary.stats.l1_ratio)  # ridge keeps every predictor
    return Table.of("Predictors", summary.predictors, columns.SHRUNK_PREDICTORS[: 2 + selects], most)


def coefficients_table(summary: PenalisedSummary, most: int = MOST_ROWS) -> Table:
    nonzero = [coefficient for coefficient in summary.coefficients if coefficient.estimate]
    return Table.of("Coefficients", nonzero, columns.SHRUNK_COEFFICIENTS, most, layout="narrow")
