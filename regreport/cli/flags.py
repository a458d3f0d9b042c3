"""The arguments and flags that are not options of `fit`, each described once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
Effects = Annotated[
    list[str] | None,
    Option(help='A predictor\'s average effect: "x", or "x by g". Repeatable.', rich_help_panel="Groups"),
]
Means = Annotated[
    list[str] | None,
    Option(help='The mean at each level: "g", or "g by h". Repeatable.', rich_help_panel="Groups"),
]
Pairs = Annotated[
    list[str] | None,
    Option(help='Every pair of levels, by Tukey: "g", or "g by h". Repeatable.', rich_help_panel="Groups"),
]
By = Annotated[
    str | None,
    Option(help="Fit one model for each value of this column, and compare them.", rich_help_panel="Groups"),
]
