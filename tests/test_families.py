"""Logistic and Poisson models, against R, statsmodels and their definitions."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from real_tables import real
from reference import glm
from scipy import optimize, special, stats

import regreport
from regreport import RegreportError
from regreport.effects.predictions import average_predictions
from regreport.fitting import reweighting
from regreport.fitting.links import Logit
from regreport.fitting.restriction import deviance_lost
from regreport.fitting.spaces import unique_space

FORMULAS = {"binomial": "yes ~ a + b + g", "poisson": "count ~ a + b + g + offset(log(years))"}
each_family = pytest.mark.parametrize("family", FORMULAS)


def table(n=600, seed=0, slope=0.7):
    rng = np.random.default_rng(seed)
    (a, b), g, years = rng.normal(size=(2, n)), rng.choice(list("pqr"), n), rng.uniform(1, 3, n)
    linear = slope * a + 0.6 * (g == "q") - 0.5
    responses = {
        "yes": 1 * (rng.random(n) < special.expit(linear)),
        "count": rng.poisson(years * np.exp(linear)),
    }
    others = {"years": years, "w": rng.uniform(0.5, 2, n), "shop": rng.integers(40, size=n)}
    return pd.DataFrame({"a": a, "b": b, "g": g, **responses, **others})


@pytest.mark.parametrize("key", glm.MODELS)
def test_against_r(key):
    package, name, formula, family, options = glm.MODELS[key]
    theirs = json.loads((glm.HERE / "glm.json").read_text())[key]
    robust = "CR0" if "cluster" in options else "HC3"
    model = regreport.fit(formula, glm.table(package, name), family=family, robust=robust, **options)
    for column in ("estimate", "std_error", "robust_std_error"):
        assert model.coefficients[column].tolist() == pytest.approx(theirs[column], rel=1e-7)
    assert model.coefficients.p_value.tolist() == pytest.approx(theirs["p_value"], abs=1e-7)
    ours = model.likelihood.deviance, model.likelihood.null_deviance, model.stats.aic
    assert ours == pytest.approx([theirs[name] for name in ("deviance", "null_deviance", "aic")], rel=1e-7)
    for column in ("fitted", "leverage", "cooks_distance"):
        assert model.observations[column][:6].tolist() == pytest.approx(theirs[column], rel=1e-6)
    assert model.crosscheck().passed
    assert model.predictors.shapley_r2.sum() == pytest.approx(model.stats.r_squared)


@each_family
@pytest.mark.parametrize(
    "options",
    [{"weights": "w"}, {"cluster": "shop"}, {"cluster": ["shop", "g"]}, {"time": "shop"}, {"robust": None}],
)
def test_options_pass_the_crosscheck(family, options):
    model = regreport.fit(FORMULAS[family], table(), family=family, **options)
    assert max(model.crosscheck().differences.values()) < 1e-7
    assert model.predictors.effect["a"] > 0


def test_the_crosscheck_can_fail(monkeypatch):
    monkeypatch.setattr(Logit, "variance", lambda _, mean: 1.01 * mean * (1 - mean))
    assert "standard errors" in regreport.fit("yes ~ a", table()).crosscheck().failures


def test_effects_are_average_marginal_effects():
    data = table().assign(flag=lambda d: 1 * (d.g == "q"))
    ours = regreport.fit("yes ~ a + b + flag", data, robust="HC0").predictors.loc[["a", "b", "flag"]]
    theirs = smf.logit("yes ~ a + b + flag", data).fit(disp=0, cov_type="HC0").get_margeff(dummy=True)
    assert ours.effect.tolist() == pytest.approx(100 * theirs.margeff, rel=1e-7)
    errors = (ours.effect_high - ours.effect) / stats.t.ppf(0.975, len(data) - 4)
    assert errors.tolist() == pytest.approx(100 * theirs.margeff_se, rel=1e-6)


@each_family
@pytest.mark.parametrize("terms", ["a + g", "a * g + I(a**2)"])
def test_average_predictions_and_their_gradients(family, terms):
    data, response = table(), FORMULAS[family].split()[0]
    model = regreport.fit(f"{response} ~ {terms} + offset(log(years))", data, family=family)
    fit, grid = model.analysis.fit, np.array([-1.0, 0.5])
    means, gradients = average_predictions(fit, "a", grid)
    assert means == pytest.approx([model.predict(data.assign(a=a)).prediction.mean() for a in grid])
    rows = fit.design.rows.gather()
    x = fit.recipe.matrix(type(rows)(rows.positions, {**rows.columns, "a": np.full(len(rows), 0.5)}))
    numeric = optimize.approx_fprime(
        fit.solution.estimates[:-1], lambda b: fit.family.link.mean(b @ x[:-1] + np.log(data.years)).mean()
    )
    assert gradients[1, :-1] == pytest.approx(numeric, abs=1e-6)


def test_a_rate_is_told_in_percent():
    model = regreport.fit(FORMULAS["poisson"], table(), family="poisson")
    assert model.predictors.effect["a"] == pytest.approx(100 * (model.coefficients.ratio["a"] - 1))
    assert model.predictors.effect_low["a"] == pytest.approx(100 * (model.coefficients.ratio_low["a"] - 1))


@pytest.mark.parametrize(
    ("no", "yes"), [(False, True), ("No", "Yes"), ("not churned", "churned"), ("stayed", "went"), (1, 2)]
)
def test_any_two_values(no, yes):
    data = table()
    model = regreport.fit("y ~ a", data.assign(y=np.where(data.yes, yes, no)))
    assert model.coefficients.estimate.tolist() == pytest.approx(
        smf.logit("yes ~ a", data).fit(disp=0).params
    )
    assert model.likelihood.event.lower() in (str(yes).lower(), "1")


def test_least_squares_stays_where_it_is_asked_for():
    data = table()
    straight = regreport.fit("yes ~ a", data, family="gaussian")
    assert straight.coefficients.estimate.tolist() == pytest.approx(smf.ols("yes ~ a", data).fit().params)
    assert regreport.fit("count ~ a", data).likelihood is None
    assert regreport.fit("yes ~ a + b", data, penalty="ridge").rule.scale.is_linear


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("g ~ a", {}, "takes two values, and it has 3"),
        ("a ~ b", {"family": "poisson"}, "never negative"),
        ("count ~ b", {"family": "binomial"}, "two values, or proportions"),
        ("I(0 * yes) ~ b", {"family": "binomial"}, "constant"),
        ("yes ~ b", {"family": "binomial", "penalty": "lasso"}, "family=binomial"),
        ("count ~ b + offset(years)", {}, "takes no `offset`"),
        ("count ~ b * offset(years)", {"family": "poisson"}, "can only be added"),
        ("count ~ b + offset(g)", {"family": "poisson"}, "`g`"),
        ("count ~ b + offset(log(yes))", {"family": "poisson"}, r"log\(yes\)"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(RegreportError, match=message):
        regreport.fit(formula, table(), **options)


def test_a_failure_to_converge_is_named(monkeypatch):
    monkeypatch.setattr(reweighting, "MOST_STEPS", 1)
    with pytest.raises(RegreportError, match="did not converge"):
        regreport.fit("yes ~ a", table())


@pytest.mark.parametrize("empty", ["p", "r"])
def test_a_level_without_events_gains_half_of_one(empty):
    """In a saturated model, that is all that Firth's correction does."""
    data = table().assign(yes=lambda d: d.yes * (d.g != empty), count=lambda d: d["count"] * (d.g != empty))
    groups, levels = data.groupby("g"), pd.DataFrame({"g": list("pqr")})
    for response, family, trials in (("yes", "binomial", 1), ("count", "poisson", 0)):
        model = regreport.fit(f"{response} ~ g", data, family=family)
        expected = (groups[response].sum() + 0.5) / (groups.size() + trials)
        assert model.predict(levels).prediction.tolist() == pytest.approx(expected, rel=1e-6)
        assert model.predictors.verdict["g"] == "matters"
        assert f"`g` is `{empty}`" in model.checks.advice["separation"]
        assert model.crosscheck().passed


