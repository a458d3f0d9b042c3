"""Sets of predictors that matter together, though no member can be singled out.

The candidates come from the predictors' correlations alone, never from the response, and share an allowance
of error in proportion to their sizes, as in Meinshausen's hierarchical testing.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from regreport.arrays import Floats
from regreport.covariance.significance import test_spaces
from regreport.fitting.spaces import unit
from regreport.importance.overlaps import Overlap
from regreport.importance.players import Place
from regreport.importance.verdicts import Evidence, time_checks
from regreport.inference.fit import Fit
from regreport.tolerances import ROUNDING, SLACK

ALLOWANCE = 0.45  # of the error rate, on top of what single predictors have
COMMON_SHARE = 0.6  # of a set's allowance, for the test that its members move the response together
LEAST_CORRELATION = 0.3
LEAST_GAP = 0.1  # in Fisher's z, between a set and the next larger; more, if sampling error calls for it
HOPELESS = 0.3  # a classical p-value above this is not worth a robust test's pass


class Found(NamedTuple):
    members: tuple[int, ...]
    adjusted_p_value: float
    is_alike: bool


class _Node(NamedTuple):
    members: tuple[int, ...]
    correlation: float  # the average between its two halves
    halves: tuple["_Node", ...] = ()


def find_sets(
    fit: Fit,
    places: Sequence[Place],
    overlaps: Sequence[Overlap],
    evidence: Sequence[Evidence],
    among: Collection[int],
) -> list[Found]:
    """The smallest sets that reject. Each is tested without its members that were detected on their own."""
    among = [i for i in among if len(places[i].own)]
    if sum(not evidence[i].detected for i in among) < 2:
        return []
    root = _tree(among, _correlations(places, overlaps))
    nodes = [root, *_distinct(root, root.correlation, max(LEAST_GAP, 1.5 / fit.solution.n**0.5))]
    # The root is a last resort, so it gets half the weight of its size.
    weights, tested = [len(node.members) / (1 + (node is root)) for node in nodes], {}
    for node, weight in zip(nodes, weights):
        rest = tuple(i for i in node.members if not evidence[i].detected)
        is_alike = node.correlation >= LEAST_CORRELATION
        # Unrelated predictors are a set only as a last resort, when nothing else explains the fit.
        if len(rest) > 1 and not all(evidence[i].small for i in rest) and (is_alike or rest == node.members):
            tested[rest] = Found(rest, sum(weights) / weight / ALLOWANCE, is_alike)
    p_values = _p_values(fit, [[places[i] for i in members] for members in tested])
    weighed = (
        found._replace(adjusted_p_value=found.adjusted_p_value * p)
        for found, p in zip(tested.values(), p_values)
    )
    certain = fit.solution.is_exact
    rejected = [found for found in weighed if found.adjusted_p_value < 1 - fit.options.level or certain]
    if certain:
        rejected = [found for found in rejected if _is_needed(fit, [places[i] for i in found.members])]
    return [
        found for found in rejected if not any(set(other.members) < set(found.members) for other in rejected)
    ]


def common_direction(places: Sequence[Place]) -> Floats:
    """The members' first principal component, as a unit vector in Q's coordinates."""
    return np.asarray(np.linalg.svd(np.vstack([place.own for place in places]), full_matrices=False)[2][0])


def _is_needed(fit: Fit, members: Sequence[Place]) -> bool:
    space = members[0].space_of([place.player for place in members])
    return bool(np.square(space @ fit.solution.projection).sum() > ROUNDING * fit.quality.null_deviance)


def _p_values(fit: Fit, sets: Sequence[Sequence[Place]]) -> Floats:
    """Of the joint test and the test along the first component, combined by a weighted Bonferroni rule."""
    spaces: list[Floats] = []
    for members in sets:
        joint = members[0].space_of([place.player for place in members])
        spaces += [joint, unit((joint @ common_direction(members) @ joint)[None]) if len(joint) else joint]
    hopeless = np.inf if fit.quality.is_understated else HOPELESS
    hopeful = [i for i, test in enumerate(test_spaces(fit.classical, spaces)) if test.p_value < hopeless]
    p_values = np.ones(len(spaces))
    p_values[hopeful] = [test.p_value for test in test_spaces(fit.sandwich, [spaces[i] for i in hopeful])]
    combined = np.fmin(p_values[::2] / (1 - COMMON_SHARE), p_values[1::2] / COMMON_SHARE)
    return np.array(
        [check.verdict_p_value(p) if check else p for check, p in zip(time_checks(fit, sets), combined)]
    )


def _correlations(places: Sequence[Place], overlaps: Sequence[Overlap]) -> Floats:
    """The root mean square of the canonical correlations, and one among exact combinations."""
    stacked, widths = np.vstack([place.own for place in places]), [len(place.own) for place in places]
    owners = np.repeat(np.eye(len(places)), widths, axis=1)
    rest = owners[np.argmax(widths)] == 0  # the widest with itself would be most of the work, and no use
    shared = owners[:, rest] @ np.square(stacked[rest] @ stacked.T) @ owners.T
    correlations = np.sqrt(np.maximum(shared, shared.T) / np.maximum(np.minimum.outer(widths, widths), 1))
    index = {place.player.name: i for i, place in enumerate(places)}
    for i, (place, overlap) in enumerate(zip(places, overlaps)):
        if not len(place.space):
            partners = [index[name] for name in overlap.partners]
            correlations[i, partners] = correlations[partners, i] = 1.0
    return np.asarray(correlations)


def _tree(among: Sequence[int], correlations: Floats) -> _Node:
    """Average linkage. SciPy's takes longer to import than a small report's statistics do to compute."""
    nodes = [_Node((i,), 1.0) for i in among]
    links = correlations[np.ix_(among, among)].round(9)  # so that ties fall the same way on any machine
    np.fill_diagonal(links, -np.inf)
    closest = links.max(axis=1)
    for _ in range(len(nodes) - 1):
        b = int(links[a := int(closest.argmax())].argmax())
        stale = np.flatnonzero((np.maximum(links[a], links[b]) == closest) & (closest > -np.inf))
        sizes = len(nodes[a].members), len(nodes[b].members)
        nodes[a] = _Node(
            tuple(sorted(nodes[a].members + nodes[b].members)), links[a, b], (nodes[a], nodes[b])
        )
        links[a] = links[:, a] = np.average(links[[a, b]], axis=0, weights=sizes)
        links[b] = links[:, b] = -np.inf
        closest = np.maximum(closest, links[a])
        closest[stale] = links[stale].max(axis=1)
    return max(nodes, key=lambda node: len(node.members))


def _distinct(root: _Node, around: float, gap: float) -> Iterator[_Node]:
    """The sets whose members are clearly more alike than those of the set around them."""
    waiting = [(half, around) for half in root.halves]
    while waiting:
        node, around = waiting.pop()
        if not node.halves:
            continue
        inner, outer = np.arctanh(np.minimum([node.correlation, around], 1 - SLACK))
        if node.correlation >= LEAST_CORRELATION and inner - outer > gap:
            yield node
            around = node.correlation
        waiting += [(half, around) for half in node.halves]
