"""A grid of models beside statsmodels, and brute-force definitions where it has no answer."""

from dataclasses import replace

import formulaic
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regreport
from regreport.analysis.inferential import Analysis
from regreport.design.matrices import SparseBlock

FORMULAS = [
    "y ~ a",
    "y ~ a + b + c + g",
    "log(y) ~ a * g + log(b)",
    "y ~ g * h + a:b",
    "y ~ g:h + c",
    "y ~ a + a:g",
    "y ~ g / a",
    "y ~ (a + b + h) ** 2",
    "y ~ poly(a, 3) + bs(b, df=5) + center(c)",
    "y ~ poly(b, 2, raw=True) * h + scale(c)",
    "y ~ cr(a, df=4, constraints='center') + cc(c, df=3, constraints='center')",
    "y ~ C(k) + I(a ** 2) + np.sqrt(b)",
    "y ~ C(g, contr.sum) * C(k, contr.treatment(base=3))",
    "y ~ 0 + a + b",
    "y ~ 0 + g + h + a",
]


def close(ours, theirs):
    assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-8, atol=1e-12)


def witness(formula, frame, weights=None):
    y, x = formulaic.model_matrix(formula, frame)
    return sm.WLS(y.iloc[:, 0], pd.DataFrame(x), frame[weights] if weights else 1.0)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_every_quantity(frame, formula, weights):
    model, theirs = regreport.fit(formula, frame, weights=weights), witness(formula, frame, weights).fit()
    table = model.coefficients
    assert table.index.tolist() == theirs.params.index.tolist()
    close(
        table.iloc[:, :6],
        np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, theirs.conf_int()]),
    )
    close(table.robust_std_error, theirs.HC3_se)
    names = {
        "rss": "ssr",
        "sigma2": "scale",
        "r_squared": "rsquared",
        "adj_r_squared": "rsquared_adj",
        "f": "fvalue",
    }
    names |= {
        "f_p_value": "f_pvalue",
        "log_likelihood": "llf",
        "aic": "aic",
        "bic": "bic",
        "df_resid": "df_resid",
    }
    close([getattr(model.stats, key) for key in names], [getattr(theirs, key) for key in names.values()])
    close(model.stats.sigma2_mle, theirs.ssr / theirs.nobs)
    close(model.observations[["fitted", "residual"]], np.column_stack([theirs.fittedvalues, theirs.resid]))
    assert model.crosscheck().passed


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cluster": "k"}, {"lags": 3}])
@pytest.mark.parametrize(
    "right", ["a * C(firm)", "C(firm, contr.treatment(4)) * h + b", "0 + C(firm) + C(firm):c"]
)
def test_sparse_blocks_give_the_dense_results(frame, monkeypatch, right, options):
    sparse = regreport.fit(f"y ~ {right}", frame, **options)
    assert isinstance(sparse.analysis.fit.sample.block, SparseBlock)
    assert sparse.crosscheck().passed
    monkeypatch.setattr("regreport.design.blocks.FEWEST_IN_ALL", 1000)
    dense = regreport.fit(f"y ~ {right}", frame, **options)
    for table in ("coefficients", "terms", "predictors", "observations"):
        pd.testing.assert_frame_equal(getattr(sparse, table), getattr(dense, table), rtol=1e-8)


@pytest.mark.parametrize("weights", [None, "w"])
def test_influence(frame, weights):
    model, whitened = (
        regreport.fit("y ~ a * g + b", frame, weights=weights),
        witness("y ~ a * g + b", frame, weights),
    )
    theirs = sm.OLS(whitened.wendog, whitened.wexog).fit().get_influence()
    columns = [theirs.hat_matrix_diag, theirs.resid_studentized_internal, theirs.resid_studentized_external]
    close(
        model.observations.iloc[:, 2:],
        np.column_stack([*columns, theirs.cooks_distance[0], theirs.dffits[0]]),
    )
    close(model.dfbetas(), theirs.dfbetas)
    close(model.stats.predicted_r_squared, 1 - theirs.ess_press / whitened.fit().centered_tss)


