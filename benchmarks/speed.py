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

import numpy as np
import pandas as pd
import pingouin
import polars as pl
import pyarrow as pa
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from ls_spa import ls_spa
from measure import call, process
from pyarrow import csv
from sklearn.linear_model import LassoCV, RidgeCV
from workloads import TABLES, formula, numeric, with_gaps, with_levels

import regreport
from regreport.data.rows import read_rows
from regreport.data.sources.opening import open_source
from regreport.inference.players import players_of
from regreport.inference.shapley import Game

FOLDER = tempfile.TemporaryDirectory()
COMMAND = ("-m", "regreport")


def row(work, ours, peers, target):
    """`ours` and each peer are (seconds, megabytes)."""
    name, theirs = min(peers.items(), key=lambda peer: peer[1][0])
    times = [f"{seconds:.3g} s, {max(peak, 0):,.0f} MB" for seconds, peak in (ours, theirs)]
    print(
        f"| {work} | {times[0]} | {name} | {times[1]} | {theirs[0] / ours[0]:.3g}× | {target} |", flush=True
    )


def path(name):
    return Path(FOLDER.name, name)


@cache
def stored(table, extension):
    data, file = TABLES[table](), path(f"{table}.{extension}")
    pl.from_pandas(data).write_csv(file) if extension == "csv" else data.to_parquet(
        file, row_group_size=2**17
    )
    return file, formula(data)


def coefficients(
    work, data, target, text=None, vcov="HC3", ours_from=None, with_statsmodels=False, **options
):
    text = text or formula(data)
    ours = call(lambda: regreport.fit(text, data if ours_from is None else ours_from, **options).coefficients)
    theirs = partial(
        pyfixest.feols,
        text,
        data if ours_from is None else ours_from,
        vcov=vcov,
        weights=options.get("weights"),
    )
    peers = {"pyfixest": call(lambda: theirs().tidy())}
    if with_statsmodels:
        peers["statsmodels"] = call(lambda: smf.ols(text, data).fit(cov_type="HC3").conf_int())
    row(f"Coefficients: {work}", ours, peers, target)


def fits():
    for name, target in {"small": "1×", "tall": "5×", "mixed": "5×", "wide": "2×"}.items():
        coefficients(name, TABLES[name](), target, with_statsmodels=True)


def shapes():
    tall, base = TABLES["tall"](), numeric(1_000_000, 8)
    ids = np.random.default_rng(3).integers(50_000, size=len(base))
    coefficients("tall with missing values", with_gaps(tall), "2×")
    coefficients("tall as float32", tall.astype("float32"), "2×")
    coefficients("tall as integers", (100 * tall).astype(int), "2×")
    coefficients("tall as Polars", tall, "2×", ours_from=pl.from_pandas(tall))
    coefficients("tall with a redundant column", tall.assign(total=tall.x0 + tall.x1), "2×")
    coefficients("interactions, 1M rows", with_levels(base, a=8), "2×", "y ~ x0 * a + x1 * x2 * x3")
    coefficients("splines, 1M rows", base, "2×", "y ~ bs(x0, df=6) + bs(x1, df=6) + poly(x2, 3)")
    coefficients("weights, 1M × 8", base.assign(w=1 + ids % 5), "2×", formula(base), weights="w")
    for count in (50, 50_000):
        coefficients(
            f"{count:,} clusters, 1M × 8",
            base.assign(id=ids % count),
            "2×",
            formula(base),
            {"CRV1": "id"},
            cluster="id",
        )
    coefficients("1,000 levels, 100k rows", with_levels(numeric(100_000, 5), a=1000), "2×")
    coefficients("1,000 columns, 20k rows", numeric(20_000, 1000), "2×")  # too long a formula for statsmodels
    text = formula(base)
    peer = call(lambda: smf.ols(text, base).fit(cov_type="HAC", cov_kwds={"maxlags": 20}).bse)
    row(
        "Coefficients: Newey-West, 1M × 8",
        call(lambda: regreport.fit(text, base, lags=20).coefficients),
        {"statsmodels": peer},
        "2×",
    )


def features():
    data = numeric(5000, 10)
    text = formula(data)
    ours = call(lambda: (model := regreport.fit(text, data)).observations.join(model.dfbetas()))
    row(
        "All influence measures, 5,000 × 10",
        ours,
        {"statsmodels": call(lambda: smf.ols(text, data).fit().get_influence().summary_frame())},
        "100×",
    )

    tall = TABLES["tall"]()
    text, x, y = formula(tall), tall.drop(columns="y").to_numpy(), tall.y.to_numpy()
    model, theirs = regreport.fit(text, tall[:100_000]), smf.ols(text, tall[:100_000]).fit()
    row(
        "Predict 1M rows with intervals",
        call(lambda: model.predict(tall)),
        {"statsmodels": call(lambda: theirs.get_prediction(tall).summary_frame())},
        "5×",
    )
    row(
        "Type II terms: tall",
        call(lambda: regreport.fit(text, tall).terms),
        {"statsmodels": call(lambda: sm.stats.anova_lm(smf.ols(text, tall).fit(), typ=2))},
        "2×",
    )
    pair = ["y ~ x0 + x1", text]
    row(
        "Compare two models: tall",
        call(lambda: regreport.compare(pair, tall)),
        {"statsmodels": call(lambda: sm.stats.anova_lm(*(smf.ols(f, tall).fit() for f in pair)))},
        "2×",
    )
    row(
        "Cross-validated lasso: tall",
        call(lambda: regreport.fit_arrays(x, y, penalty="lasso").coefficients),
        {"LassoCV": call(lambda: LassoCV(cv=10, alphas=60).fit(x, y))},
        "2×",
    )
    wide = numeric(200, 20_000).to_numpy().copy()
    for name, (inputs, response), target in (
        ("tall", (x, y), "2×"),
        ("200 × 20,000", (wide[:, :-1].copy(), wide[:, -1]), "1×"),
    ):
        ours = call(lambda a=inputs, b=response: regreport.fit_arrays(a, b, penalty="ridge").coefficients)
        row(
            f"Cross-validated ridge: {name}",
            ours,
            {
                "RidgeCV, 60 strengths": call(
                    partial(RidgeCV(np.geomspace(1e-3, 1e6, 60)).fit, inputs, response)
                )
            },
            target,
        )


