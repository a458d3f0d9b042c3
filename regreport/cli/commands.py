"""The commands."""

import gc
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import regreport
from regreport.cli.plumbing import CHECK_FAILED, show, show_json, with_options
from regreport.errors import RegreportError

app = typer.Typer(
    help="Linear regression inference and reporting. Exit status: 0 done, 1 a check failed, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ALL = ("Inference", "Fitting", "Reading", "Large data")
Data = Annotated[str, Argument(help="A file, a folder, a quoted glob, or - for standard input.")]
Formula = Annotated[str, Argument(help='A formula such as "y ~ x + z", or just the response\'s name.')]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
Save = Annotated[Path | None, Option(help="Save the model as JSON.")]
Observations = Annotated[
    Path | None, Option(help="Write each row's residual and influence, as CSV or Parquet.")
]
Tests = Annotated[list[str] | None, Option("--test", help='A hypothesis such as "TV = Radio". Repeatable.')]
Simplify = Annotated[bool, Option("--simplify", help="Search for a simpler model.")]
Title = Annotated[str | None, Option(help="The report's title.", rich_help_panel="Page")]
Author = Annotated[str | None, Option(help="The report's author.", rich_help_panel="Page")]
Date = Annotated[
    str | None, Option(help="The date to show. There is none by default.", rich_help_panel="Page")
]
Templates = Annotated[
    Path | None, Option(help="A folder of templates that replace ours.", rich_help_panel="Page")
]


def main() -> None:
    # A run is short and makes few cycles, while the collector would walk every imported module many times.
    gc.set_threshold(1_000_000, 20, 100)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away, as on Ctrl-C
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    finally:
        gc.freeze()


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"regreport {regreport.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
@with_options(*ALL)
def report(
    data: Data,
    formula: Formula,
    output: Annotated[Path, Option("--output", "-o", help="The HTML file to write.")] = Path("report.html"),
    crosscheck: Annotated[
        str, Option(help="auto samples large data; full has statsmodels refit all rows.")
    ] = "auto",
    predict: Annotated[str | None, Option(help="A file of rows to show predictions for.")] = None,
    tests: Tests = None,
    simplify: Simplify = False,
    save: Save = None,
    observations: Observations = None,
    as_json: Json = False,
    title: Title = None,
    author: Author = None,
    date: Date = None,
    templates: Templates = None,
    *,
    options: dict[str, Any],
) -> None:
    """Fit a model and write its report."""
    from regreport.report import terminal

    _plan([output, save, observations], [data, predict], printing_json=as_json)
    model = regreport.fit(formula, data, **options)
    page: dict[str, Any] = {"title": title, "author": author, "date": date, "templates": templates}
    model.report(output, crosscheck=crosscheck, predict=predict, tests=tests or (), simplify=simplify, **page)
    _write_extras(model, save, observations)
    witness = model.crosscheck(crosscheck)
    if as_json:
        show_json(model.to_dict() | {"crosscheck": witness.to_dict()})
    elif str(output) != "-":
        show(terminal.summary(model.summary(), details=False), "", witness.summary, f"Wrote {output}")
    raise typer.Exit(0 if witness.passed else CHECK_FAILED)


@app.command()
@with_options(*ALL)
def fit(
    data: Data,
    formula: Formula,
    as_json: Json = False,
    save: Save = None,
    observations: Observations = None,
    tests: Tests = None,
    simplify: Simplify = False,
    *,
    options: dict[str, Any],
) -> None:
    """Fit a model and print its summary."""
    from regreport.models.base import records
    from regreport.report import terminal
    from regreport.saved import plain

    _plan([save, observations], [data], printing_json=as_json)
    if options.get("penalty") and (tests or simplify):
        raise RegreportError(
            "A penalised fit has no tests and no subset search. Leave `--penalty` out for those."
        )
    model = regreport.fit(formula, data, **options)
    result = model.summary()
    if tests:
        result["hypotheses"] = [asdict(model.test(text)) for text in tests]
    if simplify:
        result["simpler"] = records(model.simplify())
    _write_extras(model, save, observations)
    if as_json:
        show_json(plain(result))
    elif "-" not in map(str, (save, observations)):
        show(terminal.summary(result))


@app.command()
@with_options("Reading", "Large data")
def predict(
    model: Annotated[Path, Argument(help="A model that --save wrote.")],
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="CSV or Parquet; - is standard output.")] = Path(
        "-"
    ),
    interval: Annotated[str, Option(help="robust or classical.")] = "robust",
    *,
    options: dict[str, Any],
) -> None:
    """Predict new rows with a saved model."""
    _plan([output], [str(model), data])
    regreport.load(model).write_predictions(data, output, interval, **options)


