"""Least squares within the levels of absorbed factors, by the theorem of Frisch, Waugh and Lovell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.absorption.equations import Equations
from regreport.absorption.tallies import Tallies
from regreport.arrays import Floats
from regreport.design.absorbed import Absorbed, AbsorbedFactor
from regreport.design.blocks import Design
from regreport.design.levels import Levels
from regreport.design.matrices import Block
from regreport.engine.chunks import Typed
from regreport.errors import RegreportError, flag, listing
from regreport.fitting.families import GAUSSIAN, Family
from regreport.fitting.quality import Solved
from regreport.fitting.triangle import Derived, Products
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
    absorbed, derived = absorb(design, names)
    if absorbed.swallowed[-1]:
        raise RegreportError(
            f"The response `{design.recipe.response.name}` does not vary once {listing(names)} is absorbed, "
            "so there is nothing to explain. Absorb fewer factors."
        )
    within, solution, quality = GAUSSIAN.fit(design.changed(absorbed), options, derived)
    solution = replace(solution, absorbed=absorbed)
    if solution.df_resid < 1:
        raise RegreportError(
            f"There are {solution.n:,} rows for {solution.parameters:,} coefficients and effects of "
            f"{listing(names)}, and least squares needs more. Absorb fewer factors, or coarser ones."
        )
    return Solved(within, solution, replace(quality, dispersion=quality.deviance / solution.df_resid))


def absorb(design: Design, names: Sequence[str]) -> tuple[Absorbed, Derived | None]:
    """With the cross-products that are left. One pass, and a second if some column seems to be swallowed."""
    factors = sorted((Levels.of(design.rows.stream, name) for name in names), key=len, reverse=True)
    is_weighted = design.encode.weights is not None

    def of(rows: Typed, z: Floats) -> tuple[Tallies, Products]:
        block = Block(z, rows)
        roots = block.root_weights if is_weighted else None
        return Tallies.of(factors, block.rows, block.z, roots), Products.of(is_weighted, block)

    tallies, products = design.fold_runs(lambda block: block.z, len(design.encode.shift), of)
    squares = products.gram.diagonal()
    equations = Equations(factors, tallies, squares)
    (effects, explained), weight = equations.solve(), squares[0]
    means, within = products.gram[0] / weight, products.gram - explained
    left = within.diagonal()
    found = {}
    for levels, own, weights, information in zip(
        factors, effects, equations.weights, equations.information()
    ):
        own -= (own @ weights / weight)[:, None]
        reading = design.rows.readings.get(levels.name, Reading(levels.name))
        found[levels.name] = AbsorbedFactor(levels, reading, weights, information, np.asfortranarray(own))
    total = float(squares[-1] - weight * means[-1] ** 2)
    absorbed = Absorbed(
        [found[name] for name in names], means + design.encode.shift, np.zeros(len(means), bool), total
    )
    if (left > SUSPECT * squares)[1:].all():
        within[0] = within[:, 0] = 0.0
        gram = within + weight * np.outer(means, means)
        return absorbed, Derived(products._replace(gram=gram), float((squares / gram.diagonal()).max()))
    left = design.changed(absorbed).fold(
        lambda block: np.square(block.z - np.outer(means, block.root_weights)).sum(axis=1)
    )
    rounding = (4 * np.spacing(absorbed.means)) ** 2 * weight
    swallowed = left <= SWALLOWED**2 * squares + rounding
    swallowed[0] = False
    return replace(absorbed, swallowed=swallowed), None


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
        z = np.vstack([roots, columns])
        tallies = Tallies.of(self.factors, rows, z, roots)
        effects, _ = Equations(self.factors, tallies, np.vecdot(z, z)).solve()
        fitted = sum(own[1:, levels.codes(rows)] for levels, own in zip(self.factors, effects))
        return np.asarray(columns - fitted * roots)
