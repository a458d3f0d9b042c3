"""Every feature beside its fastest peer, in one run.

    python benchmarks/speed.py [SECTION ...]

The `scale` section writes 9 GB to the temporary folder.
"""

import compileall
import os
import sys
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pingouin
import polars as pl
import pyarrow as pa
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from ls_spa import ls_spa
from measure import call, in_turns, process
from pyarrow import csv
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV, SGDRegressor
from sklearn.preprocessing import scale as standardise
from workloads import TABLES, formula, numeric, with_gaps, with_levels

import regreport
from regreport.importance.players import players_of
from regreport.importance.shapley import Game
from regreport.reading.rows import read_rows
from regreport.sources.opening import open_source

FOLDER = tempfile.TemporaryDirectory()


def row(work, ours, peers, target):
    """`ours` and each peer are contenders, from `call` or `process`."""
    ours, *others = in_turns(ours, *peers.values())
    theirs, name = min(zip(others, peers))
    line(
        work,
        cost(*ours),
        name,
        cost(*theirs),
        f"{theirs[0] / ours[0]:,.{2 if theirs[0] < 10 * ours[0] else 0}f}×",
        target,
    )


def cost(seconds, megabytes):
    return f"{seconds:.3g} s, {max(megabytes, 0):,.0f} MB"