def test_complete_separation_maximises_the_penalised_likelihood():
    data = table(60).assign(yes=lambda d: d.a > 0)
    model, x = regreport.fit("yes ~ a + b", data), sm.add_constant(data[["a", "b"]]).to_numpy()

    def loss(slopes):
        linear = x @ slopes
        information = (x.T * special.expit(linear) * special.expit(-linear)) @ x
        return np.logaddexp(0, linear).sum() - data.yes @ linear - np.linalg.slogdet(information)[1] / 2

    assert model.coefficients.estimate.tolist() == pytest.approx(
        optimize.minimize(loss, [0, 1, 0]).x, abs=1e-2
    )
    assert model.predictors.verdict["a"] == "matters"
    assert model.checks.status["separation"] == "problem"


def test_a_remote_row_is_not_separation():
    data = table()
    data.loc[0, ["a", "yes"]] = 1e4, 1
    model, rest = regreport.fit("yes ~ a", data), smf.logit("yes ~ a", data[1:]).fit(disp=0)
    assert model.coefficients.estimate.tolist() == pytest.approx(rest.params)


def test_a_small_level_without_events_is_no_finding():
    data = table().assign(rare=lambda d: 1 * ((d.yes == 0).cumsum() <= 3) * (d.yes == 0))
    model = regreport.fit("yes ~ a + rare", data)
    assert model.coefficients.robust_p_value["rare"] > 0.1
    assert model.predictors.verdict["rare"] == "unclear"


