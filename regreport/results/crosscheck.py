"""What a cross-check found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

NOTES = {
    "average effects": "The average effects are those of up to three leading predictors.",
    "robust p": "Robust p-values come from statsmodels' errors; except under HC0, HC1, CR0 and CR1, they use "
    "regreport's own small-sample adjustment.",
}
BEYOND = (
    "It does not cover the reading of the file, the choice of model, verdicts, shares of R², "
    "the checks or prediction intervals."
)


@dataclass(frozen=True)
class CrossCheck:
    """`differences` holds the largest for each quantity, relative to its size or its standard error."""

    n: int
    rows: int  # that statsmodels refitted
    tolerance: float
    differences: Mapping[str, float]
    skipped: Mapping[str, str] = field(default_factory=dict)  # quantity: why

    @property
    def failures(self) -> list[str]:
        return [name for name, difference in self.differences.items() if not difference <= self.tolerance]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def sampled(self) -> bool:
        return self.rows < self.n

    def to_dict(self) -> dict[str, Any]:
        differences = {
            name: value if np.isfinite(value) else None for name, value in self.differences.items()
        }
        return asdict(self) | {"passed": self.passed, "differences": differences}

    @property
    def coverage(self) -> str:
        """What a pass does and does not vouch for."""
        notes = [note for quantity, note in NOTES.items() if quantity in self.differences]
        return " ".join(["It covers the quantities below, from the rows as they were read.", *notes, BEYOND])

    @property
    def summary(self) -> str:
        if self.failures:
            return f"The cross-check FAILED on {', '.join(self.failures)}. Do not rely on these results."
        if not self.rows:
            return "The fit meets the conditions for an optimum on all rows; statsmodels did not refit it."
        if self.sampled:
            return (
                f"statsmodels agrees on a seeded sample of {self.rows:,} rows, and the full fit's residuals "
                "are orthogonal to its design."
            )
        return f"statsmodels agrees on all {self.rows:,} rows."
