"""Who runs a pass: threads on this machine, or Dask's workers. Both merge in a fixed order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, reduce
from typing import Any, Protocol, TypeVar

from regreport.engine.progress import progress
from regreport.engine.summaries import merge
from regreport.engine.threads import in_threads
from regreport.errors import RegreportError
from regreport.settings import usual_arithmetic

Result = TypeVar("Result")
Task = tuple[Any, ...]  # the arguments of one call

FAN_IN = 8


class Runner(Protocol):
    def map(self, work: Callable[..., Result], tasks: Sequence[Task]) -> Iterator[Result]: ...

    def fold(self, work: Callable[..., Any], tasks: Sequence[Task]) -> Any: ...


class Threads:
    def map(self, work: Callable[..., Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if isinstance(tasks, Sequence) and len(tasks) == 1:
            with usual_arithmetic():
                result = work(*tasks[0])
            yield result
            return
        with progress(len(tasks) if isinstance(tasks, Sequence) else None) as advance:
            for result in in_threads(work, tasks):
                yield result
                advance()

    def fold(self, work: Callable[..., Any], tasks: Sequence[Task]) -> Any:
        return reduce(merge, self.map(work, tasks), None)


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