@each_family
def test_likelihood_ratios(family):
    formula = FORMULAS[family]
    both = regreport.compare(formula.replace(" + g", ""), formula, data=table(150), family=family)
    gain, fit = -both.table.rss.diff()[2], both.models[1].analysis.fit
    assert both.table.p_value[2] == pytest.approx(stats.chi2.sf(gain, 2))
    space = unique_space(fit.solution, fit.recipe.term_columns[2], [])
    assert deviance_lost(fit.solved, space) == pytest.approx(gain, rel=1e-3)


def test_left_out_scores_are_near_those_of_new_rows():
    model, new = regreport.fit(FORMULAS["binomial"], table(4000)), table(20_000, seed=1)
    chance = model.predict(new).prediction
    events, others = chance[new.yes == 1], chance[new.yes == 0]
    auc = stats.mannwhitneyu(events, others).statistic / len(events) / len(others)
    assert model.likelihood.auc == pytest.approx(auc, abs=0.02)
    assert model.likelihood.brier == pytest.approx(np.mean((new.yes - chance) ** 2), abs=0.01)


@pytest.mark.parametrize("shape", [2, 1e6], ids=["overdispersed", "poisson"])
def test_new_counts_fall_in_their_intervals(shape):
    rng, data = np.random.default_rng(0), table(6000)
    data["count"] = rng.poisson(rng.gamma(shape, 20 * np.exp(data.a) / shape))
    model, new = regreport.fit("count ~ a", data[:3000], family="poisson"), data[3000:]
    found = model.predict(new)
    assert 0.93 < new["count"].between(found.prediction_low, found.prediction_high).mean() < 0.985
    assert model.checks.status["overdispersion"] == ("note" if shape == 2 else "ok")


def test_checks_notice_what_is_wrong_and_nothing_else():
    data = table(3000)
    assert set(regreport.fit(FORMULAS["binomial"], data).checks.status) == {"ok"}
    bent = data.assign(yes=np.random.default_rng(1).random(3000) < special.expit(data.a**2 + data.a - 2))
    assert set(regreport.fit("yes ~ a", bent).checks.status[["curvature", "calibration"]]) == {"problem"}
    assert "`a` is curved" in regreport.fit("yes", bent[["yes", "a", "b"]]).choices[0]
    assert regreport.fit("yes ~ a + b + g", data[:30]).checks.status["few_events"] != "ok"
    assert "poisson" in regreport.fit("count ~ a + g", table(slope=1.2)).checks.remedy["count_response"]
    assert regreport.fit("count ~ g", data).checks.status["count_response"] == "ok"


@each_family
def test_streaming_saving_and_the_gate(family, tmp_path):
    data, formula, path = table(3000), FORMULAS[family], tmp_path / "model.json"
    data = data.assign(yes=data.yes.map({0: "no", 1: "yes"}))
    data.to_csv(tmp_path / "rows.csv", index=False)
    model = regreport.fit(formula, data, family=family)
    streamed = regreport.fit(formula, tmp_path / "rows.csv", family=family, memory=0.01)
    pd.testing.assert_frame_equal(streamed.predictors, model.predictors)
    model.save(path)
    loaded = regreport.load(path)
    assert loaded.to_dict() == model.to_dict()
    pd.testing.assert_frame_equal(loaded.coefficients, model.coefficients)
    pd.testing.assert_frame_equal(loaded.predict(data), model.predict(data))
    assert regreport.check(formula, data.sample(frac=1, random_state=0), baseline=path)
    assert not regreport.check(formula, data[1:], baseline=path)
    assert regreport.check(
        formula, table(3000, seed=1).replace({"yes": {0: "no", 1: "yes"}}), baseline=path, mode="drift"
    )
    assert not regreport.check(
        formula, table(3000, 1, slope=0.2).replace({"yes": {0: "no", 1: "yes"}}), baseline=path, mode="drift"
    )


def test_a_gaussian_baseline_stays_gaussian(tmp_path):
    regreport.fit("yes ~ a", table(), family="gaussian").save(path := tmp_path / "model.json")
    assert regreport.check("yes ~ a", table(), baseline=path)


