"""Least squares within the levels of absorbed factors, by the theorem of Frisch, Waugh and Lovell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.absorption.equations import Equations, Tallies
from regreport.arrays import Floats
from regreport.design.absorbed import Absorbed, AbsorbedFactor
from regreport.design.blocks import Design
from regreport.design.levels import Levels
from regreport.design.matrices import Block
from regreport.errors import RegreportError, flag, listing
from regreport.fitting.families import GAUSSIAN, Family
from regreport.fitting.quality import Solved
from regreport.options import Options
from regreport.reading.readings import Reading

SWALLOWED = 1e-8  # of a column's size; the effects are found to about 1e-12 of it
SUSPECT = 1e-9  # of its sum of squares, below which a difference of sums cannot tell what is left


def fit_within(design: Design, names: Sequence[str], family: Family, options: Options) -> Solved:
    """The family's own fit, if no names are given."""
    if not names:
        return family.fit(design, options)
    if family.name != GAUSSIAN.name:
        raise RegreportError(
            f"Absorbed effects need least squares, and this is a {family.name} model. Write `C({names[0]})` "
            f"among the predictors, or pass {flag('family', GAUSSIAN.name)}."
        )
    absorbed = absorb(design, names)
    if absorbed.swallowed[-1]:
        raise RegreportError(
            f"The response `{design.recipe.response.name}` does not vary once {listing(names)} is absorbed, "
            "so there is nothing to explain. Absorb fewer factors."
        )
    within, solution, quality = family.fit(design.changed(absorbed), options)
    solution = replace(solution, absorbed=absorbed)
    if solution.df_resid < 1:
        raise RegreportError(
            f"There are {solution.n:,} rows for {solution.parameters:,} coefficients and effects of "
            f"{listing(names)}, and least squares needs more. Absorb fewer factors, or coarser ones."
        )
    return Solved(within, solution, replace(quality, dispersion=quality.deviance / solution.df_resid))


def absorb(design: Design, names: Sequence[str]) -> Absorbed:
    """One pass over the blocks, and a second only if some column seems to be swallowed."""
    factors = sorted((Levels.of(design.rows.stream, name) for name in names), key=len, reverse=True)
    is_weighted = design.encode.weights is not None
    equations = Equations(
        factors,
        design.fold(lambda b: Tallies.of(factors, b.rows, b.z, b.root_weights if is_weighted else None)),
    )
    effects, weight = equations.effects(), equations.weights[0].sum()
    means = equations.sums[0].sum(axis=1) / weight
    left = equations.squares - sum(np.vecdot(own, sums) for own, sums in zip(effects, equations.sums))
    found = {}
    for levels, own, weights, information in zip(
        factors, effects, equations.weights, equations.information()
    ):
        own -= (own @ weights / weight)[:, None]
        reading = design.rows.readings.get(levels.name, Reading(levels.name))
        found[levels.name] = AbsorbedFactor(levels, reading, weights, information, np.asfortranarray(own))
    total = float(equations.squares[-1] - weight * means[-1] ** 2)
    absorbed = Absorbed(
        [found[name] for name in names], means + design.encode.shift, np.zeros(len(means), bool), total
    )
    if (left > SUSPECT * equations.squares)[1:].all():
        return absorbed
    left = design.changed(absorbed).fold(
        lambda block: np.square(block.z - np.outer(means, block.root_weights)).sum(axis=1)
    )
    rounding = (4 * np.spacing(absorbed.means)) ** 2 * weight
    swallowed = left <= SWALLOWED**2 * equations.squares + rounding
    swallowed[0] = False
    return replace(absorbed, swallowed=swallowed)


class Within:
    """Takes the effects out of further columns, on rows that are at hand. With no names, it does nothing."""

    def __init__(self, sample: Design, block: Block, names: Sequence[str]) -> None:
        self.block = block
        self.factors = sorted((Levels.of(sample.rows.stream, name) for name in names), key=len, reverse=True)
        self.df = sum(len(levels) - 1 for levels in self.factors)
        weights, codes = np.square(block.root_weights), (f.codes(block.rows) for f in self.factors)
        self.leverages = 1 - np.prod([1 - weights / np.bincount(own, weights)[own] for own in codes], axis=0)

    def __call__(self, columns: Floats) -> Floats:
        """They are multiplied by the root of the weights, as a block's are."""
        if not self.factors:
            return columns
        rows, roots = self.block.rows, self.block.root_weights
        tallies = Tallies.of(self.factors, rows, np.vstack([roots, columns]), roots)
        effects = Equations(self.factors, tallies).effects()
        fitted = sum(own[1:, levels.codes(rows)] for levels, own in zip(self.factors, effects))
        return np.asarray(columns - fitted * roots)
