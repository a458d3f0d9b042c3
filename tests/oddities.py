"""Seeded tables that are odd but plausible, and all that can be done with one.

`python tests/oddities.py SECONDS [FIRST_SEED]` tries them for that long, and prints what goes wrong.
"""

import pickle
import sys
import tempfile
import time
import traceback
import warnings
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

import regreport

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "price": lambda rng, n: rng.lognormal(8, 2, n).round(2),
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-9,
    "epoch": lambda rng, n: 1.7e12 + rng.uniform(0, 1e7, n).round(),
    "mostly zero": lambda rng, n: rng.exponential(50, n) * (rng.random(n) < 0.1),
    "flag": lambda rng, n: rng.random(n) < 0.5,
    "rare": lambda rng, n: 1 * (np.arange(n) == rng.integers(n)),
    "rating": lambda rng, n: rng.integers(1, 6, n),
    "constant": lambda rng, n: np.full(n, 3.0),
    "region": lambda rng, n: rng.choice(["North", "South", "<East>", "Süd"], n, p=[0.6, 0.3, 0.08, 0.02]),
    "agreement": lambda rng, n: rng.choice(["Disagree", "Neutral", "Agree", "Strongly agree"], n),
    "firm": lambda rng, n: rng.integers(max(n // 6, 2), size=n),
    "year": lambda rng, n: 2000 + np.arange(n) % 12,
    "date": lambda rng, n: pd.date_range("2020-01-06", periods=n, freq=rng.choice(["D", "7D"])),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "outlier": lambda rng, n: rng.normal(size=n) + 1e4 * (np.arange(n) == 2),
}
RESPONSES = [
    lambda rng, signal: signal + rng.normal(size=len(signal)),
    lambda rng, signal: np.exp(signal + rng.normal(size=len(signal))),
    lambda rng, signal: signal + rng.standard_t(2, len(signal)),
    lambda rng, signal: signal,
    lambda rng, signal: np.where(signal + rng.logistic(size=len(signal)) > rng.choice([0, 3]), "yes", "no"),
    lambda rng, signal: 1 * (signal > 0),
    lambda rng, signal: rng.poisson(np.exp(signal.clip(-3, 3))),
]


def odd_case(seed):
    """A formula, a table and options."""
    rng = np.random.default_rng(seed)
    n, names = int(rng.choice([6, 15, 40, 150, 600])), rng.choice(list(COLUMNS), rng.integers(1, 7), False)
    data = pd.DataFrame({str(name): COLUMNS[name](rng, n) for name in names})
    ranks = data.rank(pct=True).to_numpy(float) - 0.5
    kind = rng.integers(len(RESPONSES))
    data["y"] = RESPONSES[kind](rng, ranks @ rng.choice([0, 1, 4], len(names)))
    if rng.random() < 0.15 and data.dtypes.iloc[0].kind == "f":
        data["again"] = 2 * data.iloc[:, 0]
    for name in data.columns[rng.random(data.shape[1]) < 0.15]:
        data[name] = data[name].mask(rng.random(n) < rng.choice([0.02, 0.3]))
    quoted, options = [f"`{name}`" for name in names], {}
    written = "y ~ " + " + ".join(quoted)
    formulas = ["y", "y", "y ~ .", written, written.replace("+", "*", 1), written + " - 1"]
    if "firm" in names and len(names) > 1:
        formulas += ["y ~ . - firm | firm"] * 3
    for chance, name, value in (
        (0.5 * (kind == len(RESPONSES) - 1), "family", "poisson"),
        (0.15, "focus", str(names[0])),
        (0.1, "missing", "impute"),
        (0.3 * ("firm" in names), "cluster", "firm"),
        (0.3 * ("price" in names), "weights", "price"),
        (0.05, "robust", None),
        (0.05, "penalty", "ridge"),
    ):
        if rng.random() < chance:
            options[name] = value
    return str(rng.choice(formulas)), data, options


def exercise(seed, folder):
    """Whether the table could be fitted. Once it is, nothing may fail, warn or disagree."""
    formula, data, options = odd_case(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            model = regreport.fit(formula, data, **options)
            model.summary()
        except regreport.RegreportError:
            return False
        model.report(folder / "report.html")
        assert model.crosscheck().passed, model.crosscheck().summary
        model.save(folder / "model.json")
        loaded, copy = regreport.load(folder / "model.json"), pickle.loads(pickle.dumps(model))
        assert loaded.answer == model.answer == copy.answer
        assert "nan" not in " ".join(model.answer).replace("%", " ").split()
        rows = data.dropna()[:20]
        try:
            expected = model.predict(rows)
        except regreport.RegreportError:  # a level whose every row was dropped
            return True
        pd.testing.assert_frame_equal(loaded.predict(rows), expected)
        for mode in () if "penalty" in options else ("exact", "drift"):
            result = regreport.check(formula, data, baseline=folder / "model.json", mode=mode, **options)
            assert result, result
    return True


if __name__ == "__main__":
    end, outcomes = time.monotonic() + float(sys.argv[1]), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(int(sys.argv[2]) if sys.argv[2:] else 0):
            if time.monotonic() > end:
                break
            try:
                outcomes.append("fitted" if exercise(seed, Path(folder)) else "refused")
            except Exception:
                outcomes.append("failed")
                print(f"Seed {seed}: {traceback.format_exc(-2)}", flush=True)
    print(pd.Series(outcomes).value_counts().to_dict())
