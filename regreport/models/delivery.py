"""Any document to a file, in the format that the file's name asks for."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regreport.errors import RegreportError, listing
from regreport.report.document import Document, Figures
from regreport.writing import Destination, atomically, refuse_overwrite

if TYPE_CHECKING:
    from regreport.report.writers.html import Page

REPORTS = (".html", ".docx", ".xlsx")
TABLES = (*REPORTS, ".tex", ".md", ".csv")
LONGEST_STEM = 60  # characters, which at four bytes each still fit in a file's name


def require_format(path: Destination, formats: Sequence[str] = REPORTS) -> str:
    """The extension. A name without one, such as a stream's, gets HTML."""
    suffix = Path(path).suffix.lower()
    if suffix in ("", ".htm"):
        return ".html"
    if suffix not in formats:
        way_out = " For a PDF, print the HTML from a browser." * (suffix == ".pdf")
        way_out += f" For a regression table as {suffix}, use `table`." * (suffix in TABLES)
        known = listing(formats, mark="", last="or")
        raise RegreportError(f"Cannot write {path}: name a {known} file.{way_out}")
    return suffix


def require_folder(folder: Destination) -> None:
    if (path := Path(folder).expanduser()).exists() and not path.is_dir():
        raise RegreportError(f"Figures go in a folder, and {folder} is a file.")


def write_document(
    document: Document, path: Destination, page: "Page", inputs: Iterable[Path] = (),
    formats: Sequence[str] = REPORTS, **values: Any,
) -> None:  # fmt: skip
    """`values` are for the caller's own HTML templates. Each format's library is imported only for it."""
    match require_format(path, formats):
        case ".docx":
            from regreport.report.writers.word import as_word

            content = as_word(document, page)
        case ".xlsx":
            from regreport.report.writers.excel import as_excel

            content = as_excel(document, page)
        case ".tex":
            from regreport.report.writers.latex import as_latex

            content = as_latex(document).encode()
        case ".md":
            from regreport.report.writers.markdown import as_markdown

            content = as_markdown(document).encode()
        case _:
            content = page.html(document, **values).encode()
    with atomically(path, inputs) as file:
        file.write(content)


def write_figures(figures: Figures, folder: Destination, inputs: Sequence[Path] = ()) -> None:
    """Each as SVG and PNG, under its name in characters that every file system takes."""
    from regreport.report.figures.export import SLIDE_DPI, to_files

    stems: dict[str, str] = {}
    for name in figures:
        stem = re.sub(r"\W+", "-", name).strip("-")[:LONGEST_STEM]
        while stem.casefold() in map(str.casefold, stems.values()):
            stem += f"-{len(stems)}"
        stems[name] = stem
    kinds = ("svg", "png")
    paths = {name: [Path(folder, f"{stem}.{kind}") for kind in kinds] for name, stem in stems.items()}
    for path in (path for pair in paths.values() for path in pair):
        refuse_overwrite(path, inputs)
    for name, make in figures.items():
        for path, content in zip(paths[name], to_files(make, name, kinds, SLIDE_DPI)):
            with atomically(path) as file:
                file.write(content)
