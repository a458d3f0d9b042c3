"""The file: a format, a version and a checksum around a model's summary and its prediction rule."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from regreport.errors import RegreportError
from regreport.formula.functions import Functions
from regreport.options import Options
from regreport.prediction.rule import PredictionRule
from regreport.results.sketch import Sketch
from regreport.results.summary import InferentialSummary, PenalisedSummary, Summary
from regreport.saved.consistency import contradictions
from regreport.saved.rule import restore, store
from regreport.saved.values import Document, layout, plain, revive
from regreport.version import __version__
from regreport.writing import Destination

FORMAT = "regreport-model"
VERSION = 2  # each adds fields that have defaults, so an earlier file is read as it is

# In these a null is a missing number. Elsewhere it means that there is no value.
NUMERIC = (
    "stats",
    "predictors",
    "contrasts",
    "coefficients",
    "terms",
    "checks",
    "together",
    "adjustments",
    "data",
)


@dataclass(frozen=True)
class Saved:
    summary: Summary
    sketch: Sketch
    rule: PredictionRule
    written_by: str = __version__
    version: int = VERSION  # of the file that it was read from

    @property
    def other_release(self) -> str | None:
        if self.written_by != __version__:
            return f"regreport {self.written_by}"
        return "an earlier release" if self.version < VERSION else None


def dumps(saved: Saved) -> str:
    machinery = plain(store(saved.rule), infinity=True)
    header = {"format": FORMAT, "version": VERSION, "written_by": saved.written_by}
    data = asdict(saved.sketch, dict_factory=lambda items: {k: v for k, v in items if v is not None})
    document = header | plain(vars(saved.summary) | {"data": data}, infinity=True) | {"forecaster": machinery}
    return layout(document | {"checksum": _checksum(document)}) + "\n"


def load(path: Destination, functions: Functions) -> Saved:
    """Every value is checked against its type, so that damage shows now and not later."""
    document = _read(path)
    try:
        document |= {key: revive(document[key]) for key in NUMERIC if key in document}
        kind: Any = PenalisedSummary if Options.of(document["options"]).penalty else InferentialSummary
        summary, sketch = (
            msgspec.convert(document, kind, strict=False),
            msgspec.convert(document["data"], Sketch, strict=False),
        )
        rule = restore(document["forecaster"], summary.formula, functions)
        fault = next(contradictions(summary, sketch, rule), None) if document["version"] == 1 else None
        saved = Saved(summary, sketch, rule, document["written_by"], document["version"])
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        msgspec.ValidationError,
    ) as error:
        raise _damaged(path, f"{type(error).__name__}: {str(error).rstrip('.')}") from error
    if fault:
        raise _damaged(path, f"its {fault} contradict the rest of it")
    return saved


def _read(path: Destination) -> Document:
    """The document, with its format, version and checksum verified."""
    try:
        with Path(path).expanduser().open("rb") as file:
            document = json.load(file) if b"{" in file.peek(16)[:16] else None
    except OSError as error:
        raise RegreportError(f"Cannot read the model {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, f"it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise RegreportError(f"{path} is not a saved regreport model. Write one with `regreport fit --save`.")
    if isinstance(document.get("version"), int) and document["version"] > VERSION:
        raise RegreportError(
            f"{path} is in format version {document['version']}, newer than the {VERSION} that regreport "
            f"{__version__} reads. Upgrade regreport."
        )
    claimed = document.pop("checksum", None)
    intact = claimed == _checksum(document.get("forecaster") if document.get("version") == 1 else document)
    if document.get("version") not in range(1, VERSION + 1) or not intact:
        raise _damaged(path, "its version or checksum does not match its contents")
    return document


def _damaged(path: Destination, reason: str) -> RegreportError:
    return RegreportError(f"The model {path} is damaged: {reason}. Restore it, or fit and save it again.")


def _checksum(contents: Any) -> str:
    """Blind to layout, and to a formatter that writes 1.0 as 1."""
    canonical = json.loads(json.dumps(contents), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()[:16]
