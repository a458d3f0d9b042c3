"""The allow-list: everything that a formula can compute."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from regreport.formula.calendar import PARTS

Functions = Mapping[str, Callable[..., Any]]

# name: (function, number of arguments)
ELEMENTWISE: dict[str, tuple[Callable[..., Any], int]] = {
    **{
        name: (getattr(np, name), 1)
        for name in (
            *("log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "sqrt", "cbrt", "square", "abs"),
            *("sign", "floor", "ceil", "sin", "cos", "tan", "tanh", "arcsin", "arctan", "arcsinh"),
            *("sinh", "cosh", "arccos", "arccosh", "arctanh", "trunc"),
        )
    },
    **{name: (getattr(np, name), 2) for name in ("power", "minimum", "maximum")},
    "clip": (np.clip, 3),
    "where": (lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)), 3),
    "exp10": (lambda x: np.power(10.0, x), 1),
    "I": (lambda x: x, 1),
}


def _comparison(compare: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))


def _both(a: Any, b: Any) -> Any:
    return np.where((a == 0) | (b == 0), 0.0, np.abs(np.sign(a) * np.sign(b)))


def _either(a: Any, b: Any) -> Any:
    return np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1.0, np.abs(a) + np.abs(b))


# As in R, a comparison with a missing value is missing, and so is `&` or `|` unless one side settles it.
OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power},
    **{"//": np.floor_divide, "%": np.mod, "&": _both, "|": _either},
    **{"<": _comparison(np.less), "<=": _comparison(np.less_equal), "==": _comparison(np.equal)},
    **{">": _comparison(np.greater), ">=": _comparison(np.greater_equal), "!=": _comparison(np.not_equal)},
}

# These learn from the data. Each takes one expression and then these literal options, in this order.
_SPLINE = ("df", "knots", "lower_bound", "upper_bound", "constraints")
TRANSFORMS: dict[str, tuple[str, ...]] = {
    "center": (),
    "scale": ("center", "scale"),
    "standardize": (),
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree", "lower_bound", "upper_bound", "bounds"),
    "cr": _SPLINE,
    "cc": _SPLINE,
    "C": ("contrasts", "levels"),
}

# More of R's functions, with their options. The caller's own function of the same name takes their place.
SUMMARIES = ("mean", "median", "sd", "var", "min", "max", "sum")
R_FUNCTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*PARTS, "is.na", "interaction"), ()),
    **dict.fromkeys(SUMMARIES, ("na.rm",)),
    "factor": ("levels", "labels", "ordered", "contrasts"),
    "ordered": ("levels", "labels"),
    "relevel": ("ref",),
    "cut": ("breaks", "labels", "include.lowest", "right"),
    "ns": ("df", "knots", "bounds"),
    "log": ("base",),
    "round": ("digits",),
    "lag": ("k",),
    "diff": ("lag", "differences"),
}

BASES = ("poly", "bs", "cr", "cc", "natural spline")  # operations that give several numbers for each row
LEARNED = (*BASES, "center", "scale", "standardize", "summary", "interval of", "crossing")
# Several columns, so they cannot sit inside arithmetic.
WHOLE_TERMS = (*BASES, "ns", "C", "factor", "ordered", "relevel", "cut", "interaction")
SYNONYMS = {
    **{"cs": "cr", "ln": "log", "absolute": "abs", "ceiling": "ceil", "pmin": "minimum", "pmax": "maximum"},
    **{"as.factor": "factor", "as.character": "factor", "as.ordered": "ordered"},
    **{"as.numeric": "I", "as.double": "I", "as.integer": "trunc", "ifelse": "where", "if_else": "where"},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}
CONTRASTS = ("treatment", "sum", "helmert", "diff", "poly")

# The factor that turns a logarithm into a natural one.
LOGARITHMS = {"log": 1.0, "log1p": 1.0, "log2": float(np.log(2)), "log10": float(np.log(10))}
