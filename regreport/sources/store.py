"""Where parsed rows wait between passes: in memory up to a budget, and then in a temporary file."""

import pickle
import tempfile
import threading
import weakref
from functools import partial
from typing import IO, Any

from regreport.engine.chunks import Chunk
from regreport.engine.stream import Part, held
from regreport.errors import RegreportError


class Store:
    def __init__(self, budget: float) -> None:
        self.room = budget  # bytes
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def admits(self, size: float) -> bool:
        """Whether `size` more bytes fit in memory. They count against the budget either way."""
        self.room -= size
        return self.room >= 0

    def put(self, chunk: Chunk[Any]) -> Part:
        if self.admits(sum(column.nbytes for column in chunk.columns.values())):
            return held(chunk)
        try:
            with self._lock:
                if self._file is None:
                    # The file has no name, so nothing is left behind however the process ends.
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                offset = self._file.seek(0, 2)
                pickle.dump(chunk, self._file, protocol=5)
                self._file.flush()
        except OSError as error:
            raise RegreportError(
                f"Cannot set parsed rows aside in the temporary folder: {error.strerror}. "
                "Free some space, point TMPDIR at a larger disk, or raise `--memory`."
            ) from None
        return partial(self._fetch, self._file, offset)

    def _fetch(self, file: IO[bytes], offset: int) -> list[Chunk[Any]]:
        with self._lock:
            file.seek(offset)
            return [pickle.load(file)]
