"""The `table` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import regreport
from regreport.cli.plumbing import is_standard_output, named_lists, refuse_clashes, show
from regreport.errors import RegreportError


def _flag(name: str, help: str) -> Any:
    return Option(name, help=help, rich_help_panel="Table", show_default=False)


def table(
    models: Annotated[list[str], Argument(help="Saved models (.json), or a data file and then formulas.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .docx, .xlsx, .tex, .md, .html or .csv file.")
    ] = None,
    headings: Annotated[list[str] | None, _flag("--heading", "A model's heading. One for each.")] = None,
    shown: Annotated[list[str] | None, _flag("--show", "A term to show, in this order. Repeatable.")] = None,
    hide: Annotated[list[str] | None, _flag("--hide", "A term to leave out. Repeatable.")] = None,
    controls: Annotated[
        list[str] | None, _flag("--control", "TERM, or TITLE=TERM,TERM: a row of Yes and No. Repeatable.")
    ] = None,
    intervals: Annotated[bool | None, _flag("--intervals/--errors", "What goes under each estimate.")] = None,
    standardized: Annotated[bool, _flag("--standardized", "Coefficients in standard deviations.")] = False,
    stars: Annotated[bool, _flag("--stars", "Stars at 0.05, 0.01 and 0.001.")] = False,
    levels: Annotated[list[float] | None, _flag("--star", "A p-value that earns a star. Repeatable.")] = None,
    statistics: Annotated[list[str] | None, _flag("--statistic", "Such as n or aic. Repeatable.")] = None,
    digits: Annotated[int | None, _flag("--digits", "Decimal places. Default: to suit each row.")] = None,
    title: Annotated[str, _flag("--title", "The table's title.")] = "",
    notes: Annotated[list[str] | None, _flag("--note", "A sentence for the foot. Repeatable.")] = None,
    *,
    options: dict[str, Any],
) -> None:
    """Set any models side by side, as a table for a paper."""
    from regreport.models.delivery import TABLES, require_format

    saved = [name for name in models if name.lower().endswith(".json")]
    data, given = (None, models) if saved == models else (models[0], models[1:])
    if not given:
        raise RegreportError(f"Give formulas to fit to {data}, or saved models that end in .json.")
    if headings and not len(headings) == len(set(headings)) == len(given):
        raise RegreportError(f"Give each of the {len(given)} models a `--heading` of its own, or none.")
    if output:
        require_format(output, TABLES)
    refuse_clashes([output], [data, *saved])
    each = [regreport.load(name) if name in saved else name for name in given]
    made = regreport.table(
        dict(zip(headings, each)) if headings else each, data, show=shown or (), hide=hide or (),
        controls=[named_lists([text]) if _has_title(text) else text for text in controls or ()],
        intervals=intervals, standardized=standardized, stars=levels or stars, statistics=statistics,
        digits=digits, title=title, notes=notes or (), **options,
    )  # fmt: skip
    if output:
        made.write(output)
    if not is_standard_output(output):
        show(f"Wrote {output}" if output else repr(made))


def _has_title(control: str) -> bool:
    """The sign in a term such as `I(g == 'a')` is inside its brackets."""
    title, sign, _ = control.partition("=")
    return bool(sign) and title.count("(") == title.count(")")
