"""Options and whole calls, as they are typed."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from regreport.report.formats import csv_line
from regreport.results.checks import Remedy
from regreport.results.setting import Setting
from regreport.results.summary import InferentialSummary, Summary


def as_flags(options: Mapping[str, Any]) -> str:
    return shlex.join(word for name, value in options.items() for word in _words(name, value))


def as_keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={list(v) if isinstance(v, tuple) else v!r}" for name, v in options.items())


def to_paste(remedy: Remedy) -> str:
    return " ".join(filter(None, [remedy.formula, as_flags(remedy.options)]))


def to_python(remedy: Remedy) -> str:
    """As arguments of `fit`."""
    return ", ".join(filter(None, [remedy.formula and repr(remedy.formula), as_keywords(remedy.options)]))


def in_python(summary: Summary) -> dict[str, str]:
    """Each text that a model's pages offer to paste at a shell, and the same in Python."""
    checks = summary.checks if isinstance(summary, InferentialSummary) else ()
    codes = {"categorical": summary.code_like}
    remedies = {check.remedy: check.python_remedy for check in checks if check.python_remedy}
    return remedies | ({as_flags(codes): as_keywords(codes)} if summary.code_like else {})


def command(setting: Setting) -> str:
    call = shlex.join(["regreport", "report", setting.file or "DATA", setting.formula])
    return f"{call} {as_flags(setting.options.portable())}".strip()


def python_call(setting: Setting) -> str:
    data = repr(setting.file) if setting.file else "data"
    arguments = filter(None, [repr(setting.formula), data, as_keywords(setting.options.portable())])
    return f"regreport.fit({', '.join(arguments)})"


def _words(name: str, value: Any) -> Iterator[str]:
    flag = name.replace("_", "-")
    if name == "groups":
        for group, members in value.items():
            yield from ("--group", f"{group}={csv_line(members)}")
    elif name == "labels":
        for column, text in value.items():
            yield from ("--label", f"{column}={text}")
    elif name == "exclude_rows":
        yield from (f"--{flag}", ",".join(map(str, value)))
    elif isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
    else:
        for item in value if isinstance(value, tuple | list) else ["none" if value is None else value]:
            yield from (f"--{flag}", str(item))
