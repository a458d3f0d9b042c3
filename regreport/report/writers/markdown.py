"""Markdown, in which the user's text stays text."""

from collections.abc import Iterable

from regreport.report.document import Block, Document, Paragraph
from regreport.report.table import Table

MARKS = {"pass": "✅ ", "fail": "❌ ", "": ""}


def as_markdown(document: Document) -> str:
    parts = [f"## {escaped(document.title)}"] * bool(document.title)
    for section in document.sections:
        parts += [f"### {MARKS[section.status]}{escaped(section.title)}"] * bool(section.title)
        parts += map(_block, section.blocks)
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    return "".join(f"\\{c}" if c in "\\`*_[]<>|~#&!$@:" else c for c in " ".join(text.split()))


def _block(block: Block) -> str:
    match block:
        case Paragraph(tone="quiet"):  # a table's notes, which hold labels and stars
            return escaped(block.text.replace("`", ""))
        case Paragraph():
            pieces = (" ".join(piece.splitlines()) for piece in block.text.split("`"))
            return "".join(f"`{piece}`" if i % 2 else piece for i, piece in enumerate(pieces))
        case Table():
            rule = "|" + "".join("--:|" if style == "number" else "---|" for style in block.styles)
            rows = (_line(cell.text for cell in cells) for cells in block.rows)
            return "\n".join([_line(block.full_headings(" ")), rule, *rows])
    raise NotImplementedError(f"Markdown shows no {block.kind}.")


def _line(texts: Iterable[str]) -> str:
    return f"| {' | '.join(map(escaped, texts))} |"
