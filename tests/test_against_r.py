"""R's stored answers, published tables and NIST's certified values."""

import json
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference.lm import HERE, NEW_ROWS, table

import regreport
from regreport.design.naming import coefficients_of

ANSWERS = json.loads((HERE / "lm.json").read_text())


@pytest.mark.parametrize("case", ANSWERS["models"], ids=lambda case: case["table"])
def test_agrees_with_r(case):
    data = table(case["table"])

    def fit(**options):
        return regreport.fit(case["formula"], data, weights=case.get("weights"), **options)

    def agree(ours, theirs):
        assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-8)

    model, coefficients = fit(), pd.DataFrame(case["coefficients"])
    agree([getattr(model.stats, key) for key in case["stats"]], list(case["stats"].values()))
    for column in ("estimate", "std_error", "p_value"):
        agree(model.coefficients[column], coefficients[column])
    kinds = {kind: {"robust": kind} for kind in ("HC0", "HC1", "HC2", "HC3")} | {
        "newey_west_4_lags": {"lags": 4}
    }
    if "cluster" in case:
        kinds["cluster_cr1"] = {"cluster": case["cluster"], "robust": "CR1"}
    for column, options in kinds.items():
        agree(fit(**options).coefficients.robust_std_error, coefficients[column])
    columns = ["sum_sq", "df", "f", "gvif"]
    agree(model.terms[columns], pd.DataFrame(case["terms"])[columns])

    first = pd.DataFrame(case["first_observations"]).set_index("row")
    columns = ["leverage", "studentized", "cooks_distance", "dffits", "fitted"]
    agree(model.observations.loc[first.index, columns], first[columns])
    columns = ["prediction_low", "prediction_high"]
    agree(model.predict(data, interval="classical").loc[first.index, columns], first[columns])
    if case["durbin_watson"]:
        statistics = model.checks.statistic[["serial_correlation", "unequal_variance"]]
        agree(statistics, [case["durbin_watson"], case["breusch_pagan_koenker"]])


@pytest.mark.parametrize("case", ANSWERS["spellings"], ids=lambda case: case["formula"])
def test_rs_spellings_have_rs_meaning(case, tmp_path):
    cars = table("datasets/mtcars")
    options = {key: case.get(key) for key in ("weights", "where")}
    model = regreport.fit(case["formula"], cars.drop(NEW_ROWS), **options)
    assert_allclose(model.observations.fitted, case["fitted"], rtol=1e-9)
    assert_allclose(model.coefficients.estimate, case["estimates"], rtol=1e-8)
    assert model.crosscheck().passed
    model.save(tmp_path / "model.json")
    for each in (model, regreport.load(tmp_path / "model.json")):
        assert_allclose(each.predict(cars.loc[NEW_ROWS]).prediction, case["predicted"], rtol=1e-9)
    found = [coefficients_of(name, model.problem.design.recipe) for name in case["names"]]
    assert found == [[name] for name in model.coefficients.index]


def exact_least_squares(x, y):
    """The normal equations, solved in fractions."""
    z = np.array([[Fraction(value) for value in row] for row in np.column_stack([x, y]).tolist()])
    system = z[:, :-1].T @ z
    for i in range(len(system)):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    return system[:, -1].astype(float)


@pytest.mark.parametrize(("ratio", "noise"), [(1, 0), (0.1, 0), (1, 2e3), (1, 2e5), (1, 2e7)])
def test_wamplers_polynomials_against_exact_arithmetic(ratio, noise, rng):
    """NIST's Wampler 1 and 2, and 3 to 5 with noise of our own."""
    powers = np.arange(21.0)[:, None] ** np.arange(6)
    y = powers @ ratio ** np.arange(6) + np.round(noise * rng.normal(size=21))
    model = regreport.fit("y ~ poly(x, 5, raw=TRUE)", {"x": powers[:, 1], "y": y})
    assert_allclose(model.coefficients.estimate, exact_least_squares(powers, y), rtol=1e-12)


def test_longley_against_exact_arithmetic():
    data = table("datasets/longley")
    x = data.drop(columns="Employed")
    model = regreport.fit(f"Employed ~ {' + '.join(x)}", data)
    exact = exact_least_squares(np.column_stack([np.ones(16), x]), data.Employed)
    assert_allclose(model.coefficients.estimate, exact, rtol=1e-13)
    assert exact[0] * 1000 == pytest.approx(-3482258.63459582, rel=1e-10)  # NIST's, which counts in units


