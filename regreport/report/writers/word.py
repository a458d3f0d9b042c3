"""A Word document. python-docx keeps the package, its styles and its pictures.

Paragraphs and tables go in as markup, as its cell by cell interface takes many times as long.
"""

import io
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Twips

from regreport.report.document import (
    RANKING,
    Alert,
    Block,
    Code,
    Document,
    Figures,
    Gallery,
    Glance,
    Heading,
    Paragraph,
    Picture,
    RankedList,
)
from regreport.report.formats import clipped, count, printable
from regreport.report.table import Cell, Style, Table
from regreport.report.writers.html import Page
from regreport.report.writers.word_styles import MARGIN, add_styles, line

# Lengths are in twentieths of a point.
TEXT_WIDTH = 9648  # which fits A4 and US Letter
CHARACTER = {"TableText": 100, "TableTextSmall": 84}  # the width of a digit
LONGEST_LINE = 40  # characters, past which a cell had better wrap
DPI = 150  # of a figure as drawn. It is shown smaller, at about 200.
SHORT_TABLE = 16  # rows, which are kept on one page
LONGEST_PROPERTY = 255
PARAGRAPHS = {"": "Normal", "lead": "Lead", "quiet": "Note"}


def as_word(document: Document, page: Page) -> bytes:
    memo, title = _Memo(document.figures), page.title or document.title
    head = [
        ("Title", _run(title)),
        ("Code", _run(clipped(document.formula, 300))),
        ("Note", _prose(document.about)),
        ("Note", _run(" · ".join(filter(None, [page.author, page.date])))),
    ]
    memo.add(*(_paragraph(style, runs) for style, runs in head if runs))
    for section in document.sections:
        if section.title:
            memo.add(
                _paragraph("Heading1", _run(section.title + f": {section.status}" * bool(section.status)))
            )
        for block, following in zip(section.blocks, [*section.blocks[1:], None]):
            memo.block(block, 2 if section.title else 1, isinstance(following, Table | Gallery))
    return memo.saved(title, page.author or "")


class _Memo:
    def __init__(self, figures: Figures) -> None:
        self._word: Any = docx.Document()
        self._figures = dict(figures)
        add_styles(self._word)
        sheet: Any = self._word.sections[0]
        sheet.left_margin = sheet.right_margin = (sheet.page_width - Twips(TEXT_WIDTH)) // 2
        sheet.top_margin = sheet.bottom_margin = Inches(0.9)
        self._end = self._word.element.body.sectPr

    def add(self, *markup: str) -> None:
        for element in list(parse_xml(f"<w:body {nsdecls('w')}>{''.join(markup)}</w:body>")):
            self._end.addprevious(element)

    def block(self, block: Block, level: int, introduces: bool = False) -> None:
        match block:
            case Heading():
                self.add(_paragraph(f"Heading{level}", _run(block.text)))
            case Paragraph():
                self.add(_paragraph(PARAGRAPHS[block.tone], _prose(block.text), keep=introduces))
            case Alert():
                said = _run(f"{block.title} ".lstrip(), "Strong") + _prose(block.text)
                self.add(_paragraph("Warning" if block.severe else "Caveat", said, keep=bool(block.paste)))
                self.add(_paragraph("Code", _run(block.paste)) if block.paste else "")
            case Code():
                self.add(*(_paragraph("Code", _run(text)) for text in block.text.splitlines()))
            case Glance():
                labels, values, _ = zip(*block.facts)
                self.add(
                    *_table(Table("At a glance", labels, ["words"] * len(labels), [[*map(Cell, values)]]))
                )
            case RankedList():
                self._ranked_chart()
                self.add(*_table(block.as_table()))
            case Table():
                if "bar" in block.styles:
                    self._ranked_chart()
                self.add(*_table(block))
            case Gallery():
                pictures = [item for item in block.items if isinstance(item, Picture)]
                for start in range(0, len(pictures), 2):
                    self._side_by_side(pictures[start : start + 2])
                self.add(*(part for item in block.items if isinstance(item, Table) for part in _table(item)))
            case _:
                raise NotImplementedError(f"Word shows no {block.kind}.")

    def saved(self, title: str, author: str) -> bytes:
        about = self._word.core_properties
        about.title, about.author = (clipped(printable(text), LONGEST_PROPERTY) for text in (title, author))
        about.comments = ""
        self._word.save(dated := io.BytesIO())
        # Without the time of each part, the same document has the same bytes.
        with zipfile.ZipFile(dated) as parts, zipfile.ZipFile(undated := io.BytesIO(), "w") as copy:
            for name in parts.namelist():
                packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
                copy.writestr(zipfile.ZipInfo(name), parts.read(name), packing)
        return undated.getvalue()

    def _ranked_chart(self) -> None:
        if RANKING in self._figures:
            self.add(_paragraph("Figure", ""))
            self._draw(self._word.paragraphs[-1], RANKING, "The predictors, ranked", TEXT_WIDTH)
            del self._figures[RANKING]

    def _side_by_side(self, pictures: Sequence[Picture]) -> None:
        width = TEXT_WIDTH // 2
        captions = (_run(f"{p.title}. ", "Strong") + _prose(f"{p.caption} {p.finding}") for p in pictures)
        cells = (
            _cell(_paragraph("Figure", "", keep=False) + _paragraph("Caption", c), width) for c in captions
        )
        self.add(_grid("TableNormal", [width] * len(pictures), _row("".join(cells)), has_header=False))
        for picture, cell in zip(pictures, self._word.tables[-1].rows[0].cells):
            cell.paragraphs[0].paragraph_format.keep_with_next = False
            self._draw(cell.paragraphs[0], picture.name, picture.title, width - 4 * MARGIN)

    def _draw(self, paragraph: Any, name: str, description: str, width: int) -> None:
        from regreport.report.figures.export import to_files

        (image,) = to_files(self._figures[name], name, ["png"], DPI)
        shape = paragraph.add_run().add_picture(io.BytesIO(image), Twips(width))
        shape._inline.docPr.set("descr", printable(description))


