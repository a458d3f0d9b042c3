"""Expectations that need no baseline."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from regreport.errors import RegreportError, suggestion
from regreport.gate.findings import compared
from regreport.models.linear import LinearModel
from regreport.models.penalised import PenalisedModel
from regreport.results.gate import Finding

VERDICTS = ("matters", "small", "entangled", "unclear")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)


def _table_of(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda table: isinstance(table, Mapping) and all(map(test, table.values()))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


# key: (what it accepts, an example)
FORMS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "min_r_squared": (_is_number, "0.8"),
    "min_rows": (_is_number, "500"),
    "max_vif": (_is_number, "10"),
    "no_problems": (lambda value: isinstance(value, bool), "true"),
    "verdicts": (
        _table_of(lambda v: all(one in VERDICTS for one in _listed(v))),
        '{ x = "matters", z = ["small", "unclear"] }',
    ),
    "signs": (_table_of(lambda v: v in ("positive", "negative")), '{ x = "positive", z = "negative" }'),
    "ranges": (
        _table_of(lambda v: len(_listed(v)) == 2 and all(map(_is_number, v)) and v[0] <= v[1]),
        "{ x = [0.5, 2] }",
    ),
}


def validate(expectations: Any) -> None:
    if not isinstance(expectations, Mapping):
        raise RegreportError("Expectations must be a table, such as `{ min_r_squared = 0.8 }`.")
    for key, value in expectations.items():
        if key not in FORMS:
            raise RegreportError(f"There is no expectation `{key}`. {suggestion(key, FORMS)}")
        if not FORMS[key][0](value):
            raise RegreportError(
                f"Expectation `{key}` cannot be {value!r}. Write it like `{key} = {FORMS[key][1]}`."
            )


def expectation_findings(model: LinearModel | PenalisedModel, wanted: Mapping[str, Any]) -> Iterator[Finding]:
    for key, what, value in (
        ("min_r_squared", "R²", model.stats.r_squared),
        ("min_rows", "rows", model.stats.n),
    ):
        if key in wanted:
            yield compared(value < wanted[key], what, "", value, f"at least {wanted[key]:g}")
    for name, sign in wanted.get("signs", {}).items():
        value = _entry(model.coefficients.estimate, name, "coefficient")
        yield compared(not value * (1 if sign == "positive" else -1) > 0, f"{name}: sign", "", value, sign)
    for name, (low, high) in wanted.get("ranges", {}).items():
        value = _entry(model.coefficients.estimate, name, "coefficient")
        yield compared(not low <= value <= high, f"{name}: range", "", value, f"from {low:g} to {high:g}")
    if isinstance(model, PenalisedModel):
        if unknown := wanted.keys() & {"max_vif", "verdicts", "no_problems"}:
            raise RegreportError(f"A penalised model has nothing to meet `{min(unknown)}` with. Remove it.")
        return
    for name, verdicts in wanted.get("verdicts", {}).items():
        verdict = _entry(model.predictors.verdict, name, "predictor")
        yield compared(
            verdict not in _listed(verdicts),
            f"{name}: expected verdict",
            "",
            verdict,
            " or ".join(_listed(verdicts)),
        )
    if "max_vif" in wanted:
        for name, value in model.predictors.vif.items():
            yield compared(
                value > wanted["max_vif"], f"{name}: VIF", "", value, f"at most {wanted['max_vif']:g}"
            )
    if wanted.get("no_problems"):
        for name, status in model.checks.status.items():
            yield compared(status == "problem", f"check {name}", "", status, "no problem")


def _entry(column: "pd.Series[Any]", name: str, kind: str) -> Any:
    if name not in column.index:
        raise RegreportError(
            f"An expectation names `{name}`, which is not a {kind}. {suggestion(name, column.index)}"
        )
    return column[name]
