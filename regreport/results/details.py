"""What only a whole report shows, as it needs the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from regreport.results.cases import Cases
from regreport.results.margins import EffectRecord, Margins, Mean, Pair
from regreport.results.plots import Plots
from regreport.results.records import Hypothesis, Observation, Subset
from regreport.results.statistics import ErrorBudget


@dataclass(frozen=True)
class Details:
    solver: str
    condition: float
    sampled: int | None  # rows, if plots and the like use a sample
    plots: Plots
    typical: Cases
    budget: ErrorBudget
    influential: Sequence[Observation]


@dataclass(frozen=True)
class Extras:
    """What the caller asked for beside the model."""

    cases: Cases | None = None
    hypotheses: Sequence[Hypothesis] = ()
    simpler: Sequence[Subset] = ()
    effects: Sequence[Margins[EffectRecord]] = ()
    means: Sequence[Margins[Mean]] = ()
    pairs: Sequence[Margins[Pair]] = ()
