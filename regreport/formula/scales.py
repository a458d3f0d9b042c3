"""The scale that a response's expression implies."""

from regreport.formula.expressions import Expression
from regreport.formula.functions import LOGARITHMS
from regreport.results.scale import Scale


def scale_of(response: Expression) -> Scale:
    if response.operation not in LOGARITHMS:
        return Scale(response.name, response.name)
    inner, base = response.arguments[0], LOGARITHMS[response.operation]
    if response.operation == "log1p":
        return Scale(response.name, f"1 + {inner.name}", base, added=1.0)
    return Scale(response.name, inner.name, base)