def test_dask():
    frames = pytest.importorskip("dask.dataframe")
    data = table()
    ours, whole = (regreport.fit(FORMULAS["binomial"], rows) for rows in (frames.from_pandas(data, 3), data))
    pd.testing.assert_frame_equal(ours.predictors, whole.predictors)


def test_many_rows_and_sparse_dummies(monkeypatch):
    monkeypatch.setattr(reweighting, "START_ROWS", 1000)
    monkeypatch.setattr(reweighting, "START_ROWS_A_COLUMN", 1)
    model = regreport.fit("yes ~ a + C(shop)", table(5000))
    assert model.analysis.fit.design.encode.cells < 10
    assert max(model.crosscheck("full").differences.values()) < 1e-7


@each_family
def test_the_report(family):
    html = regreport.fit(FORMULAS[family].replace("+ g", "* g"), table(), family=family, focus="a").report()
    expected = ("percentage points", "Odds ratio", "AUC") if family == "binomial" else ("Rate ratio",)
    assert all(words in html for words in (*expected, "Binned residuals"))


def test_a_decisive_amount_passes_the_crosscheck():
    model = regreport.fit("card ~ reports + expenditure + income", glm.table("AER", "CreditCard"))
    assert model.crosscheck().passed
    assert model.checks.variables["separation"] == "expenditure"


def test_a_group_moves_as_its_members_do():
    data = table().assign(twice=lambda d: 2 * d.a + 1e-3 * d.b)
    model = regreport.fit("yes ~ a + twice + g", data, groups={"both": ["a", "twice"]})
    effect = next(p.effect for p in model.analysis.ranking.predictors if p.name == "both")
    steps = [
        (float(end) - data[effect.variable]) / data[effect.variable].std()
        for end in (effect.start, effect.end)
    ]
    moved = (
        data.assign(a=data.a + step * data.a.std(), twice=data.twice + step * data.twice.std())
        for step in steps
    )
    low, high = (model.predict(rows).prediction.mean() for rows in moved)
    assert effect.change == pytest.approx(high - low, rel=1e-3)
    assert effect.low < effect.change < effect.high


def test_levels_that_only_some_rows_can_take():
    data = table().assign(lines=lambda d: np.where(d.g == "p", "no phone", np.where(d.b > 0, "two", "one")))
    model = regreport.fit("yes ~ a + g + lines", data)
    phones = data[data.g != "p"]
    one, two = (model.predict(phones.assign(lines=level)).prediction.mean() for level in ("one", "two"))
    model = regreport.fit("yes ~ a + g + relevel(lines, ref='one')", data)
    found = model.contrasts.query("level == 'two'").effect.item()
    assert found == pytest.approx(100 * (two - one))


def test_an_earlier_change_of_the_blocks_is_kept():
    def doubled(values):
        values.matrix[1] *= 2
        return values

    fit = regreport.fit("yes ~ a", table()).analysis.fit
    solved = fit.family.fit(fit.problem.design.changed(doubled), fit.options)
    assert solved.solution.estimates == pytest.approx(fit.solution.estimates / [1, 2, 1])


@pytest.mark.parametrize(("item", "response"), [("attend", "soph"), ("fish", "thurs"), ("openness", "oil")])
def test_firths_correction_settles_beside_nearly_redundant_columns(item, response):
    model = regreport.fit(f"{response} ~ .", real("wooldridge", item))
    assert model.analysis.fit.quality.separated and np.isfinite(model.stats.rss)


def test_complete_separation_is_found_though_rounding_blurs_the_steps():
    table, rng = real("vcd", "CoalMiners"), np.random.default_rng(21)
    noise = {
        "a": rng.normal(size=36),
        "b": 1.0 * (rng.permutation(36) < 5),
        "c": rng.choice(list("abcd"), 36),
    }
    assert regreport.fit("Breathlessness", table.assign(**noise)).analysis.fit.quality.separated


def test_a_separated_fit_does_not_count_a_units_rows_as_independent():
    counties = real("Ecdat", "Crime")  # eight of ninety are metropolitan, in each of seven years
    model = regreport.fit("smsa", counties)
    assert model.analysis.fit.quality.separated and (model.predictors.verdict == "matters").sum() <= 2


def test_copies_of_each_row_leave_a_separated_verdict_about_as_it_was(rng):
    once = pd.DataFrame({"x": np.linspace(-1, 1, 40), "z": rng.normal(size=40), "unit": range(40)})
    once = once.assign(y=once.x > 0)
    single = regreport.fit("y ~ x + z", once, auto_cluster=False).predictors.robust_p_value
    copied = regreport.fit("y ~ x + z", pd.concat([once] * 8), cluster="unit").predictors.robust_p_value
    assert copied["z"] > 0.05 and single["x"] / 1e3 < copied["x"] < 0.01


