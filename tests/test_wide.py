"""Wide models take short cuts. Each must give what the long way does."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage

import regreport
from regreport import algebra
from regreport.crosscheck import sampling
from regreport.fitting import spaces
from regreport.formula import limits
from regreport.importance import shapley
from regreport.importance.sets import _tree
from regreport.inference import scoring


def stores(levels, rows, seed=0):
    rng = np.random.default_rng(seed)
    code = np.append(np.arange(levels), rng.integers(1, levels, size=rows - levels))  # the reference is alone
    x, z = rng.normal(size=levels)[code] + rng.normal(size=rows), rng.normal(size=rows)
    y = x + 0.3 * z + rng.normal(size=levels)[code] + rng.normal(size=rows)
    names = {"kind": np.char.mod("k%03d", code), "region": np.char.mod("r%d", code % 7)}
    return pd.DataFrame({"y": y, "x": x, "z": z, "w": rng.uniform(0.5, 2, rows), **names})


@pytest.mark.parametrize("formula", ["y ~ x + kind + z", "y ~ 0 + kind + x * z", "y ~ region + kind + x"])
def test_a_large_category_gets_the_same_conclusions_by_the_long_way(formula, monkeypatch):
    def conclusions():
        model = regreport.fit(formula, stores(80, 900), weights="w")
        return model.predictors, model.terms

    monkeypatch.setattr(algebra, "FEW_DIMENSIONS", 10)
    short = conclusions()
    for module, name in [(spaces, "WIDE"), (shapley, "WIDE"), (algebra, "FEW_DIMENSIONS")]:
        monkeypatch.setattr(module, name, 10**6)
    for ours, theirs in zip(short, conclusions()):
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6, atol=1e-12)


def test_a_large_categorys_shares_and_inflation_meet_their_definitions():
    data, names = stores(90, 700), ["x", "kind", "z"]
    model = regreport.fit("y ~ x + kind + z", data)

    def fits(terms):
        result = smf.ols(" + ".join(["y ~ 1", *terms]), data).fit()
        return np.array([result.rsquared, result.rsquared_adj])

    orders = list(permutations(names))
    shares = [
        np.mean([fits(o[: o.index(n) + 1]) - fits(o[: o.index(n)]) for o in orders], axis=0) for n in names
    ]
    found = {p.name: (p.shapley_r2, p.adjusted_shapley_r2) for p in model.analysis.ranking.predictors}
    assert_allclose([found[name] for name in names], shares, rtol=1e-8)
    design = pd.get_dummies(data[["x", "z", "kind"]], drop_first=True, dtype=float).corr().to_numpy()
    own, rest, whole = (np.linalg.det(part) for part in (design[2:, 2:], design[:2, :2], design))
    assert model.terms.gvif["kind"] == pytest.approx(own * rest / whole)


@pytest.mark.parametrize("seed", range(3))
def test_a_category_nested_in_another_is_factorised_by_its_levels(seed):
    data = stores(60, 500, seed).assign(x=lambda data: data.x + 1e6)
    model = regreport.fit("y ~ kind + region + x + z", data, weights="w", robust="HC1", auto_cluster=False)
    assert "QR" in model.analysis.fit.solution.method
    assert len(model.redundant) == 6
    theirs = smf.wls("y ~ kind + x + z", data.assign(x=data.x - 1e6), weights=data.w).fit(cov_type="HC1")
    ours = model.coefficients.loc[theirs.params.index[1:]]
    assert_allclose(ours.estimate, theirs.params[1:], rtol=1e-8)
    assert_allclose(ours.robust_std_error, theirs.bse[1:], rtol=1e-7)


def test_statsmodels_refits_some_of_many_levels():
    found = regreport.fit("y ~ x + C(kind, Treatment('k007'))", stores(400, 4000)).crosscheck()
    assert found.passed
    assert 500 < found.rows < 2000
    assert {"coefficients", "robust errors", "orthogonality"} <= found.differences.keys()


def test_a_crosscheck_says_which_terms_it_left_out(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_COLUMNS", 2)
    monkeypatch.setattr(sampling, "FULL_ROWS", 0)
    found = regreport.fit("y ~ w + x + z + w:z", stores(5, 300)).crosscheck()
    assert found.passed
    assert "the last 2 terms" in found.skipped


@pytest.mark.parametrize("shape", [np.square, lambda x: 2 * np.cos(3 * x)])
def test_a_curve_in_the_least_of_many_predictors_is_found(shape):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(3000, 130))).add_prefix("x")
    data["y"] = data.iloc[:, :-1].sum(axis=1) / 4 + shape(data.x129) / 2 + rng.normal(size=len(data))
    analysis = regreport.fit("y ~ .", data).analysis
    assert [p.name for p in analysis.ranking.predictors].index("x129") > 100
    assert [term.variables for term in analysis.misfit.found] == [("x129",)]


def test_the_area_under_the_curve_is_the_same_a_fold_at_a_time(monkeypatch):
    data = stores(30, 1500).query("kind != 'k000'").assign(y=lambda data: data.y > 0)
    fit = regreport.fit("y ~ x + kind", data).analysis.fit
    at_once = scoring.area_under_curve(fit)
    monkeypatch.setattr(scoring, "MOST_CELLS", 1)
    assert scoring.area_under_curve(fit) == pytest.approx(at_once)
    dense = regreport.fit("y ~ x + C(kind, Sum)", data).analysis.fit
    assert scoring.area_under_curve(dense) == pytest.approx(at_once, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_of_predictors_is_scipys(seed):
    rng = np.random.default_rng(seed)
    correlations = np.abs(np.corrcoef(rng.normal(size=(40, 6)) @ rng.normal(size=(6, 50))))

    def heights(node):
        return (
            [1 - node.correlation, *(h for half in node.halves for h in heights(half))] if node.halves else []
        )

    theirs = linkage(1 - correlations[np.triu_indices(40, 1)], "average")[:, 2]
    assert_allclose(sorted(heights(_tree(range(40), correlations))), theirs, atol=1e-8)


def test_dummies_of_a_large_category_count_for_less_against_the_limit_of_a_report(monkeypatch):
    monkeypatch.setattr(limits, "REPORTED_COSTLY_COLUMNS", 20)
    data = stores(30, 600)
    assert "kind" in regreport.fit("y ~ x + kind", data).report()
    for formula in ("y ~ bs(x, df=25)", "I(y > 0) ~ x + kind"):
        with pytest.raises(regreport.RegreportError, match="over the limit of 20"):
            regreport.fit(formula, data).report()


def test_a_wide_models_intervals_for_the_mean_are_statsmodels():
    data = stores(320, 3000).query("kind.duplicated(keep=False)")
    model = regreport.fit("y ~ x + kind", data, robust="HC1")
    theirs = smf.ols("y ~ x + kind", data).fit(cov_type="HC1").get_prediction(data[:20]).se_mean
    z = model.recipe.matrix(model.problem.design.rows.pilot[:20])[:-1] - model.rule.encode.shift[:-1, None]
    assert_allclose(model.rule.uncertainty.of(z)[1] ** 0.5, theirs, rtol=1e-8)
