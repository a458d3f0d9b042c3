"""Linear regression inference and reporting: from a table to one cross-checked HTML report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from regreport.errors import RegreportError
from regreport.options import Options
from regreport.version import __version__

if TYPE_CHECKING:
    from regreport.api import fit, fit_arrays, load
    from regreport.comparison import Comparison, compare
    from regreport.gate.running import GateResult, check
    from regreport.models.base import Model
    from regreport.models.linear import LinearModel
    from regreport.models.loaded import LoadedModel
    from regreport.models.penalised import PenalisedModel
    from regreport.segmentation import Segments, segments
    from regreport.tabulation import RegressionTable, table

# Imported on first use, so that `regreport --help` does not wait for pandas and SciPy.
_HOMES = {
    **dict.fromkeys(["fit", "fit_arrays", "load"], "api"),
    **dict.fromkeys(["Comparison", "compare"], "comparison"),
    **dict.fromkeys(["GateResult", "check"], "gate.running"),
    **dict.fromkeys(["Segments", "segments"], "segmentation"),
    **dict.fromkeys(["RegressionTable", "table"], "tabulation"),
    "Model": "models.base",
    "LinearModel": "models.linear",
    "LoadedModel": "models.loaded",
    "PenalisedModel": "models.penalised",
}

__all__ = [
    "Comparison", "GateResult", "LinearModel", "LoadedModel", "Model", "Options", "PenalisedModel",
    "RegreportError", "RegressionTable", "Segments", "__version__", "check", "compare", "fit", "fit_arrays",
    "load", "segments", "table",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'regreport' has no attribute {name!r}")
    return getattr(import_module(f"regreport.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
