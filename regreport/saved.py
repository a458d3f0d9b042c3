"""The saved-model format: versioned JSON, with no pickle and no data rows."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from regreport.data.readings import Reading
from regreport.data.writing import Destination
from regreport.design.blocks import Encoder
from regreport.design.evaluation import Evaluator
from regreport.design.expressions import Expression, parse_expression
from regreport.design.factors import Category, Factor, Numeric
from regreport.design.functions import Functions
from regreport.design.recipe import Recipe, Term
from regreport.errors import RegreportError
from regreport.inference.noise import Driver, Noise
from regreport.inference.prediction import Forecaster, Uncertainty
from regreport.version import __version__

FORMAT = "regreport-model"
VERSION = 1
Document = dict[str, Any]


def plain(value: Any, infinity: bool = False) -> Any:
    """Values that strict JSON can hold. NaN is null, and so is ∞ unless `infinity` asks for a string."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and np.isfinite(value).all():
            return value.tolist()
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item, infinity) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, infinity) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)} if infinity and math.isinf(value) else None
    return value


def dumps(summary: Document, data: Document, forecaster: Forecaster) -> str:
    machinery = plain(_store(forecaster), infinity=True)
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    document = header | plain(summary | {"data": data}, infinity=True) | {"forecaster": machinery}
    return _layout(document | {"checksum": _checksum(machinery)}, "") + "\n"


def read(path: Destination) -> Document:
    """The document, with its format, version and checksum verified."""
    try:
        with Path(path).expanduser().open("rb") as file:
            document = json.load(file) if b"{" in file.peek(16)[:16] else None
    except OSError as error:
        raise RegreportError(f"Cannot read the model {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise RegreportError(f"{path} is not a saved regreport model. Write one with `regreport fit --save`.")
    if isinstance(document.get("version"), int) and document["version"] > VERSION:
        raise RegreportError(
            f"{path} is in format version {document['version']}, newer than the {VERSION} that regreport "
            f"{__version__} reads. Upgrade regreport."
        )
    if document.get("version") != VERSION or document.get("checksum") != _checksum(
        document.get("forecaster")
    ):
        raise damaged(path, "its version or checksum does not match its contents")
    return document


def damaged(path: Destination, reason: str) -> RegreportError:
    return RegreportError(f"The model {path} is damaged: {reason}. Restore it, or fit and save it again.")


def revive(value: Any) -> Any:
    """The numbers that `plain` had to disguise."""
    if isinstance(value, dict):
        return (
            float(value["float"]) if value.keys() == {"float"} else {k: revive(v) for k, v in value.items()}
        )
    return (
        [revive(item) for item in value] if isinstance(value, list) else math.nan if value is None else value
    )


def restore(stored: Document, formula: str, functions: Functions) -> Forecaster:
    """Expressions go through the same allow-list as a formula that is typed."""

    def expression(text: str) -> Expression:
        return parse_expression(text, lambda name: name, {*functions, *stored["functions"]})

    def factor(entry: Document) -> Factor:
        parsed = expression(entry["expression"])
        if "levels" not in entry:
            return Numeric(parsed, entry["fields"])
        labels = readings[parsed.columns[0]].levels if entry["text"] else ()
        return Category(
            parsed, np.array(entry["values"], float), entry["levels"], np.array(entry["counts"]), labels
        )

    def unavailable(name: str) -> Any:
        def refuse(*_: Any) -> None:
            raise RegreportError(
                f"The model calls `{name}`. Pass it to `load`, as `functions={{'{name}': ...}}`."
            )

        return refuse

    readings = {
        entry["name"]: Reading(**entry | {key: tuple(entry[key]) for key in ("levels", "missing")})
        for entry in stored["columns"]
    }
    available = {name: functions.get(name) or unavailable(name) for name in stored["functions"]}
    terms = [
        Term(
            tuple(term["factors"]), tuple(tuple((i, omits) for i, omits in piece) for piece in term["pieces"])
        )
        for term in stored["terms"]
    ]
    recipe = Recipe(
        formula,
        expression(stored["response"]),
        stored["intercept"],
        list(map(factor, stored["factors"])),
        terms,
        Evaluator(readings, stored["transforms"], available),
    )
    drivers = [Driver(**_arrays(driver)) for driver in stored["noise"]["drivers"]]
    noise = Noise(**_arrays(stored["noise"] | {"drivers": tuple(drivers)}))
    uncertainty = None
    if known := stored["uncertainty"]:
        relations = np.array(known["relations"], float).reshape(-1, len(recipe.names))
        uncertainty = Uncertainty(**_arrays(known | {"relations": relations}))
    encode = Encoder(recipe, np.array(stored["shift"], float), stored["weights"])
    numbers = _arrays({key: stored[key] for key in ("slopes", "level", "typical_weight", "reach", "spreads")})
    return Forecaster(encode, noise=noise, uncertainty=uncertainty, **numbers)


def _store(forecaster: Forecaster) -> Document:
    recipe = forecaster.encode.recipe
    used = dict.fromkeys([*recipe.response.columns, *recipe.variables])
    called = {
        node.operation
        for e in (recipe.response, *(f.expression for f in recipe.factors))
        for node in e.walk()
    }

    def factor(item: Factor) -> Document:
        if isinstance(item, Numeric):
            return {"expression": item.expression.text, "fields": item.fields}
        levels = {"levels": item.levels, "values": item.values, "counts": item.counts}
        return {"expression": item.expression.text, "text": bool(item.labels)} | levels

    def column(reading: Reading) -> Document:
        return {
            key: getattr(reading, key)
            for key in ("name", "kind", "levels", "percent", "date_order", "missing")
        }

    return {
        "response": recipe.response.text,
        "intercept": recipe.intercept,
        "weights": forecaster.encode.weights,
        "functions": sorted(called & recipe.evaluate.functions.keys()),
        "columns": [column(recipe.evaluate.readings[name]) for name in used],
        "transforms": recipe.evaluate.states,
        "factors": list(map(factor, recipe.factors)),
        "terms": list(map(asdict, recipe.terms)),
        "shift": forecaster.encode.shift,
        **{
            key: getattr(forecaster, key) for key in ("slopes", "level", "typical_weight", "reach", "spreads")
        },
        "noise": asdict(forecaster.noise),
        "uncertainty": forecaster.uncertainty and asdict(forecaster.uncertainty),
    }


def _arrays(entries: Document) -> Document:
    return {
        key: np.array(value, float) if isinstance(value, list) else value for key, value in entries.items()
    }


def _checksum(machinery: Any) -> str:
    """Blind to layout, and to a formatter that writes 1.0 as 1."""
    canonical = json.loads(json.dumps(machinery), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()[:16]


def _layout(value: Any, indent: str) -> str:
    """A table's row or a matrix's row on each line, so that a diff shows what changed."""
    inner = indent + "  "
    if (
        isinstance(value, dict)
        and value
        and (len(indent) < 4 or any(isinstance(v, dict) for v in value.values()) or "basis" in value)
    ):
        lines = (
            f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(item, inner)}"
            for key, item in value.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        lines = (inner + json.dumps(item, ensure_ascii=False, allow_nan=False) for item in value)
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
