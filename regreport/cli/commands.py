"""The commands."""

import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import regreport
from regreport.cli.flags import (
    Author,
    By,
    Data,
    Date,
    Effects,
    Formula,
    Json,
    Means,
    Observations,
    Pairs,
    Save,
    Simplify,
    Templates,
    Tests,
    Title,
)
from regreport.cli.plumbing import (
    CHECK_FAILED,
    as_messages,
    drop_unwritten,
    is_standard_output,
    refuse_clashes,
    show,
    show_json,
    with_options,
)
from regreport.cli.segments import run_segments
from regreport.cli.table import table
from regreport.errors import RegreportError, listing

app = typer.Typer(
    help="Linear regression inference and reporting. Exit status: 0 done, 1 a check failed, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ALL = ("Inference", "Fitting", "Reading", "Large data")


def main() -> None:
    # A run is short and makes few cycles, while the collector would walk every imported module many times.
    gc.set_threshold(1_000_000, 20, 100)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away, as on Ctrl-C
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        with as_messages():
            app(windows_expand_args=False)  # a glob is one argument, which regreport expands itself
    finally:
        drop_unwritten()
        gc.freeze()


def _open_studio(context: typer.Context) -> None:
    """It saves time only with a core to spare, and while matplotlib is still to be imported."""
    from regreport.engine.threads import cores
    from regreport.report.figures.studio import studio

    if cores() > 1 and "matplotlib.figure" not in sys.modules:
        with suppress(OSError):  # some machines allow no second process
            context.with_resource(studio())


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
    context: typer.Context,
    data: Data,
    formula: Formula,
    output: Annotated[Path, Option("--output", "-o", help="A .html, .docx or .xlsx file.")] = Path(
        "report.html"
    ),
    figures: Annotated[Path | None, Option(help="A folder for every figure, as SVG and PNG.")] = None,
    crosscheck: Annotated[
        str, Option(help="auto samples large data; full has statsmodels refit all rows.")
    ] = "auto",
    predict: Annotated[str | None, Option(help="A file of rows to show predictions for.")] = None,
    tests: Tests = None,
    simplify: Simplify = False,
    effects: Effects = None,
    means: Means = None,
    pairs: Pairs = None,
    by: By = None,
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
    if by is None and not figures and output.suffix.lower() not in (".docx", ".xlsx"):
        _open_studio(context)
    from regreport.models.delivery import require_folder, require_format
    from regreport.report.writers.terminal import for_terminal
    from regreport.saved.values import plain

    refuse_clashes(
        [output, save, observations], [data, predict, *_overrides(templates)], printing_json=as_json
    )
    require_format(output)
    if figures:
        require_folder(figures)
    _refuse_if_penalised(options, test=tests, simplify=simplify, observations=observations)
    page: dict[str, Any] = {"title": title, "author": author, "date": date, "templates": templates}
    margins: dict[str, Any] = {"effects": effects or (), "means": means or (), "pairs": pairs or ()}
    if by is not None:
        single = {"test": tests, "simplify": simplify, "save": save, "observations": observations}
        run_segments(
            formula,
            data,
            by,
            options,
            single | margins | {"predict": predict, "figures": figures},
            as_json,
            output,
            crosscheck,
            **page,
        )
    model = regreport.fit(formula, data, **options)
    page |= margins
    page |= {"figures": figures, "shell": True}
    model.report(output, crosscheck=crosscheck, predict=predict, tests=tests or (), simplify=simplify, **page)
    _write_extras(model, save, observations)
    witness = model.crosscheck(crosscheck)
    if as_json:
        asked = {key: value for key, value in plain(model.extras(**margins)).items() if value}
        show_json(model.to_dict() | asked | {"crosscheck": witness.to_dict()})
    elif not is_standard_output(output, save, observations):
        show(for_terminal(model.brief(tables=False, shell=True)), "", witness.summary, f"Wrote {output}")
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
    effects: Effects = None,
    means: Means = None,
    pairs: Pairs = None,
    by: By = None,
    *,
    options: dict[str, Any],
) -> None:
    """Fit a model and print its summary."""
    from regreport.report.writers.terminal import for_terminal
    from regreport.saved.values import plain

    refuse_clashes([save, observations], [data], printing_json=as_json)
    _refuse_if_penalised(options, test=tests, simplify=simplify, observations=observations)
    margins: dict[str, Any] = {"effects": effects or (), "means": means or (), "pairs": pairs or ()}
    if by is not None:
        single = {"test": tests, "simplify": simplify, "save": save, "observations": observations}
        run_segments(formula, data, by, options, single | margins, as_json)
    model = regreport.fit(formula, data, **options)
    extras = model.extras(tests or (), simplify, **margins)
    _write_extras(model, save, observations)
    if as_json:
        show_json(model.to_dict() | {key: value for key, value in plain(extras).items() if value})
    elif not is_standard_output(save, observations):
        show(for_terminal(model.brief(extras, shell=True)))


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
    refuse_clashes([output], [str(model), data])
    regreport.load(model).write_predictions(data, output, interval, **options)


