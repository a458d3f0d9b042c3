"""The gate as an assertion, for pytest and its like."""

from typing import Any

from regreport.gate.running import check


def assert_model(formula: str | None = None, data: Any = None, **settings: Any) -> None:
    """Fail, with the gate's table, unless `regreport.check` passes with the same arguments."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    result = check(formula, data, **settings)
    if not result.passed:
        raise AssertionError(f"The model does not pass its checks.\n{result!r}")
