"""What completes a new row's gaps, to and from plain values."""

from dataclasses import asdict

import msgspec
import numpy as np

from regreport.design.recipe import Recipe
from regreport.gaps.drawing import Joint
from regreport.gaps.features import Features, Variable
from regreport.gaps.new_rows import Completer
from regreport.saved.values import Document


def store_completer(completer: Completer) -> Document:
    return {"variables": list(map(asdict, completer.features.variables)), **asdict(completer.joint)}


def restore_completer(stored: Document, recipe: Recipe) -> Completer:
    features = Features(recipe, msgspec.convert(stored["variables"], list[Variable]))
    width = features.width
    shapes = {"mean": (width,), "precision": (width, width), "relations": (-1, width + 1), "odds": (2, width)}
    return Completer(features, Joint(**{k: np.array(stored[k], float).reshape(s) for k, s in shapes.items()}))
