"""The records that join values to sentences."""

from collections.abc import Sequence

from regreport.report.words.advice import advise
from regreport.report.words.amounts import Amount, Teller
from regreport.report.words.commands import to_paste
from regreport.report.words.verdicts import explain
from regreport.results.checks import Check
from regreport.results.conclusions import Conclusions, Predictor
from regreport.results.records import CheckRecord, Contrast, PredictorRecord


def predictor_records(found: Conclusions) -> list[PredictorRecord]:
    return [_predictor(found, p, rank) for rank, p in enumerate(found.ranking.predictors, 1)]


def _predictor(found: Conclusions, predictor: Predictor, rank: int) -> PredictorRecord:
    teller, effect = Teller(found.setting), predictor.effect
    across = teller.across(effect) if effect and not effect.between_levels else Amount()
    headline = teller.headline(effect)
    return PredictorRecord(
        name=predictor.name,
        verdict=predictor.verdict,
        rank=rank,
        rank_low=predictor.rank_low,
        rank_high=predictor.rank_high,
        effect=headline.value,
        effect_low=headline.low,
        effect_high=headline.high,
        effect_unit=headline.unit,
        iqr_effect=across.value,
        iqr_effect_low=across.low,
        iqr_effect_high=across.high,
        iqr=across.unit,
        in_percent=teller.scale.in_percent,
        standardized_effect=predictor.size,
        standardized_effect_high=predictor.size_high,
        df=predictor.df,
        robust_p_value=predictor.p_value,
        adjusted_p_value=predictor.adjusted_p_value,
        shapley_r2=predictor.shapley_r2,
        adjusted_shapley_r2=predictor.adjusted_shapley_r2,
        shapley_error=found.ranking.share_error,
        unique_r2=predictor.unique_r2,
        vif=predictor.inflation,
        overlaps=", ".join(predictor.partners),
        classical_verdict=predictor.classical_verdict,
        survives_classical=predictor.classical_verdict == predictor.verdict,
        survives_removal=bool(predictor.removal.survives),
        summary=explain(found, predictor),
    )


def contrast_records(found: Conclusions) -> list[Contrast]:
    amounts = map(Teller(found.setting).across, found.ranking.contrasts)
    return [
        Contrast(
            contrast.variable,
            contrast.end,
            contrast.start,
            amount.value,
            amount.low,
            amount.high,
            contrast.p_value,
        )
        for contrast, amount in zip(found.ranking.contrasts, amounts)
    ]


def check_records(found: Conclusions, checks: Sequence[Check]) -> list[CheckRecord]:
    return [
        CheckRecord(
            check.name,
            check.status,
            check.statistic,
            check.p_value,
            check.size,
            ", ".join(check.variables),
            advise(check, found),
            "" if check.status == "ok" else to_paste(check.remedy),
        )
        for check in checks
    ]
