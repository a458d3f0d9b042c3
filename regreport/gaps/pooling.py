"""Fitting every draw, and pooling the fits by Rubin's rules.

Draws differ only in the rows that have gaps, so each is the first draw's fit with those rows exchanged. In
the first fit's Q coordinates that is one Newton step, which is exact for least squares. The rows pass
through the fit's own encoder, so a family's working weights apply to them as to any others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.arrays import Floats, inner
from regreport.design.blocks import Design, Encoder
from regreport.engine.chunks import Typed
from regreport.errors import RegreportError, flag
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.gaps.drawing import Holes
from regreport.gaps.features import Features
from regreport.gaps.imputation import Imputation, as_read
from regreport.gaps.learning import Filler
from regreport.reading.keeping import has_gap
from regreport.tolerances import ZERO_DIMENSION

TRUSTED = 0.1  # of the first draw's information; with less, one Newton step would overshoot without bound


@dataclass(frozen=True)
class Pool:
    solution: Solution  # the first draw's geometry, with the mean of every draw's coefficients
    between: Floats  # their covariance in its Q coordinates, times 1 + 1 / draws
    draws: int
    stacked: Solved | None  # all the draws' rows together, for measures and shares of a least-squares fit


def pool(solved: Solved, imputation: Imputation) -> Pool:
    design, solution, quality = solved
    rank, draws = solution.rank, imputation.count
    changes = _changes(design, solution, imputation)
    # Cross-products of Q and the residuals, for each draw.
    grams = np.tile(np.diag([*np.ones(rank), 0.0]), (draws, 1, 1))
    if changes is not None and not solution.is_exact:
        grams[1:] += changes
    if quality.likelihood and not np.abs(grams[:, :-1]).max() < 1 / ZERO_DIMENSION:
        raise RegreportError(
            f"The fits of `{design.recipe.response.name}` to the imputed tables are too far apart to pool, "
            f"as can happen with very few events. Pass {flag('missing', 'drop')}."
        )
    least = TRUSTED if quality.likelihood else ZERO_DIMENSION
    steps = np.array([_step(gram, least) for gram in grams])
    spread = steps - steps.mean(axis=0)
    between = spread.T @ spread / (draws - 1) * (1 + 1 / draws)
    # A likelihood is no sum of squares, so such a model keeps the first draw's measures of fit.
    stacked = None if quality.likelihood else _stacked(solved, grams.mean(axis=0))
    return Pool(_moved(solution, steps.mean(axis=0)), between, draws, stacked)


def _stacked(solved: Solved, gram: Floats) -> Solved:
    design, solution, quality = solved
    step, root = _step(gram, ZERO_DIMENSION), np.linalg.cholesky(gram[:-1, :-1]).T
    if quality.deviance:
        growth = 1 + (gram[-1, -1] - gram[-1, :-1] @ step) / quality.deviance
        quality = replace(
            quality,
            deviance=quality.deviance * growth,
            dispersion=quality.dispersion * growth,
            log_likelihood=quality.log_likelihood - solution.n / 2 * float(np.log(growth)),
        )
    coordinates, basis = root @ solution.coordinates, np.linalg.solve(root.T, solution.basis)
    return Solved(design, replace(_moved(solution, step), coordinates=coordinates, basis=basis), quality)


def _step(gram: Floats, least: float) -> Floats:
    """A direction that a draw leaves without rows stays where the first draw has it."""
    information, axes = np.linalg.eigh(gram[:-1, :-1])
    return np.asarray(axes @ (gram[-1, :-1] @ axes / np.maximum(information, least)))


def _moved(solution: Solution, step: Floats) -> Solution:
    return replace(
        solution,
        slopes=solution.slopes + step @ solution.basis,
        estimates=solution.estimates + solution.directions @ step,
    )


def _changes(design: Design, solution: Solution, imputation: Imputation) -> Floats | None:
    """What each later draw adds to the first's cross-products. The design may have lost rows or terms."""
    gram, stream = partial(_gram, design.encode, solution), design.rows.stream
    if not imputation.saw_every_row:
        work = partial(_exchanged, imputation.features, imputation.names, imputation.fillers[1:], gram)
        changes: Floats | None = stream.fold(work)
        return changes
    first, *others = imputation.completions  # so there is no need to draw them again
    used = np.isin(first.positions, np.concatenate(stream.fold(lambda chunk: [chunk.positions])))
    return np.array([gram(rows[used]) for rows in others]) - gram(first[used]) if used.any() else None


def _exchanged(
    features: Features,
    names: Sequence[str],
    fillers: Sequence[Filler],
    gram: Callable[[Typed], Floats],
    chunk: Typed,
) -> Floats | None:
    read = as_read(chunk)
    if not len(at := np.flatnonzero(has_gap(names, read))):
        return None
    holes = Holes(features, read[at])
    return np.array([gram(filler(holes)) for filler in fillers]) - gram(chunk.select(read.columns)[at])


def _gram(encode: Encoder, solution: Solution, rows: Typed) -> Floats:
    frame, blocks = np.vstack([solution.basis, solution.to_residual]), map(encode, encode.split(rows))
    if solution.is_well_conditioned:
        return np.asarray(frame @ sum(block.gram() for block in blocks) @ frame.T)
    return np.asarray(sum(inner(q, q) for q in (block.times(frame) for block in blocks)))