def _table(table: Table) -> Iterator[str]:
    is_centred = table.layout == "regressions"
    font, widths = _widths(table)
    numeric = "center" if is_centred else "right"
    aligns = [numeric if style in ("number", "bar") else "" for style in table.styles]

    def row(contents: Sequence[str], border: str = "", keep: bool = True) -> str:
        paragraphs = (_paragraph(font, runs, align, keep) for runs, align in zip(contents, aligns))
        return "".join(_cell(text, width, border=border) for text, width in zip(paragraphs, widths))

    rows = []
    if table.spans:
        spanners = (
            _cell(_paragraph(font, _run(text), "center", True), sum(widths[start : start + many]), many)
            for text, start, many in table.spans
        )
        rows.append(_row("".join(spanners), is_header=True))
    rows.append(_row(row([*map(_run, table.headings)], line("bottom") * bool(table.spans)), is_header=True))
    for place, cells in enumerate(table.rows):
        contents = [_content(*pair, place == table.chosen) for pair in zip(cells, table.styles)]
        is_short = len(table.rows) <= SHORT_TABLE and "prose" not in table.styles
        keep = table.is_continued(place) or (is_short and place < len(table.rows) - 1)
        rows.append(_row(row(contents, line("top") * (place in table.rules), keep)))
    yield _grid("Regressions" if is_centred else "Results", widths, "".join(rows))
    if not is_centred:  # a paragraph also keeps two tables from joining
        more = f"And {count(table.omitted, 'more row')}, which the JSON gives." * bool(table.omitted)
        yield _paragraph("TableTextSmall", _run(more))


def _widths(table: Table) -> tuple[str, list[int]]:
    """No word or number is broken, and the room that is left goes to the columns that would wrap."""
    least, most = [], []
    for place, (heading, style) in enumerate(zip(table.headings, table.styles)):
        texts = [f"{cells[place].text} {cells[place].badge}".strip() for cells in table.rows]
        whole = style == "number" and table.layout == "regressions"
        words = [word for text in texts for word in ([text] if whole else text.split())]
        bold = max((len(word) * 5 // 4 for word in heading.split()), default=0)
        least.append(min(max([bold, *map(len, words)]), LONGEST_LINE // 2) + 1)
        most.append(
            max(min(max(map(len, [heading, *texts])), LONGEST_LINE * (1 + (style == "prose"))), least[-1])
        )
    room = TEXT_WIDTH - 2 * MARGIN * len(least)
    is_crowded = len(least) > 6 and sum(most) * CHARACTER["TableText"] > room
    font = "TableTextSmall" if is_crowded else "TableText"
    fits = room / CHARACTER[font]
    share = min(max((fits - sum(least)) / max(sum(most) - sum(least), 1), 0), 1)
    sizes = [low + share * (high - low) for low, high in zip(least, most)]
    stretch = min(fits / sum(sizes), 1.4 if table.layout in ("narrow", "regressions") else 2.5)
    return font, [round(size * stretch * CHARACTER[font]) + 2 * MARGIN for size in sizes]


def _content(cell: Cell, style: Style, is_chosen: bool) -> str:
    runs = _prose(cell.text) if style == "prose" else _run(cell.text, "Strong" * is_chosen)
    runs += _run(f" ({cell.badge})", "Emphasis") if cell.badge else ""
    return runs + ("<w:r><w:br/></w:r>" + _run(cell.paste, "Emphasis") if cell.paste else "")


def _grid(style: str, widths: Sequence[int], rows: str, has_header: bool = True) -> str:
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblLayout w:type="fixed"/><w:tblLook w:val="{"0620" if has_header else "0600"}"/></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{rows}</w:tbl>"
    )


def _row(cells: str, is_header: bool = False) -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_header}</w:trPr>{cells}</w:tr>"


def _cell(paragraphs: str, width: int, span: int = 1, border: str = "") -> str:
    extras = f'<w:gridSpan w:val="{span}"/>' * (span > 1) + f"<w:tcBorders>{border}</w:tcBorders>" * bool(
        border
    )
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{extras}</w:tcPr>{paragraphs}</w:tc>'


def _paragraph(style: str, runs: str, align: str = "", keep: bool = False) -> str:
    extras = "<w:keepNext/>" * keep + f'<w:jc w:val="{align}"/>' * bool(align)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{extras}</w:pPr>{runs}</w:p>'


def _prose(text: str) -> str:
    return "".join(_run(piece, "Strong" * (i % 2)) for i, piece in enumerate(text.split("`")))


def _run(text: str, style: str = "") -> str:
    look = f'<w:rPr><w:rStyle w:val="{style}"/></w:rPr>' * bool(style)
    return f'<w:r>{look}<w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r>' * bool(text)
