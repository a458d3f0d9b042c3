import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regreport
from regreport import RegreportError
from regreport.formula import calendar
from regreport.spelling.dates import to_days


def estimates(formula, data, **options):
    return regreport.fit(formula, data, **options).coefficients.estimate


@pytest.fixture
def dated(rng):
    d = pd.Series(pd.date_range("2019-01-01", periods=600, freq="41h"))
    y = 0.01 * np.arange(600) + 5 * (d.dt.month == 7) + rng.normal(size=600)
    parts = {"year": d.dt.year, "month": d.dt.month, "wd": d.dt.day_of_week + 1, "hr": d.dt.hour}
    return pd.DataFrame({"d": d, "x": rng.normal(size=600), "y": y, **parts})


@pytest.fixture
def panel(rng):
    index = pd.MultiIndex.from_product([list("abcdef"), range(2000, 2020)], names=["firm", "year"])
    whole = pd.DataFrame(rng.uniform(1, 9, (120, 2)), index, ["x", "y"])
    whole.iloc[[7, 33, 34]] = np.nan

    def back(values, periods=1):
        return values.groupby("firm").shift(periods)

    change = whole.x - back(whole.x)
    whole = whole.assign(
        x1=back(whole.x), x2=back(whole.x, 2), next=back(whole.x, -1), y1=back(whole.y), dx=change,
        dx1=back(change), ddx=change - back(change), growth=np.log(whole.y / back(whole.y)),
    )  # fmt: skip
    return whole.dropna(subset="x").reset_index().sample(frac=1, random_state=0)


@given(st.lists(st.integers(-(2**31), 2**32), min_size=1, max_size=20), st.sampled_from([1, 3600]))
def test_date_parts_equal_pandas(seconds, step):
    moments = pd.to_datetime(np.array(seconds) // step * step, unit="s")
    for name in calendar.PARTS:
        expected = getattr(moments, name.replace("weekday", "day_of_week")) + (name == "weekday")
        assert calendar.part(name, to_days(moments.to_numpy())).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("formula", "same_as"),
    [
        ("y ~ d + month(d)", "y ~ d + C(month)"),
        ("y ~ weekday(d) * x + hour(d)", "y ~ C(wd) * x + C(hr)"),
        ("y ~ year(d) + sin(2 * pi * month(d) / 12)", "y ~ year + sin(2 * pi * month / 12)"),
        ("y ~ C(year(d)) + month + I(weekday(d) %in% c('Sat', 'Sun'))", "y ~ C(year) + month + I(wd > 5)"),
    ],
)
def test_date_parts_in_a_model(dated, formula, same_as, tmp_path):
    model = regreport.fit(formula, dated)
    assert_allclose(model.coefficients.estimate, estimates(same_as, dated), rtol=1e-9)
    assert model.crosscheck().passed
    assert "<svg" in model.report()
    model.save(tmp_path / "model.json")
    predicted = regreport.load(tmp_path / "model.json").predict(dated[:9].astype({"d": str})).prediction
    assert_allclose(predicted, model.observations.fitted[:9])


def test_seasons_have_names_and_stay_out_of_the_trend(dated):
    model = regreport.fit("y ~ d + month(d) + weekday(d)", dated)
    names = model.coefficients.index
    assert [names[2], names[12], names[-1]] == ["month(d)[T.Feb]", "month(d)[T.Dec]", "weekday(d)[T.Sun]"]
    effect = next(p.effect for p in model.analysis.ranking.predictors if p.name == "d")
    assert effect.change / effect.distance == pytest.approx(model.coefficients.estimate["d"])


def test_dates_are_refused_clearly(dated):
    with pytest.raises(RegreportError, match=r"`month\(x\)` has no finite value.*needs dates"):
        regreport.fit("y ~ month(x)", dated)
    with pytest.raises(RegreportError, match=r"`month\(d\)` has a level that the model has never seen"):
        regreport.fit("y ~ month(d)", dated[:40]).predict(dated)


