"""Effects, means and pairs on a million rows beside marginaleffects, and 50 segments beside one fit.

marginaleffects 0.6 needs Polars 1.
"""

import sys

import numpy as np
import pandas as pd
from measure import call, in_turns

import regreport

FORMULA = "y ~ x * h + g * h + a + b"


def table(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["x", "a", "b", "y"])
    frame["g"] = pd.Categorical.from_codes(rng.integers(0, 5, rows), list("ABCDE"))
    frame["h"] = pd.Categorical.from_codes(rng.integers(0, 2, rows), ["no", "yes"])
    frame["s"] = rng.integers(0, 50, rows)
    frame["y"] += frame.x * (1 + frame.h.cat.codes) + frame.g.cat.codes
    return frame


def contests(frame):
    """Both sides start from a fitted model that has its HC3 covariance."""
    import marginaleffects as peer
    import statsmodels.formula.api as smf

    ours, theirs = regreport.fit(FORMULA, frame), smf.ols(FORMULA, frame).fit(cov_type="HC3")
    _ = ours.coefficients
    return {
        "effects": (lambda: ours.effects("x"), lambda: peer.avg_slopes(theirs, variables="x")),
        "effects by": (
            lambda: ours.effects("x", "h"),
            lambda: peer.avg_slopes(theirs, variables="x", by="h"),
        ),
        "means": (
            lambda: ours.means("g"),
            lambda: peer.avg_predictions(theirs, variables={"g": list("ABCDE")}, by="g"),
        ),
        "pairs": (lambda: ours.pairs("g"), lambda: peer.avg_comparisons(theirs, variables={"g": "pairwise"})),
    }


def main(rows=1_000_000):
    frame = table(rows)
    print("| Task | regreport | marginaleffects | Times as fast (target: 5) |\n|---|---|---|---|")
    for task, sides in contests(frame).items():
        (ours, _), (theirs, _) = in_turns(*map(call, sides))
        print(f"| {task} | {ours:.3f} s | {theirs:.2f} s | {theirs / ours:.0f} |", flush=True)
    (one, _), (many, _) = in_turns(
        call(lambda: regreport.fit(FORMULA, frame).predictors),
        call(lambda: regreport.segments(FORMULA, frame, by="s")),
    )
    print(f"\nOne fit with its predictors: {one:.2f} s. Fifty segments with their differences: {many:.2f} s.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
