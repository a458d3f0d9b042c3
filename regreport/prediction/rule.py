"""Predictions for new rows, with intervals for the mean and for a new observation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regreport.algebra import FEW_DIMENSIONS, cholesky
from regreport.arrays import Bools, Floats, squared_norms
from regreport.design.absorbed import Absorbed
from regreport.design.blocks import Encoder
from regreport.distributions import t_critical
from regreport.engine.chunks import Typed
from regreport.fitting.links import LINKS
from regreport.gaps.new_rows import Completer
from regreport.inference.fit import Fit
from regreport.prediction.absorbed import take_out
from regreport.prediction.counts import Variance
from regreport.prediction.noise import SILENT, Noise, learn_noise
from regreport.results.scale import Scale
from regreport.tolerances import SLACK, ZERO_LOAD

COLUMNS = ("prediction", "ci_low", "ci_high", "prediction_low", "prediction_high", "extrapolated")
ORIGINAL_COLUMNS = ("original_mean", "original_low", "original_high")


@dataclass(frozen=True)
class Uncertainty:
    """What is known about the coefficients' error. A penalised fit has none of it."""

    basis: Floats
    meat: Floats
    relations: Floats  # among redundant columns; a row that breaks one has no unique prediction
    sigma2: float
    df_resid: float
    least_df: float
    most_df: float

    def of(self, z: Floats) -> tuple[Floats, Floats]:
        """The leverage and the robust variance of each shifted row."""
        if self._root is not None:
            return squared_norms(q := self.basis @ z), squared_norms(self._root.T @ q)
        q = self._axes[0] @ z
        q *= q
        leverage, variance = self._axes[1] @ q
        return leverage, variance

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        """In the meat's eigenvectors, one product gives both."""
        variances, vectors = np.linalg.eigh(self.meat)
        return vectors.T @ self.basis, np.array([np.ones(len(variances)), np.maximum(variances, 0)])

    @cached_property
    def _root(self) -> Floats | None:
        """In a wide model, the eigenvectors would take longer than a second product."""
        return cholesky(self.meat) if len(self.meat) > FEW_DIMENSIONS else None


