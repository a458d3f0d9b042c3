"""Predicting, saving and comparing."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import regreport
from regreport import RegreportError

RICH = (
    "log(y) ~ center(a) * g + bs(b, df=5) + poly(c, 2) + C(k, contr.sum) + cr(w, df=3, constraints='center')"
)


def test_intervals_equal_statsmodels(frame, make_frame):
    new, model = make_frame(20, seed=1), regreport.fit("y ~ a * g + b", frame)
    theirs = smf.ols("y ~ a * g + b", frame).fit()
    expected = theirs.get_prediction(new).summary_frame().drop(columns="mean_se")
    assert_allclose(model.predict(new, interval="classical").iloc[:, :5], expected, rtol=1e-9)
    robust = model.predict(new)
    multiples = (robust.ci_high - robust.prediction) / theirs.get_robustcov_results("HC3").get_prediction(
        new
    ).se_mean
    assert multiples.between(1.96, 2.2).all()


def test_one_row_replays_the_training_recipe(frame):
    model = regreport.fit(RICH, frame)
    assert model.predict(frame.iloc[[17]]).prediction[17] == pytest.approx(model.observations.fitted[17])
    assert model.predict(frame.iloc[17].to_dict()).prediction[0] == pytest.approx(
        model.observations.fitted[17]
    )


def test_order_index_and_missing_values_are_kept(frame, small_blocks):
    model = regreport.fit("y ~ a + g", frame)
    new = frame[::-1].set_index(frame.h + "!").drop(columns="y")
    new.iloc[3, 0], new.iloc[8, 3] = np.nan, None
    small_blocks(7)
    found = model.predict(new)
    assert found.index.equals(new.index)
    assert np.flatnonzero(found.prediction.isna()).tolist() == [3, 8]
    assert_allclose(found.prediction[9:], model.observations.fitted[::-1][9:])
    assert model.predict(frame[:0]).columns.equals(found.columns)


def test_bad_new_rows_are_named_and_leave_the_model_whole(frame):
    model = regreport.fit("y ~ a + g + C(k)", frame)
    before = model.predict(frame)
    for new, message in [
        (frame.replace({"top": "tops"}), "`g` has `tops` in row .* never seen. Did you mean `top`"),
        (frame.assign(g=1), "`g` has `1`"),
        (frame.assign(k=9), "`k` has `9`"),
        (frame.assign(a=np.inf), "infinite"),
        (frame.drop(columns="a"), "`a` is not in the data"),
    ]:
        with pytest.raises(RegreportError, match=message):
            model.predict(new)
    assert_frame_equal(model.predict(frame), before)


def test_extrapolation_is_flagged_by_leverage(frame):
    frame["twin"] = frame.a + 0.1 * frame.c
    model = regreport.fit("y ~ a + twin", frame)
    assert not model.predict(frame).extrapolated.any()
    assert model.predict({"a": [10, 8], "twin": [10.3, 12]}).extrapolated.tolist() == [False, True]
    redundant = regreport.fit("y ~ a + b + t", frame.assign(t=frame.a + frame.b))
    assert redundant.predict({"a": [10, 10], "b": [1, 1], "t": [11, 12]}).extrapolated.tolist() == [
        False,
        True,
    ]


def test_a_logged_response_is_unbiased_on_its_own_scale(rng):
    x = rng.uniform(0, 1, 20_000)
    model = regreport.fit(
        "log(y) ~ x", pd.DataFrame({"x": x, "y": np.exp(1 + x + (0.4 + 0.6 * x) * rng.normal(size=len(x)))})
    )
    grid = np.array([0.15, 0.5, 0.85])
    found = model.predict({"x": grid})
    assert_allclose(found.original_mean, np.exp(1 + grid + (0.4 + 0.6 * grid) ** 2 / 2), rtol=0.05)
    assert found.original_mean[2] > 1.4 * np.exp(found.prediction[2])  # the bias that was removed
    assert_allclose(found.original_low, np.exp(found.prediction_low))


def test_the_error_budget_matches_what_was_planted(rng):
    x = rng.normal(size=5000)
    budget = regreport.fit(
        "y ~ x", pd.DataFrame({"x": x, "y": x + 0.5 * x**2 + rng.normal(size=5000)})
    ).error_budget
    assert_allclose([budget.misfit, budget.remainder], [np.var(0.5 * x**2), 1.0], rtol=0.07)
    crowded = regreport.fit_arrays(rng.normal(size=(1000, 100)), rng.normal(size=1000)).error_budget
    assert crowded.estimation / crowded.remainder == pytest.approx(101 / 899, rel=0.1)


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"cluster": "firm"}, {"penalty": "lasso"}, {"robust": None}]
)
def test_a_loaded_model_predicts_identically_and_keeps_its_tables(tmp_path, frame, options):
    frame["twice"] = 2 * frame.a
    model = regreport.fit(RICH + " + twice", frame, **options)
    model.save(path := tmp_path / "model.json")
    loaded = regreport.load(path)
    assert_frame_equal(loaded.predict(frame), model.predict(frame), check_exact=True)
    for table in (
        "coefficients",
        "predictors",
        *("terms", "checks", "contrasts") * ("penalty" not in options),
    ):
        assert_frame_equal(getattr(loaded, table), getattr(model, table), check_exact=True)
    assert (loaded.stats, loaded.options, repr(loaded)) == (model.stats, model.options, repr(model))
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == path.read_text()


def test_a_model_with_many_dummies_predicts_its_own_fitted_values(tmp_path, frame):
    model = regreport.fit("y ~ a * C(firm)", frame)
    model.save(path := tmp_path / "model.json")
    assert_allclose(regreport.load(path).predict(frame).prediction, model.observations.fitted)


def test_a_saved_model_does_not_grow_with_the_rows(tmp_path, make_frame):
    for n in (300, 30_000):
        regreport.fit("y ~ a + g", make_frame(n)).save(tmp_path / f"{n}.json")
    assert (tmp_path / "30000.json").stat().st_size < 1.2 * (tmp_path / "300.json").stat().st_size


def test_a_saved_model_needs_the_callers_functions_again(tmp_path, frame):
    functions = {"half": lambda x: x / 2}
    model = regreport.fit("y ~ half(a)", frame, functions=functions)
    model.save(path := tmp_path / "model.json")
    assert_frame_equal(regreport.load(path, functions).predict(frame), model.predict(frame))
    with pytest.raises(RegreportError, match="calls `half`"):
        regreport.load(path).predict(frame)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], "damaged.*not valid JSON"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer.*Upgrade"),
        (lambda text: text.replace('"slopes": [', '"slopes": [1, '), "damaged.*checksum"),
        (lambda text: text.replace('"rss"', '"sse"'), "damaged"),
        (lambda text: text.replace('"estimate"', '"guess"'), "damaged"),
        (lambda text: "[1, 2]", "not a saved regreport model"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, frame, damage, message):
    regreport.fit("y ~ a", frame).save(path := tmp_path / "model.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(RegreportError, match=message):
        regreport.load(path)


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "fixtures").glob("*.json")), ids=lambda path: path.name
)
def test_every_format_version_still_opens(examples, path):
    """The fixtures are never regenerated. Each must predict as a fresh fit of its formula does."""
    loaded, data = regreport.load(path), examples / "crops.csv"
    fresh = regreport.fit(loaded.formula, data, **loaded.options.portable())
    assert_allclose(loaded.predict(data).prediction, fresh.predict(data).prediction, rtol=1e-8)
    stored = json.loads(path.read_text())
    for name in stored.keys() & {"coefficients", "predictors", "terms", "contrasts", "checks", "together"}:
        table = getattr(loaded, name).reset_index()
        assert len(table) == len(stored[name])
        for row, was in zip(table.to_dict("records"), stored[name]):
            assert all(row[key] == value for key, value in was.items() if value is not None)


def test_comparison_uses_the_same_rows_and_finds_nesting(frame):
    frame.loc[:19, "b"] = np.nan
    formulas = ["y ~ a + I(a ** 2)", "y ~ poly(a, 3) + b", "y ~ g"]
    comparison = regreport.compare(formulas, frame)
    small, large = (
        smf.ols(f, frame[20:]).fit() for f in ("y ~ a + I(a ** 2)", "y ~ a + I(a ** 2) + I(a ** 3) + b")
    )
    table, theirs = comparison.table, sm.stats.anova_lm(small, large).iloc[1]
    assert table.n.tolist() == [280] * 3
    assert table.against.isna().tolist() == [True, False, True]
    assert_allclose(
        table.loc[2, ["df", "f", "p_value", "aic", "bic"]].tolist(),
        [2, theirs.F, theirs["Pr(>F)"], large.aic, large.bic],
    )
    assert table.loo_rmse[1] == pytest.approx(np.sqrt(small.get_influence().ess_press / 280))
    assert "poly(a, 3) + b" in comparison.report()
    with pytest.raises(RegreportError, match="different rows"):
        regreport.compare(*(regreport.fit(formula, frame) for formula in formulas))
    with pytest.raises(RegreportError, match="different responses"):
        regreport.compare("y ~ a", "log(y) ~ a", data=frame)


def test_best_subsets_equal_brute_force_and_respect_hierarchy(frame):
    frame["y"] += 3 * (frame.c - 3) * (frame.h == "yes")
    terms = ["a", "b", "c", "g", "h", "c:h"]
    table = regreport.fit("y ~ " + " + ".join(terms), frame).simplify()
    for size in range(1, 7):
        allowed = [s for s in combinations(terms, size) if "c:h" not in s or {"c", "h"} <= set(s)]
        fits = {
            "y ~ " + " + ".join(s): smf.ols("y ~ " + " + ".join(s), frame).fit().rsquared for s in allowed
        }
        assert table.formula[size] == max(fits, key=fits.get)
        assert table.r_squared[size] == pytest.approx(max(fits.values()))
    assert not any("p_value" in column for column in table)


@pytest.mark.parametrize(("columns", "search"), [(14, "exhaustive"), (30, "forward")])
def test_the_search_is_repeated_inside_cross_validation(rng, columns, search):
    """Searching noise finds a better fit, but not a better held-out error."""
    tables = [
        regreport.fit_arrays(rng.normal(size=(60, columns)), rng.normal(size=60)).simplify() for _ in range(6)
    ]
    assert tables[0].search[0] == search
    assert np.mean([table.r_squared[4] for table in tables]) > 0.1
    assert np.mean([table.cv_rmse[4] / table.cv_rmse[0] for table in tables]) > 1


def test_rare_levels_do_not_upset_the_search(frame, rng):
    frame["rare"] = [f"r{level % 30}" for level in rng.zipf(1.7, 300)]
    table = regreport.fit("y ~ a + b + g + rare", frame).simplify()
    assert table.formula[table.chosen].item() == "y ~ a + b + g"
    assert table.cv_rmse.max() == table.cv_rmse[0] == pytest.approx(frame.y.std(), rel=0.01)


def test_a_new_row_is_known_no_better_than_its_mean(frame):
    frame.loc[frame.c.nlargest(6).index, "y"] += [25, -25] * 3
    found = regreport.fit("y ~ a + poly(c, 3)", frame).predict(frame.assign(c=2 * frame.c))
    assert (found.prediction_low <= found.ci_low).all()
    assert (found.prediction_high >= found.ci_high).all()
    assert (found.prediction_high == found.ci_high).any()


def test_the_way_past_an_unseen_level_works(frame):
    model, rows = regreport.fit("y ~ a + g", frame), frame[:3].assign(g=["low", "new", "top"])
    with pytest.raises(RegreportError, match="--na g=new"):
        model.predict(rows)
    assert model.predict(rows, na="g=new").prediction.isna().tolist() == [False, True, False]
