"""What must not change a result: row order, block size, units, offsets and the order of terms."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import regreport
from regreport.engine.chunks import Chunk
from regreport.engine.quantiles import quantiles
from regreport.engine.stream import Stream
from regreport.engine.summaries import Span
from regreport.fitting.twofold import Twofold

seeds = st.integers(0, 10_000)
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
FORMULA = "y ~ a * g + poly(b, 2) + bs(c, df=4)"
CONCLUSIONS = ["verdict", "robust_p_value", "shapley_r2", "unique_r2", "standardized_effect", "vif"]


@with_fixtures
@given(seed=seeds, options=st.sampled_from([{}, {"cluster": "firm"}, {"time": "firm"}, {"weights": "w"}]))
def test_row_order(make_frame, seed, options):
    data = make_frame(200, seed)
    first, second = (
        regreport.fit(FORMULA, rows, **options) for rows in (data, data.sample(frac=1, random_state=seed))
    )
    assert_frame_equal(first.coefficients, second.coefficients, rtol=1e-8)
    assert_frame_equal(first.predictors[CONCLUSIONS], second.predictors[CONCLUSIONS], rtol=1e-8)
    assert first.analysis.sketch.digest == second.analysis.sketch.digest


@pytest.mark.parametrize(
    "options", [{}, {"cluster": "firm"}, {"time": "firm"}, {"lags": 12}, {"weights": "w"}]
)
@pytest.mark.parametrize("rows", [5, 64])
def test_block_size(frame, small_blocks, rows, options):
    frame.loc[10:30, "b"] = np.nan
    whole = regreport.fit(FORMULA, frame, **options)
    small_blocks(rows)
    pieces = regreport.fit(FORMULA, frame, **options)
    assert len(pieces.problem.design.rows.stream.parts) > 4
    for table in ("coefficients", "terms", "predictors", "checks", "observations"):
        assert_frame_equal(getattr(whole, table), getattr(pieces, table), rtol=1e-9, atol=1e-12)


@with_fixtures
@given(
    seed=seeds,
    power=st.integers(-12, 12),
    offset=st.sampled_from([0, -1e3, 1e5]),
    response=st.integers(-9, 9),
)
def test_units_and_offsets(make_frame, seed, power, offset, response):
    data = make_frame(200, seed)
    moved = data.assign(a=(data.a + offset) * 10.0**power, y=(data.y + offset) * 10.0**response)
    first, second = (regreport.fit("y ~ a * g + b + I(a ** 2)", rows) for rows in (data, moved))
    assert_frame_equal(first.predictors[CONCLUSIONS], second.predictors[CONCLUSIONS], rtol=1e-3)
    assert first.checks.status.tolist() == second.checks.status.tolist()
    assert second.crosscheck().passed


def test_epoch_milliseconds(rng):
    days = rng.uniform(0, 30, 30_000)
    data = pd.DataFrame({"t": days, "y": days + rng.normal(0, 6, len(days))})
    plain, epoch = (
        regreport.fit("y ~ t", data),
        regreport.fit("y ~ t", data.assign(t=1.7e12 + 86_400_000 * days)),
    )
    assert epoch.stats.r_squared == pytest.approx(plain.stats.r_squared, rel=1e-10)
    assert epoch.coefficients.robust_std_error["t"] * 86_400_000 == pytest.approx(
        plain.coefficients.robust_std_error["t"]
    )
    assert epoch.crosscheck().passed


@pytest.mark.parametrize("rows", [100, 20_000])
def test_an_ill_conditioned_fit_is_refined_to_the_exact_answer(rng, rows):
    x = rng.integers(1000, 1040, rows).astype(float)
    noise = rng.integers(-500, 500, rows)
    # Each x occurs with both signs of its noise, so the exact answer is the polynomial itself.
    data = pd.DataFrame(
        {"x": np.tile(x, 2), "y": np.tile(3 + 2 * x - x**2 + x**3, 2) + np.append(noise, -noise)}
    )
    model = regreport.fit("y ~ poly(x, 3, raw=True)", data)
    assert "QR" in model.analysis.fit.solution.method
    assert_allclose(model.coefficients.estimate, [3, 2, -1, 1], rtol=1e-9)


@given(
    st.lists(st.tuples(*[st.floats(-1e8, 1e8).filter(lambda x: abs(x) > 1e-8)] * 2), min_size=1, max_size=40)
)
def test_double_double_dot_products(pairs):
    total = (Twofold(np.array(pairs)[:, 0]) * Twofold(np.array(pairs)[:, 1])).sum(axis=0)
    exact = sum(Fraction(a) * Fraction(b) for a, b in pairs)
    assert abs(Fraction(total.high) + Fraction(total.low) - exact) <= 1e-27 * sum(
        abs(a * b) for a, b in pairs
    )


@with_fixtures
@given(seed=seeds, decimals=st.integers(0, 6))
def test_streamed_quantiles_are_exact(monkeypatch, seed, decimals):
    monkeypatch.setattr("regreport.engine.quantiles.GATHER", 3)
    monkeypatch.setattr("regreport.engine.quantiles.BINS", 8)
    values, probabilities = (
        np.random.default_rng(seed).lognormal(0, 3, 300).round(decimals),
        np.array([0.1, 0.5, 0.77]),
    )
    stream = Stream.of(Chunk(np.arange(100), {"x": part}) for part in np.split(values, 3))
    found = quantiles(stream, lambda chunk: chunk.columns["x"], 300, Span.of(values), probabilities)
    assert_allclose(found, np.quantile(values, probabilities), rtol=1e-14)


def test_editing_the_callers_data_changes_nothing(frame):
    expected = regreport.fit("y ~ a + g", frame.copy()).coefficients
    x, y = frame[["a", "b"]].to_numpy().copy(), frame.y.to_numpy().copy()
    model, from_arrays = regreport.fit("y ~ a + g", frame), regreport.fit_arrays(x, y)
    before = regreport.fit_arrays(x.copy(), y.copy()).coefficients
    frame.loc[:, "a"], x[:], y[:] = 0.0, 0.0, 0.0
    frame.iloc[5, -1] = 1e6
    table = model.coefficients
    table.iloc[0, 0] = 0.0
    assert_frame_equal(model.coefficients, expected)
    assert_frame_equal(from_arrays.coefficients, before)
    with pytest.raises(AttributeError):
        model.formula = "y ~ b"


@pytest.mark.parametrize("columns", [46, 47, 130])
def test_leverage_is_the_hat_matrix_diagonal_at_any_width(rng, columns):
    x = rng.normal(size=(600, columns)) + 0.3 * rng.normal(size=(600, 1))
    q = np.linalg.qr(np.column_stack([np.ones(600), x]))[0]
    found = regreport.fit_arrays(x, rng.normal(size=600)).observations.leverage
    assert np.allclose(found, np.square(q).sum(axis=1), rtol=1e-10, atol=0)
