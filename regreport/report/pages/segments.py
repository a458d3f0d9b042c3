"""Segments side by side."""

from collections.abc import Iterator, Mapping, Sequence

from regreport.report.document import (
    Alert,
    Block,
    Document,
    Figures,
    Gallery,
    Heading,
    Paragraph,
    Picture,
    Section,
)
from regreport.report.formats import MISSING, count, fixed, interval, p_clause, p_value, signed, yes_or_no
from regreport.report.table import MOST_ROWS, Cell, Column, Table, column, words
from regreport.report.words.amounts import headline
from regreport.report.words.errors import describe_errors
from regreport.report.words.segments import segment_remarks, segments_answer
from regreport.results.crosscheck import CrossCheck
from regreport.results.segments import Segmented, SegmentRecord, SideBySide

ABREAST = 4  # effects in one table
FIRST_PICTURES = 2
MOST_IN_BRIEF = 60  # rows of a table
MOST_REMARKS = 8  # in brief

SEGMENTS = [words("Segment", "name"), column("Rows", "n", "{:,}".format), column("R²", "r_squared", fixed)]
DIFFERENCES = [
    words("Predictor", "name"),
    column("Differs", "adjusted_p_value differs", lambda p, is_so: yes_or_no(is_so) if p >= 0 else MISSING),
    column("Segments", "segments"),
    column("Robust p", "robust_p_value", p_value),
    column("Adjusted p", "adjusted_p_value", p_value),
    words("Stands out", "stands_out"),
]


def segments_brief(found: Segmented, tables: bool = True) -> Document:
    blocks: list[Block] = [Paragraph(" ".join(segments_answer(found)))]
    if tables:
        blocks.append(Table.of("Differences", found.differences, DIFFERENCES, MOST_IN_BRIEF))
        blocks += _side_by_side(found, ABREAST - 1, MOST_IN_BRIEF)
    blocks += map(Paragraph, segment_remarks(found, MOST_REMARKS))
    return Document("", [Section("answer", "", blocks)], found.setting.formula, _about(found))


def segments_report(
    found: Segmented,
    crosschecks: Mapping[str, CrossCheck],
    answers: Mapping[str, Sequence[str]],
    figures: Figures,
) -> Document:
    setting, pictures = found.setting, [picture for picture in _pictures(found) if picture.name in figures]
    opening: list[Block] = [
        Paragraph(" ".join(segments_answer(found)), "lead"),
        *(Alert(c.summary, f"{segment}:", severe=True) for segment, c in crosschecks.items() if not c.passed),
        *_gallery(pictures[:FIRST_PICTURES]),
        Table.of("Differences", found.differences, DIFFERENCES, layout="narrow"),
        Paragraph(
            f"Each segment is tested against the rest, with {describe_errors(found.errors)}. The adjusted p "
            "allows for every segment and every predictor.",
            "quiet",
        ),
    ]
    effects: list[Block] = [
        Paragraph(
            f"With {setting.options.level * 100:g}% intervals. Every segment's model is applied to the same "
            "change in the same rows, so a different mix of rows does not show as a different effect."
        ),
        *_side_by_side(found, ABREAST, MOST_ROWS),
        *_gallery(pictures[FIRST_PICTURES:]),
    ]
    agrees = Column[SegmentRecord](
        "Cross-check", lambda s: Cell("pass" if crosschecks[s.name].passed else "fail"), "status"
    )
    each: list[Block] = [Table.of("Segments", found.segments, [*SEGMENTS, agrees], layout="narrow")]
    each += (Paragraph(remark, "quiet") for remark in segment_remarks(found, MOST_ROWS))
    for segment, answer in answers.items():
        each += [Heading(f"{found.by}: {segment}"), Paragraph(" ".join(answer))]
    sections = [
        Section("answer", "", opening),
        Section("effects", "Effects side by side", effects),
        Section("segments", "Each segment", each),
    ]
    return Document(
        f"{setting.scale.subject} by {found.by}", sections, setting.formula, _about(found), figures
    )


def _gallery(pictures: Sequence[Picture]) -> list[Block]:
    return [Gallery(pictures, in_pairs=True)] if pictures else []


def _pictures(found: Segmented) -> Iterator[Picture]:
    for d in found.differences:
        verdict = (
            "Differs in shape"
            if d.name in found.in_shape
            else "Differs"
            if d.differs
            else "No clear difference"
        )
        caption = f"{verdict} (adjusted {p_clause(d.adjusted_p_value)})."
        yield Picture(f"segments:{d.name}", _title(found, d.name, found.clearest(d.name)), caption)


def _title(found: Segmented, variable: str, move: SideBySide) -> str:
    return f"{variable}, {headline(found.setting, next(iter(move.effects.values()))).unit}"


def _side_by_side(found: Segmented, abreast: int, most: int) -> Iterator[Table]:
    """A row for each segment, and a column for each effect."""
    sign = found.setting.scale.sign

    def of(variable: str, move: SideBySide) -> Column[SegmentRecord]:
        def cell(segment: SegmentRecord) -> Cell:
            effect = move.effects[segment.name]
            told = headline(found.setting, effect)
            text = f"{signed(told.value)}{sign} ({interval(told.low, told.high, sign, 2)})"
            return Cell(text if effect.is_known else MISSING, told.value)

        return Column(_title(found, variable, move), cell)

    shown = [of(d.name, move) for d in found.differences for move in found.moves[d.name]]
    for start in range(0, len(shown), abreast):
        columns = [words(found.by, "name"), *shown[start : start + abreast]]
        yield Table.of(f"Effects, from {columns[1].title}", found.segments, columns, most)


def _about(found: Segmented) -> str:
    used = sum(segment.n for segment in found.segments)
    rows = (
        count(used, "row")
        if used == found.setting.total
        else f"{used:,} of {count(found.setting.total, 'row')}"
    )
    return f"{rows}, in {count(len(found.segments), 'segment')} of {found.by}"
