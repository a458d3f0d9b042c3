"""The file: a format, a version and a checksum around a model's summary and its rule."""

import hashlib
import json
from pathlib import Path
from typing import Any

from regreport.errors import RegreportError
from regreport.prediction.rule import PredictionRule
from regreport.saved.rule import store
from regreport.saved.values import Document, layout, plain
from regreport.version import __version__
from regreport.writing import Destination

FORMAT = "regreport-model"
VERSION = 1


def dumps(summary: Document, data: Document, rule: PredictionRule) -> str:
    machinery = plain(store(rule), infinity=True)
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    document = header | plain(summary | {"data": data}, infinity=True) | {"forecaster": machinery}
    return layout(document | {"checksum": _checksum(machinery)}) + "\n"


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
    intact = document.get("checksum") == _checksum(document.get("forecaster"))
    if document.get("version") != VERSION or not intact:
        raise damaged(path, "its version or checksum does not match its contents")
    return document


def damaged(path: Destination, reason: str) -> RegreportError:
    return RegreportError(f"The model {path} is damaged: {reason}. Restore it, or fit and save it again.")


def _checksum(machinery: Any) -> str:
    """Blind to layout, and to a formatter that writes 1.0 as 1."""
    canonical = json.loads(json.dumps(machinery), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()[:16]
