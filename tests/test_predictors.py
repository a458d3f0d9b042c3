"""Verdicts, effects, shares and the sentences that report them."""

import json
import math
import shlex
from itertools import combinations

import formulaic
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scorecard.checks import FAULTS, sound
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

import regreport
from regreport.importance.players import players_of
from regreport.importance.shapley import Game
from regreport.report.formats import number, percent


def brute_force_shares(data, terms, players, weights):
    """`terms` maps each term to the players that it needs."""
    root = np.sqrt(data[weights].to_numpy() if weights else np.ones(len(data)))

    def rss(subset):
        x = formulaic.model_matrix(
            " + ".join(["1", *(t for t, needs in terms.items() if set(needs) <= set(subset))]), data
        )
        x, y = np.asarray(x) * root[:, None], data.y.to_numpy() * root
        return np.square(y - x @ np.linalg.lstsq(x, y, rcond=1e-10)[0]).sum()

    count = len(players)
    return {
        player: sum(
            (rss(subset) - rss([*subset, player])) / (count * math.comb(count - 1, size))
            for size in range(count)
            for subset in combinations([other for other in players if other != player], size)
        )
        / rss([])
        for player in players
    }


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ({"a": "a", "b": "b", "c": "c", "g": "g"}, {}),
        ({"a": "a", "g": "g", "bs(b, df=4)": "b", "a:g": "ag", "I(a ** 2)": "a"}, {"weights": "w"}),
        ({"a": "a", "b": "b", "h": "h", "a:b": "ab", "a:h": "ah", "b:h": "bh", "a:b:h": "abh"}, {}),
        ({"a": "a", "b": "b", "t": "t", "g": "g"}, {}),
        ({"a": "G", "c": "G", "b": "b", "a:b": "Gb"}, {"groups": {"G": ["a", "c"]}}),
    ],
)
def test_shares_equal_their_definition(frame, terms, options):
    data = frame.assign(t=frame.a + frame.b)
    model = regreport.fit("y ~ " + " + ".join(terms), data, **options)
    expected = brute_force_shares(data, terms, sorted(set("".join(terms.values()))), options.get("weights"))
    table = model.predictors
    assert_allclose(table.shapley_r2[list(expected)], list(expected.values()), atol=1e-9, rtol=0)
    assert table.shapley_r2.sum() == pytest.approx(model.stats.r_squared, abs=1e-9)
    assert table.adjusted_shapley_r2.sum() == pytest.approx(model.stats.adj_r_squared, abs=1e-9)


def test_sampled_shares_are_within_their_stated_error(rng):
    x = rng.normal(size=(400, 12)) + rng.normal(size=(400, 1))
    data = (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(y=x @ rng.normal(size=12) + rng.normal(size=400), t=x[:, 0] + x[:, 1])
    )
    fit = regreport.fit("y ~ . + x0:x2", data).analysis.fit
    game = Game(fit, players_of(fit.recipe, {}))
    exact, sampled = game.shares(), game.sampled(target=0.003)
    assert exact.error == 0 < np.linalg.norm(sampled.raw - exact.raw) <= sampled.error <= 0.003
    assert_allclose(sampled.adjusted, exact.adjusted, atol=0.003)


def test_many_players_are_sampled_with_a_fixed_seed(rng):
    x = rng.normal(size=(500, 30))
    first, second = (regreport.fit_arrays(x, x[:, :5].sum(axis=1) + np.sin(np.arange(500))) for _ in range(2))
    assert first.predictors.equals(second.predictors)
    assert 0 < first.predictors.shapley_error.iloc[0] <= 0.001
    assert first.predictors.shapley_r2.sum() == pytest.approx(first.stats.r_squared, abs=1e-8)


def test_a_true_tie_reads_as_a_tie_about_95_times_in_100():
    ties = []
    for seed in range(120):
        x = np.random.default_rng(seed).normal(size=(300, 4))
        table = regreport.fit_arrays(x[:, :3], x @ [3, 1, 1, 1]).predictors
        assert table.loc["x0", ["rank_low", "rank_high"]].tolist() == [1, 1]
        ties.append(table.loc["x1", ["rank_low", "rank_high"]].tolist() == [2, 3])
    assert 0.89 <= np.mean(ties) < 1


