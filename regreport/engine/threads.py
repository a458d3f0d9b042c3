"""Sharing this machine's cores. NumPy and Arrow release the interpreter lock, so threads need no copies."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from regreport.settings import usual_arithmetic

Result = TypeVar("Result")

MOST_THREADS = 8  # past this, the interpreter lock and memory traffic eat the gain
FEWEST_COLUMNS_TO_SHARE = 600  # for algebra on the columns alone to be worth more than one core

_shared = threading.local()


def in_threads(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> Generator[Result]:
    """The results in order. Only a few tasks are taken ahead, so memory stays flat."""
    # glibc hands freed memory back to the system, to be faulted in again for every block, until it has
    # seen an allocation this large come and go. The array is never touched, so it costs nothing.
    np.empty(31 * 2**20, np.uint8)
    threads, pending = min(cores(), MOST_THREADS), deque[Future[Result]]()
    with _ONE_BLAS_THREAD, _pool() as pool:
        try:
            for task in tasks:
                pending.append(pool.submit(work, *task))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])


@contextmanager
def between_passes(columns: int) -> Iterator[None]:
    """Keeps small algebra on one core: once woken, BLAS's threads spin for long enough to slow a pass."""
    blas = _ONE_BLAS_THREAD if columns < FEWEST_COLUMNS_TO_SHARE else nullcontext()
    with usual_arithmetic(), blas, _pool() as pool:
        outer, _shared.pool = getattr(_shared, "pool", None), pool
        try:
            yield
        finally:
            _shared.pool = outer


def _pool() -> AbstractContextManager[ThreadPoolExecutor]:
    """Passes that follow one another share threads, which take longer to start than a small pass to run."""
    shared: ThreadPoolExecutor | None = getattr(_shared, "pool", None)
    return nullcontext(shared) if shared else ThreadPoolExecutor(min(cores(), MOST_THREADS))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _OneBlasThread:
    """The limit holds for the whole process, so the last to leave restores it, in whatever order they go."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.RLock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()

    @cached_property
    def _libraries(self) -> Any:
        return ThreadpoolController()


_ONE_BLAS_THREAD = _OneBlasThread()
