"""The report's account of its data and method."""

import shlex
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from regreport.design.preparation import Problem
from regreport.reading.rows import Account, ColumnAccount
from regreport.report.formats import count, csv_line, names, short
from regreport.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "formulaic", "statsmodels")


@dataclass(frozen=True)
class Method:
    problem: Problem

    @property
    def account(self) -> Account:
        return self.problem.design.rows.account

    @property
    def versions(self) -> str:
        return ", ".join([f"regreport {__version__}", *(f"{name} {version(name)}" for name in LIBRARIES)])

    @property
    def python_call(self) -> str:
        options = "".join(
            f", {name}={_literal(value)!r}" for name, value in self.problem.options.portable().items()
        )
        data = repr(self.account.name) if self.account.name else "data"
        return f"regreport.fit({self.problem.formula.text!r}, {data}{options})"

    @property
    def command(self) -> str:
        words = ["regreport", "report", self.account.name or "DATA", self.problem.formula.text]
        for name, value in self.problem.options.portable().items():
            option = "--" + name.replace("_", "-")
            if name == "groups":
                words += [
                    word
                    for group, members in value.items()
                    for word in ("--group", f"{group}={csv_line(members)}")
                ]
            elif value is False:
                words.append(f"--no-{option[2:]}")
            else:
                values = value if isinstance(value, tuple) else ["none" if value is None else value]
                words += [word for item in values for word in (option, str(item))]
        return shlex.join(words)

    def as_categories(self, columns: list[str]) -> str:
        return shlex.join(word for column in columns for word in ("--categorical", column))

    def read_as(self, column: ColumnAccount) -> str:
        reading = column.reading
        category = self.problem.design.recipe.category(column.reading.name)
        span = f"{short(reading.spell(column.low))} to {short(reading.spell(column.high))}"
        if category:
            text = f"Category with {count(len(category.levels), 'level')}: {names(category.levels, 4)}"
        elif reading.kind == "category":
            text = f"Category with {count(len(reading.levels), 'level')}"
        else:
            text = f"Date, as a number of days: {span}" if reading.kind == "date" else f"Number: {span}"
        declared = [f"{names(reading.missing)} as missing"] if reading.missing and column.missing else []
        return "; ".join([text, *reading.notes, *declared])


def _literal(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value
