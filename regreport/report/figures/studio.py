"""A second process that draws a page's figures, while the first imports statsmodels and cross-checks.

Importing matplotlib and drawing are a quarter of a command's time, and hold the interpreter lock throughout.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regreport.report.document import Figures

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_OPEN: ContextVar[Callable[["Figures"], Future[dict[str, str]]] | None] = ContextVar("studio", default=None)


@dataclass(frozen=True)
class Commissioned:
    """It can still be drawn here, as other formats need, and as it is if the studio fails."""

    make: Callable[[], "Figure"]
    drawings: Future[dict[str, str]]

    def __call__(self) -> "Figure":
        return self.make()


@contextmanager
def studio() -> Iterator[None]:
    """Open it early, so that it is ready when the figures are."""
    command, pipe = [sys.executable, "-c", _START, *sys.path], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process,
        ThreadPoolExecutor(1) as courier,
    ):

        def fetch(order: bytes) -> dict[str, str]:
            reply = process.communicate(order)[0]
            return {} if process.returncode else pickle.loads(reply)

        token = _OPEN.set(lambda figures: courier.submit(fetch, pickle.dumps(figures)))
        try:
            yield
        finally:
            _OPEN.reset(token)
            process.kill()


def commission(figures: "Figures") -> "Figures":
    """A studio takes one order. With none open, nothing is drawn until a writer asks."""
    from regreport.report.document import RANKING

    if not (order := _OPEN.get()):
        return figures
    _OPEN.set(None)
    drawings = order({name: make for name, make in figures.items() if name != RANKING})
    return {name: Commissioned(make, drawings) for name, make in figures.items()}


def as_svg(make: Callable[[], "Figure"], name: str) -> str:
    if isinstance(make, Commissioned) and name in (drawn := make.drawings.result()):
        return drawn[name]
    from regreport.report.figures.export import to_svg

    return to_svg(make, name)


def serve() -> None:
    gc.disable()
    from regreport.report.figures import export, inferential  # noqa: F401

    figures: Figures = pickle.load(sys.stdin.buffer)
    pickle.dump({name: export.to_svg(make, name) for name, make in figures.items()}, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # the first process is waiting, and there is nothing to clear away
