"""What the likelihood loses when a part of the model is held at zero.

The sum of squares along that part is a quadratic approximation to the loss, and a poor one where events are
few: it can even shrink as the effect grows (Hauck and Donner, 1977).
"""

from functools import partial

import numpy as np

from regreport.arrays import Floats, inner
from regreport.design.matrices import Block
from regreport.fitting.links import LINKS, Link
from regreport.fitting.quality import Solved
from regreport.fitting.solution import Solution
from regreport.fitting.spaces import orthogonal_part
from regreport.tolerances import ZERO_DIMENSION

MOST_PASSES = 40
CLOSE = 1e-3  # the share of the loss that another step could still win back


def deviance_lost(solved: Solved, space: Floats) -> float:
    """By Newton's method from the approximation. Firth's correction, if there is one, stays as it is."""
    design, solution, _ = solved
    link, free = LINKS[design.recipe.family], orthogonal_part(np.eye(solution.rank), space) @ solution.basis
    best = move = -(space @ solution.projection) @ space @ solution.basis
    least = np.inf
    for _ in range(MOST_PASSES):
        loss, score, gram = design.fold(partial(_moved, link, solution, move), values=1)
        if not loss <= least:  # it overshot
            move = (move + best) / 2
            continue
        step = np.linalg.lstsq(free @ gram @ free.T, free @ score, rcond=ZERO_DIMENSION)[0] @ free
        if (gain := float(step @ score)) < CLOSE * loss:
            return float(loss - gain)
        best, least, move = move, loss, move + step
    return np.nan


def _moved(link: Link, solution: Solution, move: Floats, block: Block) -> tuple[float, Floats, Floats]:
    """The rise in deviance, the score and the information, once the slopes have moved."""
    assert block.outcomes
    linear, mean, roots = block.outcomes.linear, block.outcomes.mean, block.root_weights
    variance = link.variance(mean)
    weights, y = roots**2 / variance, mean + variance * solution.residuals(block) / roots
    moved = linear + block.times(move) / roots
    after = link.mean(moved)
    loss = 2 * inner(weights, link.kernel(y, linear, mean) - link.kernel(y, moved, after))
    return (
        loss,
        block.dot(weights * (y - after) / roots),
        block.gram(np.sqrt(link.variance(after) / variance)),
    )