def test_a_many_level_factor_does_not_outrank_by_chance(rng):
    x = rng.normal(size=200)
    data = pd.DataFrame(
        {"x": x, "g": np.tile([f"g{i}" for i in range(40)], 5), "y": 0.35 * x + rng.normal(size=200)}
    )
    table = regreport.fit("y ~ g + x", data).predictors
    assert table.shapley_r2["g"] > table.shapley_r2["x"]
    assert table.index.tolist() == ["x", "g"]


def test_each_verdict_and_its_sentence(rng):
    big, twin, tiny, faint = rng.normal(size=(4, 30_000))
    data = pd.DataFrame(
        {"big": big, "one": twin, "two": twin + 0.002 * rng.normal(size=30_000), "tiny": tiny, "faint": faint}
    )
    data["flag"] = np.arange(30_000) < 4
    data["y"] = big + twin + 0.045 * faint + rng.normal(size=30_000)
    model = regreport.fit("y", data)
    table, slope = model.predictors, model.coefficients.loc["big"]
    verdicts = {
        "big": "matters",
        "one": "entangled",
        "two": "entangled",
        "tiny": "small",
        "faint": "small",
        "flag": "unclear",
    }
    assert table.verdict.to_dict() == verdicts
    interval = f"{number(slope.robust_ci_low)} to {number(slope.robust_ci_high)}"
    assert (
        table.summary["big"]
        == f"For each extra unit of `big`, `y` is {number(slope.estimate)} higher (95% interval {interval})."
    )
    assert table.summary["one"].startswith("It overlaps with `two`: they matter together")
    assert table.summary["tiny"].startswith("No effect was detected, and any is small")
    assert table.summary["faint"].startswith("The effect is detectable but small")
    flag = model.coefficients.loc["flag"]
    assert (
        f"for yes against no, `y` changes by between {number(flag.robust_ci_low, 2)} and "
        f"{number(flag.robust_ci_high, 2)}" in table.summary["flag"]
    )
    assert "matter together for `y`; `big` also matters" in model.answer[0]
    assert f"{percent(model.stats.r_squared)} of the variation" in model.answer[2]
    assert model.answer[2].endswith(f"misses by {number(model.stats.loo_rmse)}.")
    assert_allclose(table.adjusted_p_value, multipletests(table.robust_p_value, method="holm")[1])
    assert regreport.fit("y", data, groups={"pair": ["one", "two"]}).predictors.verdict["pair"] == "matters"


def test_a_rare_flag_with_a_large_effect_is_not_small(rng):
    flag = np.arange(50_000) < 20
    table = regreport.fit(
        "y ~ flag", pd.DataFrame({"flag": flag, "y": 2 * flag + rng.normal(size=50_000)})
    ).predictors
    assert table.standardized_effect_high["flag"] < 0.1
    assert table.verdict["flag"] == "matters"


@pytest.mark.parametrize("right", ["a + b + t + c", "t + c + b + a"])
def test_an_exact_combination_is_entangled_in_any_order(frame, right):
    table = regreport.fit(f"y ~ {right}", frame.assign(t=frame.a + frame.b)).predictors
    assert (table.verdict[["a", "b", "t"]] == "entangled").all()
    assert sorted(table.overlaps["t"].split(", ")) == ["a", "b"]
    assert table.overlaps["c"] == ""


def test_sizes_follow_their_definitions(frame):
    model, theirs = regreport.fit("y ~ a + b + c", frame), smf.ols("y ~ a + b + c", frame).fit()
    table = model.predictors.loc[["a", "b", "c"]]
    assert_allclose(
        table.standardized_effect, theirs.params[1:].abs() * frame[["a", "b", "c"]].std() / frame.y.std()
    )
    assert_allclose(table.vif, [variance_inflation_factor(theirs.model.exog, i) for i in (1, 2, 3)])
    assert table.unique_r2["a"] == pytest.approx(theirs.rsquared - smf.ols("y ~ b + c", frame).fit().rsquared)


@pytest.mark.parametrize("right", ["a * g + b", "a * b + I(a ** 2)", "I(a / b) + bs(a, df=4):h + h"])
def test_effects_are_average_changes_in_prediction(frame, right):
    model = regreport.fit(f"y ~ {right}", frame)
    low, high = np.quantile(frame.a, [0.25, 0.75], method="inverted_cdf")
    change = (
        model.predict(frame.assign(a=high)).prediction - model.predict(frame.assign(a=low)).prediction
    ).mean()
    row = model.predictors.loc["a"]
    assert_allclose([row.iqr_effect, row.effect], [change, change / (high - low)])
    assert (
        f"As `a` goes from {number(low, 4)} to {number(high, 4)}, `y` is on average {number(change)} higher"
        in row.summary
    )


