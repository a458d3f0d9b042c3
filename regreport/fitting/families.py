"""The kinds of response. A family turns its likelihood into least squares on changed blocks."""

from typing import Protocol

import numpy as np

from regreport.design.blocks import Design
from regreport.fitting.quality import Quality, Solved
from regreport.fitting.solver import solve
from regreport.options import Options


class Family(Protocol):
    """Its name is the key to its checks, in `diagnostics`, and to its witness, in `crosscheck`."""

    name: str

    def fit(self, design: Design, options: Options) -> Solved: ...


class Gaussian:
    """With the identity for a link and a constant variance, the first step is the last."""

    name = "gaussian"

    def fit(self, design: Design, options: Options) -> Solved:
        solution, squares = solve(design, options)
        n, rss = solution.n, squares.residual
        likelihood = (squares.log_weights - n * (np.log(2 * np.pi * (rss / n)) + 1)) / 2 if rss else np.inf
        quality = Quality(rss, squares.total, rss / solution.df_resid, float(likelihood))
        return Solved(design, solution, quality)


GAUSSIAN = Gaussian()
