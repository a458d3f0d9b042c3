"""A design whose gaps are filled by one draw, and the means to make the others."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from regreport.arrays import Floats
from regreport.design.blocks import Design
from regreport.engine.chunks import Chunk, Typed
from regreport.engine.stream import Stream
from regreport.engine.summaries import Span
from regreport.engine.threads import between_passes
from regreport.errors import RegreportError, listing
from regreport.gaps.drawing import Holes, Joint
from regreport.gaps.features import Features
from regreport.gaps.learning import Chain, Filler
from regreport.gaps.units import Units
from regreport.reading.keeping import has_gap, stand_in
from regreport.reading.spares import as_keys

DRAWS, FEWEST_DRAWS = 20, 5
DRAWN_CELLS = 2e7  # over all draws; a table with more gets fewer, which its degrees of freedom allow for
# The parameters are learned from a sample. With a share f of a column missing, a sample of 20·f² of the
# rows adds about a twentieth to a coefficient's variance, and the draws carry that too.
FEWEST_ROWS, SAMPLE_FACTOR, MOST_CELLS = 20_000, 20, 2e7
ROWS_A_COLUMN, ROWS_A_UNIT = 30, 20
SLOWEST, MEMORY = 0.85, 0.15  # the share of its state that the chain keeps for a step, and between draws


def known_for_one_outcome(design: Design) -> list[str]:
    """The predictors that are blank wherever the response takes any other value, as a leaving date is."""
    gaps, recipe = design.rows.gaps, design.recipe
    if not gaps or not recipe.event:
        return []
    names = [name for name in gaps.counts if name in recipe.variables]

    def of(chunk: Typed) -> dict[str, Span]:
        y = recipe.responses(chunk)
        return {name: Span.of(y[~np.isnan(chunk.columns[name])]) for name in names}

    return [name for name, span in gaps.stream.fold(of).items() if span.low == span.high]


class Imputation:
    """`unit` names the column of clusters and counts them, if there are any."""

    def __init__(self, design: Design, unit: tuple[str, int] | None = None) -> None:
        rows, width = design.rows, len(design.encode.shift)
        gaps = rows.gaps
        assert gaps
        unused = [name for name in gaps.counts if name not in design.recipe.variables]  # but maybe the unit
        gaps = replace(gaps, stream=gaps.stream.then(partial(as_keys, unused)))
        worst = max(gaps.counts.values()) / rows.n
        wanted = max(SAMPLE_FACTOR * worst**2 * rows.n, ROWS_A_UNIT * unit[1] if unit else 0)
        size = int(max(FEWEST_ROWS, ROWS_A_COLUMN * width, min(wanted, MOST_CELLS / width)))
        sample = replace(rows, stream=gaps.stream).sample(size, seed=5)
        if names := known_for_one_outcome(design):
            raise RegreportError(
                f"{listing(names)} has values for only one value of `{design.recipe.response.name}`, so "
                "nothing shows what its gaps would hold. Leave it out."
            )
        self.gaps, self.unit = gaps, unit[0] if unit else None
        self.saw_every_row = len(sample) == rows.n
        self.count = int(np.clip(DRAWN_CELLS / (gaps.rows * width), FEWEST_DRAWS, DRAWS))
        self.features = Features.of(design.recipe, rows, sample)
        units = Units.of(unit[0], self.features, sample) if unit else None
        self._chain = Chain(self.features, design.encode, sample, stand_in(gaps.stand_ins, sample), units)
        # The chain forgets at the rate of the missing information, for which these shares stand in.
        rate = math.log(min(max(1.5 * worst, gaps.rows / rows.n / 2, 0.1), SLOWEST))
        burn_in = math.ceil(-math.log(10 * len(sample) ** 0.5) / rate)
        self._steps = islice(self._chain, burn_in, None, math.ceil(math.log(MEMORY) / rate))
        self._first = self._advance(1)

    def completed(self, design: Design) -> Design:
        """By the first draw. Each chunk keeps its columns as they were read too, for `as_read`."""
        stream = self.gaps.stream.then(partial(complete, self.features, self.names, self._first[0][0]))
        return replace(design, rows=replace(design.rows, stream=stream.settled(), gaps=None))

    @property
    def names(self) -> list[str]:
        return list(self.gaps.counts)

    @property
    def fillers(self) -> list[Filler]:
        return [filler for filler, _ in self._draws]

    @property
    def completions(self) -> list[Typed]:
        """The sample's rows with gaps, as each draw filled them."""
        return [rows for _, rows in self._draws]

    @cached_property
    def joint(self) -> Joint:
        return self._chain.estimate(self.completions)

    @cached_property
    def _draws(self) -> list[tuple[Filler, Typed]]:
        return self._first + self._advance(self.count - 1)

    def __getstate__(self) -> dict[str, object]:
        """A copy has every draw already, so it needs neither the chain nor the rows' source."""
        finished = {"joint": self.joint, "gaps": replace(self.gaps, stream=Stream([]))}
        return {key: value for key, value in vars(self).items() if key not in ("_chain", "_steps")} | finished

    def _advance(self, draws: int) -> list[tuple[Filler, Typed]]:
        with between_passes(self.features.width):
            return list(islice(self._steps, draws))


def complete(features: Features, names: Sequence[str], filler: Filler, chunk: Typed) -> Typed:
    columns = {**chunk.columns, **{_as_read(name): chunk.columns[name] for name in names}}
    if len(at := np.flatnonzero(has_gap(names, chunk))):
        filled = filler(Holes(features, chunk[at]))
        for name in names:
            columns[name] = columns[name].copy()
            columns[name][at] = filled.columns[name]
    return Chunk(chunk.positions, columns)


def observed(name: str, chunk: Typed) -> Floats:
    """A column of completed rows, with its gaps open again."""
    return chunk.columns.get(_as_read(name), chunk.columns[name])


def as_read(chunk: Typed) -> Typed:
    names = (name for name in chunk.columns if not is_as_read(name))
    return Chunk(chunk.positions, {name: observed(name, chunk) for name in names})


def is_as_read(name: str) -> bool:
    return name.startswith(_as_read(""))


def _as_read(name: str) -> str:
    return f"\0as read\0{name}"
