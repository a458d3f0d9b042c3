"""The tables that join values to sentences. The terminal, the JSON and the page all read from these."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from regreport.inference.analysis import Analysis
from regreport.inference.fit import Fit
from regreport.inference.influence import OBSERVATION_COLUMNS
from regreport.inference.predictors import Predictor
from regreport.report.advice import Adviser
from regreport.report.amounts import Amount, Scale
from regreport.report.verdicts import explain

PREDICTOR_COLUMNS = (
    *("verdict", "rank", "rank_low", "rank_high", "effect", "effect_low", "effect_high", "effect_unit"),
    *("iqr_effect", "iqr_effect_low", "iqr_effect_high", "iqr", "in_percent", "standardized_effect"),
    *("standardized_effect_high", "df", "robust_p_value", "adjusted_p_value", "shapley_r2"),
    *("adjusted_shapley_r2", "shapley_error", "unique_r2", "vif", "overlaps", "classical_verdict"),
    *("survives_classical", "survives_removal", "summary"),
)


def predictors_frame(analysis: Analysis) -> pd.DataFrame:
    scale, ranking = Scale(analysis.fit), analysis.ranking

    def row(rank: int, p: Predictor) -> tuple[object, ...]:
        effect, evidence = scale.headline(p.effect), p.evidence
        across = scale.across(p.effect) if p.effect and not p.effect.between_levels else Amount()
        return (
            *(p.verdict, rank, p.rank_low, p.rank_high, effect.value, effect.low, effect.high, effect.unit),
            *(across.value, across.low, across.high, across.unit, scale.in_percent, evidence.size),
            *(
                evidence.size + evidence.margin,
                p.df,
                evidence.test.p_value,
                evidence.adjusted_p_value,
                p.shapley_r2,
            ),
            *(p.adjusted_shapley_r2, ranking.share_error, p.unique_r2, p.inflation, ", ".join(p.partners)),
            *(
                p.classical_verdict,
                p.classical_verdict == p.verdict,
                p.removal.survives,
                explain(analysis.fit, p),
            ),
        )

    rows = [row(rank, predictor) for rank, predictor in enumerate(ranking.predictors, 1)]
    return _frame(rows, [predictor.name for predictor in ranking.predictors], PREDICTOR_COLUMNS)


def contrasts_frame(analysis: Analysis) -> pd.DataFrame:
    scale, contrasts = Scale(analysis.fit), analysis.ranking.contrasts
    amounts = map(scale.across, contrasts)
    rows = [(c.end, c.start, a.value, a.low, a.high, c.p_value) for c, a in zip(contrasts, amounts)]
    columns = ("level", "reference", "effect", "effect_low", "effect_high", "robust_p_value")
    return _frame(rows, [contrast.variable for contrast in contrasts], columns)


def checks_frame(analysis: Analysis) -> pd.DataFrame:
    advise, checks = Adviser(analysis), analysis.checks
    rows = [(c.status, c.statistic, c.p_value, c.size, ", ".join(c.variables), *advise(c)) for c in checks]
    columns = ("status", "statistic", "p_value", "size", "variables", "advice", "remedy")
    return _frame(rows, [check.name for check in checks], columns)


def _frame(rows: Sequence[tuple[object, ...]], names: list[str], columns: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), pd.Index(names, name="name"), list(columns))


def influential_rows(fit: Fit, most: int = 5) -> list[dict[str, Any]]:
    """The rows with the largest Cook's distance, among all rows."""
    rows = fit.diagnostics.extremes(fit.solution, fit.diagnostics.influential)
    return [
        {"name": fit.design.rows.stream.name_row(position)}
        | {key: getattr(rows, key)[i] for key in OBSERVATION_COLUMNS}
        for i, position in enumerate(rows.positions[: most if fit.solution.rss else 0])
    ]
