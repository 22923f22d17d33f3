import os
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from protoprobe.workload.affinity import take_turns_on_one_core

if sys.platform != "linux":
    pytest.skip("only Linux sets a thread's cores", allow_module_level=True)


def cores_of_workers(count):
    together = Barrier(count)
    with ThreadPoolExecutor(count, initializer=take_turns_on_one_core) as pool:
        return set(pool.map(lambda _: (together.wait(), frozenset(os.sched_getaffinity(0)))[1], range(count)))


def test_workers_share_one_core_and_their_caller_keeps_its_own():
    before = os.sched_getaffinity(0), os.sched_getscheduler(0)
    (shared,) = cores_of_workers(4)
    assert len(shared) == 1
    assert (os.sched_getaffinity(0), os.sched_getscheduler(0)) == before


def test_a_sandbox_that_forbids_it_changes_nothing(monkeypatch):
    def forbid(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setaffinity", forbid)
    assert cores_of_workers(2) == {frozenset(os.sched_getaffinity(0))}
