import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

import regreport
from regreport import RegreportError
from regreport.design.evaluation import b_splines
from regreport.design.naming import respell


def estimates(formula, data, **options):
    return regreport.fit(formula, data, **options).coefficients.estimate


@pytest.mark.parametrize(
    ("formula", "same_as"),
    [
        ("y", "y ~ a + b + g"),
        ("y ~ . - b", "y ~ a + g"),
        ("center(y) ~ .", "center(y) ~ a + b + g"),
        ("y ~ I(a^2) + {b + 1}", "y ~ I(a ** 2) + I(b + 1)"),
        ("y ~ exp10(b)", "y ~ I(10 ** b)"),
        ("y ~ I(g == 'top')", "y ~ where(g != 'top', 0, 1)"),
        ("y ~ Q('a') + `b`", "y ~ a + b"),
        ("Y ~ A + log(B)", "y ~ a + log(b)"),
        ("y ~ a - 1", "y ~ 0 + a"),
        ("y ~ C(g, levels=['top', 'low', 'mid'])", "y ~ C(g, Treatment('top'))"),
    ],
)
def test_equivalent_spellings(frame, formula, same_as):
    data = frame[["a", "b", "g", "y"]]
    assert_allclose(estimates(formula, data), estimates(same_as, data), rtol=1e-12)
    assert regreport.fit(formula, data).crosscheck().passed


def test_any_column_name_will_do(frame):
    names = {"y": "yield", "a": "class", "b": "rain (mm)", "c": "Sepal.Length", "g": "2021", "w": "a`b ~ c"}
    table = estimates(
        "yield ~ class + log(`rain (mm)`) + sqrt(abs(Sepal.Length)) + `2021` + `a``b ~ c`",
        frame.rename(columns=names),
    )
    assert table.index[1:].tolist() == [
        "class",
        "log(`rain (mm)`)",
        "sqrt(abs(Sepal.Length))",
        "2021[T.mid]",
        "2021[T.top]",
        "a`b ~ c",
    ]
    assert_allclose(table, estimates("y ~ a + log(b) + sqrt(abs(c)) + g + w", frame))


def test_the_callers_functions_are_passed_explicitly(frame):
    model = regreport.fit("y ~ twice(a)", frame, functions={"twice": lambda x: 2 * x})
    assert_allclose(model.coefficients.estimate, estimates("y ~ I(2 * a)", frame))
    assert model.crosscheck().passed


def test_missing_rows_are_dropped_and_counted_by_column(frame):
    frame.index = [0] * len(frame)
    frame.iloc[:5, 0], frame.iloc[3:10, 3] = np.nan, None
    model = regreport.fit("y ~ center(a) + g", frame)
    assert (model.stats.n, model.stats.n_dropped) == (290, 10)
    assert model.dropped.to_dict("index") == {
        "a": {"missing": 5, "alone": 3},
        "g": {"missing": 7, "alone": 5},
    }
    assert_allclose(model.coefficients, regreport.fit("y ~ center(a) + g", frame[10:]).coefficients)


def test_rows_without_weight_are_no_part_of_the_fit(frame):
    frame.loc[:9, "w"] = 0.0
    model, rest = (regreport.fit("y ~ a", rows, weights="w") for rows in (frame, frame[10:]))
    assert model.stats.n == 290
    assert_allclose(model.coefficients, rest.coefficients)


def test_redundant_columns(frame):
    data = frame.assign(total=frame.a + frame.b, five=5.0)
    model = regreport.fit("y ~ a + b + total + five + c", data)
    assert model.redundant == {"total": ["a", "b"], "five": ["Intercept"]}
    assert model.coefficients.estimate.isna().tolist() == [False, False, False, True, True, False]
    assert_allclose(model.coefficients.dropna(), regreport.fit("y ~ a + b + c", data).coefficients)
    assert model.crosscheck().passed

    shared = regreport.fit("y ~ a + b + total + five + c", data, aliased="pinv")
    x = np.column_stack([np.ones(300), data[["a", "b", "total", "five", "c"]]])
    assert_allclose(shared.coefficients.estimate, np.linalg.pinv(x, rcond=1e-10) @ data.y)
    assert shared.coefficients.p_value.notna().tolist() == [False] * 5 + [True]
    assert_allclose(shared.predict(data).prediction, model.observations.fitted)
    assert shared.crosscheck().passed
    with pytest.raises(RegreportError, match="`total` is redundant: it is a combination of `a` and `b`"):
        regreport.fit("y ~ a + b + total", data, aliased="raise")
    with pytest.raises(RegreportError, match="cannot be tested"):
        model.test("a = 0")


