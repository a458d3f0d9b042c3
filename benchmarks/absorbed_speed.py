"""Absorbed effects on a million rows, with errors by cluster, beside pyfixest."""

from functools import partial

import numpy as np
import pandas as pd
from measure import call, in_turns

import regreport

ROWS, PREDICTORS = 1_000_000, 10
LEVELS = {"worker": 50_000, "firm": 1_000}


def table(factors):
    rng = np.random.default_rng(0)
    levels = {name: rng.integers(LEVELS[name], size=ROWS) for name in factors.split(" + ")}
    effects = sum(rng.normal(size=LEVELS[name])[codes] for name, codes in levels.items())
    columns = {f"x{i}": rng.normal(size=ROWS) + effects / 2 for i in range(PREDICTORS)}
    y = sum(columns.values()) + effects + rng.normal(size=ROWS)
    return pd.DataFrame(columns | levels | {"y": y})


def contenders(frame, factors):
    import pyfixest

    formula = f"y ~ {' + '.join(f'x{i}' for i in range(PREDICTORS))} | {factors}"

    def ours(**options):
        return regreport.fit(formula, frame, **options).coefficients

    return {
        "pyfixest": lambda: pyfixest.feols(formula, frame, vcov={"CRV1": "worker"}).tidy(),
        "regreport, the same errors (CR1)": partial(ours, cluster="worker", robust="CR1"),
        "regreport, by default (CR3)": ours,
    }


def main():
    print("| Absorbed | Program | Seconds | Times as fast | Extra MB | Data MB |\n|---|---|---|---|---|---|")
    for factors in ("worker", "worker + firm"):
        frame = table(factors)
        works, size = contenders(frame, factors), frame.memory_usage().sum() / 2**20
        found = in_turns(*map(call, works.values()))
        for name, (seconds, memory) in zip(works, found):
            speed = f"{seconds:.2f} | {found[0][0] / seconds:.1f}"
            print(f"| {factors} | {name} | {speed} | {memory:.0f} | {size:.0f} |")


if __name__ == "__main__":
    main()