def test_contrasts_between_levels(frame):
    model = regreport.fit("y ~ a * g", frame)
    means = {level: model.predict(frame.assign(g=level)).prediction.mean() for level in ("low", "mid", "top")}
    assert_allclose(model.contrasts.effect, [means["mid"] - means["low"], means["top"] - means["low"]])
    centred = smf.ols("y ~ center(a) * g", frame).fit(cov_type="HC3")
    ours = regreport.fit("y ~ center(a) * g", frame).coefficients.loc["g[T.top]"]
    assert ours.robust_std_error == pytest.approx(centred.bse["g[T.top]"])
    assert model.contrasts.effect_low.iloc[1] == pytest.approx(ours.robust_ci_low)
    lowest = min(means, key=means.get)
    assert model.predictors.summary["g"].startswith(f"`y` is {number(means['top'] - means[lowest])} higher")
    assert f"where `g` is `top` than where it is `{lowest}`" in model.predictors.summary["g"]


@pytest.mark.parametrize(("log", "base"), [("log", math.e), ("log10", 10)])
def test_a_logged_response_gives_percentages(frame, log, base):
    model = regreport.fit(f"{log}(y) ~ a + h + c", frame.assign(y=frame.y * 0.9**frame.c))
    change = 100 * (base ** model.coefficients.estimate["c"] - 1)
    assert model.predictors.effect["c"] == pytest.approx(change)
    assert f"`y` is {number(-change)}% lower" in model.predictors.summary["c"]


def positions(removal):
    return [row.number - 1 for row in removal.rows]


def test_a_verdict_that_rests_on_a_few_rows_is_confirmed_by_a_refit(frame):
    frame.loc[[4, 9, 14], ["c", "y"]] = [[25, 55], [26, 56], [27, 57]]
    model = regreport.fit("y ~ a + b + c", frame)
    row, removal = (
        model.predictors.loc["c"],
        next(p for p in model.analysis.ranking.predictors if p.name == "c").removal,
    )
    assert (row.verdict, row.survives_removal) == ("matters", False)
    assert {4, 9, 14} <= set(positions(removal))
    refit = regreport.fit("y ~ a + b + c", frame.drop(list(positions(removal))))
    assert removal.p_value == pytest.approx(refit.predictors.robust_p_value["c"], rel=1e-7)
    assert all(str(position + 1) in row.summary.split("Without rows")[1] for position in positions(removal))
    assert model.predictors.survives_removal["a"]


def test_a_verdict_that_classical_errors_would_change_says_so():
    rng = np.random.default_rng(3)
    x = rng.lognormal(size=60)
    row = regreport.fit("y ~ x", pd.DataFrame({"x": x, "y": x * rng.normal(size=60)})).predictors.loc["x"]
    assert (row.verdict, row.classical_verdict, row.survives_classical) == ("unclear", "matters", False)
    assert "Classical errors would say “matters”" in row.summary


def test_a_verdict_that_rests_on_tiny_levels_says_so(frame):
    frame.loc[:3, "h"], frame.loc[:3, "y"] = "odd", frame.y[:4] + 30
    assert (
        "levels with under five rows: `odd`"
        in regreport.fit("y ~ a + b + g + h", frame).predictors.summary["h"]
    )


def test_a_date_column_is_the_default_time_only_when_residuals_follow_it(frame, rng):
    dated = frame.assign(day=pd.date_range("2023-01-01", periods=300))
    assert regreport.fit("y ~ a + b + g", dated).summary().errors.kind == "HC3"
    drifting = dated.assign(y=dated.y + 2 * np.sin(np.arange(300) / 15)).sample(frac=1, random_state=0)
    model = regreport.fit("y ~ a + b + g", drifting)
    assert model.coefficients.equals(regreport.fit("y ~ a + b + g", drifting, time="day").coefficients)
    assert "correlated along `day`" in model.checks.advice["serial_correlation"]
    assert regreport.fit("y ~ a", drifting, auto_time=False).summary().errors.kind == "HC3"
    in_order = regreport.fit("y ~ a", drifting.sort_values("day").drop(columns="day"))
    assert in_order.checks.status["serial_correlation"] == "note"


def test_a_typo_that_hides_an_effect_is_named(frame):
    frame.loc[6, "y"] = 1e4
    model = regreport.fit("y ~ a + b", frame)
    row = model.predictors.loc["a"]
    assert (row.verdict, row.survives_removal) == ("unclear", False)
    assert "Without row 7, it is clear" in row.summary
    assert "a gross outlier hides the effect of" in model.answer[0]