def test_a_duration_between_two_timestamps_is_redundant_despite_rounding(frame):
    data = frame.assign(start=1.7e9 + frame.a, end=1.7e9 + frame.a + frame.b)
    assert list(regreport.fit("y ~ start + end + b", data).redundant) == ["b"]


@pytest.mark.parametrize(
    ("formula", "change", "options", "message"),
    [
        ("y ~ frim", {}, {}, "`frim` is not in the data. Did you mean `firm`"),
        ("g ~ a", {}, {}, "The response `g` holds text"),
        ("y ~ a", {"a": np.inf}, {}, r"`a` has an infinite value in row 4 \(index 3\)"),
        ("y ~ a", {"w": -1.0}, {"weights": "w"}, "`w` has the value -1 in row 4.*cannot be negative"),
        ("y ~ log(b)", {"b": 0.0}, {}, r"`log\(b\)` has no finite value in row 4.*`b` is 0.*log1p"),
        ("log(y) ~ a", {"y": -2.0}, {}, r"`log\(y\)` has no finite value in row 4"),
        ("y ~ log(g)", {}, {}, "`g` holds text"),
        ("y ~ a b", {}, {}, "no operator in `a b`"),
        ("y ~ a + (b", {}, {}, "check its operators and brackets"),
        ("y ~ a + y", {}, {}, "both sides"),
        ("y ~ a + 2020", {}, {}, "backticks"),
        ("y ~ lgo(a)", {}, {}, "Did you mean `log`"),
        ("y ~ poly(k, 6)", {}, {}, "more than 6 distinct values"),
        ("y ~ I(g == 'tpo')", {}, {}, "no level `tpo`. Did you mean `top`"),
        ("y ~ a", {}, {"wieghts": "w"}, "Did you mean `weights`"),
        ("y ~ a", {}, {"robust": "HC9"}, "`robust` must be `auto`, `HC0`"),
        ("y ~ a", {}, {"level": 95}, "between 0 and 1"),
        ("y ~ a", {}, {"robust": "CR1"}, "needs `cluster`"),
        ("y ~ a", {}, {"groups": {"both": ["a", "b"]}}, "`b` in group `both` is not a predictor"),
    ],
)
def test_bad_input_names_its_cause(frame, formula, change, options, message):
    for column, value in change.items():
        frame.loc[3, column] = value
    with pytest.raises(RegreportError, match=message):
        regreport.fit(formula, frame, **options)


def test_degenerate_tables(frame):
    for data, message in [
        (frame.assign(a=np.nan), "No rows are left.*`a` in 300"),
        (frame[:0], "no rows"),
        (frame[:3], "3 rows for 3 coefficients.*--penalty ridge"),
        (frame.assign(y=0.1), "`y` is constant"),
    ]:
        with pytest.raises(RegreportError, match=message):
            regreport.fit("y ~ a + b", data)


ATTACKS = [
    'center(print("ran")) ~ a',
    'y ~ {print("ran")}',
    'y ~ I(__import__("builtins").print("ran"))',
    'y ~ np.sys.stdout.write("ran")',
    'y ~ I([print("ran") for _ in a])',
    'y ~ I((lambda: print("ran"))())',
    'y ~ bs(a, df=print("ran"))',
    'y ~ C(g, contr.treatment(print("ran")))',
    'y ~ C(g, levels=[print("ran")])',
    'y ~ I(f"{print(1)}")',
    "y ~ I(a.__class__)",
    "y ~ I(a[0])",
    'y ~ Q(print("ran"))',
    'y ~ eval("print(1)")',
]


