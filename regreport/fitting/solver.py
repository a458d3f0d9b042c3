"""Weighted least squares on the blocks of a design."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from regreport.arrays import EPSILON, Floats
from regreport.design.blocks import Design
from regreport.engine.threads import between_passes
from regreport.errors import RegreportError
from regreport.fitting.descent import descend
from regreport.fitting.rank import independent_columns
from regreport.fitting.refinement import refine
from regreport.fitting.solution import Solution
from regreport.fitting.triangle import Derived, factorise
from regreport.fitting.twofold import Twofold
from regreport.options import Options
from regreport.tolerances import ROUNDING

ALWAYS_REFINE = 20_000  # cells; this few cost less to refine than to reason about
ACCEPTABLE_ERROR = 1e-10  # in a coefficient, relative to its size or its standard error


class Squares(NamedTuple):
    """The weighted sums from which a family takes its measure of fit."""

    residual: float
    total: float  # about the mean if the model can fit a constant, and about zero if it cannot
    log_weights: float
    kernel: float  # of the log-likelihood, if the blocks are reweighted


def solve(design: Design, options: Options, derived: Derived | None = None) -> tuple[Solution, Squares]:
    solution, squares = solve_directly(design, derived=derived)
    if options.solver == "direct":
        return solution, squares
    slopes, history = descend(solution, options.learning_rate, options.max_iterations)
    estimates = _unshifted(Twofold(slopes), solution.shift)
    method = f"gradient descent, {history[-1, 0]:,.0f} steps"
    return replace(solution, slopes=slopes, estimates=estimates, method=method, descent=history), squares


def solve_directly(
    design: Design, polish: bool = True, derived: Derived | None = None
) -> tuple[Solution, Squares]:
    """One of Newton's steps needs no `polish`, as its last digits are soon replaced."""
    with between_passes(len(design.encode.shift)):
        return _directly(design, polish, derived)


def _directly(design: Design, polish: bool, derived: Derived | None) -> tuple[Solution, Squares]:
    factor = factorise(design, derived)
    shift = design.encode.shift
    n = design.rows.n
    r, columns = factor.r, list(design.recipe.columns)
    magnitudes = np.linalg.norm(r + np.outer(r[:, 0], shift), axis=0)
    blur = 1 if design.recipe.intercept else n**0.5  # an unshifted constant leaves rounding in every row
    if polish and np.linalg.norm(r[1:, -1]) <= 4 * EPSILON * blur * magnitudes[-1]:
        raise constant_response(design)
    # Without an intercept the constant goes last, only to learn whether the model spans it anyway.
    candidates = columns if design.recipe.intercept else [*columns, 0]
    independent = independent_columns(r, candidates, magnitudes) if factor.by_qr else candidates
    spans_constant = design.recipe.intercept or 0 not in independent
    kept = np.array([column for column in independent if column >= columns[0]], int)
    if not len(kept):
        raise RegreportError("Every predictor is zero in every row, so there is nothing to fit.")

    rotated = r if len(kept) == len(r) - 1 else np.linalg.qr(r[:, kept], mode="complete")[0].T @ r
    coordinates = rotated[: len(kept)]
    if factor.by_qr:  # whose signs depend on how the rows were split
        coordinates = coordinates * np.sign(coordinates[np.arange(len(kept)), kept])[:, None]
    rss = float(np.square(rotated[len(kept) :, -1]).sum())
    triangle = np.triu(coordinates[:, kept])
    basis = np.zeros_like(coordinates)
    # Q is orthonormal if R times the inverse is near I. LAPACK's quicker inversion promises the other order.
    inverse = solve_triangular(triangle, np.eye(len(kept))) if factor.by_qr else lapack.dtrtri(triangle)[0]
    basis[:, kept] = inverse.T
    norms = np.linalg.norm(triangle, axis=0)
    condition = float(np.linalg.norm(basis[:, kept] * norms))  # Frobenius: within √rank of the spectral

    slopes = Twofold(basis.T @ coordinates[:, -1], np.zeros(len(r)))
    method = "blocked QR" if factor.by_qr else "Cholesky on blocked cross-products"
    solution = Solution(
        n=n,
        kept=kept,
        shift=shift,
        triangle=r,
        basis=basis,
        coordinates=coordinates,
        slopes=slopes.value,
        estimates=_unshifted(slopes, shift),
        total_weight=float(r[0, 0] ** 2),
        spans_constant=spans_constant,
        condition=condition,
        method=method,
    )
    tss = float(np.square(r[int(spans_constant) :, -1]).sum())
    if not polish:
        return solution, Squares(rss, tss, factor.sum_log_weights, factor.kernel)
    error = EPSILON * (condition if factor.by_qr else condition**2)
    if n * len(r) <= ALWAYS_REFINE or rss < ROUNDING * tss or _inaccurate(solution, rss, error):
        slopes, rss = refine(design, basis, slopes.value, min(10 * error, 0.5))
        solution = replace(
            solution, slopes=slopes.value, estimates=_unshifted(slopes, shift),
            method=f"{method}, refined in double-double arithmetic",
        )  # fmt: skip
    rounding = 2 * EPSILON * (magnitudes[-1] + np.abs(solution.slopes) @ magnitudes)
    is_exact = bool(rss <= max(rounding**2, (ROUNDING / 10) ** 2 * tss))
    return replace(solution, is_exact=is_exact), Squares(
        0.0 if is_exact else rss, tss, factor.sum_log_weights, factor.kernel
    )


def constant_response(design: Design) -> RegreportError:
    name = design.recipe.response.name
    return RegreportError(f"The response `{name}` is constant, so there is nothing to explain.")


def _inaccurate(solution: Solution, rss: float, error: float) -> bool:
    spread = np.linalg.norm(solution.directions[solution.kept], axis=1)
    size = np.maximum(np.abs(solution.estimates[solution.kept]), spread * (rss / solution.df_resid) ** 0.5)
    typical = spread * np.linalg.norm(solution.triangle[:, -1]) / solution.condition
    return bool((error * typical > ACCEPTABLE_ERROR * size).any())


def _unshifted(slopes: Twofold, shift: Floats) -> Floats:
    """Shifting the columns moves only the intercept, by a sum that can cancel almost entirely."""
    estimates = np.array(slopes.value)
    low = np.broadcast_to(slopes.low, estimates.shape)
    moved = (slopes * Twofold(-shift)).sum(axis=0)
    estimates[0] = (moved + Twofold(slopes.high[0], low[0]) + Twofold(shift[-1])).value
    return estimates
