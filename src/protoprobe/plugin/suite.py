"""The built-in suite as plain functions, for commands that list it or run it many times over."""

import contextlib
import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pytest

from protoprobe.plugin.collection import CASE, case_of, probe_of
from protoprobe.runs.model import Probe

Suite = list[tuple[Probe, Callable[..., object]]]


@dataclass
class _Gatherer:
    suite: Suite = field(default_factory=list)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if isinstance(item, pytest.Function) and (case := case_of(item)):
                parameters = {name: value for name, value in item.callspec.params.items() if name != CASE}
                self.suite.append((probe_of(item, case), partial(item.obj, **parameters)))


def built_in_suite(markers: str = "") -> Suite:
    """Each variant of each probe that `-m markers` selects, with a function that takes `provider=`."""
    gatherer = _Gatherer()
    arguments = [
        "-p",
        "protoprobe",
        "--provider=reference",
        "--collect-only",
        "--pyargs",
        "protoprobe.probes",
    ]
    apart_from_the_project = [
        "-c",
        os.devnull,
        "--noconftest",
        "-p",
        "no:cacheprovider",
        "--import-mode=importlib",
    ]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = pytest.main([*arguments, "-m", markers, *apart_from_the_project], plugins=[gatherer])
    if status != pytest.ExitCode.OK:
        raise RuntimeError(f"the built-in suite cannot be collected:\n{output.getvalue()}")
    return gatherer.suite
