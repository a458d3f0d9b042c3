"""The class that computes each kind of errors."""

from collections.abc import Callable

import numpy as np

from regreport.covariance.clustered import Clustered
from regreport.covariance.floored import floored
from regreport.covariance.heteroskedastic import of_rows
from regreport.covariance.sandwich import Sandwich
from regreport.covariance.serial import Periodic, Serial
from regreport.covariance.two_way import TwoWay
from regreport.design.blocks import Design
from regreport.engine.summaries import Steps
from regreport.fitting.quality import Solved
from regreport.results.errors import Errors

MOST_PERIODS = 200_000


def make_sandwich(solved: Solved, errors: Errors) -> Sandwich:
    return floored(solved, _of_kind(solved, errors))


def _of_kind(solved: Solved, errors: Errors) -> Sandwich:
    if errors.also_by:
        return TwoWay(solved, errors)
    if errors.kind != "Newey-West":
        kinds: dict[str, Callable[[Solved, Errors], Sandwich]] = {"HC": of_rows, "CR": Clustered}
        return kinds.get(errors.kind[:2], Sandwich)(solved, errors)
    # A sum for each period takes memory, which a long series that is in order can do without.
    in_row_order = not errors.by or (
        solved.solution.n > MOST_PERIODS and in_order(errors.by, solved.design)[0]
    )
    return (Serial if in_row_order else Periodic)(solved, errors)


def in_order(column: str, design: Design) -> tuple[bool, bool]:
    """Whether the column rises strictly down the table, and whether it has gaps."""
    steps = design.rows.stream.fold(lambda chunk: Steps.of(chunk.columns[column]))
    return steps.rising, bool(np.isnan(steps.squares))