@app.command()
@with_options(*ALL)
def compare(
    data: Data,
    formulas: Annotated[list[str], Argument(help="Two or more formulas.")],
    output: Annotated[Path | None, Option("--output", "-o", help="An HTML file to write.")] = None,
    as_json: Json = False,
    title: Title = None,
    author: Author = None,
    date: Date = None,
    templates: Templates = None,
    *,
    options: dict[str, Any],
) -> None:
    """Fit several models to the same rows and set them side by side."""
    _plan([output], [data], printing_json=as_json)
    comparison = regreport.compare(formulas, data, **options)
    if output:
        comparison.report(output, title=title, author=author, date=date, templates=templates)
    if as_json:
        show_json(comparison.to_dict())
    elif str(output) != "-":
        show(comparison)
    if output and not all(model.crosscheck().passed for model in comparison.models):
        raise typer.Exit(CHECK_FAILED)


@app.command()
@with_options(*ALL)
def check(
    data: Annotated[
        str | None, Argument(help="Leave both out to check every model in the config file.")
    ] = None,
    formula: Annotated[str | None, Argument(help="A formula, or the response's name.")] = None,
    baseline: Annotated[Path | None, Option(help="The saved model to compare with.")] = None,
    mode: Annotated[
        str | None, Option(help="exact (the default) for the same data; drift for new data.")
    ] = None,
    update: Annotated[bool, Option("--update", help="Write the baseline.")] = False,
    tolerance: Annotated[float | None, Option(help="Exact mode's relative tolerance.")] = None,
    config: Annotated[Path | None, Option(help="regreport.toml or pyproject.toml.")] = None,
    as_json: Json = False,
    junit: Annotated[Path | None, Option(help="Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, Option(help="Write Markdown, for a job summary.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", "--html", help="Write an HTML report.")] = None,
    *,
    options: dict[str, Any],
) -> None:
    """Fail if a model's numbers or conclusions have changed."""
    from regreport.data.writing import write_text

    _plan([junit, markdown, output, baseline], [data], printing_json=as_json)
    settings: dict[str, Any] = {
        key: value for key, value in {"mode": mode, "tolerance": tolerance}.items() if value is not None
    }
    result = regreport.check(
        formula, data, baseline=baseline, config=config, update=update, **settings | options
    )
    for path, render in ((junit, result.to_junit), (markdown, result.to_markdown), (output, result.to_html)):
        if path:
            write_text(path, render(), result.inputs)
    if as_json:
        show_json(result.to_dict())
    elif "-" not in map(str, (junit, markdown, output)):
        show(result)
    raise typer.Exit(0 if result.passed else CHECK_FAILED)


def _plan(outputs: list[Path | None], inputs: list[str | None], printing_json: bool = False) -> None:
    """Refuse clashing paths before any work is done."""
    from regreport.data.sources.opening import find_files
    from regreport.data.writing import refuse_overwrite

    paths = [path for path in (*outputs, *[Path("-")] * printing_json) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise RegreportError("Two outputs would go to the same place. Give each a file of its own.")
    files = [file for pattern in inputs if pattern for file in find_files(pattern)]
    for path in paths:
        refuse_overwrite(path, files)


def _write_extras(model: Any, save: Path | None, observations: Path | None) -> None:
    if observations:
        if model.options.penalty:
            raise RegreportError(
                "A penalised fit has no influence measures. Use `regreport predict` for its fit."
            )
        model.write_observations(observations)
    if save:
        model.save(save)
