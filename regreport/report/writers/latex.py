"""A document's tables and their notes as LaTeX, to `\\input` into a paper that loads booktabs."""

import re
from collections.abc import Iterator

from regreport.report.document import Document, Paragraph
from regreport.report.formats import printable
from regreport.report.table import Table

ROWS_ON_A_PAGE = 40  # a longer table cannot float, and needs the longtable package
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho - sigma tau upsilon phi chi psi omega"  # noqa: E501
_MATHS = {"−": "-", "<": "<", ">": ">", "|": "|", "×": r"\times", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq"}
_MATHS |= {"∞": r"\infty", "Δ": r"\Delta"}
_MATHS |= {chr(code): f"\\{letter}" for code, letter in enumerate(_GREEK.split(), ord("α")) if letter != "-"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${command}$" for character, command in _MATHS.items()}
    | {character: rf"\textsuperscript{{{power}}}" for power, character in enumerate("²³⁴", 2)}
    | {
        character: f"{{{character}}}" for character in "[]*"
    }  # which a line break before would take as its own
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"`": r"\textasciigrave{}", "'": r"\textquotesingle{}", "–": "--"}
)


def as_latex(document: Document) -> str:
    blocks = [block for section in document.sections for block in section.blocks]
    notes = " ".join(escaped(block.text.replace("`", "")) for block in blocks if isinstance(block, Paragraph))
    tables = (block for block in blocks if isinstance(block, Table))
    return "".join(f"{line}\n" for table in tables for line in _table(table, document.title, notes))


def escaped(text: str) -> str:
    """Other scripts stay as they are, for XeLaTeX or LuaLaTeX."""
    pieces = re.split("(?<=-)(?=-)|(?<=,)(?=,)", printable(text))  # which would join as ligatures
    return "{}".join(piece.translate(_ESCAPES) for piece in pieces)


def _table(table: Table, title: str, notes: str) -> Iterator[str]:
    columns = "".join("c" if style == "number" else "l" for style in table.styles)
    caption = rf"\caption{{{escaped(title)}}}"
    if is_long := len(table.rows) > ROWS_ON_A_PAGE:
        yield from (r"% Needs \usepackage{booktabs, longtable}", rf"\begin{{longtable}}{{{columns}}}")
        yield from [caption + r" \\", *_head(table), r"\endfirsthead"] if title else ()
        yield from (*_head(table), r"\endhead")
    else:
        yield from (r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering")
        yield from [caption] if title else ()
        yield from (rf"\begin{{tabular}}{{{columns}}}", *_head(table))
    for row, cells in enumerate(table.rows):
        yield from [r"\midrule"] if row in table.rules else ()
        line = " & ".join(map(_cell, (cell.text for cell in cells), table.styles))
        yield line + (r" \\*" if is_long and table.is_continued(row) else r" \\")
    yield from (r"\bottomrule", r"\end{longtable}" if is_long else r"\end{tabular}\par\smallskip")
    yield rf"\noindent\parbox{{\linewidth}}{{\footnotesize {notes}}}"
    yield from () if is_long else [r"\end{table}"]


def _head(table: Table) -> Iterator[str]:
    yield r"\toprule"
    if spans := table.spans:
        yield " & ".join(rf"\multicolumn{{{s.width}}}{{c}}{{{escaped(s.text)}}}" for s in spans) + r" \\"
        yield " ".join(rf"\cmidrule(lr){{{s.start + 1}-{s.start + s.width}}}" for s in spans if s.text)
    yield from (" & ".join(map(escaped, table.headings)) + r" \\", r"\midrule")


def _cell(text: str, style: str) -> str:
    bare = text.rstrip("*") if style == "number" else text
    return escaped(bare) + (f"$^{{{text[len(bare) :]}}}$" if bare != text else "")