def test_type_two_tests(frame):
    theirs = sm.stats.anova_lm(smf.ols("y ~ a * g + g * h + b", frame).fit(), typ=2)
    ours = regreport.fit("y ~ a * g + g * h + b", frame).terms
    close(ours[["sum_sq", "df", "f", "p_value"]], theirs.loc[ours.index])


@pytest.mark.parametrize(
    ("options", "covariance"),
    [
        *(({"robust": kind}, {"cov_type": kind}) for kind in ("HC0", "HC1", "HC2")),
        ({"robust": None}, {}),
        ({"lags": 5}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 5, "use_correction": True}}),
        ({"cluster": "firm", "robust": "CR1"}, {"cov_type": "cluster"}),
    ],
)
def test_covariances(frame, options, covariance):
    if "cluster" in options:
        covariance = covariance | {"cov_kwds": {"groups": frame.firm}}
    model = regreport.fit("y ~ a + b + g", frame, weights="w", **options)
    close(model.coefficients.robust_std_error, witness("y ~ a + b + g", frame, "w").fit(**covariance).bse)
    assert model.crosscheck().passed


def test_classical_errors_make_every_robust_column_classical(frame):
    model = regreport.fit("y ~ a + g", frame, robust=None)
    close(model.coefficients[["robust_p_value", "robust_ci_low"]], model.coefficients[["p_value", "ci_low"]])
    close(model.terms.robust_p_value, model.terms.p_value)


def test_rows_that_share_a_time_are_one_period(frame):
    theirs = witness("y ~ a + b", frame).fit()
    scores = (
        pd.DataFrame(theirs.model.exog * theirs.resid.to_numpy()[:, None])
        .groupby(frame.firm)
        .sum()
        .to_numpy()
    )
    kernel = np.maximum(1 - np.abs(np.subtract.outer(range(15), range(15))) / 4, 0)
    bread = theirs.normalized_cov_params.to_numpy()
    model = regreport.fit("y ~ a + b", frame, time="firm", lags=3)
    close(
        model.coefficients.robust_std_error**2,
        np.diag(bread @ scores.T @ kernel @ scores @ bread) * 300 / 297,
    )
    assert model.crosscheck().passed


def test_a_long_series_in_order_needs_no_table_of_periods(frame, monkeypatch):
    data = frame.assign(t=np.arange(300) * 7)
    by_period = regreport.fit("y ~ a + g", data, time="t").terms
    monkeypatch.setattr("regreport.covariance.kinds.MOST_PERIODS", 10)
    model = regreport.fit("y ~ a + g", data, time="t")
    assert type(model.analysis.fit.sandwich).__name__ == "Serial"
    pd.testing.assert_frame_equal(model.terms, by_period, rtol=1e-9, atol=0)


def test_default_cluster_errors_are_the_jackknife(frame):
    model = regreport.fit("y ~ a + b + g", frame, cluster="firm")
    moves = [
        witness("y ~ a + b + g", frame[frame.firm != firm]).fit().params - model.coefficients.estimate
        for firm in range(15)
    ]
    close(model.coefficients.robust_std_error, np.sqrt(np.square(moves).sum(axis=0)))
    assert (model.coefficients.robust_df <= 14).all()


