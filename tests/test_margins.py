"""Effects, means and pairs, against emmeans, SciPy and their definitions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import studentized_range

import regreport
from regreport.distributions import tukey_critical, tukey_p_value

R = json.loads((Path(__file__).parent / "reference/margins.json").read_text())
EFFECT = ["effect", "effect_low", "effect_high"]


@pytest.fixture(scope="module")
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv").dropna()


@pytest.mark.parametrize("case", R["levels"], ids=lambda case: f"{case['formula']}, {case['robust']}")
def test_means_and_pairs_agree_with_emmeans(penguins, case):
    model = regreport.fit(case["formula"], penguins, robust=case["robust"])
    means, pairs = model.means(case["g"], case.get("by")), model.pairs(case["g"], case.get("by"))
    expected = pd.DataFrame(case["means"])
    assert list(zip(means.index, means.level)) == list(zip(expected.within, expected.level))
    columns = ["mean", "ci_low", "ci_high"]
    assert_allclose(means[columns], expected[columns].astype(float), rtol=1e-9)
    expected = pd.DataFrame(case["pairs"])
    assert list(pairs.level + " - " + pairs.versus) == list(expected.contrast)
    columns = ["difference", "ci_low", "ci_high"]
    ours = pairs[columns].to_numpy()
    ours = np.log1p(ours / 100) if case["formula"].startswith("log") else ours
    assert_allclose(ours, expected[columns].astype(float), rtol=1e-7, atol=1e-7 * np.nanmax(np.abs(ours)))
    assert_allclose(pairs.adjusted_p_value, expected.adjusted_p_value.astype(float), atol=1e-7)


def test_slopes_agree_with_emtrends(penguins):
    model = regreport.fit("body_mass_g ~ flipper_length_mm * species + sex", penguins, robust="HC1")
    found = model.effects("flipper_length_mm", by="species")
    assert_allclose(found[[*EFFECT, "robust_p_value"]], R["slopes"], rtol=1e-7)


@pytest.mark.parametrize("means, df", [(3, 1.0), (3, 2.7), (6, 12.5), (50, 4.0), (50, 900.0), (200, 30.0)])
def test_tukey_agrees_with_scipy(means, df):
    t = np.array([0.3, 2.5, 4.5, *tukey_critical(0.95, means, np.array([df]))])
    expected = studentized_range.sf(t * 2**0.5, means, df)
    assert_allclose(tukey_p_value(t, means, np.full(4, df)), expected, atol=1e-8)
    assert expected[-1] == pytest.approx(0.05, abs=1e-8)


@given(st.integers(2, 40), st.floats(0, 8), st.floats(0.5, 0.9999))
def test_an_interval_and_its_test_agree(means, log_df, level):
    df = np.array([10**log_df])
    assert tukey_p_value(tukey_critical(level, means, df), means, df) == pytest.approx(1 - level, rel=1e-6)


@pytest.mark.parametrize("formula", ["y ~ a * h + log(b) + g", "log(y + 30) ~ poly(a, 2) + b * g + h"])
def test_effects_are_those_of_the_predictors(frame, formula):
    model = regreport.fit(formula, frame, cluster="firm")
    found, expected = pd.concat(map(model.effects, model.predictors.index)), model.predictors
    assert_allclose(found[EFFECT], expected[EFFECT], rtol=1e-9)
    assert list(found.effect_unit) == list(expected.effect_unit)


def test_means_average_the_predictions_with_a_flag_or_an_amount_as_by(frame, tmp_path):
    frame["flag"] = (frame.h == "yes") * 1
    formula = "y ~ flag * a * g + log(b) * flag"
    model = regreport.fit(formula, frame, weights="w")
    for g, by in [("flag", "a"), ("g", "flag"), ("flag", "g")]:
        for within, row in model.means(g, by).iterrows():
            held = {
                name: text if name == "g" else float(text) for name, text in ((g, row.level), (by, within))
            }
            assert row["mean"] == pytest.approx(model.predict(frame.assign(**held)).iloc[:, 0].mean())
    frame.to_csv(tmp_path / "rows.csv", index=False)
    streamed = regreport.fit(formula, tmp_path / "rows.csv", weights="w", memory=0.001)
    pd.testing.assert_frame_equal(streamed.pairs("g", "flag"), model.pairs("g", "flag"), rtol=1e-7)


def test_a_season_can_be_held(frame):
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame))
    model = regreport.fit("y ~ g * month(day)", frame)
    (season,) = set(model.predictors.index) - {"g"}
    cells = frame.groupby([frame.day.dt.month, "g"]).y.mean()
    assert_allclose(model.means("g", season)["mean"], cells)
    assert_allclose(model.means(season, "g")["mean"], cells.swaplevel().sort_index())


def test_an_empty_cell_is_missing(frame):
    model = regreport.fit("y ~ g * h", frame[(frame.g != "low") | (frame.h != "no")])
    assert model.means("g")["mean"].isna().tolist() == [True, False, False]
    assert model.effects("h", "g").effect.isna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    "ask, message",
    [
        (lambda model: model.means("a"), "is an amount"),
        (lambda model: model.effects("gg"), "Did you mean `g`"),
        (lambda model: model.effects("a", by="h"), "cross the two"),
        (lambda model: model.pairs("g by g"), "by itself"),
        (lambda model: model.pairs(["g"]), "one predictor at a time"),
    ],
)
def test_bad_questions_are_refused(frame, ask, message):
    with pytest.raises(regreport.RegreportError, match=message):
        ask(regreport.fit("y ~ a + g", frame))


def test_the_command_line_and_the_report(run, frame):
    frame["y"] += frame.a * (frame.h == "yes")
    frame.to_csv("rows.csv", index=False)
    model = regreport.fit("y ~ a * h + g", frame)
    flags = ["--effects", "a by h", "--means", "g", "--pairs", "h by g", "--json"]
    for command in ("fit", "report"):
        found = json.loads(run(command, "rows.csv", model.formula, *flags).stdout)
        assert_allclose(
            [row["effect"] for row in found["effects"][0]["rows"]], model.effects("a", "h").effect
        )
        assert (found["pairs"][0]["by"], len(found["means"][0]["rows"])) == ("g", 3)
    assert "Pairs of h, by g" in Path("report.html").read_text("utf-8")
    unasked = model.report()
    assert all(title in unasked for title in ("Effect of a, by h", "Means of each g", "Pairs of g"))