@app.command()
@with_options(*ALL)
def compare(
    data: Data,
    formulas: Annotated[list[str], Argument(help="Two or more formulas.")],
    output: Annotated[Path | None, Option("--output", "-o", help="A .html, .docx or .xlsx file.")] = None,
    as_json: Json = False,
    title: Title = None,
    author: Author = None,
    date: Date = None,
    templates: Templates = None,
    *,
    options: dict[str, Any],
) -> None:
    """Fit several models to the same rows and set them side by side."""
    from regreport.models.delivery import require_format
    from regreport.report.writers.terminal import for_terminal

    refuse_clashes([output], [data, *_overrides(templates)], printing_json=as_json)
    require_format(output or "-")
    comparison = regreport.compare(formulas, data, **options)
    if output:
        comparison.report(output, title=title, author=author, date=date, templates=templates)
    if as_json:
        show_json(comparison.to_dict())
    elif not is_standard_output(output):
        show(for_terminal(comparison.brief()))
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
    from regreport.gate.config import find_config, read_config
    from regreport.models.delivery import require_format
    from regreport.report.writers.terminal import for_terminal
    from regreport.writing import write_text

    require_format(output or "-", [".html"])
    settings: dict[str, Any] = {
        key: value for key, value in {"mode": mode, "tolerance": tolerance}.items() if value is not None
    }
    outputs, inputs = [junit, markdown, output, baseline], [data]
    if data is None and formula is None:
        config = config or find_config(Path.cwd())
        gates = read_config(config, settings | options)
        outputs += [gate.baseline for gate in gates]
        inputs = [str(config), *(str(gate.data) for gate in gates)]
    refuse_clashes(outputs, inputs, printing_json=as_json)
    result = regreport.check(
        formula, data, baseline=baseline, config=config, update=update, **settings | options
    )
    for path, render in ((junit, result.to_junit), (markdown, result.to_markdown), (output, result.to_html)):
        if path:
            write_text(path, render(), result.inputs, append=path is markdown and _is_job_summary(path))
    if as_json:
        show_json(result.to_dict())
    elif not is_standard_output(junit, markdown, output):
        show(for_terminal(result.brief()))
    raise typer.Exit(0 if result.passed else CHECK_FAILED)


app.command()(with_options(*ALL)(table))


def _refuse_if_penalised(options: dict[str, Any], **flags: Any) -> None:
    if options.get("penalty") and (asked := [f"--{name}" for name, value in flags.items() if value]):
        raise RegreportError(
            "A penalised fit has no tests, no subset search and no influence measures. "
            f"Leave out `--penalty`, or {listing(asked)}."
        )


def _overrides(templates: Path | None) -> list[str]:
    """The caller's templates that take the place of ours. A report may be written beside them."""
    if not templates:
        return []
    from regreport.report.writers.html import TEMPLATES

    names = (file.relative_to(home) for home in TEMPLATES for file in Path(home).rglob("*.*"))
    return [str(Path(templates, name)) for name in names]


def _write_extras(model: Any, save: Path | None, observations: Path | None) -> None:
    if observations:
        model.write_observations(observations)
    if save:
        model.save(save)


def _is_job_summary(path: Path) -> bool:
    """Other steps of the job write to it too."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(summary) and path.resolve() == Path(summary or "").resolve()
