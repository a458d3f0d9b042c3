"""Everything known about each variable, in order of importance."""

from dataclasses import dataclass

import numpy as np

from regreport.effects.differences import Effect, effects
from regreport.importance.overlaps import overlaps
from regreport.importance.players import Place, Player, players_of
from regreport.importance.removal import Removal, removals
from regreport.importance.shapley import Game
from regreport.importance.verdicts import Evidence, weigh
from regreport.inference.fit import Fit
from regreport.inference.levels import FEWEST_ROWS, levels_of


@dataclass(frozen=True)
class Predictor:
    player: Player
    verdict: str
    classical_verdict: str
    evidence: Evidence
    detected: bool
    effect: Effect | None
    shapley_r2: float
    adjusted_shapley_r2: float
    unique_r2: float
    alone_r2: float
    rank_low: int
    rank_high: int
    df: int
    inflation: float
    partners: tuple[str, ...]
    removal: Removal
    thin_levels: tuple[str, ...]  # levels of under five rows, where the verdict rests on them

    @property
    def name(self) -> str:
        return self.player.name

    @property
    def known_effect(self) -> Effect | None:
        """The effect, unless the variable is in a group or its effect cannot be estimated."""
        return self.effect if self.effect and np.isfinite(self.effect.change) else None


@dataclass(frozen=True)
class Ranking:
    predictors: list[Predictor]
    contrasts: list[Effect]
    share_error: float


def rank_predictors(fit: Fit) -> Ranking:
    solution, options = fit.solution, fit.options
    alpha = 1 - fit.options.level
    players = players_of(fit.recipe, options.groups)
    if not players:
        return Ranking([], [], 0.0)
    places = [Place(player, solution, fit.aliasing) for player in players]
    shared, reach = overlaps(places), fit.diagnostics.reach.high
    evidence = weigh(fit.sandwich, places, shared, options, reach)
    classical = weigh(fit.classical, places, shared, options, reach)
    removed = removals(fit, places, evidence)
    headline, contrasts = effects(fit, [p.variables[0] for p in players if len(p.variables) == 1])
    game = Game(fit, players)
    shares, alone = game.shares(), game.alone()
    best, worst = game.rank_ranges(shares)
    predictors = [
        Predictor(
            player=player,
            verdict=evidence[i].verdict(alpha),
            classical_verdict=classical[i].verdict(alpha),
            evidence=evidence[i],
            detected=bool(evidence[i].adjusted_p_value < alpha),
            effect=headline.get(player.variables[0]) if len(player.variables) == 1 else None,
            shapley_r2=max(float(shares.raw[i]), 0.0),
            adjusted_shapley_r2=float(shares.adjusted[i]),
            unique_r2=float(
                np.square(places[i].space @ solution.projection).sum() / fit.quality.null_deviance
            ),
            alone_r2=float(alone[i]),
            rank_low=int(best[i]),
            rank_high=int(worst[i]),
            df=len(places[i].space),
            inflation=places[i].inflation(),
            partners=shared[i].partners,
            removal=removed[i],
            thin_levels=_thin_levels(fit, player, evidence[i]),
        )
        for i, player in enumerate(players)
    ]
    predictors.sort(key=lambda predictor: -round(predictor.adjusted_shapley_r2, 12))
    return Ranking(predictors, contrasts, shares.error)


def _thin_levels(fit: Fit, player: Player, evidence: Evidence) -> tuple[str, ...]:
    """The rare levels of a variable that matters, if their rows hold much of its sum of squares."""
    variable = player.variables[0]
    levels = levels_of(fit, variable)
    rare = levels.values[levels.counts < FEWEST_ROWS] if levels else np.zeros(0)
    if not len(rare) or evidence.verdict(1 - fit.options.level) != "matters" or not evidence.test.sum_sq > 0:
        return ()
    space, solution = evidence.test.space, fit.solution
    part = (space @ solution.projection) @ space @ solution.basis
    held = fit.design.fold(
        lambda block: np.square(block.times(part)[np.isin(block.rows.columns[variable], rare)]).sum()
    )
    spell = fit.design.rows.readings[variable].spell
    return tuple(map(spell, rare)) if held > evidence.test.sum_sq / 3 else ()