@pytest.mark.parametrize(
    ("formula", "same_as"),
    [
        ("y ~ lag(y) + x + lag(x, 2) + lag(x, -1)", "y ~ y1 + x + x2 + next"),
        ("diff(log(y)) ~ diff(x) + lag(diff(x))", "growth ~ dx + dx1"),
        ("y ~ diff(x, differences=2) + poly(`lag(x)`, 2)", "y ~ ddx + poly(x1, 2)"),
    ],
)
def test_lags_follow_time_within_units_and_stop_at_gaps(panel, formula, same_as):
    model = regreport.fit(formula, panel, time="year", cluster="firm")
    assert_allclose(model.coefficients, regreport.fit(same_as, panel, cluster="firm").coefficients, rtol=1e-9)
    assert model.crosscheck().passed
    assert "<svg" in model.report()


@pytest.mark.parametrize("frequency", ["D", "h", "W", "28D", "MS", "ME", "QE", "YS"])
def test_lags_find_the_date_and_its_period(frequency, rng):
    data = pd.DataFrame(
        {"d": pd.date_range("1990-01-01", periods=40, freq=frequency), "y": rng.normal(size=40)}
    )
    data["before"] = data.y.shift().mask(data.index == 11)
    assert_allclose(estimates("y ~ lag(y)", data.drop(10)), estimates("y ~ before", data.drop(10)))


def test_lags_stream_reach_past_where_and_can_be_given_to_predict(panel, tmp_path, small_blocks):
    small_blocks(16)
    panel.to_parquet(path := tmp_path / "panel.parquet")
    model = regreport.fit("y ~ lag(x)", path, time="year", cluster="firm", where="year > 2005", memory=1e-6)
    expected = regreport.fit("y ~ x1", panel[panel.year > 2005])
    assert_allclose(model.coefficients.estimate, expected.coefficients.estimate)
    model.save(tmp_path / "model.json")
    predicted = regreport.load(tmp_path / "model.json").predict({"lag(x)": 3.0}).prediction
    assert_allclose(predicted, expected.predict({"x1": 3.0}).prediction)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ lag(x)", {}, "--time"),
        ("y ~ lag(x)", {"time": "year"}, "have the same `year`.*--cluster"),
        ("y ~ lag(x, 1:2)", {}, "a term for each lag"),
        ("y ~ lag(scale(x))", {}, "Put `lag` inside it"),
        ("y ~ lag(log(x - 5))", {"time": "year", "cluster": "firm"}, "infinite value in row"),
        ("y ~ lag(firm)", {"time": "year", "cluster": "firm"}, "needs numbers"),
    ],
)
def test_lags_are_refused_clearly(panel, formula, options, message):
    with pytest.raises(RegreportError, match=message):
        regreport.fit(formula, panel, **options)


def test_a_change_that_equals_a_missing_code_is_kept(rng):
    data = {"t": range(30), "x": np.r_[-1, rng.integers(0, 3, 29)], "y": rng.normal(size=30)}
    assert regreport.fit("y ~ diff(x)", data, time="t", na=-1).stats.n == 28


def test_predict_takes_lags_from_the_new_rows(panel, tmp_path):
    regreport.fit("y ~ lag(x) + lag(diff(x))", panel, time="year", cluster="firm").save(tmp_path / "m.json")
    model, expected = regreport.load(tmp_path / "m.json"), regreport.fit("y ~ x1 + dx1", panel)
    assert_allclose(model.predict(panel).prediction, expected.predict(panel).prediction)
    model.write_predictions(panel, tmp_path / "out.csv")
    assert_allclose(pd.read_csv(tmp_path / "out.csv").prediction, expected.predict(panel).prediction)
    assert model.predict(panel[panel.year % 2 == 0]).prediction.isna().all()
    with pytest.raises(RegreportError, match="no column `firm`"):
        model.predict(panel[["year", "x"]])
