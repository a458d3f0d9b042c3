"""Penalised fits and gradient descent."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit
from sklearn.linear_model import ElasticNet, Ridge

import regreport
from regreport import RegreportError
from regreport.covariance.kinds import make_sandwich
from regreport.fitting.deletion import Deletion
from regreport.fitting.folds import fold_of
from regreport.fitting.spaces import unique_space
from regreport.results.errors import Errors


@pytest.fixture
def problem(rng):
    def make(n, p):
        x = (rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))) * rng.uniform(0.1, 50, p) + 100
        return x, (x[:, :3] / x[:, :3].std(axis=0)) @ [3, -2, 2] + rng.normal(size=n)

    return make


@pytest.mark.parametrize(("penalty", "ratio"), [("ridge", 0), ("lasso", 1), ("elastic-net", 0.5)])
@pytest.mark.parametrize(
    ("n", "p", "weighted"), [(500, 8, False), (500, 8, True), (40, 120, False), (40, 120, True)]
)
def test_agrees_with_scikit_learn(problem, rng, penalty, ratio, n, p, weighted):
    x, y = problem(n, p)
    weights = rng.uniform(0.5, 2, n) if weighted else None
    model = regreport.fit_arrays(x, y, penalty=penalty, strength=0.2, weights=weights)
    scales = np.sqrt(np.average((x - np.average(x, 0, weights)) ** 2, 0, weights))
    total = n if weights is None else weights.sum()
    solver = (
        ElasticNet(alpha=0.2, l1_ratio=ratio, tol=1e-13, max_iter=10**6)
        if ratio
        else Ridge(alpha=0.2 * total)
    )
    theirs = solver.fit(x / scales, y, sample_weight=weights)
    assert_allclose(
        model.coefficients.estimate, [theirs.intercept_, *theirs.coef_ / scales], rtol=1e-6, atol=1e-8
    )
    assert_allclose(model.predict(x).prediction, theirs.predict(x / scales), rtol=1e-6)
    assert model.crosscheck().passed
    assert "p_value" not in model.coefficients


@pytest.mark.parametrize(("n", "p"), [(400, 6), (50, 200)])
def test_cross_validation_equals_refitting_each_fold(problem, n, p):
    x, y = problem(n, p)
    model, folds = regreport.fit_arrays(x, y, penalty="ridge"), fold_of(np.arange(n))
    z, strength = (x - x.mean(axis=0)) / x.std(axis=0), model.stats.strength
    misses = [
        y[folds == k]
        - Ridge(alpha=strength * (folds != k).sum()).fit(z[folds != k], y[folds != k]).predict(z[folds == k])
        for k in range(10)
    ]
    assert model.stats.cv_rmse == pytest.approx(np.sqrt(np.mean(np.concatenate(misses) ** 2)))
    assert strength == model.validation.cv_rmse.idxmin()
    hat = z @ np.linalg.solve(z.T @ z + n * strength * np.eye(p), z.T)
    assert model.stats.effective_df == pytest.approx(1 + hat.trace())


def test_the_lasso_finds_the_few_that_matter_and_reports_them(problem):
    model = regreport.fit_arrays(*problem(100, 300), penalty="lasso")
    leading = model.predictors[:3]
    assert sorted(leading.index) == ["x0", "x1", "x2"]
    assert leading.selection_rate.min() > 0.9 > 0.2 > model.predictors.selection_rate[3:].mean()
    page = model.report()
    assert all(
        words in page for words in ("Validation curve", "Path", "Effective degrees of freedom", "Selected in")
    )
    assert "Robust p" not in page


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_the_penalised_crosscheck_can_fail(frame, penalty):
    analysis = regreport.fit("y ~ a + b + g", frame, penalty=penalty, strength=0.1).analysis
    path = replace(analysis.path, scaled=analysis.path.scaled * 1.001)
    assert regreport.PenalisedModel(replace(analysis, path=path)).crosscheck().failures == [
        "optimality",
        "coefficients",
    ]


@pytest.mark.parametrize("options", [{}, {"learning_rate": 0.3}, {"weights": "w"}])
@pytest.mark.parametrize("right", ["a * g + b + c", "0 + a + b"])
def test_gradient_descent_reaches_the_direct_solution(frame, right, options):
    data = frame.assign(a=frame.a * 1e3, b=frame.b * 1e-3)
    descended = regreport.fit(f"y ~ {right}", data, solver="gradient-descent", **options)
    direct = regreport.fit(f"y ~ {right}", data, weights=options.get("weights"))
    assert_frame_equal(descended.coefficients, direct.coefficients, rtol=1e-6, atol=0)
    assert not descended.coefficients.equals(direct.coefficients)
    assert descended.crosscheck().passed
    assert "convergence" in descended.figure_names


@pytest.mark.parametrize(
    ("options", "message"), [({"learning_rate": 5}, "diverged"), ({"max_iterations": 3}, "did not converge")]
)
def test_a_failed_descent_is_an_error(frame, options, message):
    with pytest.raises(RegreportError, match=message):
        regreport.fit("y ~ a + b + c", frame, solver="gradient-descent", **options)


@given(st.sets(st.integers(0, 59), min_size=1, max_size=5), st.sampled_from([None, "w"]))
def test_deleting_rows_equals_refitting_without_them(make_frame, rows, weights):
    frame = make_frame(60)
    fit = regreport.fit("y ~ a + b + g", frame, weights=weights).analysis.fit
    z = fit.sample.block.z[:, sorted(rows)]
    deletion = Deletion(fit.solution, fit.solution.basis @ z, fit.solution.to_residual @ z)
    rest = frame.drop(index=list(rows))
    large, small = (
        smf.wls(formula, rest, weights=rest.w if weights else 1.0).fit()
        for formula in ("y ~ a + b + g", "y ~ a + b")
    )
    space = unique_space(fit.solution, fit.recipe.term_columns[2], [])
    assert deletion.is_possible
    assert deletion.sum_sq(space) == pytest.approx(small.ssr - large.ssr, rel=1e-9)


@pytest.mark.parametrize("rows", [300, 20_000], ids=["refined", "plain"])
def test_changed_blocks_make_a_logit_of_least_squares(make_frame, rows):
    """Whatever is fitted comes through the encoder's hook, so reweighting needs nothing else."""
    data = make_frame(rows).assign(y=lambda d: 1.0 * (d.y > d.y.median()))
    fit = regreport.fit("y ~ a + b + g", data, family="gaussian").analysis.fit

    def working(estimates, values):
        linear = estimates @ values.matrix
        mean = expit(linear)
        values.matrix[-1] = linear + (values.matrix[-1] - mean) / (mean * (1 - mean))
        return values._replace(weights=mean * (1 - mean))

    estimates = 0 * fit.solution.estimates
    for _ in range(12):
        solved = fit.family.fit(fit.design.changed(partial(working, estimates)), fit.options)
        estimates = solved.solution.estimates
    theirs = smf.logit("y ~ a + b + g", data).fit(disp=0, cov_type="HC0", tol=1e-12)
    directions, meat = solved.solution.directions[:-1], make_sandwich(solved, Errors("HC0")).meat
    assert estimates[:-1] == pytest.approx(theirs.params[fit.recipe.names], rel=1e-8)
    assert np.vecdot(directions @ meat, directions) ** 0.5 == pytest.approx(theirs.bse[fit.recipe.names])
