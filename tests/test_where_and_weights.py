import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regreport
from regreport import RegreportError

FORMULA = "y ~ bs(a, df=4) + center(b) + g"


@pytest.fixture
def table(frame):
    frame.loc[::7, "c"], frame.loc[::11, "b"] = np.nan, np.nan
    return frame.assign(d=pd.date_range("2024-01-01", periods=300))


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("k == 1 & a > 9 | firm < 3", "(k == 1 and a > 9) or firm < 3"),
        ("not k == 1 and g != 'low'", "k != 1 and g != 'low'"),
        ("g %in% c('mid', 'top') & !k %in% 1:2", "g != 'low' and k > 2"),
        ("k not in [1, 2] or 'no' == h", "k > 2 or h == 'no'"),
        ("d >= as.Date('2024-03-01') & month(d) != 'Jun'", "d >= '2024-03-01' and d.dt.month != 6"),
        ("!(c > 3)", "c <= 3"),
        ("c > 3 | k == 1", "c > 3 or k == 1"),
        ("!is.na(c)", "c == c"),
    ],
)
def test_where_is_the_table_without_the_other_rows(table, where, query):
    model, expected = regreport.fit(FORMULA, table, where=where), regreport.fit(FORMULA, table.query(query))
    pd.testing.assert_frame_equal(model.coefficients, expected.coefficients)
    pd.testing.assert_frame_equal(model.observations, expected.observations)
    assert model.stats.n_dropped == expected.stats.n_dropped


def test_where_streams_and_is_a_flag(table, tmp_path, small_blocks, run):
    small_blocks(32)
    table.to_csv(path := tmp_path / "table.csv", index=False)
    where, kept = "d > '2024-06-01' & g != 'low'", table.query("d > '2024-06-01' and g != 'low'")
    model = regreport.fit(FORMULA, path, where=where, memory=1e-6)
    assert not model.problem.design.rows.stream.in_memory
    pd.testing.assert_frame_equal(model.observations, regreport.fit(FORMULA, kept).observations)
    printed = json.loads(run("fit", path, FORMULA, "--where", where, "--json").stdout)
    assert (printed["stats"]["n"], printed["options"]["where"]) == (model.stats.n, where)


def test_a_column_that_where_makes_constant_is_set_aside(frame):
    model = regreport.fit("y ~ .", frame[["y", "a", "g", "k"]], where="g == 'top' & k == 2")
    assert model.set_aside == {"g": "constant", "k": "constant"}


def test_rows_keep_their_numbers(frame):
    frame.loc[[10, 200], "b"], frame["i"] = 0.0, np.arange(300)
    with pytest.raises(RegreportError, match="in row 201"):
        regreport.fit("y ~ log(b)", frame, where="i > 100")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "a > 99"}, "No rows are left: `a > 99` is true for none of the 300 rows"),
        ({"where": "g == 'tpo'"}, "Did you mean `top`"),
        ({"where": "g = 'top'"}, "write `==`"),
        ({"where": "frim > 2"}, "In `where`.*Did you mean `firm`"),
        ({"where": "a"}, "not true or false"),
        ({"where": "g > 1"}, "holds text"),
        ({"where": "8 < a < 12"}, "Join two comparisons"),
        ({"where": "a > mean(a)"}, "depends on which rows"),
        ({"weights": "1 / (k - 1)"}, "infinite value in row"),
        ({"weights": "frim"}, "Did you mean `firm`"),
        ({"weights": np.ones(7)}, "7 weights for the table's 300 rows"),
        ({"weights": pd.Series(1.0, range(1, 301))}, "other row labels"),
    ],
)
def test_bad_conditions_and_weights_name_their_cause(frame, options, message):
    with pytest.raises(RegreportError, match=message):
        regreport.fit("y ~ a", frame, **options)


def test_weights_as_an_expression_a_series_or_an_array(frame):
    expected = regreport.fit("y ~ a", frame.assign(v=1 / frame.w**2), weights="v", where="k > 1")
    values = 1 / frame.w**2
    for weights in ("1/w^2", values, values[::-1], values.to_numpy(), values.tolist()):
        model = regreport.fit("y ~ a", frame, weights=weights, where="k > 1")
        assert_allclose(model.coefficients, expected.coefficients)
    assert model.crosscheck().passed
    assert "<svg" in model.report()


def test_new_rows_get_the_weights_of_the_expression(frame):
    data = frame.assign(v=1 / frame.w)
    ours, expected = (regreport.fit("y ~ a", data, weights=weights) for weights in ("1 / w", "v"))
    for rows in (data, data[["a"]]):
        pd.testing.assert_frame_equal(ours.predict(rows), expected.predict(rows))