def test_a_column_that_is_recorded_for_one_outcome_is_not_imputed(rng):
    left = rng.random(300) < 0.6
    data = pd.DataFrame({"left": left, "x": left + rng.normal(size=300), "notice": rng.gamma(2, size=300)})
    data.loc[~left, "notice"] = np.nan
    model = regreport.fit("left", data)
    assert model.stats.n == 300 and "only one value of the response" in model.set_aside["notice"]
    with pytest.raises(regreport.RegreportError, match="`notice` has values for only one value of `left`"):
        regreport.fit("left ~ x + notice", data, missing="impute")


def test_two_bounds_are_a_yes_and_a_no_and_their_source_is_found_among_gaps():
    model = regreport.fit("ApgarInd", real("nlme", "Phenobarb"))
    assert model.analysis.fit.pool and model.predictors.verdict["Apgar"] == "matters"


@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_a_set_is_found_where_walds_test_sees_nothing(missing):
    cars = real("causaldata", "auto")
    assert len(regreport.fit("foreign", cars, missing=missing).together)


def test_one_surprising_row_does_not_blind_a_joint_test(rng):
    data = pd.DataFrame({"x": rng.normal(size=300), "g": list("abc") * 100})
    data["y"] = 3 * data.x + 2 * (data.g == "a") + rng.logistic(size=300) > 0
    data.loc[0, ["x", "y"]] = 6.0, False
    small, large = (smf.logit(f, data.astype({"y": int})).fit(disp=0) for f in ("y ~ x", "y ~ x + g"))
    ratio = large.llf - small.llf  # over two columns, so it is F
    found = regreport.fit("y ~ x + g", data).predictors.robust_p_value["g"]
    assert np.log(found) == pytest.approx(stats.f.logsf(ratio, 2, 296), rel=0.01)


def test_a_category_with_more_levels_than_events_is_left_out():
    model = regreport.fit("Vote", real("Stat2Data", "CAFE"))
    assert model.set_aside["State"] == "too many levels for the rows"


def test_the_shares_of_an_imputed_fit_add_up_to_the_deviance_explained():
    model = regreport.fit(
        "division ~ year + time_hrs + note", real("openintro", "nyc_marathon"), missing="impute"
    )
    assert model.predictors.shapley_r2.sum() == pytest.approx(model.stats.r_squared)


def test_the_crosscheck_keeps_its_digits_beside_shares_that_add_up_to_one():
    assert regreport.fit("kids", real("wooldridge", "expendshares")).crosscheck().passed


def test_a_count_that_its_levels_fit_exactly_has_a_report():
    senators = real("Stat2Data", "ThomasConfirmation")
    model = regreport.fit("StateOpinion ~ State + Party + ConfVote", senators, family="poisson")
    assert model.stats.r_squared == pytest.approx(1) and "StateOpinion" in model.report()


@pytest.mark.parametrize("coding", [(1, 2), (-1, 1), (1988, 1989), ("no", "yes"), ("not left", "left")])
def test_how_the_two_values_are_spelt_changes_nothing(rng, coding):
    firm, year = np.divmod(np.arange(400), 10)
    x, z = rng.normal(size=(2, 400))
    events = x + z + z * z + rng.normal(size=40)[firm] + rng.logistic(size=400) > 1
    data = pd.DataFrame({"firm": firm, "year": 2000 + year, "x": np.where(firm % 5, x, np.nan), "z": z})
    plain, spelt = (regreport.fit("y", data.assign(y=np.take(c, 1 * events))) for c in ((0, 1), coding))
    assert plain.analysis.fit.pool
    for table in ("coefficients", "predictors"):
        ours, expected = (getattr(model, table).select_dtypes("number") for model in (spelt, plain))
        pd.testing.assert_frame_equal(ours, expected)
    pd.testing.assert_frame_equal(spelt.predict(data), plain.predict(data))


def test_a_constant_count_is_refused():
    with pytest.raises(regreport.RegreportError, match="`count` is constant"):
        regreport.fit("count ~ a", table().assign(count=3), family="poisson")


@pytest.mark.parametrize(
    ("package", "item", "response"), [("wooldridge", "fish", "thurs"), ("Stat2Data", "Swahili", "Province")]
)
def test_firths_slow_steps_still_reach_the_root_of_the_corrected_score(package, item, response):
    found = regreport.fit(f"{response} ~ .", real(package, item)).crosscheck()
    assert "robust errors and likelihood" in found.skipped and found.differences["coefficients"] < 1e-7
