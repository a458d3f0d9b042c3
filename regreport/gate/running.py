"""Running the gate, and its result in each format."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from regreport.api import fit, load
from regreport.errors import RegreportError, within
from regreport.formula.functions import Functions
from regreport.gate.config import KEYS, Gate, find_config, read_config
from regreport.gate.drift import drift_findings
from regreport.gate.exact import exact_findings
from regreport.gate.expectations import expectation_findings
from regreport.gate.findings import Finding
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.models.penalised import PenalisedModel
from regreport.writing import Destination


@dataclass(frozen=True)
class Outcome:
    """The gate's result for one model."""

    name: str
    mode: str
    findings: Sequence[Finding]
    current: LinearModel | PenalisedModel
    baseline: LoadedModel | None = None
    data_changed: bool | None = None
    updated: bool = False

    @property
    def passed(self) -> bool:
        return all(finding.status != "fail" for finding in self.findings)

    @property
    def changes(self) -> list[Finding]:
        """Failures first, then warnings and notes."""
        order = ("fail", "warn", "note")
        return sorted((f for f in self.findings if f.status in order), key=lambda f: order.index(f.status))

    @property
    def remark(self) -> str:
        if self.updated or self.data_changed is None:
            return "The baseline was written." if self.updated else ""
        if self.data_changed:
            hint = (
                " For new data use `--mode drift`; to accept it, `--update`."
                if self.mode == "exact" and not self.passed
                else ""
            )
            return f"The data differs from the baseline's.{hint}"
        moved = any(finding.status == "fail" and finding.baseline for finding in self.findings)
        return "The data is the same as the baseline's" + (
            ", so the formula, options or code changed." if moved else "."
        )


@dataclass(frozen=True, repr=False)
class GateResult:
    outcomes: Sequence[Outcome]
    inputs: Sequence[Path]  # which no output may replace

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "mode", "passed", "data_changed", "updated", "remark")
        models = [
            {key: getattr(outcome, key) for key in keys} | {"findings": list(map(asdict, outcome.findings))}
            for outcome in self.outcomes
        ]
        return {"passed": self.passed, "models": models}

    def to_junit(self) -> str:
        return re.sub(
            "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", self._render("junit.xml")
        )  # not legal in XML

    def to_markdown(self) -> str:
        return self._render("gate.md")

    def to_html(self) -> str:
        return self._render("gate.html")

    def __rich__(self) -> Any:
        from regreport.report import terminal

        return terminal.gate(self.outcomes)

    def __repr__(self) -> str:
        from regreport.report.console import as_text

        return as_text(self.__rich__())

    def _render(self, template: str) -> str:
        from regreport.report.pages import Page

        return Page().render(template, result=self)


def check(
    formula: str | None = None,
    data: Any = None,
    *,
    baseline: Destination | None = None,
    config: Destination | None = None,
    update: bool = False,
    functions: Functions | None = None,
    **settings: Any,
) -> GateResult:
    """Check one model, or with no formula every model in the config file.

    `settings` are `mode` ("exact" or "drift"), `tolerance`, `expect`, `warn` and the options of `fit`.
    `update` writes the baselines and compares nothing with them. A missing baseline is an error.
    """
    if formula is None and data is None and baseline is None:
        path = Path(config) if config else find_config(Path.cwd())
        gates, inputs = read_config(path, settings), [path]
    elif formula is None or data is None or config:
        raise RegreportError("Give both the data and the formula, or else neither, to use the config file.")
    else:
        own = {key: settings.pop(key) for key in KEYS if key in settings}
        gates = [Gate(str(formula), data, formula, settings, Path(baseline) if baseline else None, **own)]
        inputs = []
    for gate in gates:
        if gate.baseline and not update and not gate.baseline.exists():
            raise RegreportError(
                f"There is no baseline at {gate.baseline}. Write it with `--update`, and commit it."
            )
    outcomes = []
    for gate in gates:
        with within(f"{inputs[0].name}, model `{gate.name}`") if inputs else nullcontext():
            outcomes.append(_run(gate, update, functions))
    inputs += [file for outcome in outcomes for file in outcome.current.inputs]
    for gate, outcome in zip(gates, outcomes):  # only now, so that an error leaves every baseline as it was
        if gate.baseline and outcome.updated:
            outcome.current.save(gate.baseline)
    return GateResult(outcomes, inputs + [gate.baseline for gate in gates if gate.baseline])


def _run(gate: Gate, update: bool, functions: Functions | None) -> Outcome:
    before = load(gate.baseline, functions) if gate.baseline and not update else None
    model: LinearModel | PenalisedModel = fit(gate.formula, gate.data, functions=functions, **gate.options)
    witness = model.crosscheck()
    state = "agrees" if witness.passed else f"differs in {', '.join(witness.failures)}"
    findings = [
        Finding.of(
            not witness.passed, "statsmodels cross-check", "", state, f"relative {witness.tolerance:.0e}"
        )
    ]
    findings += expectation_findings(model, gate.expect)
    findings += [
        replace(f, status="warn") if f.status == "fail" else f for f in expectation_findings(model, gate.warn)
    ]
    if before is None:
        return Outcome(gate.name, gate.mode, findings, model, updated=bool(gate.baseline) and witness.passed)
    if gate.mode == "exact":
        findings += exact_findings(before, model, gate.tolerance or witness.tolerance)
    elif isinstance(model, LinearModel) and not before.options.penalty:
        findings += drift_findings(before, model)
    else:
        raise RegreportError(
            f"The baseline {gate.baseline} is of a penalised model, which drift mode cannot use."
        )
    return Outcome(
        gate.name, gate.mode, findings, model, before, before.sketch()["digest"] != model.sketch()["digest"]
    )
