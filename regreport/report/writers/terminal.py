"""Text for a terminal. It goes in as `Text`, so that no name is ever read as markup."""

import io
from collections.abc import Iterator

from rich import box, table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from regreport.report.document import Alert, Block, Code, Document, Paragraph, Section
from regreport.report.formats import printable
from regreport.report.table import Cell, Style, Table

WIDTH = 110
COLOURS = {
    **dict.fromkeys(["matters", "pass"], "bold green"),
    **dict.fromkeys(["entangled", "warn"], "yellow"),
    **dict.fromkeys(["problem", "fail"], "bold red"),
}


def for_terminal(document: Document) -> Group:
    head = [_plain(document.formula, "bold"), _prose(document.about, "dim")]
    parts: list[RenderableType] = [Group(*filter(None, head))] if any(head) else []
    parts += (part for section in document.sections for part in _section(section))
    return Group(parts[0], *(Group("", part) for part in parts[1:]))


def as_text(document: Document) -> str:
    buffer = io.StringIO()
    console = Console(file=buffer, width=WIDTH, color_system=None, force_jupyter=False)
    console.print(for_terminal(document), crop=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _section(section: Section) -> Iterator[RenderableType]:
    if section.title:
        status = _plain(section.status.upper(), COLOURS.get(section.status, ""))
        yield Text("  ").join(filter(None, [status, _plain(section.title, "bold")]))
    yield from map(_block, section.blocks)


def _block(block: Block) -> RenderableType:
    match block:
        case Paragraph():
            return _prose(block.text, "dim" * (block.tone == "quiet"))
        case Code():
            return Group(*map(_plain, block.text.splitlines()))
        case Alert():
            said = _plain(f"{block.title} ".lstrip(), "bold red" if block.severe else "bold") + _prose(
                block.text
            )
            to_paste = Text(f"  {_plain(block.paste)}", "cyan", no_wrap=True, overflow="ignore")
            return Group(said, to_paste) if block.paste else said
        case Table():
            return _table(block)
    raise NotImplementedError(f"A terminal shows no {block.kind}.")


def _table(block: Table) -> table.Table:
    def text(cell: Cell, style: Style) -> Text:
        if style == "prose":
            return _prose(cell.text)
        return _plain(
            f"{cell.text} ({cell.badge})" if cell.badge else cell.text,
            COLOURS.get(cell.text, "") * (style == "status"),
        )

    drawn = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for heading, style in zip(block.full_headings("\n"), block.styles):
        drawn.add_column(
            Text("\n").join(map(_plain, heading.split("\n"))),
            justify="right" if style in ("number", "bar") else "left",
            overflow="fold",
        )
    for row, cells in enumerate(block.rows):
        if row in block.rules:
            drawn.add_row()
        drawn.add_row(*map(text, cells, block.styles))
    if block.omitted:
        drawn.add_row(_plain(f"and {block.omitted:,} more", "dim"))
    return drawn


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _prose(text: str, style: str = "") -> Text:
    pieces = (_plain(piece, "bold" if i % 2 else "") for i, piece in enumerate(text.split("`")))
    return Text.assemble(*pieces, style=style)
