"""Absorbed effects on a million rows, with errors by cluster, beside pyfixest."""

from functools import partial

import numpy as np
import pandas as pd
from measure import call, in_turns

import regreport

ROWS, PREDICTORS, WORKERS, FIRMS = 1_000_000, 10, 50_000, 1_000


def table():
    rng = np.random.default_rng(0)
    worker, firm = rng.integers(WORKERS, size=ROWS), rng.integers(FIRMS, size=ROWS)
    effects = rng.normal(size=WORKERS)[worker] + rng.normal(size=FIRMS)[firm]
    columns = {f"x{i}": rng.normal(size=ROWS) + effects / 2 for i in range(PREDICTORS)}
    y = sum(columns.values()) + effects + rng.normal(size=ROWS)
    return pd.DataFrame(columns | {"y": y, "worker": worker, "firm": firm})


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
    frame = table()
    print(f"The data takes {frame.memory_usage().sum() / 2**20:.0f} MB.\n")
    print("| Absorbed | Program | Seconds | Times as fast | Extra MB |\n|---|---|---|---|---|")
    for factors in ("worker", "worker + firm"):
        works = contenders(frame, factors)
        found = in_turns(*map(call, works.values()))
        for name, (seconds, memory) in zip(works, found):
            print(f"| {factors} | {name} | {seconds:.2f} | {found[0][0] / seconds:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
