"""Logistic and Poisson fits to a million rows, with robust errors, beside the peers that are installed."""

import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from measure import call, in_turns
from scipy.special import expit

import regreport

ROWS, PREDICTORS = 1_000_000, 20
NAMES = [f"x{place}" for place in range(PREDICTORS)]
FORMULA = f"y ~ {' + '.join(NAMES)}"


def table(family, rows=ROWS):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(PREDICTORS, rows))
    linear = np.linspace(-0.3, 0.3, PREDICTORS) @ x - 0.5
    y = rng.random(rows) < expit(linear) if family == "binomial" else rng.poisson(np.exp(linear))
    return pd.DataFrame({**dict(zip(NAMES, x)), "y": 1.0 * y})


def with_regreport(frame, family, **options):
    return regreport.fit(FORMULA, frame, family=family, **options).coefficients.robust_std_error


def with_statsmodels(frame, family):
    import statsmodels.formula.api as smf

    return (
        (smf.logit if family == "binomial" else smf.poisson)(FORMULA, frame).fit(disp=0, cov_type="HC0").bse
    )


def with_glum(frame, family):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family=family, alpha=0).fit(frame[NAMES], frame.y)
    return model.std_errors(frame[NAMES], frame.y, robust=True)


def with_pyfixest(frame, family):
    import pyfixest

    fit = partial(pyfixest.feglm, family="logit") if family == "binomial" else pyfixest.fepois
    return fit(FORMULA, frame, vcov="hetero").se()


PEERS = {
    "statsmodels": with_statsmodels,
    "glum": with_glum,
    "pyfixest": with_pyfixest,
}


def main(rows=ROWS):
    warnings.simplefilter("ignore")
    present = {"regreport, the same errors (HC0)": partial(with_regreport, robust="HC0")}
    present |= {"regreport, by default (HC3)": with_regreport}
    present |= {name: work for name, work in PEERS.items() if find_spec(name)}
    print("| Family |", " | ".join(present), "| Times as fast (target 5) | Data |")
    print("|---" * (len(present) + 3) + "|")
    for family in ("binomial", "poisson"):
        frame = table(family, rows)
        found = in_turns(*(call(partial(work, frame, family)) for work in present.values()))
        cells = " | ".join(f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory in found)
        size = frame.memory_usage().sum() / 2**20
        ratios = " / ".join(f"{min(found[2:])[0] / seconds:.1f}" for seconds, _ in found[:2])
        print(f"| {family} | {cells} | {ratios} | {size:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
