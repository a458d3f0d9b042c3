"""Filling the templates. Everything is escaped unless a template says otherwise."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from regreport.errors import RegreportError
from regreport.report import formats
from regreport.report.words.advice import TITLES
from regreport.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Inside the package once it is installed, and beside it in a clone.
TEMPLATES = [folder / "templates" for folder in Path(__file__).parents[1:3]]


@dataclass(frozen=True)
class Page:
    """How a page presents itself. The date is given, not read from a clock, so that output is repeatable."""

    title: str | None = None
    author: str | None = None
    date: str | None = None
    templates: str | os.PathLike[str] | None = None  # a folder whose files replace the built-in ones

    def render(self, template: str, **values: Any) -> str:
        if self.templates and not Path(self.templates).is_dir():
            raise RegreportError(f"There is no folder of templates at {self.templates}.")
        try:
            return (
                _environment(os.fspath(self.templates or ""))
                .get_template(template)
                .render(page=self, **values)
            )
        except TemplateError as error:
            if not self.templates:
                raise
            raise RegreportError(f"A template in {self.templates} is faulty: {error}") from error


def draw(makers: Mapping[str, Callable[[], "Figure"]]) -> dict[str, Markup]:
    from regreport.report.figures.canvas import to_svg

    return {name: Markup(to_svg(make(), name)) for name, make in makers.items()}


def prose(text: str) -> Markup:
    """A sentence, with its backticked names set apart."""
    pieces = text.split("`")
    return Markup("").join(
        Markup("<b>{}</b>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces)
    )


def markdown(text: object) -> str:
    """Text that stays text in a Markdown table."""
    return "".join(f"\\{c}" if c in "\\`*_[]<>|~#&!$@:" else c for c in " ".join(str(text).split()))


@cache
def _environment(overrides: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([overrides, *TEMPLATES] if overrides else TEMPLATES),
        autoescape=lambda name: not (name or "").endswith(".md"),
        undefined=StrictUndefined,
        optimized=False,  # a template is rendered about once, so compiling is most of its cost
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = (
        formats.number,
        formats.interval,
        formats.signed,
        formats.fixed,
        formats.p_value,
        formats.percent,
        formats.short,
    )
    environment.filters |= {function.__name__: function for function in (*filters, prose, markdown)}
    environment.filters |= {"counted": formats.count, "names": formats.names}
    environment.globals |= {"version": __version__, "check_titles": TITLES}
    return environment
