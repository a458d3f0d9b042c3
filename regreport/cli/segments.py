"""`fit` and `report`, when they are given `--by`."""

from pathlib import Path
from typing import Any, NoReturn

import typer

import regreport
from regreport.cli.plumbing import CHECK_FAILED, is_standard_output, show, show_json
from regreport.errors import RegreportError, listing


def run_segments(
    formula: str, data: str, by: str, options: dict[str, Any], single: dict[str, Any], as_json: bool,
    output: Path | None = None, crosscheck: str = "auto", **page: Any,
) -> NoReturn:  # fmt: skip
    """`single` holds the flags that only a single model has."""
    from regreport.report.writers.terminal import for_terminal

    if asked := [f"--{name}" for name, value in single.items() if value]:
        raise RegreportError(
            f"`--by` fits several models, and only one can take {listing(asked)}. Choose a segment with "
            '`--where` or, for a table within groups, write it as in `--effects "x by g"`.'
        )
    found = regreport.segments(formula, data, by=by, **options)
    passed = True
    if output:
        found.report(output, crosscheck=crosscheck, **page)
        passed = all(model.crosscheck(crosscheck).passed for model in found.models.values())
    if as_json:
        show_json(found.to_dict() | ({"crosscheck": {"passed": passed}} if output else {}))
    elif not is_standard_output(output):
        show(for_terminal(found.brief(tables=not output)))
        if output:
            verdict = "Every segment agrees" if passed else "A segment DISAGREES"
            show("", f"{verdict} with statsmodels.", f"Wrote {output}")
    raise typer.Exit(0 if passed else CHECK_FAILED)
