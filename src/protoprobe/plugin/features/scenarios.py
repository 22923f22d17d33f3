"""A project's scenario files and rules."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.plugin.collection import SUITE, case_of, probe_of
from protoprobe.plugin.generated import GeneratedProbes
from protoprobe.plugin.projects import project_folders

if TYPE_CHECKING:
    from protoprobe.probing.prober import Prober
    from protoprobe.probing.scenarios import Scenario

SUFFIXES = (".yaml", ".yml", ".json")
COMMON = "common"
# A user's answers and arguments are longer than those of the suite's scenarios.
LENGTH = 1024

_IS_MALFORMED = pytest.StashKey[bool]()
_HAS_SCENARIOS = re.compile(rb"""^(?:\xef\xbb\xbf)?scenarios *:|"scenarios"\s*:""", re.MULTILINE)
# In probes/, a file with a misspelt or misplaced `scenarios` must draw an error, not be passed over.
_LOOKS_LIKE_SCENARIOS = re.compile(rb"""\b(?:scenarios?|prompts|history|expect)["']?\s*:""", re.IGNORECASE)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.pluginmanager.has_plugin("protoprobe-runner"):
        from protoprobe.rules.own import load_own_rules

        try:
            for project in project_folders(config):
                load_own_rules(project)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() in SUFFIXES and _is_for_us(file_path, parent.session):
        return ScenarioFile.from_parent(parent, path=file_path, make=partial(_probes_in, file_path))
    return None


def pytest_collection_finish(session: pytest.Session) -> None:
    """Results are stored and compared by a probe's id, so two files must not give the same one."""
    if not any(isinstance(item.parent, ScenarioFile) for item in session.items):
        return
    cases = [
        (item, case)
        for item in session.items
        if isinstance(item, pytest.Function) and (case := case_of(item))
    ]
    uses = Counter((probe_of(item, case).id, case.provider) for item, case in cases)
    for item, case in cases:
        probe = probe_of(item, case)
        if isinstance(item.parent, ScenarioFile) and uses[probe.id, case.provider] > 1:
            raise pytest.UsageError(f"{item.path}: there is another probe named {probe.name}; rename one")


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    if _IS_MALFORMED in session.config.stash:
        session.exitstatus = pytest.ExitCode.USAGE_ERROR  # As for any other file of the user's.


class ScenarioFile(GeneratedProbes):
    def collect(self) -> list[pytest.Item | pytest.Collector]:
        try:
            return [item for item in super().collect() if _is_wanted(item)]
        except UsageError as error:
            from protoprobe.core.terminal import printable

            self.config.stash[_IS_MALFORMED] = True
            raise self.CollectError(printable(str(error))) from None


def _is_for_us(path: Path, session: pytest.Session) -> bool:
    """Other data files may lie beside probes, and other plugins may have their own YAML tests."""
    if not session.config.pluginmanager.has_plugin("protoprobe-runner"):
        return False
    if session.isinitpath(path):
        return True
    sign = _LOOKS_LIKE_SCENARIOS if path.parent.name == "probes" else _HAS_SCENARIOS
    # Without the zero bytes, UTF-16 is recognised too, and then refused with a clear message.
    return path.parent != SUITE and bool(sign.search(path.read_bytes().replace(b"\0", b"")))


def _is_wanted(node: pytest.Item | pytest.Collector) -> bool:
    assert isinstance(node, pytest.Function)
    case, stream = case_of(node), node.function.stream
    return stream is None or case is None or (case.variant == "streamed") == stream


def _probes_in(path: Path) -> dict[str, Callable[..., None]]:
    from protoprobe.probing.scenarios import common, load_fixtures

    inherited = common()
    for shared in (path.with_name(COMMON + suffix) for suffix in SUFFIXES):
        if shared != path and shared.is_file():
            inherited |= load_fixtures(shared, inherited)
    probes: dict[str, Callable[..., None]] = {}
    for key, scenario in load_fixtures(path, inherited).scenarios.items():
        # The name goes into pytest's node ids, where brackets and colons have a meaning.
        name = re.sub(r"[^\w.-]+", "_", key).strip("_") or "scenario"
        if f"test_{name}" in probes:
            raise UsageError(f"{path}: scenario {key}: its name is too like another's; both read as {name}")
        probes[f"test_{name}"] = _probe(scenario, key)
    return probes


def _probe(scenario: "Scenario", key: str) -> Callable[..., None]:
    from protoprobe.probing.play import play

    def probe(provider: "Prober") -> None:
        play(provider, scenario, length=LENGTH)

    probe.__doc__ = scenario.description or f"The scenario {key} draws a sound reply."
    vars(probe)["stream"] = scenario.stream
    return probe
