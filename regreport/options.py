"""Every option, once. Python, the command line and the config file all take these names."""

import codecs
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from regreport.errors import RegreportError, listing, suggestion

ROW_ERRORS = ("HC0", "HC1", "HC2", "HC3")
CLUSTER_ERRORS = ("CR0", "CR1", "CR2", "CR3")


@dataclass(frozen=True)
class Rule:
    """What an option accepts, and how the command line presents it."""

    panel: str
    help: str
    kind: type = str
    many: bool = False
    choices: tuple[str, ...] = ()
    allows: Callable[[Any], bool] = lambda value: True
    expected: str = "text"
    parse: Callable[[str], Any] | None = None  # for a value of mixed kinds; it raises ValueError

    def clean(self, name: str, value: Any) -> Any:
        if self.many:
            values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            return tuple(self._clean_one(name, item) for item in values)
        return self._clean_one(name, value)

    def _clean_one(self, name: str, value: Any) -> Any:
        if self.choices:
            for choice in self.choices:
                if choice.casefold() == str(value).casefold():
                    return choice
            expected = listing(self.choices, most=12, last="or")
        elif self.parse:
            with suppress(ValueError):
                return self.parse(str(value))
            expected = self.expected
        else:
            accepted: Any = {str: (str, Real), int: Integral, float: Real, bool: bool}[self.kind]
            fits = isinstance(value, accepted) and isinstance(value, bool) == (self.kind is bool)
            if fits and self.allows(self.kind(value)):
                return self.kind(value)
            expected = self.expected
        raise RegreportError(f"Option `{name}` must be {expected}, not {value!r}.")


def option(default: Any, panel: str, help: str, **rule: Any) -> Any:
    return field(default=default, metadata={"rule": Rule(panel, help, **rule)})


def _is_encoding(name: str) -> bool:
    try:
        return isinstance(codecs.encode("", name), bytes)
    except (LookupError, TypeError):
        return False


def _amount_or_percent(text: str) -> float | str:
    amount = float(text.strip().removesuffix("%"))
    if not 0 < amount < math.inf:
        raise ValueError(text)
    return f"{amount:g}%" if "%" in text else amount


def _row(text: str) -> int | str:
    """A number, or else a label."""
    return int(text) if text.isdecimal() and str(int(text)) == text else text


_POSITIVE = {"kind": float, "allows": lambda x: 0 < x < math.inf, "expected": "a positive number"}
_FRACTION = {"kind": float, "allows": lambda x: 0 < x < 1, "expected": "a number between 0 and 1"}
_COUNT = {"kind": int, "allows": lambda x: x >= 1, "expected": "a whole number from 1 up"}


