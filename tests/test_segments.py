"""Segments, against separate fits and against one model that crosses them with every term."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import regreport
from regreport.engine.stream import Stream

EFFECT = ["effect", "effect_low", "effect_high"]


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"cluster": "firm"}, {"memory": 0.001}, {"lags": 3}]
)
def test_each_segment_is_its_own_fit(frame, tmp_path, options):
    frame.loc[::17, "a"] = frame.loc[::29, "k"] = np.nan
    frame = frame[(frame.k != 2) | (frame.g != "low")]  # the reference level
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    found = regreport.segments("y ~ a + g + h", path, by="K", **options)
    assert found.to_dict()["unassigned"] == frame.k.isna().sum()
    assert "2 has no rows where g is low" in repr(found)
    for k in "12":
        ours, alone = found.models[k], regreport.fit("y ~ a + g + h", path, where=f"k == {k}", **options)
        assert vars(ours.stats) == pytest.approx(vars(alone.stats))
        pd.testing.assert_frame_equal(ours.coefficients, alone.coefficients, rtol=1e-8)
        pd.testing.assert_frame_equal(ours.predictors, alone.predictors, rtol=1e-7)
        shown = found.effects.query("segment == @k").loc[["a", "h"], EFFECT]
        assert_allclose(shown, alone.predictors.loc[["a", "h"], EFFECT], rtol=1e-8)


@pytest.mark.parametrize("cluster", [None, "firm"])
def test_two_segments_are_tested_as_an_interaction_is(frame, cluster):
    found = regreport.segments(
        "y ~ a + b", frame, by="h", robust="CR0" if cluster else "HC0", cluster=cluster
    )
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame.firm, "use_correction": False}}
    crossed = smf.ols("y ~ (a + b) * h", frame).fit(**errors if cluster else {"cov_type": "HC0"})
    for name in "ab":
        expected = 2 * stats.t.sf(abs(crossed.tvalues[f"{name}:h[T.yes]"]), 14 if cluster else 294)
        assert found.differences.robust_p_value[name] == pytest.approx(
            expected, rel=1e-9 if cluster else 0.01
        )


def test_the_effect_that_differs_is_named(make_frame):
    frame = make_frame(1200)
    frame["y"] += frame.a * (frame.g == "mid")
    found = regreport.segments("y ~ a + b + h", frame, by="g")
    assert found.differences.query("differs").stands_out.to_dict() == {"a": "mid"}
    assert found.answer[0].startswith("The effect of `a` depends on `g`")


def test_two_named_segments_keep_their_names_and_a_perfect_fit_is_not_tested(frame):
    frame["s"] = frame.h.map({"no": "east", "yes": "west"})
    frame["exact"] = frame.a * (1 + (frame.s == "west"))
    said = regreport.segments("I(y + exact) ~ a + b", frame, by="s").answer[0]
    assert "`s` is `east`" in said and "`s` is `west`" in said
    found = regreport.segments("exact ~ a", frame, by="s")
    assert_allclose(found.effects.effect, [1, 2])
    assert "cannot be compared" in found.answer[0]


def test_curves_share_their_knots_and_can_differ_in_shape_alone(make_frame):
    frame = make_frame(1200)
    frame["y"] += (frame.a - 10) ** 2 * (frame.h == "yes") / 2
    found = regreport.segments("y ~ poly(a, 2) + center(b)", frame, by="h")
    assert "shape of the curve along `a`" in found.answer[0]
    model = found.models["no"]
    pooled = smf.ols("y ~ a + I(a**2) + b", frame[frame.h == "no"]).fit()
    at_centre = pooled.predict(frame.assign(b=frame.b.mean())).mean()
    assert model.coefficients.estimate["Intercept"] == pytest.approx(at_centre)


def test_another_mix_of_rows_is_no_difference(make_frame):
    frame = make_frame(2000)
    frame["c"] += 3 * (frame.h == "yes")
    frame["y"] += frame.a * frame.c
    found = regreport.segments("y ~ a * c + b + g", frame, by="h")
    own = [model.predictors.effect["a"] for model in found.models.values()]
    assert own[1] - own[0] > 2 and not found.differences.differs["a"]


def test_a_small_segment_is_named_and_a_bare_response_is_built_once(frame):
    frame["y"] += (frame.a - 10) ** 2
    frame.loc[:1, "g"] = "<tiny>"
    found = regreport.segments("y", frame[["y", "a", "b", "g"]], by="g")
    assert list(found.skipped) == ["<tiny>"] and "2 complete rows" in found.skipped["<tiny>"]
    (formula,) = {model.formula for model in found.models.values()}
    assert "(a" in formula
    html = found.report()
    assert "&lt;tiny&gt;" in html and "<tiny>" not in html


def test_more_segments_do_not_pass_over_more_rows(make_frame, monkeypatch):
    frame, fold, seen = make_frame(6000), Stream.fold, []
    monkeypatch.setattr(
        Stream, "fold", lambda self, of: fold(self, lambda c: (seen.append(len(c)), of(c))[1])
    )

    def rows_passed(by):
        seen.clear()
        regreport.segments("y ~ a + b", frame, by=by, robust="HC1")
        return sum(seen)

    assert rows_passed("firm") < 1.5 * rows_passed("h")


@pytest.mark.parametrize(
    "formula, options, message",
    [
        ("y ~ b", {"by": "a"}, "too many segments"),
        ("y ~ b + g", {"by": "g"}, "cannot be in the formula"),
        ("y ~ b", {"by": "gg"}, "Did you mean `g`"),
        ("y ~ b", {"by": "g", "where": "g == 'top'"}, "one value"),
        ("y ~ b", {"by": "g", "cluster": "g"}, "No segment"),
        ("y ~ b", {"by": "g", "penalty": "ridge"}, "penalised"),
        ("y ~ 1", {"by": "g"}, "no predictor"),
    ],
)
def test_refusals(make_frame, formula, options, message):
    with pytest.raises(regreport.RegreportError, match=message):
        regreport.segments(formula, make_frame(600), **options)


def test_the_command_line(run, frame):
    frame.to_csv("rows.csv", index=False)
    found = json.loads(run("report", "rows.csv", "y ~ a + b", "--by", "g", "--json").stdout)
    assert [segment["n"] for segment in found["segments"]] == frame.groupby("g").size().tolist()
    assert found["crosscheck"]["passed"] and "Effects side by side" in Path("report.html").read_text("utf-8")
    assert "Stands out" in run("fit", "rows.csv", "y ~ a + b", "--by", "g").stdout
