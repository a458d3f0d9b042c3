"""Write crops.csv, a simulated field trial whose true effects are the ones in `expected_yield`."""

from pathlib import Path

import numpy as np
import pandas as pd

PLOTS = 400
SOILS = {
    "clay": (0.6, 0.016),
    "loam": (1.1, 0.022),
    "sand": (0.0, 0.009),
}  # tonnes: base, and per kg of nitrogen


def expected_yield(plots):
    base, response = np.array([SOILS[soil] for soil in plots.soil]).T
    return -8 + base + response * plots.nitrogen + 1.8 * np.log(plots.rain)  # `slope` has no effect


def simulate(seed=2024):
    rng = np.random.default_rng(seed)
    plots = pd.DataFrame(
        {
            "plot": np.arange(1, PLOTS + 1),
            "soil": rng.choice(list(SOILS), PLOTS),
            "nitrogen": rng.uniform(0, 200, PLOTS).round(),
            "rain": rng.lognormal(6.3, 0.3, PLOTS).round(),
            "slope": rng.gamma(3, 1, PLOTS).round(1),
        }
    )
    return plots.assign(**{"yield": (expected_yield(plots) + rng.normal(0, 0.55, PLOTS)).round(2)})


if __name__ == "__main__":
    simulate().to_csv(
        Path(__file__).with_name("crops.csv"), index=False, float_format="%g", lineterminator="\n"
    )
