"""The residual sum of squares of every subset of players, by walking the tree of Schur complements."""

from collections.abc import Sequence

import numpy as np

from regreport.arrays import Floats, Ints

MOST_PLAYERS = 20
MOST_WORK = 2e9
BATCH_CELLS = 2**17
PIVOT = 1e-12  # a column of unit length with less than this left is redundant


def is_affordable(needs: Sequence[int], players: int) -> bool:
    """`needs` has, for each column, the bits of the players that must all be present for it to enter."""
    if players > MOST_PLAYERS:
        return False
    depths = np.sort([need.bit_length() - 1 for need in needs])
    return bool(2.0**depths @ np.arange(len(needs), 0, -1) ** 2 <= MOST_WORK)


def all_subsets(gram: Floats, needs: Sequence[int], players: int, df: Ints | int = 1) -> tuple[Floats, Ints]:
    """The residual sum of squares and the rank for each bit mask.

    The response is last in `gram`, and `df` is what each column adds to the rank.
    """
    order = sorted(range(len(needs)), key=lambda column: needs[column].bit_length())
    entering = [[c for c in order if needs[c].bit_length() == depth + 1] for depth in range(players)]
    adds = np.broadcast_to(df, len(needs)).astype(np.int16)
    rss, ranks = np.empty(2**players), np.empty(2**players, np.int16)

    def walk(stack: Floats, rank: Ints, masks: Ints, depth: int) -> None:
        """`stack[:, :, i]` holds the cross-products that remain once subset `masks[i]` is regressed out."""
        if depth == players:
            rss[masks], ranks[masks] = stack[0, 0], rank
        elif stack.size > BATCH_CELLS and len(masks) > 1:
            for half in (slice(len(masks) // 2), slice(len(masks) // 2, None)):
                walk(stack[:, :, half], rank[half], masks[half], depth)
        else:
            swept, grown, joined = stack, rank, masks | 1 << depth
            for column in entering[depth]:
                active = (swept[0, 0] > PIVOT) & (joined & needs[column] == needs[column])
                row = swept[0, 1:]
                swept = swept[1:, 1:] - row[:, None] * (row * (active / np.maximum(swept[0, 0], PIVOT)))
                grown = grown + active * adds[column]
            width = len(entering[depth])
            both = np.concatenate([stack[width:, width:], swept], axis=2)
            walk(both, np.concatenate([rank, grown]), np.concatenate([masks, joined]), depth + 1)

    arranged = gram[np.ix_([*order, -1], [*order, -1])]
    walk(arranged[:, :, None], np.zeros(1, np.int16), np.zeros(1, np.int32), 0)
    return rss, ranks
