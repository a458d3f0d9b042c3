"""One comparison that the gate made."""

from dataclasses import dataclass

from regreport.report.formats import number


@dataclass(frozen=True)
class Finding:
    status: str  # pass, note, warn or fail
    what: str
    baseline: str
    current: str
    limit: str

    @classmethod
    def of(
        cls, broken: object, what: str, baseline: object, current: object, limit: str, digits: int = 4
    ) -> "Finding":
        shown = [
            number(value, digits) if isinstance(value, float) else str(value) for value in (baseline, current)
        ]
        return cls("fail" if broken else "pass", what, shown[0], shown[1], limit)
