"""Results of a penalised fit. Shrunken coefficients are biased by design, so there are no tests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regreport.analysis.base import BaseAnalysis
from regreport.arrays import Floats
from regreport.design.matrices import Block
from regreport.design.preparation import Problem
from regreport.engine.summaries import Span
from regreport.errors import RegreportError
from regreport.fitting.folds import Folds, fold_of
from regreport.fitting.penalties import Path, Standardised, fit_path, selection_rates, solve_path
from regreport.importance.players import players_of
from regreport.inference.sample import SAMPLE_CELLS, SAMPLE_ROWS
from regreport.options import Options
from regreport.prediction.noise import learn_noise
from regreport.prediction.rule import PredictionRule, distances
from regreport.results.plots import PenaltyPlots, Points
from regreport.results.statistics import PenalisedStats
from regreport.tolerances import TINY

MOST_PATHS = 60


@dataclass(frozen=True)
class PenalisedAnalysis(BaseAnalysis):
    given: Problem
    data: Standardised
    path: Path

    @classmethod
    def of(cls, problem: Problem) -> "PenalisedAnalysis":
        design, options = problem.design, problem.options
        data = Standardised.of(Folds.of(design), design.recipe.intercept)
        if design.rows.n < 5 or not np.isfinite(data.scales).any():
            raise RegreportError("A penalised fit needs at least five rows, and a predictor that varies.")
        return cls(problem, data, fit_path(data, _l1_ratio(options), options.strength))

    @property
    def problem(self) -> Problem:
        return self.given

    @property
    def options(self) -> Options:
        return self.problem.options

    @cached_property
    def stats(self) -> PenalisedStats:
        data, path, rows = self.data, self.path, self.problem.design.rows
        rss = float(np.square(data.y - data.x @ path.scaled).sum())
        tss = float(data.y @ data.y)
        error = float(path.error[path.chosen])
        return PenalisedStats(
            n=rows.n,
            n_dropped=rows.account.total - rows.n,
            penalty=str(self.options.penalty),
            strength=float(path.strengths[path.chosen]),
            l1_ratio=_l1_ratio(self.options),
            effective_df=path.effective_df,
            n_nonzero=int(np.count_nonzero(path.scaled)),
            rss=rss,
            r_squared=1 - rss / tss,
            cv_rmse=error**0.5,
            cv_r_squared=1 - error * data.weight / tss,
        )

    @cached_property
    def estimates(self) -> Floats:
        """In the original units, with the intercept first."""
        slopes = self.path.scaled / self.data.scales
        means = self.data.means + self.problem.design.encode.shift
        return np.append(means[-1] - slopes @ means[1:-1], slopes)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        table = {"estimate": self.estimates, "standardized": np.append(np.nan, self.path.scaled)}
        return pd.DataFrame(table, pd.Index(self.problem.design.recipe.names, name="name")).iloc[
            int(not self.data.intercept) :
        ]

    @cached_property
    def predictors(self) -> pd.DataFrame:
        data, stats = self.data, self.stats
        players = players_of(self.problem.design.recipe, self.options.groups)
        groups = [[column - 1 for column in player.columns] for player in players]
        sizes = [np.linalg.norm(data.x[:, group] @ self.path.scaled[group]) for group in groups]
        table = {
            "standardized_effect": np.array(sizes) / np.linalg.norm(data.y),
            "selected": [bool(self.path.scaled[group].any()) for group in groups],
            "selection_rate": selection_rates(data, stats.strength, stats.l1_ratio, groups)
            if stats.l1_ratio
            else np.nan,
        }
        frame = pd.DataFrame(table, pd.Index([player.name for player in players], name="name"))
        return frame.sort_values("standardized_effect", ascending=False, kind="stable")

    @cached_property
    def plots(self) -> PenaltyPlots:
        data, path, design = self.data, self.path, self.problem.design
        paths = solve_path(data.x, data.y, data.weight, path.strengths, self.stats.l1_ratio)
        order = np.lexsort([-np.abs(paths[:, -1]), -np.abs(paths[:, path.chosen])])[:MOST_PATHS]
        (block, fitted, _), shift = self.held_out, design.encode.shift[-1]
        error, margin = self.validation.to_numpy().T
        names = [design.recipe.names[column + 1] for column in order]
        held_out = Points(fitted + shift, block.response / block.root_weights + shift)
        return PenaltyPlots(path.strengths, self.stats.strength, names, paths[order], error, margin, held_out)

    def natural_size(self, coefficient: str) -> float:
        column = self.problem.design.recipe.names.index(coefficient)
        spread = np.sqrt(self.data.y @ self.data.y / self.data.weight)
        return float(spread / self.data.scales[column - 1] if column else spread)

    @cached_property
    def validation(self) -> pd.DataFrame:
        path = self.path
        rmse = np.sqrt(path.error)
        noise = path.errors.std(axis=0, ddof=1) / len(path.errors) ** 0.5 / np.maximum(2 * rmse, TINY)
        return pd.DataFrame(
            {"cv_rmse": rmse, "cv_rmse_error": noise}, pd.Index(path.strengths, name="strength")
        )

    @cached_property
    def held_out(self) -> tuple[Block, Floats, Floats]:
        """For a sample: its block, out-of-fold predictions and weighted errors."""
        design, data, stats = self.problem.design, self.data, self.stats
        block = design.encode(design.rows.sample(max(min(SAMPLE_ROWS, SAMPLE_CELLS // len(data.means)), 500)))
        z, means = block.z / block.root_weights, self.data.means
        x = (z[1:-1].T - means[1:-1]) / data.scales
        folds = fold_of(block.rows.positions)
        fitted = np.empty(z.shape[1])
        strengths = self.path.strengths[: self.path.chosen + 1][::-4][::-1]
        labels = np.unique(data.fold).tolist()
        for label in labels:
            train_x, train_y, weight, x_mean, y_mean = data.centred(data.x, [k for k in labels if k != label])
            slopes = solve_path(train_x, train_y, weight, strengths, stats.l1_ratio)[:, -1]
            fitted[folds == label] = (x[folds == label] - x_mean) @ slopes + y_mean + means[-1]
        return block, fitted, (z[-1] - fitted) * block.root_weights

    @cached_property
    def rule(self) -> PredictionRule:
        design, means, (block, fitted, errors) = self.problem.design, self.data.means, self.held_out
        noise = learn_noise(block, fitted, errors, self.options.level, design.recipe.scale.log_base)
        slopes = self.path.scaled / self.data.scales
        spreads = np.array([means[:-1], np.append(0.0, 1 / self.data.scales)])
        reach = design.fold(lambda block: Span.of(distances(block.z[:-1] / block.root_weights, spreads))).high
        weight = self.data.weight / self.stats.n if self.options.weights else 1.0
        slopes = np.append(means[-1] - slopes @ means[1:-1], slopes)
        return PredictionRule(
            design.encode, slopes, noise, self.options.level, weight, float(reach), spreads=spreads
        )


def _l1_ratio(options: Options) -> float:
    return {"ridge": 0.0, "lasso": 1.0}.get(options.penalty or "", options.l1_ratio)
