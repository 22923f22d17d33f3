"""A provider's concurrency limit, shared between processes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

_POLL_SECONDS = 0.01


@contextmanager
def file_slot(folder: Path, limit: int) -> Iterator[None]:
    """Hold one of `limit` lock files. The system frees the lock of a process that dies."""
    for number in cycle(range(limit)):
        try:
            lock = FileLock(folder / f"{number}.lock").acquire(blocking=False)
        except Timeout:
            if number == limit - 1:
                time.sleep(_POLL_SECONDS)
            continue
        with lock:
            yield
        return
