import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import regreport
from regreport.testing import assert_model

FORMULA = "y ~ a + b + g"
CHECK = ("check", "data.csv", FORMULA, "--baseline", "base.json")
CONFIG = """
[{0}models.main]
data = "data.csv"
formula = "y ~ a + b + g"
baseline = "base.json"
"""


@pytest.fixture
def gated(run, frame):
    frame.to_csv("data.csv", index=False)
    run(*CHECK, "--update")
    return run


def failures(result):
    return [
        finding.what
        for outcome in result.outcomes
        for finding in outcome.findings
        if finding.status == "fail"
    ]


def test_a_missing_baseline_is_never_a_pass(run, frame):
    frame.to_csv("data.csv", index=False)
    assert "--update" in run(*CHECK, status=2).stderr
    assert "nothing to check against" in run("check", "data.csv", FORMULA, status=2).stderr
    assert "No regreport.toml" in run("check", status=2).stderr


def test_exact_mode_ignores_row_order_and_unused_columns(gated, frame):
    before = Path("base.json").read_bytes()
    gated(*CHECK, "--update")
    assert Path("base.json").read_bytes() == before
    frame.sample(frac=1, random_state=1).assign(c=0).to_csv("data.csv", index=False)
    assert "The data is the same" in gated(*CHECK).stdout


def test_exact_mode_tells_changed_data_from_changed_code(gated, frame):
    output = gated(*CHECK, "--robust", "HC1", status=1).stdout
    assert "options or code changed" in output and "a: robust_std_error" in output
    frame.loc[5, "y"] += 1e-3
    frame.to_csv("data.csv", index=False)
    assert "The data differs" in gated(*CHECK, status=1).stdout
    gated(*CHECK, "--tolerance", "1e-3")


def test_every_output_format(gated, frame):
    frame.assign(y=frame.y - 0.6 * frame.a).rename(columns={"c": "<c>"}).to_csv("data.csv", index=False)
    outputs = ("--junit", "out.xml", "--markdown", "out.md", "-o", "out.html")
    result = json.loads(gated(*CHECK, "--mode", "drift", "--json", *outputs, status=1).stdout)
    failed = [f for f in result["models"][0]["findings"] if f["status"] == "fail"]
    slope = next(finding for finding in failed if finding["what"].startswith("a: effect from"))
    low, high = np.quantile(frame.a, [0.25, 0.75], method="inverted_cdf")
    assert float(slope["baseline"]) - float(slope["current"]) == pytest.approx(0.6 * (high - low), abs=1e-3)
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert int(suite.get("failures")) == len(suite.findall("*/failure")) == len(failed)
    assert f"| {slope['baseline']} | {slope['current']} |" in Path("out.md").read_text()
    assert all(
        text in Path("out.html").read_text() for text in (">Baseline</h3>", ">Current</h3>", slope["current"])
    )
    gated(*CHECK, "--junit", "base.json", status=2)


def test_names_stay_text_in_every_format(tmp_path, frame):
    data = frame.rename(columns={"a": "<b>|[x](y)"})
    result = regreport.check("y ~ `<b>|[x](y)`", data, expect={"signs": {"<b>|[x](y)": "negative"}})
    assert r"\<b\>\|\[x\](y)" in result.to_markdown()
    assert "<b>|" not in result.to_html()
    assert (
        ElementTree.fromstring(result.to_junit()).findall("*/testcase")[1].get("name") == "<b>|[x](y): sign"
    )


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda d, rng: d, None),
        (lambda d, rng: d.assign(g=d.g.mask(d.index < 2, "aaa")), None),
        (lambda d, rng: d.assign(y=d.y + 3), "y: mean prediction"),
        (lambda d, rng: d.assign(y=d.y + rng.normal(0, 1.5, len(d))), "noise SD"),
        (lambda d, rng: d.assign(y=d.y - 0.5 * d.a + 5), "a: standardised effect"),
        (lambda d, rng: d.assign(b=d.b.mask(d.index % 5 == 0)), "rows dropped"),
        (lambda d, rng: d.assign(g=d.g.mask(d.index < 50, "new")), "g: level new"),
        (lambda d, rng: d[d.g != "low"], "g: level low"),
        (lambda d, rng: d.assign(c=d.c * 1000), "c: scale (SD)"),
    ],
)
def test_drift(tmp_path, make_frame, rng, change, finding):
    formula, baseline = "y ~ poly(a, 2) + bs(b, df=4) + c + g", tmp_path / "base.json"
    regreport.fit(formula, make_frame(1000)).save(baseline)
    found = failures(
        regreport.check(formula, change(make_frame(2000, seed=1), rng), baseline=baseline, mode="drift")
    )
    assert finding in found if finding else not found


@pytest.mark.parametrize(
    ("right", "options", "change", "finding"),
    [
        ("a + lone", {}, lambda d: d.assign(y=d.y + 100), "y: mean prediction"),
        (
            "a * C(firm)",
            {"cluster": "firm"},
            lambda d: d.assign(y=d.y - 3 * (d.a - 10)),
            "a: standardised effect",
        ),
        ("a + b + g", {"cluster": "firm"}, lambda d: d.assign(y=d.y + 2.5 * np.sin(d.index)), "noise SD"),
        ("a + b + g", {"weights": "w"}, lambda d: d.assign(w=4 * d.w), None),
    ],
)
def test_drift_with_lone_rows_clusters_and_weights(tmp_path, frame, right, options, change, finding):
    frame["lone"] = frame.index == 0
    regreport.fit(f"y ~ {right}", frame, **options).save(baseline := tmp_path / "base.json")
    found = failures(
        regreport.check(f"y ~ {right}", change(frame), baseline=baseline, mode="drift", **options)
    )
    assert finding in found if finding else not found


