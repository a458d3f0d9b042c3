"""The look of a Word document, all of it in named styles, so that its reader can restyle it."""

from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

INK, MUTED, RULE, NOTE, PROBLEM = "1C2430", "5B6675", "DDE2E8", "835800", "B4400F"
# Each style's base, size in points, colour, and space before and after.
PARAGRAPHS = {
    "Normal": (None, 10.5, INK, 0, 6),
    "Title": (None, 22, INK, 0, 8),
    "Heading 1": (None, 15, INK, 20, 6),
    "Heading 2": (None, 11.5, INK, 14, 4),
    "Caption": (None, 8.5, MUTED, 2, 8),
    "Lead": ("Normal", 12, INK, 8, 10),
    "Note": ("Normal", 9, MUTED, 4, 4),
    "Code": ("Normal", 8.5, INK, 2, 6),
    "Caveat": ("Normal", 10, INK, 6, 6),
    "Warning": ("Caveat", 10, INK, 6, 6),
    "Figure": ("Normal", 10.5, INK, 6, 0),
    "Table Text": ("Normal", 9, INK, 1.5, 1.5),
    "Table Text Small": ("Table Text", 7.5, INK, 1.5, 1.5),
}
MARGIN = 60  # twentieths of a point, on either side of a cell's text


def add_styles(word: Any) -> None:
    styles = {style.name: style for style in word.styles if style.type == WD_STYLE_TYPE.PARAGRAPH}
    for name, (base, size, colour, before, after) in PARAGRAPHS.items():
        if base:
            styles[name] = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            styles[name].base_style = styles[base]
        font, spacing = styles[name].font, styles[name].paragraph_format
        font.size, font.color.rgb = Pt(size), RGBColor.from_string(colour)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    styles["Normal"].font.name, styles["Code"].font.name = "Calibri", "Consolas"
    styles["Caption"].font.bold = False
    styles["Figure"].paragraph_format.keep_with_next = True
    for name, colour in (("Caveat", NOTE), ("Warning", PROBLEM)):
        bar = f"<w:pBdr {nsdecls('w')}>{line('left', 18, colour, space=6)}</w:pBdr>"
        styles[name].element.pPr.find(qn("w:spacing")).addprevious(parse_xml(bar))
    for name, inside in (("Results", line("insideH", 4, RULE)), ("Regressions", "")):
        word.styles.element.append(parse_xml(_table_style(name, inside)))


def line(side: str, eighths: int = 4, colour: str = INK, space: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{space}" w:color="{colour}"/>'


def _table_style(name: str, inside: str) -> str:
    margins = "".join(f'<w:{side} w:w="{MARGIN}" w:type="dxa"/>' for side in ("left", "right"))
    return (
        f'<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="{name}">'
        f'<w:name w:val="{name}"/><w:basedOn w:val="TableNormal"/>'
        f"<w:tblPr><w:tblBorders>{line('top', 8)}{line('bottom', 8)}{inside}</w:tblBorders>"
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        f'<w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr>'
        f"<w:tcPr><w:tcBorders>{line('bottom')}</w:tcBorders></w:tcPr></w:tblStylePr></w:style>"
    )
