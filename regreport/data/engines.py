"""Who runs a pass: threads on this machine, or Dask's workers. Both merge in a fixed order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any, Protocol, TypeVar

from threadpoolctl import ThreadpoolController

from regreport.data.progress import progress
from regreport.data.summaries import merge
from regreport.errors import RegreportError

Result = TypeVar("Result")
Task = tuple[Any, ...]  # the arguments of one call

MOST_THREADS = 8  # past this, the interpreter lock and memory traffic eat the gain
FAN_IN = 8


class Engine(Protocol):
    def map(self, work: Callable[..., Result], tasks: Sequence[Task]) -> Iterator[Result]: ...

    def fold(self, work: Callable[..., Any], tasks: Sequence[Task]) -> Any: ...


class Threads:
    """NumPy and Arrow release the interpreter lock, so threads share the cores without copying rows."""

    def map(self, work: Callable[..., Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if isinstance(tasks, Sequence) and len(tasks) == 1:
            yield work(*tasks[0])
            return
        total = len(tasks) if isinstance(tasks, Sequence) else None
        with _pool() as pool, progress(total) as advance:
            pending: deque[Future[Result]] = deque()
            for task in tasks:
                pending.append(pool.submit(work, *task))
                if len(pending) > _threads():
                    yield pending.popleft().result()
                    advance()
            while pending:
                yield pending.popleft().result()

    def fold(self, work: Callable[..., Any], tasks: Sequence[Task]) -> Any:
        return reduce(merge, self.map(work, tasks), None)


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


_libraries = cache(ThreadpoolController)


@contextmanager
def _pool() -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(_threads())
    with _libraries().limit(limits=1, user_api="blas"):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


class Dask:
    """Partitions are summarised where they are and merged in a tree; only summaries travel."""

    def __init__(self, address: str | None) -> None:
        try:
            import dask
        except ImportError:
            raise RegreportError("This needs Dask: install regreport with its `dask` extra.") from None
        self.dask = dask
        self.scheduler = _connect(address) if address else None

    def map(self, work: Callable[..., Result], tasks: Sequence[Task]) -> Iterator[Result]:
        with progress(len(tasks)) as advance:
            for call in self.calls(work, tasks):
                yield call.compute(scheduler=self.scheduler)
                advance()

    def fold(self, work: Callable[..., Any], tasks: Sequence[Task]) -> Any:
        nodes = self.calls(work, tasks)
        while len(nodes) > 1:
            nodes = self.calls(
                _merge_all, [tuple(nodes[i : i + FAN_IN]) for i in range(0, len(nodes), FAN_IN)]
            )
        with progress(None):
            return nodes[0].compute(scheduler=self.scheduler) if nodes else None

    def calls(self, work: Callable[..., Any], tasks: Sequence[Task]) -> list[Any]:
        """Lazy results, which later tasks can take as arguments."""
        lazy = self.dask.delayed(work, name=None, pure=False)
        return [lazy(*task) for task in tasks]

    def keep(self, calls: list[Any]) -> list[Any]:
        """Results held on the workers, so that they are computed once and not once per pass."""
        return list(self.dask.persist(*calls, scheduler=self.scheduler))


def _merge_all(*summaries: Any) -> Any:
    return reduce(merge, summaries)


@cache
def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RegreportError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None
