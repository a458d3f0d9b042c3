"""Average effects by their definition: predict every row at two values of a variable, and subtract."""

from collections.abc import Sequence

import numpy as np

from regreport.arrays import Floats
from regreport.crosscheck.witness import Matrices, can_replay
from regreport.effects.averaging import holding
from regreport.effects.differences import Differences
from regreport.engine.chunks import Typed, concatenate
from regreport.inference.fit import Fit

MOST_EFFECTS = 3  # as many as the opening answer names


def average_moves(
    fit: Fit, rows: Typed, matrices: Matrices, variables: Sequence[str]
) -> tuple[Floats, Floats]:
    """Our effects, and what each one's move does to the average row of formulaic's design."""
    recipe = fit.recipe
    names = [name for name in variables if name in recipe.variables and can_replay(recipe, name)]
    differences = Differences(fit, names[:MOST_EFFECTS])
    is_stable = len(names) == len(variables)  # no other term needs all the rows to be computed
    moves, ours, pairs = list(differences.headlines.values()), [], []
    for move, effect in zip(moves, differences.measure(moves)):
        if not effect.is_known:
            continue
        name = move.variable
        is_alone = all(len(recipe.term_variables[term]) == 1 for term in recipe.terms_of(name))
        among = rows[:1] if is_alone and is_stable else rows
        ours.append(effect.change)
        pairs.append(concatenate([holding(among, {name: end}) for end in differences.ends(move)]))
    if pairs and all(len(pair) == 2 for pair in pairs):  # formulaic's cost is for each design, not each row
        designs = np.split(matrices.at(concatenate(pairs).columns), len(pairs))
    else:
        designs = [matrices.at(pair.columns) for pair in pairs]
    halves = (np.split(design, 2) for design in designs)
    return np.array(ours), np.array([(end - start).mean(axis=0) for start, end in halves])
