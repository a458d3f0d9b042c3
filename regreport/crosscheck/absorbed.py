"""Absorbed effects taken out a second way for the cross-check: by SciPy's LSMR, on sparse dummies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsmr

from regreport.arrays import Floats
from regreport.engine.chunks import Typed

ACCURACY = 1e-14
NOTHING_LEFT = 1e-8  # of a column's size
MOST_STEPS = 100_000


def demeaned(columns: Floats, rows: Typed, names: Sequence[str], weights: Floats) -> tuple[Floats, int]:
    """The columns with their means but without their effects, and the degrees of freedom that those take."""
    roots, blocks = np.sqrt(weights), []
    for name in names:
        codes = pd.factorize(rows.columns[name])[0]
        entries = roots / np.sqrt(np.bincount(codes, weights))[codes]
        blocks.append(csr_array((entries, (np.arange(len(codes)), codes))))
    dummies = csr_array(hstack(blocks))

    def within(column: Floats) -> Floats:
        mean = np.average(column, weights=weights) if np.ptp(column) else column[0]
        centred = (column - mean) * roots
        effects = lsmr(dummies, centred, atol=ACCURACY, btol=ACCURACY, conlim=0, maxiter=MOST_STEPS)[0]
        left = centred - dummies @ effects
        return np.asarray(
            mean + left / roots * (np.linalg.norm(left) > NOTHING_LEFT * np.linalg.norm(centred))
        )

    return np.column_stack(list(map(within, columns.T))), dummies.shape[1] - len(names)