def line(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def race(work, ours, peers, target="2×"):
    """Of calls that take no arguments."""
    row(work, call(ours), {name: call(peer) for name, peer in peers.items()}, target)


def path(name):
    return Path(FOLDER.name, name)


@cache
def stored(table, extension):
    data, file = TABLES[table](), path(f"{table}.{extension}")
    if extension == "csv":
        pl.from_pandas(data).write_csv(file)
    else:
        data.to_parquet(file, row_group_size=2**17)
    return file, formula(data)


def coefficients(work, data, target="2×", text=None, vcov="HC3", with_statsmodels=False, **options):
    text = text or formula(data)
    peers = {"pyfixest": lambda: pyfixest.feols(text, data, vcov=vcov, weights=options.get("weights")).tidy()}
    if with_statsmodels:
        peers["statsmodels"] = lambda: smf.ols(text, data).fit(cov_type="HC3").conf_int()
    race(f"Coefficients: {work}", lambda: regreport.fit(text, data, **options).coefficients, peers, target)


def fits():
    for name, target in {"small": "1×", "tall": "8×", "mixed": "8×", "wide": "3×"}.items():
        coefficients(name, TABLES[name](), target, with_statsmodels=True)


def shapes():
    tall, base = TABLES["tall"](), numeric(1_000_000, 8)
    text, ids = formula(base), np.random.default_rng(3).integers(50_000, size=len(base))
    coefficients("tall with missing values", with_gaps(tall))
    coefficients("tall as float32", tall.astype("float32"))
    coefficients("mixed with 7, 25 and 40 levels", with_levels(numeric(1_000_000, 10), a=7, b=25, c=40))
    coefficients("tall as integers", (100 * tall).astype(int))
    coefficients("tall as Polars", pl.from_pandas(tall), text=formula(tall))
    coefficients("tall with a redundant column", tall.assign(total=tall.x0 + tall.x1))
    coefficients("interactions, 1M rows", with_levels(base, a=8), text="y ~ x0 * a + x1 * x2 * x3")
    coefficients("splines, 1M rows", base, text="y ~ bs(x0, df=6) + bs(x1, df=6) + poly(x2, 3)")
    coefficients("weights, 1M × 8", base.assign(w=1 + ids % 5), text=text, weights="w")
    for count in (50, 50_000):
        clustered = base.assign(id=ids % count)
        coefficients(f"{count:,} clusters, 1M × 8", clustered, text=text, vcov={"CRV1": "id"}, cluster="id")
    coefficients("1,000 levels, 100k rows", with_levels(numeric(100_000, 5), a=1000))
    coefficients("1,000 columns, 20k rows", numeric(20_000, 1000))  # too long a formula for statsmodels
    race(
        "Coefficients: Newey-West, 1M × 8",
        lambda: regreport.fit(text, base, lags=20).coefficients,
        {"statsmodels": lambda: smf.ols(text, base).fit(cov_type="HAC", cov_kwds={"maxlags": 20}).bse},
    )


def features():
    data = numeric(5000, 10)
    race(
        "All influence measures, 5,000 × 10",
        lambda: (model := regreport.fit(formula(data), data)).observations.join(model.dfbetas()),
        {"statsmodels": lambda: smf.ols(formula(data), data).fit().get_influence().summary_frame()},
        "100×",
    )
    tall = TABLES["tall"]()
    text, pair = formula(tall), ["y ~ x0 + x1", formula(tall)]
    model, theirs = regreport.fit(text, tall[:100_000]), smf.ols(text, tall[:100_000]).fit()
    race(
        "Predict 1M rows with intervals",
        lambda: model.predict(tall),
        {"statsmodels": lambda: theirs.get_prediction(tall).summary_frame()},
        "5×",
    )
    race(
        "Leverage and Cook's distance: tall",
        lambda: regreport.fit(text, tall).observations,
        {"statsmodels": lambda: smf.ols(text, tall).fit().get_influence().cooks_distance},
    )
    race(
        "Type II terms: tall",
        lambda: regreport.fit(text, tall).terms,
        {"statsmodels": lambda: sm.stats.anova_lm(smf.ols(text, tall).fit(), typ=2)},
    )
    race(
        "Test a hypothesis: tall",
        lambda: regreport.fit(text, tall).test("x0 = x1, x3 = 0"),
        {"statsmodels": lambda: smf.ols(text, tall).fit(cov_type="HC3").f_test("x0 = x1, x3 = 0")},
    )
    race(
        "Compare two models: tall",
        lambda: regreport.compare(pair, tall),
        {"statsmodels": lambda: sm.stats.anova_lm(*(smf.ols(each, tall).fit() for each in pair))},
    )
    data = numeric(100_000, 10)
    forward = SequentialFeatureSelector(LinearRegression(), n_features_to_select=9, cv=10)
    race(
        "Simplify, 100k × 10",
        lambda: regreport.fit("y ~ .", data).simplify(),
        {"forward selection": lambda: forward.fit(data.drop(columns="y"), data.y)},
    )


def solvers():
    def ours(x, y, **options):
        return lambda: regreport.fit_arrays(x, y, **options).coefficients

    def arrays(data):
        return data.drop(columns="y").to_numpy(), data.y.to_numpy()

    ridge = RidgeCV(np.geomspace(1e-3, 1e6, 60))
    x, y = arrays(TABLES["tall"]())
    descent = {"SGDRegressor": lambda: SGDRegressor(penalty=None).fit(standardise(x), y)}
    race("Gradient descent: tall", ours(x, y, solver="gradient-descent"), descent)
    lasso = {"LassoCV": lambda: LassoCV(cv=10, alphas=60).fit(x, y)}
    race("Cross-validated lasso: tall", ours(x, y, penalty="lasso"), lasso)
    race("Cross-validated ridge: tall", ours(x, y, penalty="ridge"), {"RidgeCV": partial(ridge.fit, x, y)})
    x, y = map(np.ascontiguousarray, arrays(numeric(200, 20_000)))
    peer = {"RidgeCV": partial(ridge.fit, x, y)}
    race("Cross-validated ridge: 200 × 20,000", ours(x, y, penalty="ridge"), peer, "")


def shares():
    def ours(data):
        fit = regreport.fit("y ~ .", data).analysis.fit
        return Game(fit, players_of(fit.recipe, {})).shares()

    twelve, twenty, hundred = numeric(1000, 12), numeric(1000, 20), numeric(10_000, 100)
    peer = call(lambda: pingouin.linear_regression(twelve.drop(columns="y"), twelve.y, relimp=True))
    row("Exact shares, 20 players", call(partial(ours, twenty)), {"pingouin, 12 players": peer}, "1×")
    assert ours(hundred).error <= 0.001
    centred = (hundred - hundred.mean()).to_numpy()
    x, y = centred[:, :-1], centred[:, -1]
    # It takes over ten minutes to reach 0.001 on this table, so it is stopped early: the ratio is a floor.
    peer = call(lambda: ls_spa(x, x, y, y, tolerance=1e-3, max_samples=2**11))
    row("Shares to 0.001, 100 players", call(partial(ours, hundred)), {"ls-spa, stopped early": peer}, "50×")


def files():
    file, text = stored("tall", "csv")
    roles = dict.fromkeys(pd.read_csv(file, nrows=0), "any")
    race(
        "Read and type a clean CSV: tall",
        lambda: read_rows(open_source(file, regreport.Options()), roles),
        {"Arrow": lambda: csv.read_csv(file)},
        "0.67×",
    )
    pa.default_memory_pool().release_unused()

    def fit_from(work, file, readers, target="2×", **options):
        def peer(read):
            return lambda: pyfixest.feols(text, read(file), vcov="HC3").tidy()

        peers = {f"{name}, pyfixest": peer(read) for name, read in readers.items()}
        race(work, lambda: regreport.fit(text, file, **options).coefficients, peers, target)

    file, _ = stored("tall", "parquet")
    fit_from("Fit from Parquet: tall", file, {"pandas": pd.read_parquet}, "3×")
    fit_from("The same, streamed", file, {"pandas": pd.read_parquet}, "3×", memory=1)

    data = numeric(200_000, 20)
    data.to_json(path("rows.jsonl"), orient="records", lines=True)
    readers = {"pandas": partial(pd.read_json, lines=True, engine="pyarrow"), "Polars": pl.read_ndjson}
    fit_from("Fit from JSON Lines, 200k × 20", path("rows.jsonl"), readers, "")
    data.to_stata(path("rows.dta"), write_index=False)
    fit_from("Fit from Stata, 200k × 20", path("rows.dta"), {"pandas": pd.read_stata})
    data[:50_000].to_excel(path("rows.xlsx"), index=False)
    readers = {"pandas": partial(pd.read_excel, engine="calamine"), "Polars": pl.read_excel}
    fit_from("Fit from Excel, 50k × 20", path("rows.xlsx"), readers, "")

    frame = dd.from_pandas(numeric(4_000_000, 20), npartitions=16).persist()
    x, y = (part.to_dask_array(lengths=True) for part in (frame.assign(y=1.0), frame.y))
    race(
        "Coefficients: Dask frame, 4M × 20",
        lambda: regreport.fit(text, frame).coefficients,
        {"Dask's lstsq, with no errors": lambda: dask.compute(da.linalg.lstsq(x, y)[0])},
    )


def commands():
    def ours(*arguments):
        return process("-m", "regreport", *arguments)

    def script(*lines):
        return process("-c", "; ".join(lines))

    reports, model = {}, path("model.json")
    for name, target in {"small": "1.5×", "tall": "3.5×", "mixed": "12×", "wide": "2×"}.items():
        file, text = stored(name, "csv")
        reports[name] = ours("report", file, text, "-o", path("report.html"))
        peer = process(Path(__file__).with_name("statsmodels_script.py"), file, text, path("peer.html"))
        row(f"`regreport report`: {name}", reports[name], {"statsmodels script": peer}, target)
    for name in ("small", "tall", "wide"):
        bare, dot = (
            ours("report", stored(name, "csv")[0], y, "-o", path("report.html")) for y in ("y", "y ~ .")
        )
        row(f"`regreport report`, a bare response: {name}", bare, {"`y ~ .`": dot}, "0.67×")
    for name in ("small", "tall"):
        check = ("check", *stored(name, "csv"), "--baseline", model)
        ours(*check, "--update")()
        row(f"`regreport check`: {name}", ours(*check), {"its report": reports[name]}, "1×")

    file, text = stored("tall", "csv")
    read = f"import pandas as pd; data = pd.read_csv('{file}', engine='pyarrow')"
    peer = script(read, "import pyfixest", f"pyfixest.feols('{text}', data, vcov='HC3').summary()")
    row("`regreport fit`: tall", ours("fit", file, text), {"pyfixest script": peer}, "2×")

    ols = "from statsmodels.formula.api import ols"
    anova = f"print(anova_lm(ols('y ~ x0 + x1', data).fit(), ols('{text}', data).fit()))"
    peer = script(read, ols, "from statsmodels.stats.anova import anova_lm", anova)
    row(
        "`regreport compare`: tall",
        ours("compare", file, "y ~ x0 + x1", text),
        {"statsmodels script": peer},
        "2×",
    )

    predict = f"out = data.join(ols('{text}', data[:1000]).fit().get_prediction(data).summary_frame())"
    for form, extension in {"Parquet": "parquet", "CSV": "csv"}.items():
        peer = script(read, ols, predict, f"out.to_{extension}('{path('peer')}')")
        timing = ours("predict", model, file, "-o", path(f"out.{extension}"))
        row(f"`regreport predict`: tall to {form}", timing, {"statsmodels script": peer}, "2×")


def scale():
    path("parts").mkdir()
    for millions in range(1, 51):
        part = numeric(1_000_000, 20, seed=millions)
        part.to_parquet(path(f"parts/{millions:02}.parquet"), use_dictionary=False)
        if millions in (5, 50):
            timing = process("-m", "regreport", "report", path("parts"), "y", "-o", path("report.html"))()
            line(f"`regreport report`: {millions}M × 20 of Parquet", cost(*timing), "", "", "", "under 1 GB")


SECTIONS = {each.__name__: each for each in (fits, shapes, features, solvers, shares, files, commands, scale)}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(regreport.__file__).parent, quiet=1)
    print(f"{os.cpu_count()} cores\n")
    line("Work", "regreport", "Fastest peer", "Peer", "Ratio", "Target")
    line(*["---"] * 6)
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