def test_drift_ignores_a_certain_but_trivial_shift(tmp_path, make_frame):
    data = make_frame(100_000)
    regreport.fit(FORMULA, data).save(baseline := tmp_path / "base.json")
    result = regreport.check(
        FORMULA, data.assign(y=data.y + 0.03 * (data.a - 10)), baseline=baseline, mode="drift"
    )
    assert result.passed
    assert (
        float(
            next(f for f in result.outcomes[0].findings if f.what.startswith("a: effect")).limit.split(
                "p = "
            )[1]
        )
        < 1e-10
    )


def test_a_verdict_on_the_boundary_may_flip(tmp_path, rng):
    x, noise = rng.normal(size=(2, 200))
    noise -= x * np.polyfit(x, noise, 1)[0]
    regreport.fit("y ~ x", pd.DataFrame({"x": x, "y": 0.2 * x + noise})).save(
        baseline := tmp_path / "base.json"
    )
    result = regreport.check(
        "y ~ x", pd.DataFrame({"x": x, "y": 0.1 * x + noise}), baseline=baseline, mode="drift"
    )
    assert result.passed
    assert [(f.status, f.baseline, f.current) for f in result.outcomes[0].changes] == [
        ("warn", "200 rows", "200 rows"),  # so weak an effect could have flipped unseen
        ("note", "matters", "unclear"),
    ]


@pytest.mark.parametrize(
    ("met", "unmet"),
    [
        ({"min_r_squared": 0.3}, {"min_r_squared": 0.99}),
        ({"min_rows": 300}, {"min_rows": 301}),
        ({"max_vif": 2}, {"max_vif": 1}),
        ({"verdicts": {"a": "matters"}}, {"verdicts": {"a": ["small", "unclear"]}}),
        ({"signs": {"b": "negative"}}, {"signs": {"b": "positive"}}),
        ({"ranges": {"a": [0.5, 1.2]}}, {"ranges": {"a": [2, 3]}}),
        ({"no_problems": False}, {"no_problems": True}),
    ],
)
def test_expectations_fail_or_only_warn(frame, met, unmet):
    frame["y"] += 0.2 * (frame.a - 10) ** 2
    assert regreport.check(FORMULA, frame, expect=met).passed
    assert not regreport.check(FORMULA, frame, expect=unmet).passed
    warned = regreport.check(FORMULA, frame, warn=unmet)
    assert warned.passed and warned.outcomes[0].changes[0].status == "warn"


@pytest.mark.parametrize(("file", "prefix"), [("regreport.toml", ""), ("pyproject.toml", "tool.regreport.")])
def test_a_bare_check_reads_the_config(gated, monkeypatch, file, prefix):
    config = CONFIG.format(prefix)
    Path(file).write_text(config)
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert "PASS  main" in gated("check").stdout
    Path("..", file).write_text(config + "expect = { min_rows = 1000 }")
    assert "at least 1000" in gated("check", status=1).stdout
    for line, message in {
        'robsut = "HC1"': "Did you mean `robust`",
        "expect = { min_r_sqared = 0.5 }": "Did you mean `min_r_squared`",
        'expect = { signs = { aa = "positive" } }': (
            "model `main`: An expectation names `aa`, which is not a coefficient. Did you"
        ),
        'warn = { verdicts = { a = "maters" } }': "`verdicts` cannot be",
        'mode = "drfit"': "`exact` or `drift`",
        "expect = [": "Cannot read",
    }.items():
        Path("..", file).write_text(config + line)
        assert message in gated("check", status=2).stderr


def test_the_pytest_assertion_shows_the_table(tmp_path, frame):
    assert_model(FORMULA, frame, baseline=tmp_path / "base.json", update=True)
    assert_model(FORMULA, frame, baseline=tmp_path / "base.json")
    with pytest.raises(AssertionError, match=r"fail +n +300 +299"):
        assert_model(FORMULA, frame[1:], baseline=tmp_path / "base.json")


def test_a_penalised_model_is_checked_at_a_fixed_strength(tmp_path, frame):
    settings = {"baseline": tmp_path / "base.json", "penalty": "lasso"}
    regreport.check(FORMULA, frame, update=True, strength=0.1, **settings)
    assert regreport.check(FORMULA, frame[::-1], strength=0.1, **settings).passed
    assert not regreport.check(FORMULA, frame, strength=0.11, **settings).passed


def test_drift_names_the_term_that_a_dot_lost(tmp_path, frame):
    data, settings = frame[["y", "a", "h"]], {"baseline": tmp_path / "base.json", "mode": "drift"}
    regreport.check("y ~ .", data, update=True, **settings)
    (finding,) = regreport.check("y ~ .", data.assign(h="no"), **settings).outcomes[0].changes
    assert (finding.what, finding.baseline, finding.current) == ("terms", "has h", "no others")


def test_the_level_that_moved_is_named_though_it_is_the_reference(tmp_path, frame):
    settings = {"baseline": tmp_path / "base.json", "mode": "drift"}
    regreport.check("y ~ a + g", frame, update=True, **settings)
    result = regreport.check("y ~ a + g", frame.assign(y=frame.y + 4 * (frame.g == "low")), **settings)
    (low,) = (f for f in result.outcomes[0].changes if f.what == "g: low against the rest")
    assert float(low.current) - float(low.baseline.replace("−", "-")) == pytest.approx(4, abs=2e-3)
