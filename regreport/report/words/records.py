"""The records that join values to sentences."""

from collections.abc import Sequence
from dataclasses import astuple

from regreport.report.words.advice import advise
from regreport.report.words.amounts import Amount, across, headline
from regreport.report.words.commands import to_paste, to_python
from regreport.report.words.verdicts import explain, explain_set
from regreport.results.checks import Check
from regreport.results.conclusions import Conclusions, Predictor
from regreport.results.records import CheckRecord, Contrast, PredictorRecord, SetRecord, StepRecord


def predictor_records(found: Conclusions) -> list[PredictorRecord]:
    return [_predictor(found, p, rank) for rank, p in enumerate(found.ranking.predictors, 1)]


def _predictor(found: Conclusions, predictor: Predictor, rank: int) -> PredictorRecord:
    scale, effect = found.setting.scale, predictor.effect
    span = across(scale, effect) if effect and not effect.between_levels else Amount()
    amount = headline(found.setting, effect)
    return PredictorRecord(
        name=predictor.name,
        verdict=predictor.verdict,
        rank=rank,
        rank_low=predictor.rank_low,
        rank_high=predictor.rank_high,
        effect=amount.value,
        effect_low=amount.low,
        effect_high=amount.high,
        effect_unit=amount.unit,
        iqr_effect=span.value,
        iqr_effect_low=span.low,
        iqr_effect_high=span.high,
        iqr=span.unit,
        in_percent=scale.in_percent,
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


def set_records(found: Conclusions) -> list[SetRecord]:
    return [
        SetRecord(
            " + ".join(together.members),
            list(together.members),
            together.adjusted_p_value,
            together.shapley_r2,
            amount.value,
            amount.low,
            amount.high,
            amount.unit,
            explain_set(found, together),
        )
        for together in found.ranking.sets
        for amount in [headline(found.setting, together.effect)]
    ]


def step_records(found: Conclusions) -> list[StepRecord]:
    return [
        StepRecord(name, ", ".join(step.added), *astuple(headline(found.setting, step.effect)))
        for name, steps in found.adjustments.items()
        for step in steps
    ]


def contrast_records(found: Conclusions) -> list[Contrast]:
    amounts = (across(found.setting.scale, contrast) for contrast in found.ranking.contrasts)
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
            "" if check.status == "ok" else to_python(check.remedy),
        )
        for check in checks
    ]
