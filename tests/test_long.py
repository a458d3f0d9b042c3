"""Long tables take short cuts. Each must give what the long way does."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regreport
from regreport.absorption import equations
from regreport.covariance import clustered, rows
from regreport.engine.stream import Stream
from regreport.fitting import reweighting


@pytest.fixture
def passes(monkeypatch):
    """The streams that are passed over."""
    seen, fold = [], Stream.fold
    monkeypatch.setattr(Stream, "fold", lambda stream, work: seen.append(stream) or fold(stream, work))
    return seen


def panel(rows, workers, firms, seed=0):
    rng = np.random.default_rng(seed)
    worker, firm = rng.integers(workers, size=rows), rng.integers(firms, size=rows)
    effects = rng.normal(size=workers)[worker] + rng.normal(size=firms)[firm]
    x, z = rng.normal(size=rows) + effects, rng.exponential(size=rows)
    y = x + effects + rng.normal(size=rows) * (1 + z)
    return pd.DataFrame(
        {"y": y, "x": x, "z": z, "w": rng.uniform(0.5, 2, rows), "worker": worker, "firm": firm}
    )


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"robust": "HC2"}])
def test_sampled_rows_give_nearly_the_same_degrees_of_freedom_and_the_same_errors(options, monkeypatch):
    data = panel(60_000, 10, 30)
    data.loc[:3, "firm"] = 30  # a rare level keeps its own few degrees of freedom

    def table():
        model = regreport.fit("y ~ x + z + C(firm)", data, auto_cluster=False, **options)
        return model.coefficients, model.analysis.fit.sandwich._thinned

    short, was_short = table()
    monkeypatch.setattr(rows, "MOST_RATE", 0)
    long, was_long = table()
    assert was_short
    assert not was_long
    assert_allclose(short.robust_std_error, long.robust_std_error, rtol=1e-10)
    assert_allclose(1 / short.robust_df, 1 / long.robust_df, atol=1e-4, rtol=0)
    assert_allclose(*(t.robust_ci_high - t.estimate for t in (short, long)), rtol=1e-4)


@pytest.mark.parametrize("firms", [5, 30])
def test_whites_errors_find_a_lone_row_without_every_leverage(firms):
    data, formula = panel(60_000, 10, firms), "y ~ x + z + C(firm)"
    data.loc[0, "firm"] = firms
    table = regreport.fit(formula, data, robust="HC1", auto_cluster=False).coefficients
    witness = smf.ols(formula, data).fit(cov_type="HC1").bse
    assert_allclose(table.robust_std_error, witness[table.index], rtol=1e-8)
    assert table.index[table.robust_p_value.isna()].tolist() == [f"C(firm)[T.{firms}]"]


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z | worker"])
def test_sampled_clusters_give_nearly_the_same_degrees_of_freedom(formula, monkeypatch):
    data = panel(200_000, 20_000, 5).assign(z=lambda data: data.w)
    model = regreport.fit(formula, data, cluster="worker")
    short = model.coefficients.loc[["x", "z"]]
    assert model.analysis.fit.sandwich._thinned[1] < 0.25
    monkeypatch.setattr(clustered, "MOST_RATE", 0)
    long = regreport.fit(formula, data, cluster="worker").coefficients.loc[["x", "z"]]
    assert_allclose(short.robust_std_error, long.robust_std_error, rtol=1e-12)
    assert_allclose(short.robust_df, long.robust_df, rtol=0.05)
    assert_allclose(*(t.robust_ci_high - t.estimate for t in (short, long)), rtol=1e-5)


@pytest.mark.parametrize("within", [1.0, 1e-2, 1e-4])
@pytest.mark.parametrize("entries", [2**19, 500])
def test_absorbed_slopes_and_errors_are_those_of_dummies_however_little_is_left(within, entries, monkeypatch):
    monkeypatch.setattr(equations, "SLICE", entries)
    data = panel(6000, 150, 12)
    data["x"] = np.sin(data.worker) + np.cos(data.firm) + within * data.x
    ours = regreport.fit("y ~ x + z | worker + firm", data, weights="w", robust="CR0", cluster="worker")
    theirs = smf.wls("y ~ x + z + C(worker) + C(firm)", data, weights=data.w).fit(
        cov_type="cluster", cov_kwds={"groups": data.worker, "use_correction": False}
    )
    assert_allclose(ours.coefficients.estimate[["x", "z"]], theirs.params[["x", "z"]], rtol=1e-8)
    assert_allclose(ours.coefficients.robust_std_error[["x", "z"]], theirs.bse[["x", "z"]], rtol=1e-6)


def test_absorbing_spares_a_pass_unless_little_is_left(passes):
    data = panel(6000, 150, 12)
    regreport.fit("y ~ x + z | worker", data)
    usual = len(passes)
    regreport.fit("y ~ x + z | worker", data.assign(x=data.x + 300 * np.sin(data.worker)))
    assert len(passes) - usual > usual


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("rare", [3, 40, 5000])
def test_a_start_from_a_sample_ends_at_the_maximum_though_the_sample_misses_rare_rows(
    family, rare, monkeypatch
):
    monkeypatch.setattr(reweighting, "START_ROWS", 1000)
    rng = np.random.default_rng(rare)
    data = pd.DataFrame({"x": rng.standard_t(5, 20_000), "flag": 1.0 * (np.arange(20_000) < rare)})
    mean = np.exp(0.3 * data.x + data.flag - 1)
    data["y"] = rng.poisson(mean) if family == "poisson" else 1 * (rng.random(len(data)) < mean / (1 + mean))
    data.loc[:1, "y"] = [0, 1]
    kind = sm.families.Poisson() if family == "poisson" else sm.families.Binomial()
    theirs = smf.glm("y ~ x + flag", data, family=kind).fit(tol=1e-13)
    ours = regreport.fit("y ~ x + flag", data, family=family).coefficients
    assert_allclose(ours.estimate, theirs.params, rtol=1e-7)
    assert_allclose(ours.std_error, theirs.bse, rtol=1e-4 if rare < 100 else 1e-6)
