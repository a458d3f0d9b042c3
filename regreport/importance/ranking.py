"""Everything known about each variable, in order of importance."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from regreport.effects.differences import Differences
from regreport.importance.joint import joint_effect
from regreport.importance.overlaps import overlaps
from regreport.importance.players import Place, Player, players_of
from regreport.importance.removal import removals
from regreport.importance.roles import role_of
from regreport.importance.sets import Found, find_sets
from regreport.importance.shapley import Game
from regreport.importance.verdicts import Evidence, weigh
from regreport.inference.fit import Fit
from regreport.inference.levels import FEWEST_ROWS, levels_of
from regreport.inference.naming import spelling
from regreport.results.conclusions import Effect, Predictor, PredictorSet, Ranking

FEW = 4  # members of a set, which then keep the order of the table
Shared = TypeVar("Shared", Predictor, PredictorSet)


def rank_predictors(fit: Fit) -> Ranking:
    solution, players = fit.solution, players_of(fit.recipe, fit.options.groups)
    if not players:
        return Ranking([], [], [], 0.0)
    places, roles = (
        [Place(player, solution, fit.aliasing) for player in players],
        [role_of(fit, p) for p in players],
    )
    effects, shared = _Effects(fit, players), overlaps(places)
    evidence = weigh(fit, places, roles, shared, effects.headlines)
    together = find_sets(
        fit, places, shared, evidence, [i for i, role in enumerate(roles) if role != "block"]
    )
    removed = removals(fit, places, roles, evidence)
    for i in (member for found in together for member in found.members):
        evidence[i] = replace(evidence[i], tangled=True, small=False)
    for i in (i for i, removal in enumerate(removed) if not removal.survives):
        evidence[i] = replace(evidence[i], small=False)  # the outlier's noise is all that made it look so
    game = Game(fit.stacked, players)
    shares, alone = game.shares(), game.alone()
    best, worst = (Game(fit, players) if fit.pool else game).rank_ranges(shares)
    predictors = [
        Predictor(
            name=player.name,
            variables=player.variables,
            role=roles[i],
            verdict=evidence[i].verdict,
            classical_verdict=evidence[i].classical_verdict,
            df=len(places[i].space),
            robust_df=evidence[i].test.spread.df,
            p_value=evidence[i].p_value,
            adjusted_p_value=evidence[i].adjusted_p_value,
            detected=evidence[i].detected,
            effect=effects.headlines.get(player.name),
            size=evidence[i].size.value,
            size_high=evidence[i].size.high,
            shapley_r2=max(float(shares.raw[i]), 0.0),
            adjusted_shapley_r2=float(shares.adjusted[i]),
            unique_r2=float(
                np.square(places[i].space @ solution.projection).sum() / fit.quality.null_deviance
            ),
            alone_r2=float(alone[i]),
            rank_low=int(best[i]),
            rank_high=int(worst[i]),
            inflation=places[i].inflation(),
            partners=shared[i].partners,
            removal=removed[i],
            thin_levels=_thin_levels(fit, player, evidence[i]),
            after_time=evidence[i].after_time,
        )
        for i, player in enumerate(players)
    ]
    sets = [_described(found, [predictors[i] for i in found.members], effects) for found in together]
    return Ranking(_by_share(predictors), _by_share(sets), effects.contrasts, shares.error)


class _Effects:
    """Each player's headline effect, and every level's contrast with its reference level."""

    def __init__(self, fit: Fit, players: Sequence[Player]) -> None:
        self.fit, self.differences = fit, Differences(fit, fit.recipe.subjects)
        moves = self.differences.headlines
        alone = {
            p.name: moves[p.variables[0]]
            for p in players
            if len(p.variables) == 1 and p.variables[0] in moves
        }
        singles = {move.variable for move in alone.values()}
        contrasts = [move for move in self.differences.contrasts if move.variable in singles]
        measured = self.differences.measure([*alone.values(), *contrasts])
        self.headlines = dict(zip(alone, map(self.differences.with_shape, measured)))
        self.contrasts = measured[len(alone) :]
        for group in players:
            if len(group.variables) > 1 and (effect := self.of_several(group.variables)):
                self.headlines[group.name] = effect

    def of_several(self, variables: Collection[str]) -> Effect | None:
        members = (player for player in players_of(self.fit.recipe, {}) if player.name in variables)
        return joint_effect(
            self.differences, [Place(player, self.fit.solution, self.fit.aliasing) for player in members]
        )


def _by_share(items: Sequence[Shared]) -> list[Shared]:
    return sorted(items, key=lambda item: -round(item.adjusted_shapley_r2, 12))


def _described(found: Found, members: Sequence[Predictor], effects: _Effects) -> PredictorSet:
    return PredictorSet(
        tuple(member.name for member in (_by_share(members) if len(members) > FEW else members)),
        float(found.adjusted_p_value),
        sum(member.shapley_r2 for member in members),
        sum(member.adjusted_shapley_r2 for member in members),
        effects.of_several([name for member in members for name in member.variables]),
        found.is_alike,
    )


def _thin_levels(fit: Fit, player: Player, evidence: Evidence) -> tuple[str, ...]:
    """The rare levels of a variable that matters, if their rows hold much of its sum of squares."""
    variable = player.variables[0]
    levels = levels_of(fit, variable)
    rare = levels.values[levels.counts < FEWEST_ROWS] if levels else np.zeros(0)
    if not len(rare) or evidence.verdict != "matters" or not evidence.test.sum_sq > 0:
        return ()
    space, solution, recipe = evidence.test.space, fit.solution, fit.recipe
    part = (space @ solution.projection) @ space @ solution.basis
    held = fit.design.fold(
        lambda block: np.square(
            block.times(part)[np.isin(recipe.values_of(variable, block.rows), rare)]
        ).sum()
    )
    spell = spelling(fit, variable)
    return tuple(map(spell, rare)) if held > evidence.test.sum_sq / 3 else ()
