"""A finished document in its reader's terms: labels for names, and remedies in the language in use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from regreport.report.document import Alert, Document, Gallery, Heading, Paragraph, Picture, RankedList
from regreport.report.table import Cell, Style, Table
from regreport.results.labels import Labels


@dataclass(frozen=True)
class Wording:
    labels: Labels
    pastes: Mapping[str, str] = field(default_factory=dict)  # what to show in place of each text to paste

    def document(self, document: Document) -> Document:
        sections = [
            replace(
                section, title=self.labels.title(section.title), blocks=[*map(self.block, section.blocks)]
            )
            for section in document.sections
        ]
        title, about = self.labels.title(document.title), self.labels.sentence(document.about)
        return replace(document, title=title, about=about, sections=sections)

    def block(self, block: Any) -> Any:
        sentence, title = self.labels.sentence, self.labels.title
        match block:
            case Heading():
                return replace(block, text=title(block.text))
            case Paragraph():
                return replace(block, text=sentence(block.text))
            case Alert():
                paste = self.pastes.get(block.paste, block.paste)
                return replace(block, text=sentence(block.text), title=title(block.title), paste=paste)
            case Picture():
                caption, finding = sentence(block.caption), sentence(block.finding)
                return replace(block, title=title(block.title), caption=caption, finding=finding)
            case Gallery():
                return replace(block, items=list(map(self.block, block.items)))
            case RankedList():
                entries = [replace(e, name=self._name(e.name), why=sentence(e.why)) for e in block.entries]
                return replace(block, entries=entries)
            case Table():
                rows = [list(map(self._cell, cells, block.styles)) for cells in block.rows]
                headings = list(map(title, block.headings))
                return replace(block, title=title(block.title), headings=headings, rows=rows)
        return block

    def _cell(self, cell: Cell, style: Style) -> Cell:
        if style not in ("name", "prose"):
            return cell
        text = self._name(cell.text) if style == "name" else self.labels.sentence(cell.text)
        return replace(cell, text=text, paste=self.pastes.get(cell.paste, cell.paste))

    def _name(self, text: str) -> str:
        """One name, or several in backticks."""
        label = self.labels(text)
        return self.labels.title(text) if label == text else label