@dataclass(frozen=True)
class PredictionRule:
    """All that prediction needs. It holds no rows, and it is what a saved model stores."""

    encode: Encoder
    slopes: Floats
    noise: Noise
    level: float
    typical_weight: float
    reach: float  # the greatest leverage in the data
    uncertainty: Uncertainty | None = None
    spreads: Floats | None = None  # means and reciprocal scales, to measure distance without a basis
    variance: Variance | None = None  # in place of `noise`, where the family has a link
    absorbed: Absorbed | None = None
    completer: Completer | None = None  # of rows with gaps, if the model imputed its own

    @property
    def scale(self) -> Scale:
        return self.encode.recipe.scale

    @property
    def columns(self) -> Sequence[str]:
        return COLUMNS + ORIGINAL_COLUMNS * self.scale.is_logged

    def __call__(self, rows: Typed, classical: bool) -> Floats:
        """`columns` for rows with no missing predictor."""
        z = self.encode.recipe.matrix(rows, with_response=False)
        levels = take_out(self.absorbed, self.slopes, rows, z)
        broken = self._breaks_relations(z) | levels.is_unseen
        z -= self.encode.shift[:-1, None]
        fitted, known = self.slopes @ z, self.uncertainty
        weights = rows.columns.get(self.encode.weights or "", np.full(1, np.nan))
        weights = np.where(weights > 0, weights, self.typical_weight)
        if known:
            leverage, variance = known.of(z)
            variance += known.sigma2 * levels.leverage
            margin = self._critical(leverage) * np.sqrt(variance)
        else:
            leverage, margin = distances(z, self.spreads), np.full(1, np.nan)
        outside = (leverage > self.reach * (1 + ZERO_LOAD)) | broken
        if self.variance:
            if classical:
                variance, margin = leverage, t_critical(self.level, np.inf) * np.sqrt(leverage)
            link, linear = LINKS[self.scale.family], fitted + self.encode.recipe.offsets(rows)
            means = link.mean(np.array([linear, linear - margin, linear + margin]))
            new_row = self.variance.of_chance if self.scale.in_points else self.variance.of_count
            return np.vstack([means, new_row(means[0], weights, variance, self.level), outside])
        leverage = leverage + levels.leverage
        fitted += levels.response
        size = self.noise.scale(z, fitted) / np.sqrt(weights)
        if classical and known:
            unit = t_critical(self.level, known.df_resid) * known.sigma2**0.5
            margin = unit * np.sqrt(leverage)
            above = unit * np.sqrt(1 / weights + leverage)
            below = -above
        else:
            widened = size * np.sqrt(1 + weights * leverage) if known else size
            # A new row is known no better than its mean, whose robust interval can be the wider.
            below, above = (
                np.fmin(self.noise.low * widened, -margin),
                np.fmax(self.noise.high * widened, margin),
            )
        prediction = fitted + self.encode.shift[-1]
        if levels.variance.any():  # the effect of an unknown level is one more error
            unknown = self._critical(np.zeros(1)) * np.sqrt(levels.variance)
            margin, below, above = (
                np.hypot(margin, unknown),
                -np.hypot(below, unknown),
                np.hypot(above, unknown),
            )
        table: list[Any] = [
            prediction,
            prediction - margin,
            prediction + margin,
            prediction + below,
            prediction + above,
            outside,
        ]
        if self.scale.is_logged:
            # Undoing the logarithm gives a median; Duan's smearing turns it into the mean.
            smearing = np.interp(size, self.noise.sizes, self.noise.smearing)
            table += [self.scale.original(prediction, smearing), *map(self.scale.original, table[3:5])]
        return np.stack(table, dtype=float)

    def _breaks_relations(self, z: Floats) -> Bools | bool:
        if not self.uncertainty or not len(relations := self.uncertainty.relations):
            return False
        return np.asarray((np.abs(relations @ z) > SLACK * (np.abs(relations) @ np.abs(z))).any(axis=0))

    def _critical(self, leverage: Floats) -> Floats:
        """A mean with leverage h rests on about 1/h rows, as the mean of a group does."""
        if self.variance:
            leverage = 0 * leverage  # the family says how its variance goes, however few rows are near
        return np.asarray(np.interp(leverage * self.typical_weight, *self._critical_values))

    @cached_property
    def _critical_values(self) -> tuple[Floats, Floats]:
        assert self.uncertainty
        df = 1 / np.linspace(1 / self.uncertainty.most_df, 1 / self.uncertainty.least_df, 33)
        return 1 / (df + 1), t_critical(self.level, df)


def distances(z: Floats, spreads: Floats | None) -> Floats:
    assert spreads is not None
    standard = (z - spreads[0][:, None]) * spreads[1][:, None]
    return squared_norms(standard)


def fit_noise(fit: Fit) -> Noise:
    if fit.family.link:
        return SILENT
    block, rows = fit.sample.block, fit.sample.rows
    residuals = rows.left_out * np.sqrt(1 - rows.leverage)
    fitted = rows.fitted - fit.solution.shift[-1]
    return learn_noise(block, fitted, residuals, fit.options.level, fit.recipe.scale.log_base)


def prediction_rule(fit: Fit, noise: Noise, robust_df: Floats) -> PredictionRule:
    """`robust_df` are the coefficients' degrees of freedom."""
    solution, sandwich = fit.solution, fit.sandwich
    df = robust_df[np.isfinite(robust_df)]
    least = float(df.min()) if len(df) else 1.0
    most = float(np.median(df)) if sandwich.errors.groups and len(df) else sandwich.most_df
    uncertainty = Uncertainty(
        solution.basis[:, :-1],
        sandwich.meat,
        fit.aliasing.relations[:, :-1],
        fit.quality.dispersion,
        solution.df_resid,
        least,
        most,
    )
    likelihood = fit.quality.likelihood
    typical_weight = (likelihood.weight if likelihood else solution.total_weight) / solution.n
    reach = float(fit.diagnostics.reach.high)
    weight = typical_weight if fit.options.weights else 1.0
    rule = PredictionRule(
        fit.design.encode,
        solution.slopes[:-1],
        noise,
        fit.options.level,
        weight,
        reach,
        uncertainty,
        absorbed=solution.absorbed,
        completer=Completer(fit.imputation.features, fit.imputation.joint) if fit.imputation else None,
    )
    return replace(rule, variance=Variance.of(fit)) if likelihood else rule
