"""Running the gate, and its result in each format."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from regreport.api import load
from regreport.errors import RegreportError, within
from regreport.formula.functions import Functions
from regreport.gate.config import KEYS, Gate, find_config, read_config
from regreport.gate.drift import drift_findings
from regreport.gate.exact import exact_findings
from regreport.gate.expectations import expectation_findings
from regreport.gate.findings import compared
from regreport.gate.replaying import as_chosen, refit
from regreport.models.linear import LinearModel
from regreport.models.loaded import LoadedModel
from regreport.models.penalised import PenalisedModel
from regreport.report.document import Document
from regreport.report.pages.gate import gate_page, remark
from regreport.report.writers.markdown import as_markdown
from regreport.results.gate import Outcome
from regreport.writing import Destination, refuse_overwrite


class Run(NamedTuple):
    outcome: Outcome
    current: LinearModel | PenalisedModel
    baseline: LoadedModel | None = None


@dataclass(frozen=True, repr=False)
class GateResult:
    runs: Sequence[Run]
    inputs: Sequence[Path]  # which no output may replace

    @property
    def outcomes(self) -> list[Outcome]:
        return [run.outcome for run in self.runs]

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        models = [
            {key: getattr(outcome, key) for key in ("name", "mode", "passed", "data_changed", "updated")}
            | {"remark": remark(outcome), "findings": list(map(asdict, outcome.findings))}
            for outcome in self.outcomes
        ]
        return {"passed": self.passed, "models": models}

    def to_junit(self) -> str:
        from regreport.report.writers.html import Page

        xml = Page().render("junit.xml", outcomes=self.outcomes, remark=remark)
        return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", xml)  # not legal in XML

    def to_markdown(self) -> str:
        return as_markdown(self.brief())

    def to_html(self) -> str:
        from regreport.report.writers.html import Page

        models = [
            ({"Baseline": run.baseline.summary()} if run.baseline else {})
            | {"Current": run.current.summary()}
            for run in self.runs
        ]
        return Page().html(gate_page(self.outcomes, models))

    def brief(self) -> Document:
        return gate_page(self.outcomes)

    def __repr__(self) -> str:
        from regreport.report.writers.terminal import as_text

        return as_text(self.brief())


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
    runs = []
    for gate in gates:
        with within(f"{inputs[0].name}, model `{gate.name}`") if inputs else nullcontext():
            runs.append(_run(gate, update, functions))
    inputs += [file for run in runs for file in run.current.inputs]
    for gate in gates:
        if gate.baseline and update:
            refuse_overwrite(gate.baseline, inputs)
    for gate, run in zip(gates, runs):  # only now, so that an error leaves every baseline as it was
        if gate.baseline and run.outcome.updated:
            run.current.save(gate.baseline)
    return GateResult(runs, inputs + [gate.baseline for gate in gates if gate.baseline])


def _run(gate: Gate, update: bool, functions: Functions | None) -> Run:
    before = load(gate.baseline, functions) if gate.baseline and not update else None
    model = refit(gate, before, functions or {})
    witness = model.crosscheck()
    state = "agrees" if witness.passed else f"differs in {', '.join(witness.failures)}"
    findings = [
        compared(
            not witness.passed, "statsmodels cross-check", "", state, f"relative {witness.tolerance:.0e}"
        )
    ]
    findings += expectation_findings(model, gate.expect)
    findings += [
        replace(f, status="warn") if f.status == "fail" else f for f in expectation_findings(model, gate.warn)
    ]
    if before is None:
        outcome, is_asked = Outcome(gate.name, gate.mode, findings), bool(gate.baseline)
        updated = is_asked and outcome.passed
        return Run(replace(outcome, updated=updated, withheld=is_asked and not updated), model)
    if gate.mode == "exact":
        findings += exact_findings(before, model, gate.tolerance or witness.tolerance)
    elif isinstance(model, LinearModel):  # the config refuses any other in drift mode
        findings += drift_findings(before, model)
    saved = before.as_saved()
    data_changed = saved.sketch.digest != model.analysis.sketch.digest
    asked_alike = (
        before.formula == model.formula and as_chosen(before).portable() == as_chosen(model).portable()
    )
    release = saved.other_release if asked_alike else None
    return Run(Outcome(gate.name, gate.mode, findings, data_changed, other_release=release), model, before)
