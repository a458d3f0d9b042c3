"""False findings and power with absorbed effects, on panels whose truth is known."""

from functools import partial

import numpy as np
import pandas as pd

import regreport
from scorecard.trials import heading, line, percentages, rate

REPEATS = 400


def _persistent(rng, units, periods, rho=0.8):
    values = rng.normal(size=(units, periods))
    for period in range(1, periods):
        values[:, period] += rho * values[:, period - 1]
    return values.ravel()


def law(rng, units, treated, periods=12, kept=1.0):
    """A placebo law, after Bertrand, Duflo and Mullainathan (2004)."""
    unit, period = np.divmod(np.arange(units * periods), periods)
    start = rng.integers(periods // 4, 3 * periods // 4 + 1, units)
    y = _persistent(rng, units, periods) + rng.normal(size=periods)[period]
    table = pd.DataFrame({"firm": unit, "year": 2000 + period, "y": y})
    return table.assign(x=1.0 * ((unit < treated) & (period >= start[unit])))[rng.random(len(y)) < kept]


def law_by_state(rng, states=30, firms=5, periods=8):
    """The law and the shocks belong to states, which the formula does not mention."""
    table = law(rng, states, states // 2, periods).rename(columns={"firm": "state"})
    table = pd.concat([table.assign(firm=table.state * firms + i) for i in range(firms)], ignore_index=True)
    return table.assign(y=table.y + rng.normal(size=len(table)))


def uneven(rng, units, periods):
    unit, period = np.divmod(np.arange(units * periods), periods)
    x = rng.lognormal(sigma=0.7, size=len(unit))
    return pd.DataFrame({"firm": unit, "year": 2000 + period, "x": x, "y": x**0.5 * rng.normal(size=len(x))})


def even(rng, units, periods):
    unit, period = np.divmod(np.arange(units * periods), periods)
    x, y = rng.normal(size=(2, len(unit))) + rng.normal(size=units)[unit]
    return pd.DataFrame({"firm": unit, "year": 2000 + period, "x": x, "y": y})


def movers(rng, workers=150, firms=50):
    """Few rows tie the second factor's levels together, so its effects have much leverage."""
    worker = np.repeat(np.arange(workers), 2)
    firm = (rng.integers(firms, size=workers)[worker] + rng.integers(3, size=len(worker))) % firms
    x, y = rng.normal(size=(2, len(worker)))
    return pd.DataFrame({"worker": worker, "firm": firm, "x": x, "y": y})


# Each has its table, what it absorbs, its options, and an effect that is found half the time or more.
DESIGNS = {
    "Placebo law, 25 of 50 units": (partial(law, units=50, treated=25), "firm + year", {}, 0.7),
    "Placebo law, 3 of 30 units": (partial(law, units=30, treated=3), "firm + year", {}, 2.5),
    "Placebo law, 3 of 6 units": (partial(law, units=6, treated=3), "firm + year", {}, 2.5),
    "Placebo law, unbalanced": (partial(law, units=30, treated=15, kept=0.5), "firm + year", {}, 1.2),
    "Placebo law, years named first": (partial(law, units=50, treated=25), "year + firm", {}, 0.8),
    "Placebo law by state, firms absorbed": (law_by_state, "firm + year", {}, 0.9),
    "Independent noise, 200 units × 3": (partial(even, units=200, periods=3), "firm", {}, 0.14),
    "Independent noise, 40 units × 10": (partial(even, units=40, periods=10), "firm + year", {}, 0.15),
    "Independent noise, 15 units × 8": (partial(even, units=15, periods=8), "firm + year", {}, 0.29),
    "Two periods, uneven noise": (partial(uneven, units=40, periods=2), "firm + year", {}, 0.5),
    "The same, HC3": (partial(uneven, units=40, periods=2), "firm + year", {"robust": "HC3"}, 0.5),
    "Poorly connected": (movers, "worker + firm", {}, 0.2),
    "Poorly connected, HC3": (movers, "worker + firm", {"robust": "HC3"}, 0.2),
}


def detects(name, effect, rng):
    make, factors, options, _ = DESIGNS[name]
    table = make(rng)
    model = regreport.fit(f"y ~ x | {factors}", table.assign(y=table.y + effect * table.x), **options)
    return model.coefficients.loc["x", ["robust_p_value", "p_value"]].to_numpy(float) < 0.05


def trial(name, rng):
    """False positives and power: ours, and then the classical test's, which is the likelihood ratio's."""
    return np.array([detects(name, effect, rng) for effect in (0.0, DESIGNS[name][-1])]).T


def main():
    print("\nTargets: false positives at most 7%, and 90% of the likelihood ratio's power where it is valid.")
    heading("Absorbed effects: false positives / power", "regreport", "Likelihood ratio", "Repeats")
    for name in DESIGNS:
        rates = rate(partial(trial, name), REPEATS, parallel=True)
        line(name, *(percentages(*own) for own in rates), f"{REPEATS:,}")
