"""A page as finished values: sections of blocks. A format is one writer that knows how to draw each block."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from regreport.report.table import Cell, Style, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures = Mapping[str, Callable[[], "Figure"]]  # drawn only when a writer asks
RANKING = "ranking"  # the figure for a page's first ranked list, in a format that cannot draw its bars


@dataclass(frozen=True)
class Heading:
    kind: ClassVar[str] = "heading"
    text: str
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    """Here and in the other blocks' sentences, backticks mark a name. They do so in titles too."""

    kind: ClassVar[str] = "paragraph"
    text: str
    tone: Literal["", "lead", "quiet"] = ""


@dataclass(frozen=True)
class Alert:
    kind: ClassVar[str] = "alert"
    text: str
    title: str = ""
    paste: str = ""  # a formula or an option to copy
    severe: bool = False
    link: str = ""  # the anchor that has more


@dataclass(frozen=True)
class Code:
    kind: ClassVar[str] = "code"
    text: str


class Fact(NamedTuple):
    label: str
    value: str
    tone: str = ""


@dataclass(frozen=True)
class Glance:
    kind: ClassVar[str] = "glance"
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Ranked:
    rank: str
    name: str
    verdict: str
    share: str
    length: float  # of its bar, from 0 to 1
    why: str
    role: str = ""
    value: float | None = None  # the number behind `share`


@dataclass(frozen=True)
class RankedList:
    kind: ClassVar[str] = "ranking"
    title: str
    entries: Sequence[Ranked]
    scrolls: bool = False

    def as_table(self) -> Table:
        headings = ["Rank", "Predictor", "Verdict", "Share of R²", "What the data shows"]
        styles: list[Style] = ["words", "name", "status", "number", "prose"]
        rows = [
            [Cell(e.rank), Cell(e.name, badge=e.role), Cell(e.verdict), Cell(e.share, e.value), Cell(e.why)]
            for e in self.entries
        ]
        return Table(self.title if self.scrolls else "Ranking", headings, styles, rows)


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"
    name: str  # among the document's figures
    title: str
    caption: str
    finding: str = ""  # what this one shows


@dataclass(frozen=True)
class Gallery:
    kind: ClassVar[str] = "gallery"
    items: Sequence[Picture | Table]
    in_pairs: bool = False


Block = Heading | Paragraph | Alert | Code | Glance | RankedList | Gallery | Table


@dataclass(frozen=True)
class Section:
    name: str
    title: str  # the opening section has none
    blocks: Sequence[Block]
    status: str = ""

    @classmethod
    def of(cls, name: str, title: str, blocks: Iterable[Block], status: str = "") -> "Section":
        return cls(name, title, list(blocks), status)


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    formula: str = ""
    about: str = ""
    figures: Figures = field(default_factory=dict)
