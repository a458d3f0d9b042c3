"""What the commands share: the options of `fit` as flags, and errors as messages with an exit status."""

import csv
import functools
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from regreport.errors import RegreportError
from regreport.options import RULES

CHECK_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
STANDARD_INPUT = Path("/dev/stdin")  # a file, if the shell redirected one
Command = Callable[..., None]


def with_options(*panels: str) -> Callable[[Command], Command]:
    """Give a command a flag for each option in these panels. It receives those that were set as `options`."""
    flags = {name: rule for name, rule in RULES.items() if rule.panel in panels}
    extra = []
    for name, rule in flags.items():
        kind: Any = (list[str] if rule.many else rule.kind) | None
        flag = typer.Option(
            help=rule.help + (" Repeatable." if rule.many else ""),
            rich_help_panel=rule.panel,
            show_default=False,
        )
        extra.append(_parameter(name, Annotated[kind, flag]))
    if "Inference" in panels:
        about = "NAME=COLUMN,COLUMN: judge these columns as one predictor. Repeatable."
        flag = typer.Option("--group", "--groups", help=about, rich_help_panel="Inference")
        extra.append(_parameter("groups", Annotated[list[str] | None, flag]))
        about = "NAME=TEXT: what a reader is shown for this column or term. Repeatable."
        flag = typer.Option("--label", "--labels", help=about, rich_help_panel="Page")
        extra.append(_parameter("labels", Annotated[list[str] | None, flag]))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {parameter.name: arguments.pop(parameter.name) for parameter in extra}
            with as_messages():
                command(**arguments, options={k: _parsed(k, v) for k, v in given.items() if v is not None})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        run.__signature__ = inspect.Signature(own + extra)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + extra}
        return run

    return decorate


@contextmanager
def as_messages() -> Iterator[None]:
    """Status 1 means that a check failed, so nothing else may end a run with it."""
    try:
        yield
    except typer.Exit:
        raise
    except RegreportError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except MemoryError:
        _stop("Error: out of memory. Lower `--memory`, or use fewer columns.", BAD_INPUT)
    except KeyboardInterrupt:
        _stop("Interrupted. No partial output was written.", INTERRUPTED)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # which Typer and Rich end with status 1
            _stop("Error: Cannot write to standard output: Broken pipe.", BAD_INPUT)
        raise
    except OSError as error:
        place = f"use {error.filename}" if error.filename else "read or write"
        _stop(f"Error: Cannot {place}: {error.strerror or error}.", BAD_INPUT)
    except Exception as error:
        _stop(
            f"Error: regreport did not expect this input ({type(error).__name__}: {error}). "
            "The same call from Python shows where.",
            BAD_INPUT,
        )


def drop_unwritten() -> None:
    """Python flushes again as it exits, and would answer a second failure with a status of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def refuse_clashes(outputs: list[Path | None], inputs: list[str | None], printing_json: bool = False) -> None:
    """Before any work is done: no output may replace an input, or another output."""
    from regreport.sources.finding import find_files
    from regreport.writing import refuse_overwrite

    paths = [path for path in (*outputs, Path("-") if printing_json else None) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise RegreportError("Two outputs, or an output and a baseline, share a file. Give each its own.")
    files = [file for pattern in inputs if pattern for file in find_files(pattern)]
    files += [STANDARD_INPUT] if "-" in inputs and STANDARD_INPUT.is_file() else []
    for path in paths:
        refuse_overwrite(path, files)


def is_standard_output(*outputs: Path | None) -> bool:
    return Path("-") in outputs


def show(*renderables: Any) -> None:
    from rich.console import Console

    console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 110)
    for renderable in renderables:
        console.print(renderable, crop=False)


def show_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2, allow_nan=False))


def named_lists(texts: list[str]) -> dict[str, list[str]]:
    """From NAME=A,B."""
    return {name: next(csv.reader([items]), []) for name, _, items in (text.partition("=") for text in texts)}


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parsed(name: str, value: Any) -> Any:
    if name == "exclude_rows":
        return [int(row) if row.strip().isdecimal() else row for rows in value for row in rows.split(",")]
    if name == "groups":
        if not all("=" in group for group in value):
            raise RegreportError("Write `--group` as NAME=COLUMN,COLUMN.")
        return named_lists(value)
    if name == "labels":
        # A term may hold the sign too, as `I(churn == 'Yes')` does, but only within brackets.
        pairs = [re.fullmatch(r"((?:[^=(]|\(.*?\))+)=(.+)", label) for label in value]
        if not all(pairs):
            raise RegreportError("Write `--label` as NAME=TEXT.")
        return {pair[1].strip(): pair[2] for pair in pairs if pair}
    return value


def _stop(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        typer.echo("".join(character if character.isprintable() else " " for character in message), err=True)
    raise SystemExit(status) from None
