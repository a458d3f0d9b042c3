"""The models to check, from `regreport.toml` or from `[tool.regreport]` in pyproject.toml."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from regreport.errors import RegreportError, suggestion, within
from regreport.gate.expectations import validate
from regreport.options import NAMES, Options, are_values

KEYS = ("data", "formula", "baseline", "mode", "tolerance", "expect", "warn")


@dataclass(frozen=True)
class Gate:
    """One model, and what it is held to."""

    name: str
    data: Any
    formula: str
    options: Mapping[str, Any]
    baseline: Path | None = None
    mode: str = "exact"
    tolerance: float | None = None
    expect: Mapping[str, Any] = field(default_factory=dict)
    warn: Mapping[str, Any] = field(default_factory=dict)

    @property
    def weights(self) -> Any:
        """If they were given as values, and not by name."""
        weights = self.options.get("weights")
        return weights if are_values(weights) else None

    @property
    def asked(self) -> Options:
        return Options.of({**self.options, **({} if self.weights is None else {"weights": None})})

    def __post_init__(self) -> None:
        options = self.asked
        validate(self.expect)
        validate(self.warn)
        if self.mode not in ("exact", "drift"):
            raise RegreportError(f"`mode` must be `exact` or `drift`, not {self.mode!r}.")
        if self.tolerance is not None and not (
            isinstance(self.tolerance, float) and 0 < self.tolerance < math.inf
        ):
            raise RegreportError(
                f"`tolerance` must be a positive number such as 1e-6, not {self.tolerance!r}."
            )
        if not (self.baseline or self.expect or self.warn):
            raise RegreportError("There is nothing to check against. Name a `baseline`, or set expectations.")
        if options.penalty and self.baseline and (self.mode == "drift" or not options.strength):
            raise RegreportError(
                "A penalised model is compared in exact mode only, and needs a fixed `strength`."
            )


def find_config(folder: Path) -> Path:
    for parent in (folder, *folder.parents):
        for path in (parent / "regreport.toml", parent / "pyproject.toml"):
            if path.is_file() and _settings(path):
                return path
    raise RegreportError(
        "No regreport.toml, and no [tool.regreport] in pyproject.toml, was found here or above. "
        "Write one, or give DATA, FORMULA and `--baseline FILE`."
    )


def read_config(path: Path, overrides: Mapping[str, Any]) -> list[Gate]:
    """Keys beside `models` are defaults for every model. Paths are relative to the file."""
    defaults = dict(_settings(path))
    models = defaults.pop("models", None)
    with within(path.name):
        _refuse_unknown(defaults, "models")
        if not (models and isinstance(models, dict) and all(isinstance(m, dict) for m in models.values())):
            raise RegreportError(
                "No model is listed. Add a table such as [models.sales], with `data` and `formula`."
            )
    gates = []
    for name, own in models.items():
        with within(f"{path.name}, model `{name}`"):
            gates.append(_gate(name, defaults | own | dict(overrides), path.parent))
    baselines = [gate.baseline.resolve() for gate in gates if gate.baseline]
    if len(set(baselines)) < len(baselines):
        raise RegreportError(f"In {path.name}, two models share a baseline file. Give each its own.")
    return gates


def _settings(path: Path) -> Mapping[str, Any]:
    try:
        settings: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RegreportError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    for key in ("tool", "regreport") if path.name == "pyproject.toml" else ():
        settings = settings.get(key, {})
        if not isinstance(settings, dict):
            raise RegreportError(f"In {path.name}, `{key}` must be a table, as in [tool.regreport].")
    return settings


def _refuse_unknown(entries: Mapping[str, Any], *also: str) -> None:
    for key in entries:
        if key not in (*KEYS, *NAMES):
            raise RegreportError(f"There is no key `{key}`. {suggestion(key, (*also, *KEYS, *NAMES))}")


def _gate(name: str, entries: dict[str, Any], folder: Path) -> Gate:
    _refuse_unknown(entries)
    for key in ("data", "formula", "baseline"):
        if not isinstance(entries.get(key, "" if key == "baseline" else None), str):
            raise RegreportError(f"`{key}` must be given, as text.")
    own = {key: entries.pop(key) for key in KEYS if key in entries}
    paths = {key: folder / own[key] for key in ("data", "baseline") if key in own}
    return Gate(name, options=entries, **own | paths)
