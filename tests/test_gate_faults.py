"""Changes that a comparison of coefficients would pass."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scorecard.accidents import TABLES
from scorecard.drift import accidents, false_alarm

import regreport
from regreport.gate.replaying import replayed
from regreport.options import Options
from regreport.saved.document import _checksum

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def gate(tmp_path):
    """What each status lists, for new data against a baseline of old data."""

    def check(formula, old, new, mode="drift", **options):
        regreport.fit(formula, old, **options).save(baseline := tmp_path / "base.json")
        (outcome,) = regreport.check(formula, new, baseline=baseline, mode=mode, **options).outcomes
        return {
            status: " | ".join(f.what for f in outcome.findings if f.status == status)
            for status in ("fail", "warn", "note")
        }

    return check


def one_hot(seed, rare):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(np.eye(3)[rng.integers(0, 3, 900)], columns=list("pqr"))
    frame["flag"] = 1.0 * (frame.index < rare)
    return frame.assign(y=frame.p - frame.q + rng.normal(size=900))


@pytest.mark.parametrize(("before", "after", "status"), [(2, 0, "warn"), (0, 2, None), (2, 2, None)])
def test_redundant_columns_hide_nothing(gate, before, after, status):
    formula, old, new = "y ~ p + q + r + flag", one_hot(0, before), one_hot(1, after)
    honest = gate(formula, old, new)
    assert not honest["fail"]
    assert ("flag: effect" in honest["warn"] + honest["note"]) == (before != after)
    assert not status or "flag: effect" in honest[status]
    swapped = gate(formula, old, new.rename(columns={"p": "q", "q": "p"}))["fail"]
    assert "p: effect" in swapped and "q: effect" in swapped and "r: effect" not in swapped


def pay(seed, gap, slope=0.3):
    rng = np.random.default_rng(seed)
    level, is_woman = rng.integers(0, 9, 3000), rng.random(3000) < 0.4
    log_pay = 10 + slope * level - gap * is_woman + rng.normal(0, 0.1, 3000)
    return pd.DataFrame({"pay": np.exp(log_pay), "level": level, "sex": np.where(is_woman, "f", "m")})


def test_materiality_follows_small_min_effect_and_focus(gate):
    formula, old = "log(pay) ~ level + sex", pay(0, 0.005)
    assert "sex: effect from f to m" in gate(formula, old, pay(1, 0.067))["fail"]
    assert not gate(formula, old, pay(1, 0.067), min_effect="10%")["fail"]
    assert "sex: effect" in gate(formula, old, pay(1, 0.067), focus="sex")["fail"]
    aside = gate(formula, old, pay(1, 0.005, slope=0.2), focus="sex")
    assert not aside["fail"] and "level: effect" in aside["warn"]


def test_thin_repeated_and_lost_rows(gate, rng):
    x, noise = rng.normal(size=(2, 4000))
    old, new = (pd.DataFrame({"x": x, "y": 0.3 * x + noise})[start::2] for start in (0, 1))
    assert "x: too few rows to tell" in gate("y ~ x", old, new[:10].assign(x=-new.x))["fail"]
    assert gate("y ~ x", old, pd.concat([new, new]))["fail"] == "repeated rows"
    assert gate("y ~ x", old, pd.concat([new, new[:400]]))["fail"] == "repeated rows"
    assert gate("y ~ x", old, new[:1000]) == {"fail": "", "warn": "rows", "note": ""}
    drawn = gate("y ~ x", old, new.sample(frac=1, replace=True, random_state=0))
    assert (drawn["fail"], drawn["warn"]) == ("", "repeated rows")


def test_rows_of_few_values_repeat_by_nature(gate, rng):
    x, noise = rng.integers(0, 5, (2, 3000))
    frame = pd.DataFrame({"x": x, "y": x + noise})
    assert not gate("y ~ x", frame[:500], frame[500:])["fail"]
    assert gate("y ~ x", frame[:500], pd.concat([frame[500:1000]] * 2))["fail"] == "repeated rows"


@pytest.mark.parametrize("term", ["bs(b, df=4)", "poly(b, 2)", "scale(b)"])
def test_exact_mode_sees_through_learned_transforms(gate, frame, term):
    assert not gate(f"y ~ {term} + g", frame, frame[::-1], "exact")["fail"]
    assert "typical row" in gate(f"y ~ {term} + g", frame, frame.assign(b=frame.b * 1000), "exact")["fail"]


def test_exact_mode_sees_a_renamed_reference_level(gate, frame):
    assert gate("y ~ a + g", frame, frame.replace({"low": "least"}), "exact")["fail"] == "g: levels"


@pytest.mark.parametrize(
    "right",
    [
        "0 + g + a",
        "g * h + a:b",
        "a * g * h",
        "I(g == 'top') + log(a - b)",
        "cut(a, 3) + C(k) + ns(b, df=3)",
        "interaction(g, h) + I(a > median(a))",
        "month(day) + day + a",
        "a + c + I(a + c)",
        "1",
    ],
)
def test_the_same_data_passes_and_a_changed_response_fails_under_any_terms(gate, frame, right):
    frame = frame.assign(a=frame.a + 5, day=pd.date_range("2020-01-01", periods=300, freq="5D"))
    for mode in ("exact", "drift"):
        assert not gate(f"y ~ {right}", frame, frame, mode)["fail"]
    assert gate(f"y ~ {right}", frame, frame.assign(y=frame.y + 2))["fail"]


def test_a_baseline_holds_no_row(tmp_path, frame):
    regreport.fit("y ~ a + b + c", frame).save(path := tmp_path / "base.json")
    text = path.read_text()
    assert not frame[["y", "a", "b", "c"]].map(lambda value: repr(value) in text).all(axis=1).any()


def test_weights_may_be_values(gate, frame):
    for mode in ("exact", "drift"):
        assert not gate("y ~ a", frame, frame, mode, weights=frame.w.to_numpy())["fail"]


def test_only_options_left_at_auto_are_replayed():
    earlier = Options(aliased="pinv", where="a > 0")
    assert replayed(replace(Options(), aliased="auto"), earlier) == Options(aliased="pinv")


def test_update_writes_nothing_for_a_model_that_fails(tmp_path, frame):
    path = tmp_path / "base.json"
    result = regreport.check("y ~ a", frame, baseline=path, update=True, expect={"min_rows": 999})
    assert not result.passed and not path.exists() and "was not written" in result.to_markdown()


@pytest.mark.parametrize("victim", ["regreport.toml", "other.csv"])
def test_update_replaces_no_input(run, frame, victim):
    for name in ("data.csv", "other.csv"):
        frame.to_csv(name, index=False)
    Path("regreport.toml").write_text(
        f'formula = "y ~ a"\n[models.one]\ndata = "other.csv"\nbaseline = "one.json"\n'
        f'[models.two]\ndata = "data.csv"\nbaseline = "{victim}"\n'
    )
    before = Path(victim).read_bytes()
    assert "overwrite an input" in run("check", "--update", status=2).stderr
    with pytest.raises(regreport.RegreportError, match="overwrite an input"):
        regreport.check(update=True)
    assert Path(victim).read_bytes() == before and not Path("one.json").exists()


def test_a_version_1_baseline_still_gates(examples):
    path, crops = FIXTURES / "v1-least-squares.json", pd.read_csv(examples / "crops.csv")

    def passes(data, mode):
        return regreport.check(regreport.load(path).formula, data, baseline=path, mode=mode).passed

    assert passes(crops, "drift")
    assert not passes(crops.assign(nitrogen=crops.nitrogen.to_numpy()[::-1]), "drift")
    assert not passes(pd.concat([crops, crops]), "drift")
    assert not passes(crops.assign(rain=crops.rain * 1000), "exact")
    path = FIXTURES / "v1-penalised.json"
    model = regreport.load(path)
    assert regreport.check(model.formula, crops, baseline=path, **model.options.portable()).passed


def test_a_failure_on_the_same_data_blames_the_release_only_if_nothing_else_changed(tmp_path, examples):
    path = Path(shutil.copy(FIXTURES / "v1-least-squares.json", tmp_path))
    path.write_text(path.read_text().replace('"verdict": "matters"', '"verdict": "unclear"', 1))
    arguments = regreport.load(path).formula, examples / "crops.csv"
    said = regreport.check(*arguments, baseline=path).to_dict()["models"][0]["remark"]
    assert "regreport 0.1.0 wrote. The cause is this release" in said
    assert "this release" not in regreport.check(*arguments, baseline=path, robust="HC1").to_markdown()


EDITS = {
    "estimate": lambda d: d["coefficients"][1].update(estimate=0.5),
    "intercept": lambda d: d["coefficients"][0].update(estimate=0.5),
    "std_error": lambda d: d["coefficients"][1].update(std_error=0.5),
    "n": lambda d: d["stats"].update(n=7),
    "column": lambda d: d["data"]["columns"].pop("rain"),
    "levels": lambda d: d["data"]["columns"]["soil"].update(levels={"clay": 1}),
    "noise": lambda d: d["data"].pop("noise"),
    "errors": lambda d: d["errors"].update(kind="HC9"),
    "no errors": lambda d: d.update(errors=None),
    "checks": lambda d: d.update(checks=[]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_file_of_either_version_is_refused(tmp_path, edit):
    first = json.loads((FIXTURES / "v1-least-squares.json").read_text())
    regreport.load(FIXTURES / "v1-least-squares.json").save(path := tmp_path / "model.json")
    second = json.loads(path.read_text())
    assert second["checksum"] != _checksum(second["forecaster"])
    for document in (first, second):
        path.write_text(json.dumps(document, indent=7, sort_keys=True))
        regreport.load(path)
        EDITS[edit](document)
        path.write_text(json.dumps(document))
        with pytest.raises(regreport.RegreportError, match="damaged"):
            regreport.load(path)


def test_a_slice_of_the_accidents():
    names = ["two columns swapped", "two levels swapped", "a join that fans out", "an amount stuck"]
    assert "passed" not in [end for _, end, _ in accidents(TABLES[3], 0, names)]
    assert not any(false_alarm(TABLES[3], seed) for seed in range(3))
