"""What the gate found."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One comparison."""

    status: str  # pass, note, warn or fail
    what: str
    baseline: str
    current: str
    limit: str


@dataclass(frozen=True)
class Outcome:
    """The result for one model."""

    name: str
    mode: str
    findings: Sequence[Finding]
    data_changed: bool | None = None  # unknown without a baseline
    updated: bool = False
    withheld: bool = False  # the baseline was to be written, but the model failed
    other_release: str | None = None  # that wrote the baseline, with the same formula and options

    @property
    def passed(self) -> bool:
        return all(finding.status != "fail" for finding in self.findings)

    @property
    def changes(self) -> list[Finding]:
        """Failures first, then warnings and notes."""
        order = ("fail", "warn", "note")
        return sorted((f for f in self.findings if f.status in order), key=lambda f: order.index(f.status))
