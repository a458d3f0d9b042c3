"""HTML, by filling the templates. Everything is escaped unless a template says otherwise."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from regreport.errors import RegreportError
from regreport.report import formats
from regreport.report.document import Document, Figures
from regreport.report.figures.studio import as_svg
from regreport.version import __version__

# Inside the package once it is installed, and beside it in a clone.
TEMPLATES = [folder / "templates" for folder in Path(__file__).parents[2:4]]


@dataclass(frozen=True)
class Page:
    """How a page presents itself. The date is given, not read from a clock, so that output is repeatable."""

    title: str | None = None
    author: str | None = None
    date: str | None = None
    templates: str | os.PathLike[str] | None = None  # a folder whose files replace the built-in ones

    def html(self, document: Document, template: str = "report.html", **values: Any) -> str:
        """`values` are for the caller's own templates."""
        return self.render(template, document=document, figures=_Drawings(document.figures), **values)

    def render(self, template: str, **values: Any) -> str:
        if self.templates and not Path(self.templates).is_dir():
            raise RegreportError(f"There is no folder of templates at {self.templates}.")
        try:
            return (
                _environment(os.fspath(self.templates or ""))
                .get_template(template)
                .render(page=self, **values)
            )
        except UnicodeDecodeError as error:
            text = error.object[max(error.start - 30, 0) : error.end].decode(errors="replace")
            raise RegreportError(
                f"A file in {self.templates} is not UTF-8, at {text!r}. Save it again as UTF-8."
            ) from None
        except OSError as error:
            raise RegreportError(f"Cannot read the template {error.filename}: {error.strerror}.") from None
        except TemplateError as error:
            if not self.templates:
                raise
            raise RegreportError(f"A template in {self.templates} is faulty: {error}") from error


class _Drawings(Mapping[str, Markup]):
    """Only the figures that a template shows are drawn, and a page with none does not import matplotlib."""

    def __init__(self, figures: Figures) -> None:
        self._figures = figures

    def __getitem__(self, name: str) -> Markup:
        return Markup(as_svg(self._figures[name], name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)


def prose(text: str) -> Markup:
    """A sentence, with its backticked names set apart."""
    pieces = text.split("`")
    return Markup("").join(
        Markup("<b>{}</b>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces)
    )


@cache
def _environment(overrides: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([overrides, *TEMPLATES] if overrides else TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # a template is rendered about once, so compiling is most of its cost
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    spellings = (
        formats.number,
        formats.interval,
        formats.signed,
        formats.fixed,
        formats.p_value,
        formats.percent,
    )
    environment.filters |= {function.__name__: function for function in (*spellings, formats.short, prose)}
    environment.filters |= {"counted": formats.count, "names": formats.names}
    environment.globals |= {"version": __version__}
    return environment
