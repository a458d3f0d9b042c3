"""Everything known about each variable, in order of importance."""

import numpy as np

from regreport.effects.differences import effects
from regreport.importance.overlaps import overlaps
from regreport.importance.players import Place, Player, players_of
from regreport.importance.removal import removals
from regreport.importance.shapley import Game
from regreport.importance.verdicts import Evidence, weigh
from regreport.inference.fit import Fit
from regreport.inference.levels import FEWEST_ROWS, levels_of
from regreport.results.conclusions import Predictor, Ranking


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
            name=player.name,
            variables=player.variables,
            verdict=evidence[i].verdict(alpha),
            classical_verdict=classical[i].verdict(alpha),
            robust_df=evidence[i].test.spread.df,
            p_value=evidence[i].test.p_value,
            adjusted_p_value=float(evidence[i].adjusted_p_value),
            size=evidence[i].size,
            size_high=evidence[i].size + evidence[i].margin,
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
