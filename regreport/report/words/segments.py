"""What differs between segments, in sentences."""

import math
from collections.abc import Iterator

from regreport.errors import listing
from regreport.report.formats import agree, count, name, names
from regreport.report.words.effects import MOST_GROUPS, tell_moderation
from regreport.report.words.margins import effect_record
from regreport.results.conclusions import Effect, Moderation
from regreport.results.segments import Difference, Segmented, SegmentEffect

MOST_TOLD = 2


def segments_answer(found: Segmented) -> list[str]:
    among = f"the {count(len(found.segments), 'segment')} of {name(found.by)}"
    differing = [d for d in found.differences if d.differs]
    alike = [d.name for d in found.differences if not d.differs and not math.isnan(d.robust_p_value)]
    said = [_tell(found, difference) for difference in differing[:MOST_TOLD]]
    if more := [d.name for d in differing[MOST_TOLD:]]:
        said.append(
            f"The {agree(more, 'effect', 'effects')} of {names(more)} {agree(more, 'differs', 'differ')} too."
        )
    if alike and differing:
        said.append(f"For {names(alike)}, the data shows no clear difference between {among}.")
    elif alike:
        said.append(
            f"No effect on {name(found.setting.scale.subject)} clearly differs between {among}. That does "
            "not show them to be equal: the intervals say how far apart they could be."
        )
    if untested := [d.name for d in found.differences if math.isnan(d.robust_p_value)]:
        said.append(
            f"{names(untested)} cannot be compared, as fewer than two segments can test "
            f"{agree(untested, 'it', 'them')}."
        )
    if skipped := found.skipped:
        said.append(f"{agree(skipped, 'Segment', 'Segments')} {names(skipped)} could not be fitted.")
    return said


def segment_remarks(found: Segmented, most: int) -> Iterator[str]:
    """What was left out, and what a segment lacks."""
    remarks = [f"{name(segment)} was not fitted. {reason}" for segment, reason in found.skipped.items()]
    for segment in found.segments:
        if lacks := [
            f"{name(column)} is {listing(map(name, levels), 5, '', 'or')}"
            for column, levels in segment.lacks.items()
        ]:
            remarks.append(
                f"{name(segment.name)} has no rows where {listing(lacks, mark='', last='or where')}."
            )
    yield from remarks[:most]
    if remarks[most:]:
        yield f"The JSON has the like for {count(len(remarks) - most, 'other segment')}."
    if found.unassigned:
        yield f"Left out for having no {name(found.by)}: {count(found.unassigned, 'row')}."


def segment_effects(found: Segmented) -> list[SegmentEffect]:
    return [
        SegmentEffect(variable, *vars(effect_record(found.setting, segment, effect)).values())
        for variable, moves in found.moves.items()
        for move in moves
        for segment, effect in move.effects.items()
    ]


def _tell(found: Segmented, difference: Difference) -> str:
    variable, furthest = difference.name, difference.stands_out
    if variable in found.in_shape:
        above_all = f", above all in {name(furthest)}" * bool(furthest)
        return f"The shape of the curve along {name(variable)} depends on {name(found.by)}{above_all}."
    each = found.clearest(variable).effects
    effects: dict[tuple[str, ...], Effect] = {(segment,): e for segment, e in each.items() if e.is_known}
    # Of many segments only the lowest and the highest are told, and those may merely be the noisiest.
    clearest = f" The clearest departure from the rest is in {name(furthest)}." * (len(effects) > MOST_GROUPS)
    return tell_moderation(found.setting, Moderation(variable, (found.by,), True, effects)) + clearest
