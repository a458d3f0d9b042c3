"""The tables that join values to sentences. The terminal, the JSON and the page all read from these."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from regreport.analysis.inferential import Analysis
from regreport.inference.fit import Fit
from regreport.inference.influence import OBSERVATION_COLUMNS
from regreport.report.words.advice import Adviser
from regreport.report.words.amounts import Amount, Scale
from regreport.report.words.verdicts import explain


def predictors_frame(analysis: Analysis) -> pd.DataFrame:
    scale, predictors = Scale(analysis.fit), analysis.ranking.predictors
    effects = [scale.headline(p.effect) for p in predictors]
    spans = [
        scale.across(p.effect) if p.effect and not p.effect.between_levels else Amount() for p in predictors
    ]
    table = {
        "verdict": [p.verdict for p in predictors],
        "rank": range(1, len(predictors) + 1),
        "rank_low": [p.rank_low for p in predictors],
        "rank_high": [p.rank_high for p in predictors],
        **_amounts("effect", effects),
        "effect_unit": [effect.unit for effect in effects],
        **_amounts("iqr_effect", spans),
        "iqr": [span.unit for span in spans],
        "in_percent": scale.in_percent,
        "standardized_effect": [p.evidence.size for p in predictors],
        "standardized_effect_high": [p.evidence.size + p.evidence.margin for p in predictors],
        "df": [p.df for p in predictors],
        "robust_p_value": [p.evidence.test.p_value for p in predictors],
        "adjusted_p_value": [p.evidence.adjusted_p_value for p in predictors],
        "shapley_r2": [p.shapley_r2 for p in predictors],
        "adjusted_shapley_r2": [p.adjusted_shapley_r2 for p in predictors],
        "shapley_error": analysis.ranking.share_error,
        "unique_r2": [p.unique_r2 for p in predictors],
        "vif": [p.inflation for p in predictors],
        "overlaps": [", ".join(p.partners) for p in predictors],
        "classical_verdict": [p.classical_verdict for p in predictors],
        "survives_classical": [p.classical_verdict == p.verdict for p in predictors],
        "survives_removal": [p.removal.survives for p in predictors],
        "summary": [explain(analysis.fit, p) for p in predictors],
    }
    return pd.DataFrame(
        table, pd.Index([p.name for p in predictors], name="name"), dtype=None if predictors else object
    )


def _amounts(column: str, amounts: Sequence[Amount]) -> dict[str, list[float]]:
    return {
        column: [amount.value for amount in amounts],
        f"{column}_low": [amount.low for amount in amounts],
        f"{column}_high": [amount.high for amount in amounts],
    }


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
    rows = fit.diagnostics.extremes(fit.solved, fit.diagnostics.influential)
    return [
        {"name": fit.design.rows.stream.name_row(position)}
        | {key: getattr(rows, key)[i] for key in OBSERVATION_COLUMNS}
        for i, position in enumerate(rows.positions[: most if fit.quality.deviance else 0])
    ]