@pytest.mark.parametrize("formula", ATTACKS)
def test_a_formula_runs_no_code(frame, formula, capsys):
    with pytest.raises(RegreportError):
        regreport.fit(formula, frame)
    assert not capsys.readouterr().out


def test_a_name_or_level_that_looks_like_code_stays_text(frame, capsys):
    name, level = "print('ran')", "'+print('ran')+'"
    data = frame.rename(columns={"a": name}).replace({"top": level})
    model = regreport.fit(f'y ~ log(`{name}`) + C(g, contr.treatment("{level}")) + I(g == "{level}"):b', data)
    assert model.crosscheck().passed
    assert not capsys.readouterr().out


PIECES = [
    *"abgy()()++-*:/^~.,`'\"{}[]=<|&%012 ",
    "**",
    "log(",
    "I(",
    "C(",
    "poly(",
    "bs(",
    "np.",
    "print(",
    "contr.sum",
]
PIECES += [
    "lambda ",
    " for ",
    " if ",
    "__import__",
    "df=",
    "1e999",
    "True",
    "\n",
    "\0",
    "é",
    "#",
    "a + b",
    "log(b)",
]
TABLE = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (40, 3)), columns=list("aby")).assign(
    g=list("pqrs") * 10
)


@settings(max_examples=1500)
@given(
    st.sampled_from(["y ~ ", "y ~ a + ", "y ~ I(", "y ~ bs(a, ", ""]),
    st.lists(st.sampled_from(PIECES), max_size=9),
    st.sampled_from(["", ")"]),
)
def test_fuzzed_formulas_fit_or_are_refused(start, pieces, end):
    try:
        model = regreport.fit(start + "".join(pieces) + end, TABLE)
    except RegreportError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert "print" not in "".join(model.coefficients.index)
        assert model.stats.n == 40


