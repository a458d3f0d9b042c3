"""The allow-list: everything that a formula can compute."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Functions = Mapping[str, Callable[..., Any]]

# name: (function, number of arguments)
ELEMENTWISE: dict[str, tuple[Callable[..., Any], int]] = {
    **{
        name: (getattr(np, name), 1)
        for name in (
            *("log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "sqrt", "cbrt", "square", "abs"),
            *("sign", "floor", "ceil", "sin", "cos", "tan", "tanh", "arcsin", "arctan", "arcsinh"),
        )
    },
    **{name: (getattr(np, name), 2) for name in ("power", "minimum", "maximum")},
    **{name: (getattr(np, name), 3) for name in ("where", "clip")},
    "exp10": (lambda x: np.power(10.0, x), 1),
    "I": (lambda x: x, 1),
}

OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power},
    **{"//": np.floor_divide, "%": np.mod, "&": np.logical_and, "|": np.logical_or},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"==": np.equal, "!=": np.not_equal},
}

# These learn from the data. Each takes one expression and then these literal options, in this order.
_SPLINE = ("df", "knots", "lower_bound", "upper_bound", "constraints")
TRANSFORMS: dict[str, tuple[str, ...]] = {
    "center": (),
    "scale": (),
    "standardize": (),
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree", "lower_bound", "upper_bound"),
    "cr": _SPLINE,
    "cc": _SPLINE,
    "C": ("contrasts", "levels"),
}
WHOLE_TERMS = ("poly", "bs", "cr", "cc", "C")  # several columns, so they cannot sit inside arithmetic
SYNONYMS = {"cs": "cr", "factor": "C", "ln": "log", "absolute": "abs"}
CONTRASTS = ("treatment", "sum", "helmert", "diff", "poly")

# The factor that turns a logarithm into a natural one.
LOGARITHMS = {"log": 1.0, "log1p": 1.0, "log2": float(np.log(2)), "log10": float(np.log(10))}
