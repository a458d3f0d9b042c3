"""Values as strict JSON that reads well in a diff."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

Document = dict[str, Any]


def plain(value: Any, infinity: bool = False) -> Any:
    """Values that strict JSON can hold. NaN is null, and so is ∞ unless `infinity` asks for a string."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and np.isfinite(value).all():
            return value.tolist()
        value = value.tolist()
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, infinity) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, infinity) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)} if infinity and math.isinf(value) else None
    return value


def revive(value: Any) -> Any:
    """The numbers that `plain` had to disguise."""
    if isinstance(value, dict):
        return (
            float(value["float"]) if value.keys() == {"float"} else {k: revive(v) for k, v in value.items()}
        )
    if isinstance(value, list):
        return list(map(revive, value))
    return math.nan if value is None else value


def layout(value: Any, indent: str = "") -> str:
    """A table's row or a matrix's row on each line, so that a diff shows what changed."""
    inner = indent + "  "
    if (
        isinstance(value, dict)
        and value
        and (len(indent) < 4 or any(isinstance(v, dict) for v in value.values()) or "basis" in value)
    ):
        lines = (
            f"{inner}{json.dumps(key, ensure_ascii=False)}: {layout(item, inner)}"
            for key, item in value.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        lines = (inner + json.dumps(item, ensure_ascii=False, allow_nan=False) for item in value)
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