@dataclass(frozen=True)
class Options:
    """How to read the table and fit the model."""

    weights: str | None = option(
        None, "Inference", "Column or expression of weights, inverse to each row's variance."
    )
    robust: str | None = option(
        "HC3", "Inference", "auto, HC0 to HC3, CR0 to CR3 with clusters, or none for classical errors.",
        choices=("auto", *ROW_ERRORS, *CLUSTER_ERRORS, "none"),
    )  # fmt: skip
    cluster: tuple[str, ...] = option(
        (), "Inference", "Column that groups dependent rows; name two for two-way clusters.", many=True
    )
    auto_cluster: bool = option(
        True, "Inference", "Find units whose rows depend on each other, and cluster by them.",
        kind=bool, expected="true or false",
    )  # fmt: skip
    time: str | None = option(
        None, "Inference", "Column that orders the rows, for lags and Newey-West errors."
    )
    lags: int | None = option(
        None, "Inference", "Newey-West lags. Default: 1.3 times the square root of the periods.",
        kind=int, allows=lambda x: x >= 0, expected="a whole number from 0 up",
    )  # fmt: skip
    auto_time: bool = option(
        True, "Inference", "Find time in the table, and allow for trends, seasons and correlation along it.",
        kind=bool, expected="true or false",
    )  # fmt: skip
    level: float = option(0.95, "Inference", "Confidence level.", **_FRACTION)
    threshold: float = option(
        0.1, "Inference", "Smallest effect of interest, in standard deviations of the response.", **_POSITIVE
    )
    min_effect: float | str | None = option(
        None, "Inference", "Smallest change of interest in the response, such as 1000 or 2%.",
        parse=_amount_or_percent, expected="a positive number, or a percentage such as 2%",
    )  # fmt: skip
    focus: tuple[str, ...] = option(
        (), "Inference", "A predictor in question. The rest are controls.", many=True
    )
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)

    family: str = option(
        "auto", "Fitting", "auto, gaussian, binomial or poisson. auto is binomial for two values.",
        choices=("auto", "gaussian", "binomial", "poisson"),
    )  # fmt: skip
    where: str | None = option(
        None, "Fitting", "The rows to use, as in \"year >= 2010 & region == 'North'\".",
        allows=lambda x: bool(x.strip()), expected="a condition such as `year >= 2010`",
    )  # fmt: skip
    missing: str = option(
        "auto", "Fitting", "Rows with gaps in predictors: drop, impute, or auto to keep a bare response's.",
        choices=("auto", "drop", "impute"),
    )  # fmt: skip
    aliased: str = option(
        "drop", "Fitting", "Redundant columns: drop, pinv or raise.", choices=("drop", "pinv", "raise")
    )
    solver: str = option(
        "direct", "Fitting", "direct or gradient-descent.", choices=("direct", "gradient-descent")
    )
    learning_rate: float | None = option(None, "Fitting", "Gradient descent's step size.", **_POSITIVE)
    max_iterations: int = option(100_000, "Fitting", "Most steps of gradient descent.", **_COUNT)
    penalty: str | None = option(
        None, "Fitting", "ridge, lasso or elastic-net.", choices=("ridge", "lasso", "elastic-net")
    )
    strength: float | None = option(
        None, "Fitting", "Strength of the penalty. Default: by cross-validation.", **_POSITIVE
    )
    l1_ratio: float = option(0.5, "Fitting", "The lasso's share of an elastic net.", **_FRACTION)

    encoding: str | None = option(
        None, "Reading", "Text encoding.", allows=_is_encoding, expected="an encoding such as utf-8 or cp1252"
    )
    sep: str | None = option(
        None, "Reading", "Field separator, or `tab`.",
        allows=lambda x: x in ("tab", "\\t") or (len(x) == 1 and x.isascii() and x not in '"\r\n\0'),
        expected="one character or `tab`",
    )  # fmt: skip
    decimal: str | None = option(None, "Reading", "Decimal mark: . or ,", choices=(".", ","))
    date_order: str | None = option(None, "Reading", "dmy or mdy.", choices=("dmy", "mdy"))
    sheet: str | None = option(None, "Reading", "Sheet of a workbook, by name or number from 1.")
    header_row: int | None = option(None, "Reading", "Row of the column names, from 1.", **_COUNT)
    na: tuple[str, ...] = option((), "Reading", "A value that means missing, or COLUMN=VALUE.", many=True)
    keep: tuple[str, ...] = option((), "Reading", "A suspicious value to take at face value.", many=True)
    categorical: tuple[str, ...] = option((), "Reading", "A column to read as categories.", many=True)
    exclude_rows: tuple[int | str, ...] = option(
        (), "Reading", "A row to leave out, counted from 1 below the header.", many=True, parse=_row
    )
    row_labels: bool = option(
        False, "Reading", "Name rows by a frame's index, in reports and in exclude_rows.",
        kind=bool, expected="true or false",
    )  # fmt: skip

    memory: float = option(
        256.0, "Large data", "Megabytes of a file's rows to hold in memory; more is streamed.", **_POSITIVE
    )
    scheduler: str | None = option(None, "Large data", "Address of a Dask scheduler.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """Validated options. `None` means the default, except that `robust=None` means classical."""
        values: dict[str, Any] = {}
        for name, value in given.items():
            if name not in NAMES:
                raise RegreportError(f"There is no option `{name}`. {suggestion(name, NAMES)}")
            if value is not None:
                values[name] = _MAPPINGS[name](value) if name in _MAPPINGS else RULES[name].clean(name, value)
        if "robust" in given and values.get("robust", "none") == "none":
            values["robust"] = None
        elif values.get("robust") == "auto":
            del values["robust"]
        elif values.get("robust") == "HC3" and not values.keys() & {"cluster", "time", "lags"}:
            values = {"auto_cluster": False, "auto_time": False} | values  # errors that are named are kept
        options = cls(**values)
        options._refuse_conflicts()
        return options

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {name: getattr(self, name) for name in NAMES if getattr(self, name) != getattr(DEFAULTS, name)}

    def portable(self) -> dict[str, Any]:
        """The changed options that shape the model, without those that describe a machine."""
        return {name: value for name, value in self.changed().items() if name not in ("memory", "scheduler")}

    def _refuse_conflicts(self) -> None:
        serial = (self.time is not None and not self.cluster) or self.lags is not None
        dependent = serial or self.cluster
        descends = self.solver == "gradient-descent"
        conflicts = [
            (len(self.cluster) > 2, "`cluster` takes one column, or two for two-way clusters."),
            (serial and self.cluster, "Use `cluster`, or Newey-West `lags`, not both."),
            (
                dependent and not self.robust,
                "`robust=None` asks for classical errors, which cannot use `cluster`, `time` or `lags`.",
            ),
            (
                serial and self.robust != "HC3",
                "`time` and `lags` ask for Newey-West errors; leave `robust` out.",
            ),
            (
                self.strength and not self.penalty,
                "`strength` needs a `penalty`: ridge, lasso or elastic-net.",
            ),
            (
                self.l1_ratio != DEFAULTS.l1_ratio and self.penalty != "elastic-net",
                "`l1_ratio` needs `penalty=elastic-net`.",
            ),
            (self.learning_rate and not descends, "`learning_rate` needs `solver=gradient-descent`."),
            (
                self.penalty and (self.focus or self.min_effect),
                "A penalised fit has no verdicts for `focus` or `min_effect` to shape.",
            ),
            (
                self.family in ("binomial", "poisson") and (self.penalty or descends),
                f"`{'penalty' if self.penalty else 'solver'}` is for least squares, and cannot be used with "
                f"`family={self.family}`.",
            ),
            (
                self.penalty and self.missing == "impute",
                "A penalised fit cannot pool imputations. Leave out `penalty` or `missing=impute`.",
            ),
            (self.penalty and descends, "A penalised fit has its own solver; leave `solver` out."),
            (
                self.penalty and dependent,
                "A penalised fit has no errors for `cluster`, `time` or `lags` to correct.",
            ),
        ]
        for applies, message in conflicts:
            if applies:
                raise RegreportError(message)


def _clean_groups(groups: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(groups, Mapping):
        raise RegreportError('Option `groups` maps a name to columns, as in {"ads": ["TV", "Radio"]}.')
    return {str(name): RULES["categorical"].clean("groups", members) for name, members in groups.items()}


def _clean_labels(labels: Any) -> dict[str, str]:
    if not isinstance(labels, Mapping) or not all(isinstance(t, str) and t.strip() for t in labels.values()):
        raise RegreportError('Option `labels` maps a name to its text, as in {"lwage": "Log wage"}.')
    return {str(name): " ".join(text.split()) for name, text in labels.items()}


_MAPPINGS: dict[str, Callable[[Any], Any]] = {"groups": _clean_groups, "labels": _clean_labels}
DEFAULTS = Options()
NAMES = tuple(entry.name for entry in fields(Options))
RULES: dict[str, Rule] = {entry.name: entry.metadata["rule"] for entry in fields(Options) if entry.metadata}


def are_values(weights: object) -> bool:
    """As in a Series or an array, which go beside the options, where a name or an expression is one."""
    return hasattr(weights, "__len__") and not isinstance(weights, str)
