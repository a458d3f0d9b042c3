"""How the effect of a predictor in focus moves as the controls enter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.effects.differences import Differences
from regreport.importance.players import Place, Player, players_of
from regreport.inference.fit import Fit
from regreport.inference.refitting import refit
from regreport.results.conclusions import Predictor, Step

MOST_STEPS = 4  # controls that enter one at a time; the rest enter together
MOST_IN_FOCUS = 3


def adjustments(fit: Fit, predictors: Sequence[Predictor]) -> dict[str, list[Step]]:
    players = {player.name: player for player in players_of(fit.recipe, fit.options.groups)}
    wanted = [p for p in predictors if p.role == "focus" and p.known_effect and len(p.variables) == 1]
    return {p.name: _steps(fit, p, players) for p in wanted[:MOST_IN_FOCUS] if len(players) > 1}


def _steps(fit: Fit, predictor: Predictor, players: dict[str, Player]) -> list[Step]:
    """The raw effect; then the controls that move it most, by Gelbach's decomposition; then all."""
    solution, variable, own = fit.solution, predictor.variables[0], players[predictor.name]
    basis = Place(own, solution, fit.aliasing).own

    def pull(control: Player) -> float:
        columns = list(control.main_columns)
        return float(np.linalg.norm(basis @ solution.coordinates[:, columns] @ solution.slopes[columns]))

    controls = sorted((player for player in players.values() if player is not own), key=pull, reverse=True)
    move, steps = Differences(fit, [variable]).headlines[variable], []
    singly = min(len(controls) - 1, MOST_STEPS)
    for count in range(singly + 1):
        absent = {name for control in controls[count:] for name in control.variables}
        terms = zip(fit.problem.formula.terms, fit.recipe.term_variables)
        kept = [term for term, names in terms if absent.isdisjoint(names)]
        if not any(variable in factor.variables for term in kept for factor in term):
            continue
        formula = replace(fit.problem.formula, terms=kept, intercept=solution.spans_constant)
        smaller = refit(fit, replace(fit.problem, formula=formula).on(fit.problem.design.rows))
        (effect,) = Differences(smaller, [variable]).measure([move])
        steps.append(Step(tuple(control.name for control in controls[:count][-1:]), effect))
    assert predictor.effect
    return [*steps, Step(tuple(control.name for control in controls[singly:]), predictor.effect)]
