"""The caller's settings for warnings must neither change a result nor be left changed."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# The filters are the whole process's. Threads that left in another order than they came would keep ours.
_FILTERS = threading.RLock()


@contextmanager
def silenced() -> Iterator[None]:
    """For other libraries, whose results are checked anyway.

    Filters that they add on import go too, and whatever those let through is recorded and dropped.
    """
    with _FILTERS, warnings.catch_warnings(record=True), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def usual_arithmetic() -> np.errstate:
    """NumPy's defaults, which a new thread has too. A tail area that underflows is no error."""
    return np.errstate(all="warn", under="ignore")
