"""Keeping busy threads on one core.

Only one thread runs Python at a time, and each system call hands the interpreter to another. Across cores that
means waking a sleeping core with cold caches, which costs more than a fast request does.
"""

import os
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

_PROCESSOR_FIELD = 36  # Counted from the end of the command's name, in proc_pid_stat(5).
_CHOOSING = threading.Lock()


def take_turns_on_one_core() -> None:
    """Move this thread, and no other, to the core of those that called this before. Only Linux allows it."""
    if sys.platform == "linux":
        with _CHOOSING, suppress(OSError):
            os.sched_setaffinity(0, {_first_core()})
            # Or a woken thread would break in, only to find the interpreter taken.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@cache
def _first_core() -> int:
    """The scheduler's own choice, which is likely to be a core that is free."""
    return int(Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()[_PROCESSOR_FIELD])
