"""Completing new rows, whose response is unknown, in many ways at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.arrays import Floats, Ints
from regreport.engine.chunks import Typed
from regreport.gaps.drawing import TURNS, Holes, Joint
from regreport.gaps.features import Features

COMPLETIONS = 64


@dataclass(frozen=True)
class Completer:
    features: Features
    joint: Joint

    def __call__(self, rows: Typed) -> Typed:
        """Each row `COMPLETIONS` times running. Equal rows get equal values, wherever they stand."""

        def luck(places: Ints, variables: Ints | int, turn: int) -> Floats:
            return np.asarray(self._strata[turn, variables, places % COMPLETIONS])

        repeated = rows[np.repeat(np.arange(len(rows)), COMPLETIONS)]
        return Holes(self.features, repeated).fill(self.joint, luck)

    @cached_property
    def _strata(self) -> Floats:
        """Every gap gets each quantile once, so its mean is right however few the completions."""
        quantiles = (np.arange(COMPLETIONS) + 0.5) / COMPLETIONS
        every = np.tile(quantiles, (TURNS, len(self.features.variables), 1))
        return np.random.default_rng(0).permuted(every, axis=-1)