CAPPED = """
import resource, time
import numpy as np, pandas as pd, regreport
rows = np.arange(200_000)
data = pd.DataFrame({f"x{i}": rows * 1.0 % (i + 7) for i in range(40)})
data = data.assign(y=rows % 5, id=rows, u=rows % 3001, v=rows % 2999)
regreport.fit("y ~ x1", data)
in_use = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for right in [
    "x1 + " * 20_000 + "x2", "log(" * 200 + "x1" + ")" * 200, "(" * 5000 + "x1" + ")" * 5000,
    "I(" + "-" * 900 + "x1)", "poly(x1, 100000)", "bs(x1, df=10000000)",
    "*".join(f"x{i}" for i in range(40)), "(.) ** 9", "(x1 + x2) ** 1000000",
    "C(id)", "C(u):C(v)", "C(u) * C(v)",
]:
    start = time.process_time()
    try:
        regreport.fit("y ~ " + right, data)
    except regreport.RegreportError as error:
        print("limit" in str(error), time.process_time() - start < 5)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_oversized_models_are_refused_under_a_cap_on_memory_and_time():
    result = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["True True"] * 12


@given(st.integers(1, 6), st.lists(st.integers(1, 9), max_size=6), st.integers(0, 2**32 - 1))
def test_b_splines_equal_scipys_with_repeated_knots_and_beyond_the_ends(degree, inner, seed):
    knots = [0.0] * (degree + 1) + sorted(map(float, inner)) + [10.0] * (degree + 1)
    x = np.append(np.random.default_rng(seed).uniform(-2, 12, 30), np.arange(11))
    expected = BSpline(knots, np.eye(len(knots) - degree - 1), degree)(x).T[1:]
    assert np.allclose(b_splines(x, {"knots": knots, "degree": degree}), expected, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize(
    ("right", "ours"),
    [
        *((idle, "I(a^2)") for idle in ("a + a^2", "a**2", "(a)^2", "a + a:a", "a * a")),
        ("log(b)^3", "I(log(b)^3)"),
        ("a^0.5", "I(a^0.5)"),
        ("a - 1 - a", "no terms and no intercept"),
        ("i.g", "`C(g)`"),
        ("ib2.k", "C(k, contr.treatment(2))"),
        ("c.a#c.b", "`a:b`"),
        ("L.a", "`lag(a)`"),
        ("L2.a", "`lag(a, 2)`"),
        ("D.a", "`diff(a)`"),
        ("s(a)", "ns(x, df=4)"),
        ("a + (1|g)", "`y ~ x | g`"),
        ("a + offset(b)", "I(y - z)"),
        ("df$a", "`x`, not `df$x`"),
        ("log(df$a)", "`x`, not `df$x`"),
        ("df['a']", "Name the column alone"),
        ("a > 3", "I(...)"),
        ("max(a, 0)", "pmax"),
        ("is.na(a)", "rows with a missing value are dropped"),
        ("cut(a, c(9, 10, 11))", "Widen the breaks"),
        ("relevel(factor(k), ref=7)", "ref='7'"),
    ],
)
def test_a_refused_spelling_names_ours(frame, right, ours):
    with pytest.raises(RegreportError, match=re.escape(ours)):
        regreport.fit(f"y ~ {right}", frame)


@pytest.mark.parametrize(
    ("response", "same_as", "shift"),
    [
        ("log(y + 1)", "log1p(y)", 0),
        ("log(1 + y)", "log1p(y)", 0),
        ("log(y, 2)", "log(y)", 0),
        ("I(log(y + 5, base=3))", "log(z)", 5),
    ],
)
def test_logged_responses_come_back_in_their_own_units(frame, response, same_as, shift):
    data = frame.assign(z=frame.y + shift)
    ours, expected = (regreport.fit(f"{left} ~ a", data).predict(data[:5]) for left in (response, same_as))
    assert_allclose(ours.original_mean, expected.original_mean - shift)


def test_a_duplicate_name_can_be_left_out(frame):
    data = frame[["y", "a", "g", "h"]].set_axis(["y", "a", "note", "note"], axis=1)
    assert estimates("y ~ . - note", data).index.tolist() == ["Intercept", "a"]
    for formula in ("y ~ .", "y ~ note"):
        with pytest.raises(RegreportError, match="duplicate name"):
            regreport.fit(formula, data)


def test_new_words_do_not_displace_the_callers_names(frame):
    data = frame.rename(columns={"a": "in", "b": "not", "c": "T"})
    own = {"mean": np.square, "lag": np.sqrt}
    ours = estimates("y ~ mean(in) + lag(not) + I(not * T)", data, functions=own)
    assert_allclose(ours, estimates("y ~ I(a^2) + sqrt(b) + I(b * c)", frame))


def test_a_combination_that_no_row_has_stops_no_report(frame):
    model = regreport.fit("y ~ interaction(g, h) + cut(a, 3)", frame, where="g != 'top' | h == 'no'")
    assert "<svg" in model.report()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I(a^2) = 0", "I(a ** 2) = 0"),
        ("factor(k)2 = 2 * factor( k )3", "factor(k)[T.2] = 2 * factor(k)[T.3]"),
        ("g", "g[T.mid] = g[T.top] = 0"),
        ("g:b = 0, (Intercept) = 1", "b:g[T.mid] = b:g[T.top] = 0, Intercept = 1"),
        ("gtop:b + b:g[T.mid] = g[T.top]", "b:g[T.top] + b:g[T.mid] = g[T.top]"),
    ],
)
def test_hypotheses_are_respelt_in_coefficients(frame, typed, meant):
    recipe = regreport.fit("y ~ I(a^2) + factor(k) + b * g", frame).problem.design.recipe
    assert respell(typed, recipe) == meant


def test_a_hypothesis_takes_terms_as_the_formula_spelt_them(frame):
    model = regreport.fit("y ~ I(a^2) + factor(k)", frame)
    assert [model.test(term).f for term in ("I(a^2) = 0", "factor(k)")] == pytest.approx(list(model.terms.f))
