"""How well a logistic or Poisson model predicts rows that it was not fitted to.

A fit without some rows is taken to be one step of Newton's method from the whole fit.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats, Ints, inner
from regreport.design.matrices import Block
from regreport.distributions import chi2_p_value
from regreport.fitting.folds import FOLDS, cross_products, fold_of
from regreport.fitting.links import SUREST
from regreport.inference.fit import Fit
from regreport.results.statistics import LikelihoodStats, Stats
from regreport.tolerances import SLACK, TINY

RANKS = 2**14  # steps of the linear predictor, within which two rows count as tied
MOST_CELLS = 10_000_000  # of the folds' cross-products that are held at once
FURTHEST = 5.0  # that leaving a row out may move its linear predictor; one step overshoots near leverage one


class LeftOut(NamedTuple):
    deviance: float
    squares: float


def stats(fit: Fit) -> Stats:
    solution, quality, likelihood = fit.solution, fit.quality, fit.quality.likelihood
    assert likelihood
    n, rank, df_model = solution.n, solution.rank, solution.rank - solution.spans_constant
    gain, null, without = (
        likelihood.null_deviance - likelihood.deviance,
        likelihood.null_deviance,
        left_out(fit),
    )
    dispersion = quality.deviance / solution.df_resid
    return Stats(
        n=n,
        n_dropped=fit.design.rows.account.total - n,
        rank=rank,
        df_resid=solution.df_resid,
        rss=likelihood.deviance,
        sigma2=dispersion,
        sigma2_mle=quality.deviance / n,
        sigma=dispersion**0.5,
        r_squared=likelihood.explained,
        adj_r_squared=(gain - df_model * likelihood.noise) / null,
        predicted_r_squared=1 - without.deviance / null,
        loo_rmse=(without.squares / likelihood.weight) ** 0.5,
        f=max(gain, 0.0) / df_model if df_model else np.nan,
        f_p_value=chi2_p_value(max(gain, 0.0), df_model) if df_model else np.nan,
        log_likelihood=quality.log_likelihood,
        aic=2 * rank - 2 * quality.log_likelihood,
        bic=float(np.log(n)) * rank - 2 * quality.log_likelihood,
    )


def likelihood_stats(fit: Fit, stats: Stats) -> LikelihoodStats | None:
    if not (likelihood := fit.quality.likelihood):
        return None
    scale = fit.recipe.scale
    scores = (area_under_curve(fit), stats.loo_rmse**2) if scale.event else ()
    return LikelihoodStats(
        scale.family, scale.event, likelihood.mean, likelihood.deviance, likelihood.null_deviance, *scores
    )


def left_out(fit: Fit) -> LeftOut:
    solution, link, encode = fit.solution, fit.family.link, fit.design.encode

    def of(block: Block) -> LeftOut:
        assert block.outcomes and link
        leverage, y = solution.leverages(block), block.outcomes.observed
        move = solution.residuals(block) / block.root_weights * leverage / np.maximum(1 - leverage, SLACK)
        linear = block.outcomes.linear - np.clip(move, -FURTHEST, FURTHEST)
        mean = link.mean(linear)
        losses = np.array([2 * (link.saturated(y) - link.kernel(y, linear, mean)), (y - mean) ** 2])
        return LeftOut(*inner(losses, encode.given_weights(block.rows)).tolist())

    return fit.design.fold(of, values=2)


def area_under_curve(fit: Fit) -> float | None:
    """Pairs are compared within each of ten folds: across folds, leaving a row out would break ties."""
    solution, encode = fit.solution, fit.design.encode

    def without(folds: Ints) -> Floats:
        grams = solution.basis @ fit.design.fold(partial(cross_products, folds=folds), values=1)
        rests = (1 + SLACK) * np.eye(solution.rank) - grams @ solution.basis.T
        return np.linalg.solve(rests, (grams @ solution.to_residual)[..., None])[..., 0] @ solution.basis

    passes = min(1 + FOLDS * solution.rank**2 // MOST_CELLS, FOLDS)
    moves = np.vstack([without(folds) for folds in np.array_split(np.arange(FOLDS), passes)])

    def of(block: Block) -> Floats:
        assert block.outcomes
        folds, y = fold_of(block.rows.positions), block.outcomes.observed
        linear = block.outcomes.linear - block.times(moves)[folds, np.arange(len(y))] / block.root_weights
        ranks = np.rint((np.clip(linear / SUREST, -1, 1) + 1) / 2 * (RANKS - 1)).astype(int)
        cells = (y.astype(int) * FOLDS + folds) * RANKS + ranks
        return np.asarray(np.bincount(cells, encode.given_weights(block.rows), 2 * FOLDS * RANKS), float)

    others, events = fit.design.fold(of, values=FOLDS).reshape(2, FOLDS, RANKS)
    pairs = float(events.sum(axis=1) @ others.sum(axis=1))
    return float((events * (others.cumsum(axis=1) - others / 2)).sum()) / pairs if pairs > TINY else None