def test_no_rows_are_ever_offered_to_make_noise_matter():
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=(200, 11))
        table = regreport.fit_arrays(x[:, 1:], x[:, 0]).predictors
        assert table.survives_removal[table.verdict != "matters"].all()


def test_a_u_shape_is_told_as_one(frame):
    model = regreport.fit("y ~ poly(a, 2)", frame.assign(y=frame.c + (frame.a - 10) ** 2))
    assert "follows a U along `a`" in model.answer[1]
    assert float(model.answer[1].split("until ")[1].split(",")[0]) == pytest.approx(9.85, abs=0.3)
    assert "follows" not in regreport.fit("y ~ poly(a, 2)", frame).answer[1]


def test_a_spline_that_falls_short_is_offered_more_knots(rng):
    x = rng.uniform(0, 20, 2000)
    checks = regreport.fit(
        "y ~ bs(x, df=6)", pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(size=2000)})
    ).checks
    assert checks.remedy["curvature"] == "y ~ ns(x, df=12)"


def test_a_level_for_nearly_every_row_is_overfitting(frame):
    model = regreport.fit("y ~ C(id)", frame.assign(id=np.minimum(frame.index, 290)))
    assert model.stats.predicted_r_squared < 0.1
    assert model.checks.status["overfitting"] == "problem"


def test_advertising(shared):
    model = regreport.fit("Sales ~ TV + Radio + Newspaper", shared / "data/textbook/Advertising.csv")
    assert model.predictors.verdict.to_dict() == {"TV": "matters", "Radio": "matters", "Newspaper": "small"}
    assert model.checks.remedy["interactions"] == "Sales ~ TV + Radio + Newspaper + TV:Radio"
    assert (
        "adding `TV` × `Radio` would raise R² from 0.90 to about 0.97" in model.checks.advice["interactions"]
    )


def test_credit(shared):
    assert (
        "`Rating` overlaps with `Limit`"
        in regreport.fit("Balance", shared / "data/textbook/Credit.csv").answer[0]
    )


def test_curves_in_auto_and_corn(shared):
    auto = regreport.fit("mpg ~ horsepower", shared / "data/textbook/Auto.csv").checks.loc["curvature"]
    assert (auto.status, auto.remedy) == ("problem", "mpg ~ horsepower + I(horsepower ** 2)")
    crops = pd.read_csv(shared / "data/textbook/heady.fertilizer.txt", sep="\t")
    corn = regreport.fit("yield ~ N + P", crops[crops.crop == "corn"]).checks.loc["curvature"]
    assert (corn.status, sorted(corn.variables.split(", "))) == ("problem", ["N", "P"])


@pytest.mark.parametrize(
    "fault",
    [
        "curve",
        "wave",
        "interaction",
        "slopes differ by level",
        "outlier",
        "near duplicate",
        "many rows dropped",
        "copy of the response",
    ],
)
def test_each_remedy_can_be_pasted_and_cures_its_fault(run, fault, rng):
    plant, check, _ = FAULTS[fault]
    plant(sound(rng, 500), rng).to_csv("data.csv", index=False)

    def finding(*arguments):
        checks = json.loads(run("fit", "data.csv", *arguments, "--json").stdout)["checks"]
        return next(row for row in checks if row["name"] == check)

    before = finding("y ~ .")
    assert before["status"] == "problem"
    arguments = (
        ["y ~ .", *shlex.split(before["remedy"])] if before["remedy"].startswith("--") else [before["remedy"]]
    )
    assert finding(*arguments)["status"] != "problem"


def test_a_series_does_not_promise_its_error_for_forecasts(frame):
    assert "a forecast can miss by far more" in regreport.fit("y ~ a", frame, lags=3).answer[-1]
    assert "forecast" not in regreport.fit("y ~ a", frame).answer[-1]


def test_advice_to_group_extends_a_group(frame, rng):
    twins = frame.assign(**{name: frame.a + rng.normal(0, 0.02, len(frame)) for name in ("a2", "a3")})
    model = regreport.fit("y ~ a + a2 + a3 + b", twins, groups={"pair": ["a", "a2"]})
    title, members = model.checks.remedy["collinearity"].removeprefix("--group ").split("=")
    assert (title, set(members.split(","))) == ("pair", {"a", "a2", "a3"})
