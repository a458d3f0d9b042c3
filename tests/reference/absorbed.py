"""Panels, and fixest's and pyfixest's answers for them: python tests/reference/absorbed.py [RSCRIPT]"""

import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

ANSWERS = Path(__file__).with_suffix(".json")
SHAPES = ("balanced", "unbalanced", "chain")
FACTORS = ("firm", "firm + year", "year + firm + shift")
CLUSTERS = ("", "firm", "state", "shift", "firm + year")
CASES = list(product(SHAPES, FACTORS, ("", "w")))
IN_R = """
a <- commandArgs(TRUE); d <- read.csv(a[1]); w <- if (a[3] == "w") d$w
fit <- fixest::feols(as.formula(a[2]), d, weights = w, fixef.tol = 1e-11, fixef.iter = 1e5, notes = FALSE)
by <- function(v) unname(c(fixest::se(fit, vcov = v)))
found <- list(n = nobs(fit), estimates = unname(c(coef(fit))), classical = by("iid"),
  errors = list(by("hetero")), r2 = unname(fixest::r2(fit, c("r2", "ar2", "wr2"))),
  df = fixest::degrees_freedom(fit, "resid", vcov = "iid"))
for (cluster in a[-(1:3)]) found$errors <- c(found$errors, list(by(as.formula(paste("~", cluster)))))
cat(jsonlite::toJSON(found, digits = NA, auto_unbox = TRUE))
"""


def panel(shape, firms=60, years=8, seed=0):
    """In a chain, each firm shares its years only with its neighbours."""
    rng = np.random.default_rng(seed)
    firm, year = np.divmod(np.arange(firms * years), years)
    year = year // 2 + 3 * firm if shape == "chain" else year
    own, shared, n = rng.normal(size=firms)[firm], rng.normal(size=year.max() + 1)[year], len(firm)
    x, z = rng.normal(size=(2, n)) + np.array([own, shared])
    table = pd.DataFrame({"firm": [f"f{i}" for i in firm], "year": 2000 + year, "x": x, "z": z})
    table["y"] = x - 0.5 * z + 3 * own + shared + rng.normal(size=n) * (1 + np.abs(x) / 2)
    table = table.assign(state=firm // 4, shift=rng.integers(0, 12, n) / 4, w=rng.uniform(0.3, 3, n))
    return table[rng.random(n) < rng.uniform(0.1, 1, firms)[firm]] if shape == "unbalanced" else table


def _pyfixest(table, formula, weights):
    import pyfixest

    demeaner = pyfixest.MapDemeaner(fixef_tol=1e-13, fixef_maxiter=10**6)
    fit = pyfixest.feols(formula, table, weights=weights or None, vcov="iid", demeaner=demeaner)
    found = {"n": int(fit._N), "estimates": fit.coef().tolist(), "classical": fit.se().tolist()}
    kinds = ({"CRV1": cluster.replace(" ", "")} if cluster else "HC1" for cluster in CLUSTERS)
    return found | {"errors": [fit.vcov(kind).se().tolist() for kind in kinds]}


def _fixest(table, formula, weights, rscript):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(data := Path(folder, "panel.csv"))
        (script := Path(folder, "fit.R")).write_text(IN_R)
        command = [rscript, script, data, formula, weights or "none", *CLUSTERS[1:]]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    lines = []
    for shape, factors, weights in CASES:
        case = panel(shape), f"y ~ x + z | {factors}", weights
        both = {"pyfixest": _pyfixest(*case), "fixest": _fixest(*case, (*sys.argv, "Rscript")[1])}
        lines.append(json.dumps(both))
    ANSWERS.write_text("[\n" + ",\n".join(lines) + "\n]\n")