def shares():
    def ours(data):
        fit = regreport.fit("y", data).analysis.fit
        return Game(fit, players_of(fit.recipe, {})).shares()

    twelve, twenty, hundred = numeric(1000, 12), numeric(1000, 20), numeric(10_000, 100)
    peer = call(lambda: pingouin.linear_regression(twelve.drop(columns="y"), twelve.y, relimp=True))
    row("Exact shares, 20 players", call(partial(ours, twenty)), {"pingouin, 12 players": peer}, "1×")
    assert ours(hundred).error <= 0.001
    centred = (hundred - hundred.mean()).to_numpy()
    x, y = centred[:, :-1], centred[:, -1]
    # It takes over ten minutes to reach 0.001 on this table, so it is stopped early: the ratio is a floor.
    errors = []
    peer = call(lambda: errors.append(ls_spa(x, x, y, y, tolerance=1e-3, max_samples=2**11).overall_error))
    name = f"ls-spa, stopped at an error of {errors[0]:.2g}"
    row("Shares to 0.001, 100 players", call(partial(ours, hundred)), {name: peer}, "50×")


def files():
    file, text = stored("tall", "csv")
    roles = dict.fromkeys(pd.read_csv(file, nrows=0), "any")
    row(
        "Read and type a clean CSV: tall",
        call(lambda: read_rows(open_source(file, regreport.Options()), roles)),
        {"Arrow": call(lambda: csv.read_csv(file))},
        "0.67×",
    )
    pa.default_memory_pool().release_unused()
    file, text = stored("tall", "parquet")
    peer = {
        "read_parquet, pyfixest": call(lambda: pyfixest.feols(text, pd.read_parquet(file), vcov="HC3").tidy())
    }
    row("Fit from Parquet: tall", call(lambda: regreport.fit(text, file).coefficients), peer, "3×")
    row("The same, streamed", call(lambda: regreport.fit(text, file, memory=1).coefficients), peer, "3×")


def commands():
    script = Path(__file__).with_name("statsmodels_script.py")
    for name, target in {"small": "1×", "tall": "3×", "mixed": "8×"}.items():
        file, text = stored(name, "csv")
        ours = process(*COMMAND, "report", file, text, "-o", path("report.html"))
        row(
            f"`regreport report`: {name}",
            ours,
            {"statsmodels script": process(script, file, text, path("peer.html"))},
            target,
        )
    file, text = stored("small", "csv")
    check = (*COMMAND, "check", file, text, "--baseline", path("model.json"))
    process(*check, "--update", repeats=1)
    row(
        "`regreport check`: small",
        process(*check),
        {"its report": process(*COMMAND, "report", file, text, "-o", path("report.html"))},
        "1×",
    )
    file, text = stored("tall", "csv")
    start = (
        f"import pandas as pd, pyfixest; data = pd.read_csv('{file}', engine='pyarrow'); "
        f"fit = pyfixest.feols('{text}', data, vcov='HC3')"
    )
    row(
        "`regreport fit`: tall",
        process(*COMMAND, "fit", file, text, "--save", path("model.json")),
        {"pyfixest script": process("-c", start + "; fit.summary()")},
        "2×",
    )
    start = (
        f"import pandas as pd, statsmodels.formula.api as smf; data = pd.read_csv('{file}', "
        f"engine='pyarrow'); fit = smf.ols('{text}', data[:1000]).fit()"
    )
    peer = process(
        "-c",
        start + f"; data.join(fit.get_prediction(data).summary_frame()).to_parquet('{path('peer.parquet')}')",
    )
    row(
        "`regreport predict`: tall to Parquet",
        process(*COMMAND, "predict", path("model.json"), file, "-o", path("out.parquet")),
        {"statsmodels script": peer},
        "2×",
    )


def scale():
    path("parts").mkdir()
    for millions in range(1, 51):
        numeric(1_000_000, 20, seed=millions).to_parquet(
            path(f"parts/{millions:02}.parquet"), use_dictionary=False
        )
        if millions in (5, 50):
            seconds, peak = process(
                *COMMAND, "report", path("parts"), "y", "-o", path("report.html"), repeats=1
            )
            print(
                f"| Streamed report, {millions}M × 20 | {seconds:.3g} s, "
                f"{peak:,.0f} MB | | | | under 1 GB, linear time |",
                flush=True,
            )


SECTIONS = {section.__name__: section for section in (fits, shapes, features, shares, files, commands, scale)}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(regreport.__file__).parent, quiet=1)
    print(
        f"{os.cpu_count()} cores\n\n| Work | regreport | Fastest peer | Peer | Ratio | Target "
        "|\n|---|---|---|---|---|---|"
    )
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
