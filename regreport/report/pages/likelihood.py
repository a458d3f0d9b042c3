"""What a report says differently of a logistic or a Poisson model."""

from collections.abc import Callable, Iterator

from regreport.report import columns
from regreport.report.document import Block, Paragraph, Picture
from regreport.report.formats import fixed, name, number, p_value, percent
from regreport.report.table import Cell, Table, pick
from regreport.results.statistics import LikelihoodStats, Stats
from regreport.results.summary import InferentialSummary

MODELS = {"binomial": "Logistic regression", "poisson": "Poisson regression"}
RATIOS = {
    "binomial": "Estimates are in log odds. An odds ratio of 2 doubles the odds, as from 1:4 to 2:4, and 1 "
    "is no change; it is not a ratio of chances. ",
    "poisson": "Estimates are logarithms. A rate ratio of 2 doubles the mean, and 1 is no change. ",
}
SHARES = (
    " Each R² is a share of the deviance. The predictors' shares add up to it exactly, but are split by a "
    "quadratic approximation, which understates a predictor that is nearly decisive."
)
CALIBRATION = Picture(
    "calibration",
    "Observed against predicted",
    "The rows are grouped by their prediction. If predictions can be taken at face value, each group lies on "
    "the line, give or take its bar.",
)
BINNED = Picture(
    "binned",
    "Binned residuals",
    "Observed minus predicted, in groups of rows. About 95% should lie inside the band; a bend means a "
    "missed curve or interaction.",
)


def statistics(stats: Stats, likelihood: LikelihoodStats) -> list[tuple[str, Cell]]:
    shown: list[tuple[str, float | None, Callable[[float], str]]] = [
        ("AUC, on rows left out", likelihood.auc, fixed),
        ("Brier score, on rows left out", likelihood.brier, number),
        ("Share of deviance explained (pseudo-R²)", stats.r_squared, percent),
        ("The same, on rows left out", stats.predicted_r_squared, percent),
        ("Deviance", likelihood.deviance, number),
        ("Deviance with no predictors", likelihood.null_deviance, number),
        ("p-value of the likelihood ratio", stats.f_p_value, p_value),
        ("Pearson's dispersion", None if likelihood.event else stats.sigma2, number),
    ]
    criteria = [("Log-likelihood", stats.log_likelihood), ("AIC", stats.aic), ("BIC", stats.bic)]
    return [
        *((title, Cell(spell(value), value)) for title, value, spell in shown if value is not None),
        *((title, Cell(fixed(value, 1), value)) for title, value in criteria),
    ]


def likelihood_tables(
    summary: InferentialSummary, likelihood: LikelihoodStats, level: float, most: int
) -> Iterator[Block]:
    """In brief, below the predictors."""
    stats, family = summary.stats, likelihood.family
    if family == "binomial":
        event = f", of the chance that the response is {name(likelihood.event)}" * bool(likelihood.event)
        yield Paragraph(f"Effects are in percentage points{event}.")
    shown = pick(columns.coefficients(level, family), "Coefficient", "Estimate", "Robust error", "Robust p")
    yield Table.of("Coefficients", summary.coefficients, [*shown, columns.ratios(family)[0]], most)
    auc = "" if likelihood.auc is None else f"; left-out AUC {fixed(likelihood.auc)}"
    yield Paragraph(
        f"{MODELS[family]}. Share of deviance explained {fixed(stats.r_squared)}, predicted "
        f"{fixed(stats.predicted_r_squared)}{auc}; AIC {fixed(stats.aic, 1)}"
    )
