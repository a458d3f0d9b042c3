"""How often `segments(...).differences` finds a difference that is not there, and one that is."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import regreport
from scorecard.trials import heading, line, percentages, rate


def independent(rng, sizes):
    """Skewed noise that grows with x, and is three times as large in the first segment."""
    s = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=len(s))
    noise = (rng.gamma(4, size=len(s)) - 4) / 2 * (0.5 + np.abs(x) / 2) * np.where(s == 0, 3, 1)
    return {"s": s, "x": x, "noise": noise}


def crossed(rng, firms, segments=3, each=4):
    """Each firm has its own noise, and its own x, whose sign alternates between segments."""
    firm, s, _ = np.indices((firms, segments, each)).reshape(3, -1)
    x = rng.normal(size=firms)[firm] + rng.normal(size=len(s)) / 2
    shock = rng.normal(size=firms)[firm]
    return {"s": s, "firm": firm, "x": x * (-1) ** s, "noise": shock + rng.normal(size=len(s)) / 2}


def opposed(rng, firms):
    """What a firm gains in one segment it loses in the other."""
    columns = crossed(rng, firms, segments=2)
    signs = (-1) ** columns["s"]
    return columns | {"x": columns["x"] * signs, "noise": columns["noise"] * signs}


def series(rng, periods=150, segments=2):
    """Persistent shocks that the segments share, in the noise and, with opposite signs, in x."""
    year, s = np.indices((periods, segments)).reshape(2, -1)
    x, shock = lfilter([0.8], [1, -0.6], rng.normal(size=(2, periods)))[:, year]
    own = rng.normal(size=(2, len(s))) / 2
    return {"s": s, "year": 1850 + year, "x": x * (-1) ** s + own[0], "noise": shock + own[1]}


CASES = {
    "2 segments of 100": (partial(independent, sizes=[100, 100]), {}, 1.2),
    "5 segments of 15 to 300": (partial(independent, sizes=[15, 25, 50, 300, 100]), {}, 0.6),
    "20 segments of 30": (partial(independent, sizes=[30] * 20), {}, 1.2),
    "15 named clusters that cross 3 segments": (partial(crossed, firms=15), {"cluster": "firm"}, 1.5),
    "50 clusters that cross, found": (partial(crossed, firms=50), {}, 0.7),
    "50 clusters with opposed shocks, found": (partial(opposed, firms=50), {}, 0.7),
    "Named time that crosses 2 segments": (series, {"time": "year"}, 0.8),
    "Time that crosses, found": (series, {}, 0.8),
}


def trial(make, options, gap, rng):
    """With no gap, whether anything is found. With one, added to the last segment's slope, whether it is."""
    frame = pd.DataFrame(make(rng))
    frame["z"] = rng.normal(size=len(frame))
    slope = 1 + gap * (frame.s == frame.s.max())
    frame["y"] = frame.s + slope * frame.x + frame.z + frame.pop("noise")
    differs = regreport.segments("y ~ x + z", frame, by="s", **options).differences.differs
    return differs["x"] if gap else differs.any()


def main(repeats=2000, parallel=True):
    heading("Segments", "False findings (target: at most 7%)", "Gap in one slope", "Found")
    for label, (make, options, gap) in CASES.items():
        false = rate(partial(trial, make, options, 0), repeats, parallel)
        found = rate(partial(trial, make, options, gap), repeats // 4, parallel)
        line(label, percentages(false), f"{gap:g}", percentages(found))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
