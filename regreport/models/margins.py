"""The tables of effects, means and pairs: those that were asked for, and those that a report adds."""

from collections.abc import Sequence
from dataclasses import replace

from regreport.analysis.inferential import Analysis
from regreport.effects.margins import Question
from regreport.inference.levels import levels_of
from regreport.report.words.margins import effect_table
from regreport.results.details import Extras
from regreport.results.margins import EffectRecord, Margins

Asked = str | Sequence[str]  # one or several of `x` and `x by g`

FEW_LEVELS = range(3, 7)  # two have only the pair that the answer tells, and seven have 21
LEADING = 3  # predictors


def effects_of(analysis: Analysis, variable: str, by: str | None = None) -> Margins[EffectRecord]:
    question = Question.of(analysis.fit, variable, by)
    return effect_table(analysis.setting, question.variable, question.by, question.effects())


def asked_margins(analysis: Analysis, effects: Asked = (), means: Asked = (), pairs: Asked = ()) -> Extras:
    effects, means, pairs = (
        [asked] if isinstance(asked, str) else asked for asked in (effects, means, pairs)
    )
    questions = {text: Question.of(analysis.fit, text) for text in (*means, *pairs)}
    return Extras(
        effects=[effects_of(analysis, text) for text in effects],
        means=[questions[text].means() for text in means],
        pairs=[questions[text].pairs() for text in pairs],
    )


def with_usual_margins(analysis: Analysis, extras: Extras) -> Extras:
    """Unless others were asked for: the effects in an interaction, and a leading category's levels."""
    fit, found = analysis.fit, analysis.conclusions
    if not extras.effects:
        tables = [
            effect_table(
                found.setting, m.variable, ", ".join(m.by), {", ".join(k): e for k, e in m.effects.items()}
            )
            for m in found.moderations
        ]
        extras = replace(extras, effects=tables)
    # Means over an interaction would hide it.
    crossed = {name for moderation in found.moderations for name in (moderation.variable, *moderation.by)}
    for p in () if extras.means or extras.pairs else found.ranking.predictors[:LEADING]:
        is_finding = p.verdict == "matters" and p.role in ("", "focus") and p.variables == (p.name,)
        levels = levels_of(fit, p.name) if is_finding and p.name not in crossed else None
        if levels and len(levels.values) in FEW_LEVELS:
            question = Question(fit, p.name)
            return replace(extras, means=[question.means()], pairs=[question.pairs()])
    return extras
