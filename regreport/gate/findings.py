"""Recording one comparison."""

from regreport.report.formats import number
from regreport.results.gate import Finding


def compared(
    broken: object,
    what: str,
    baseline: object,
    current: object,
    limit: str,
    digits: int = 4,
    status: str = "fail",
) -> Finding:
    """`status` is what a broken limit counts as."""
    was, now = (
        number(value, digits) if isinstance(value, float) else str(value) for value in (baseline, current)
    )
    return Finding(status if broken else "pass", what, was, now, limit)