@pytest.mark.parametrize("offset", [1, 1e6, 1e12])
def test_analysis_of_variance_with_constant_leading_digits(offset, rng):
    groups = np.repeat(np.arange(9), 21)
    y = offset + 0.1 * (groups % 3) + rng.choice([0.3, 0.4, 0.5], len(groups))
    exact = np.array(list(map(Fraction, y))).reshape(9, 21)
    means = exact.sum(axis=1) / 21
    between, within = 21 * ((means - means.sum() / 9) ** 2).sum(), ((exact - means[:, None]) ** 2).sum()
    model = regreport.fit("y ~ C(g)", {"g": groups, "y": y})
    assert model.terms.f.iloc[0] == pytest.approx(float(between / 8 / (within / 180)), rel=1e-11)


def test_a_nested_comparison_is_the_f_test_of_the_two_sums_of_squares():
    case, data = ANSWERS["models"][0], table("crops")
    small, full = (
        regreport.fit("yield ~ nitrogen + I(nitrogen^2) + rain", data),
        regreport.fit(case["formula"], data),
    )
    in_r = case["terms"]["f"][-1]
    assert regreport.compare(small, full).table.f.loc[2] == pytest.approx(in_r)
    assert full.test("soil[T.loam] = soil[T.sand] = 0").f == pytest.approx(in_r)


def test_advertising_table(shared):
    model = regreport.fit("Sales ~ TV + Radio + Newspaper", shared / "data/textbook/Advertising.csv")
    table, stats = model.coefficients, model.stats
    assert table.estimate.round(3).tolist() == [2.939, 0.046, 0.189, -0.001]
    assert table.std_error.round(4).tolist() == [0.3119, 0.0014, 0.0086, 0.0059]
    assert round(table.p_value["Newspaper"], 4) == 0.8599
    assert (round(stats.sigma, 2), round(stats.r_squared, 3), round(stats.f)) == (1.69, 0.897, 570)


def test_prostate_table_f_test_and_test_error(shared):
    data = pd.read_csv(shared / "data/textbook/prostate.data", sep="\t", index_col=0)
    x = data.columns[:8]
    data[x] = (data[x] - data[x].mean()) / data[x].std()
    train, test = data[data.train == "T"], data[data.train == "F"]
    full = regreport.fit("lpsa ~ . - train", train)
    assert full.coefficients.estimate.round(2).tolist() == [
        2.46,
        0.68,
        0.26,
        -0.14,
        0.21,
        0.31,
        -0.29,
        -0.02,
        0.27,
    ]
    assert full.coefficients.std_error.round(2).tolist() == [
        0.09,
        0.13,
        0.10,
        0.10,
        0.10,
        0.12,
        0.15,
        0.15,
        0.15,
    ]
    assert round(full.stats.rss, 2) == 29.43
    assert round(((full.predict(test).prediction - test.lpsa) ** 2).mean(), 3) == 0.521
    nested = regreport.compare(regreport.fit("lpsa ~ lcavol + lweight + lbph + svi", train), full).table.loc[
        2
    ]
    assert (nested.against, nested.df, round(nested.f, 2)) == (1, 4, 1.67)
    assert full.test("age = lcp = gleason = pgg45 = 0").f == pytest.approx(nested.f)


NIST = {"Norris": 1, "Pontius": 2, "Filip": 10, "Longley": 1, "NoInt1": 0, "NoInt2": 0} | {
    f"Wampler{i}": 5 for i in range(1, 6)
}


def nist_digits(shared, name):
    lines = (shared / f"data/nist/{name}.dat").read_text().splitlines()
    certified = np.array([float(line.split()[1]) for line in lines[:60] if re.match(r"\s*B\d+\s", line)])
    data = pd.DataFrame([list(map(float, line.split())) for line in lines[60:] if line.strip()]).add_prefix(
        "v"
    )
    right = {0: "0 + v1", 1: " + ".join(data.columns[1:])}.get(
        NIST[name], f"poly(v1, {NIST[name]}, raw=True)"
    )
    model = regreport.fit(f"v0 ~ {right}", data)
    assert model.crosscheck().passed
    return -np.log10(max(np.abs(model.coefficients.estimate.to_numpy() / certified - 1).max(), 1e-15))


@pytest.mark.parametrize("name", NIST)
def test_nist_coefficients(shared, name):
    assert nist_digits(shared, name) >= (7 if name == "Filip" else 13)


@pytest.mark.parametrize(
    ("name", "digits"), [("SiRstv", 11), ("AtmWtAg", 9), ("SmLs03", 12), ("SmLs06", 9), ("SmLs09", 3.5)]
)
def test_nist_analysis_of_variance(shared, name, digits):
    lines = (shared / f"data/nist_anova/{name}.dat").read_text().splitlines()
    certified = float(next(line for line in lines if line.startswith("Between")).split()[-1])
    data = pd.DataFrame(
        [list(map(float, line.split())) for line in lines[60:] if line.strip()], columns=["g", "y"]
    )
    assert regreport.fit("y ~ C(g)", data).terms.f.iloc[0] == pytest.approx(certified, rel=10**-digits)
