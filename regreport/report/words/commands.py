"""Options and whole calls, as they are typed."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from regreport.report.formats import csv_line
from regreport.results.checks import Remedy
from regreport.results.setting import Setting


def as_flags(options: Mapping[str, Any]) -> str:
    return shlex.join(word for name, value in options.items() for word in _words(name, value))


def as_keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={list(v) if isinstance(v, tuple) else v!r}" for name, v in options.items())


def to_paste(remedy: Remedy) -> str:
    return " ".join(filter(None, [remedy.formula, as_flags(remedy.options)]))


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
    elif name == "exclude_rows":
        yield from (f"--{flag}", ",".join(map(str, value)))
    elif value is False:
        yield f"--no-{flag}"
    else:
        for item in value if isinstance(value, tuple | list) else ["none" if value is None else value]:
            yield from (f"--{flag}", str(item))
