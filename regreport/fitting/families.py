"""The kinds of response. A family turns its likelihood into least squares on changed blocks."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from regreport.design.blocks import Design
from regreport.fitting.links import LINKS, Link
from regreport.fitting.quality import Quality, Solved
from regreport.fitting.reweighting import maximise
from regreport.fitting.solver import solve
from regreport.fitting.triangle import Derived
from regreport.options import Options


class Family(Protocol):
    """Its name is the key to its checks, in `diagnostics`, and to its witness, in `crosscheck`."""

    @property
    def name(self) -> str: ...

    @property
    def link(self) -> Link | None: ...

    def fit(self, design: Design, options: Options) -> Solved: ...


class Gaussian:
    """With the identity for a link and a constant variance, the first step is the last."""

    name = "gaussian"
    link = None

    def fit(self, design: Design, options: Options, derived: Derived | None = None) -> Solved:
        solution, squares = solve(design, options, derived)
        n, rss = solution.n, squares.residual
        likelihood = (squares.log_weights - n * (np.log(2 * np.pi * (rss / n)) + 1)) / 2 if rss else np.inf
        quality = Quality(rss, squares.total, rss / solution.df_resid, float(likelihood))
        return Solved(design, solution, quality)


@dataclass(frozen=True)
class Reweighted:
    name: str
    link: Link

    def fit(self, design: Design, options: Options) -> Solved:
        return maximise(self.link, design)


GAUSSIAN = Gaussian()
FAMILIES: dict[str, Family] = {
    "gaussian": GAUSSIAN,
    **{name: Reweighted(name, LINKS[name]) for name in LINKS},
}
