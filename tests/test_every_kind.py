"""Each kind of model through each thing that can be done with one."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from oddities import exercise
from scipy.special import expit

import regreport
from regreport.analysis.descriptives import describe
from regreport.formula import limits

KINDS = {
    "logistic": ("yes ~ x + z + g", {}),
    "poisson": ("count ~ x + z + g", {"family": "poisson"}),
    "absorbed": ("y ~ x + z + g | firm", {}),
    "imputed": ("y ~ x + holed + g", {"missing": "impute"}),
    "dropped": ("y ~ x + holed + g", {}),
    "logistic, imputed": ("yes ~ x + holed + g", {"missing": "impute"}),
    "poisson, imputed": ("count ~ x + holed + g", {"missing": "impute", "family": "poisson"}),
}


def draw(seed, slope=0.8, n=900):
    rng = np.random.default_rng(seed)
    x, z, g, firm = rng.normal(size=n), rng.normal(size=n), rng.integers(3, size=n), rng.integers(40, size=n)
    linear = slope * x + 0.5 * z + 0.4 * g
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "holed": np.where(rng.random(n) < 0.25, np.nan, z),
            "g": np.array(list("abc"))[g],
            "firm": firm,
            "y": linear + np.sin(firm) + rng.normal(size=n),
            "yes": np.where(rng.random(n) < expit(linear), "yes", "no"),
            "count": rng.poisson(np.exp(linear / 2)),
        }
    )


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def kind(request):
    return request.param


def test_it_is_reported_saved_and_pickled(kind, tmp_path):
    formula, options = kind
    data = draw(0)
    model = regreport.fit(formula, data, **options)
    assert model.predictors.verdict["x"] == "matters" and model.crosscheck().passed
    assert "Pairs of g" in model.report(means="g", pairs="g", effects="x")
    model.report(tmp_path / "results.xlsx")
    model.save(tmp_path / "model.json")
    for copy in (regreport.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.predict(data[:50]), model.predict(data[:50]))
        assert copy.answer == model.answer
    assert ("firm effects" in str(regreport.table([model]))) == ("firm" in formula)


def test_a_mean_is_the_average_prediction(kind):
    formula, options = kind
    data = draw(1)
    model = regreport.fit(formula, data, **options)
    expected = [model.predict(data.assign(g=level, holed=data.z)).prediction.mean() for level in "abc"]
    assert list(model.means("g")["mean"]) == pytest.approx(expected, abs=0.06 if "holed" in formula else 1e-8)
    gap = expected[1] - expected[0]
    gap = {"yes": 100 * gap, "count": 100 * gap / expected[0]}.get(formula.split()[0], gap)
    assert model.pairs("g").difference.iloc[0] == pytest.approx(gap, rel=0.03 if "holed" in formula else 1e-8)


def test_the_gate_passes_new_rows_and_stops_a_changed_effect(kind, tmp_path):
    formula, options = kind
    options = options | {"baseline": tmp_path / "baseline.json"}
    regreport.check(formula, draw(2), update=True, **options)
    assert regreport.check(formula, draw(2), mode="exact", **options)
    assert regreport.check(formula, draw(3), mode="drift", **options)
    (outcome,) = regreport.check(formula, draw(3, slope=0), mode="drift", **options).outcomes
    assert any(finding.status == "fail" and finding.what.startswith("x:") for finding in outcome.findings)


def test_segments_of_a_yes_no_response_differ_in_points():
    data = pd.concat([draw(4).assign(part="a"), draw(5, slope=-0.2).assign(part="b")], ignore_index=True)
    found = regreport.segments("yes ~ x + g", data, by="part")
    assert found.differences.differs.to_dict() == {"x": True, "g": False}
    theirs = smf.logit("I(1 * (yes == 'yes')) ~ x + g", data[data.part == "a"]).fit(disp=0)
    gap = (theirs.predict(data.assign(g="b")) - theirs.predict(data.assign(g="a"))).mean()
    assert found.effects.loc["g"].effect.iloc[0] == pytest.approx(100 * gap, rel=1e-6)
    assert "points" in found.report()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda data: regreport.fit("y ~ holed | firm", data, missing="impute"),
            "Absorbed effects need complete",
        ),
        (lambda data: regreport.fit("count ~ x | firm", data, family="poisson"), "need least squares"),
        (
            lambda data: regreport.segments("y ~ holed", data, by="g", missing="impute"),
            "Segments need complete",
        ),
        (lambda data: regreport.segments("y ~ x | firm", data, by="g"), "Segments cannot absorb"),
    ],
)
def test_what_does_not_combine_is_refused_by_name(call, message):
    with pytest.raises(regreport.RegreportError, match=message):
        call(draw(6))


def test_odd_tables_are_fitted_through_and_through_or_refused(tmp_path):
    assert sum(exercise(seed, tmp_path) for seed in range(16)) >= 8
    # Separation that overshoots or hides in rounding, tied knots, and rows too remote for statsmodels.
    assert all(exercise(seed, tmp_path) for seed in (62, 99, 190, 359, 1146, 1390, 1521, 1763, 1941))
    assert all(exercise(seed, tmp_path) for seed in (4936, 7401))  # separated yes/no responses with gaps
    assert exercise(324, tmp_path)  # the response's third value is in a row with a gap
    assert not exercise(7845, tmp_path)  # a constant response, with no intercept


def test_a_row_with_a_column_to_itself_leaves_the_others_testable():
    data = draw(7).assign(near=lambda d: d.x + 0.001 * d.z)
    data.loc[1:, "near"] = data.x[1:]
    found = regreport.fit("y ~ z + I(x + near) + I(x - near)", data).coefficients
    assert found.robust_p_value["z"] < 1e-6 and np.isnan(found.robust_p_value.iloc[-1])


def test_a_spline_of_an_imputed_column_passes_the_cross_check():
    assert regreport.fit("y ~ x + ns(holed, df=4)", draw(9), missing="impute").crosscheck().passed


def test_the_table_of_variables_leaves_out_imputed_amounts():
    data = draw(9)
    found = describe(regreport.fit("y ~ holed", data, missing="impute").problem)[-1]
    assert (found.mean, found.high) == pytest.approx((data.holed.mean(), data.holed.max()))


def test_a_report_too_wide_to_finish_names_the_way_on(monkeypatch):
    monkeypatch.setattr(limits, "REPORTED_COLUMNS", 30)
    with pytest.raises(regreport.RegreportError, match=r"over the limit of 30\. Absorb"):
        regreport.fit("y ~ x + C(firm)", draw(8)).report()
