"""The scale that a response's expression implies."""

import math

from regreport.formula.expressions import Expression
from regreport.formula.functions import LOGARITHMS
from regreport.results.scale import Scale


def scale_of(response: Expression) -> Scale:
    logarithm = _bare(response)
    if logarithm.operation not in LOGARITHMS:
        return Scale(response.name, response.name)
    inner, base = logarithm.arguments[0], logarithm.options.get("base")
    log_base = math.log(base) if base else LOGARITHMS[logarithm.operation]
    if logarithm.operation == "log1p":
        return Scale(response.name, f"1 + {inner.name}", log_base, added=1 + _added(inner))
    return Scale(response.name, inner.name, log_base, added=_added(inner))


def _bare(node: Expression) -> Expression:
    return _bare(node.arguments[0]) if node.operation == "I" else node


def _added(node: Expression) -> float:
    """The sum of the plain numbers among the terms of a sum."""
    node = _bare(node)
    if node.operation == "constant":
        return float(node.value)
    if node.operation == "/" and all(side.operation == "constant" for side in node.arguments):
        return _added(node.arguments[0]) / (_added(node.arguments[1]) or math.inf)
    if node.operation not in ("+", "-"):
        return 0.0
    left, right = map(_added, node.arguments)
    return left + right if node.operation == "+" else left - right