def test_many_light_clusters_come_within_a_percent_of_the_jackknife(make_frame, monkeypatch):
    monkeypatch.setattr("regreport.covariance.clustered.SMALL_CELLS", 0)
    data = make_frame(1500).assign(firm=np.arange(1500) // 5)
    x, model = (
        np.column_stack([np.ones(1500), data.a, data.b]),
        regreport.fit("y ~ a + b", data, cluster="firm"),
    )
    fits = [np.linalg.lstsq(x[data.firm != firm], data.y[data.firm != firm])[0] for firm in range(300)]
    jackknife = np.sqrt(np.square(fits - model.coefficients.estimate.to_numpy()).sum(axis=0))
    assert_allclose(model.coefficients.robust_std_error, jackknife, rtol=0.01)


def test_a_term_that_the_clusters_cannot_test_gets_no_p_value(frame):
    terms = regreport.fit("y ~ a + C(firm)", frame, cluster="firm").terms
    assert terms.robust_p_value.isna().tolist() == [False, True]


def test_a_row_with_leverage_one_is_no_evidence(frame):
    frame.loc[0, ["g", "y"]] = "odd", 1000.0
    model, without = regreport.fit("y ~ a + g", frame), regreport.fit("y ~ a + g", frame[1:])
    assert model.observations.leverage[0] == 1
    assert np.isnan(model.coefficients.robust_p_value["g[T.odd]"])
    assert_allclose(model.terms.robust_p_value, without.terms.robust_p_value, rtol=0.02)
    assert model.crosscheck().passed
    assert "HC3" in model.crosscheck().skipped


def test_linear_hypotheses(frame):
    model, theirs = regreport.fit("y ~ a + b + g", frame), smf.ols("y ~ a + b + g", frame).fit()
    for text in ("a = b", "2 * a + b = -0.5", "a = 0.8, g[T.top] = g[T.mid]"):
        close(
            [model.test(text).f, model.test(text).p_value],
            [theirs.f_test(text).fvalue, theirs.f_test(text).pvalue],
        )
    for text in ("a = 0.8", "a = 0.8, b = -2"):
        ours = regreport.fit("y ~ a + b + g", frame, robust="HC1").test(text)
        wald = theirs.get_robustcov_results("HC1").f_test(text)
        close([ours.robust_f, ours.robust_p_value], [wald.fvalue, wald.pvalue])
    for text, message in {
        "aa = 0": "Did you mean `a`",
        "a * b = 1": "Cannot read",
        "a = 0, a = 1": "contradict",
    }.items():
        with pytest.raises(regreport.RegreportError, match=message):
            model.test(text)


@pytest.mark.parametrize(
    ("right", "response", "options"),
    [
        ("0 + g + a", lambda d: d.y + 1e8, {}),
        ("a * g + b", lambda d: d.a + d.b + 1e-6 * d.c, {"solver": "gradient-descent"}),
        ("a + g", lambda d: 1e-9 * d.y, {"penalty": "lasso"}),
        ("a + g", lambda d: 1e9 * d.y, {"penalty": "elastic-net"}),
    ],
)
def test_the_crosscheck_passes_awkward_but_correct_fits(frame, right, response, options):
    assert regreport.fit(f"y ~ {right}", frame.assign(y=response), **options).crosscheck().passed


def corrupted(model, part="solution", **changes):
    fit = model.analysis.fit
    solved = fit.solved._replace(**{part: replace(getattr(fit, part), **changes)})
    return regreport.LinearModel(Analysis(replace(fit, solved=solved)))


def test_the_crosscheck_fails_on_a_corrupted_fit(frame):
    model = regreport.fit("y ~ a + b", frame)
    solution = model.analysis.fit.solution
    assert "coefficients" in corrupted(model, estimates=solution.estimates * (1 + 1e-6)).crosscheck().failures
    noisier = corrupted(model, "quality", dispersion=model.stats.sigma2 * (1 + 1e-6))
    assert "noise variance" in noisier.crosscheck().failures
    assert "leverage" in corrupted(model, basis=solution.basis * (1 + 1e-5)).crosscheck().failures


def test_large_data_is_compared_on_a_sample_and_verified_in_full(make_frame):
    model = regreport.fit("y ~ bs(a, df=5) + b + g", make_frame(50_000))
    result = model.crosscheck()
    assert result.passed and result.sampled and "orthogonality" in result.differences
    assert model.crosscheck("full").passed and model.crosscheck("full").rows == 50_000
    slopes = model.analysis.fit.solution.slopes
    assert corrupted(model, slopes=slopes * (1 + 1e-6)).crosscheck().failures == ["orthogonality"]


def test_a_disagreement_leads_the_report_and_sets_the_exit_status(run, frame, tmp_path, monkeypatch):
    model = regreport.fit("y ~ a + b", frame)
    broken = corrupted(model, estimates=model.analysis.fit.solution.estimates * 1.01)
    monkeypatch.setattr(regreport, "fit", lambda *_, **__: broken)
    assert "FAILED" in run("report", "data.csv", "y", status=1).output
    page = (tmp_path / "report.html").read_text()
    assert page.index("cross-check FAILED") < page.index('class="ranking"')
