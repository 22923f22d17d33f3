"""Which tests are probes, and their variants for each provider."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from protoprobe.core.rule import first_paragraph
from protoprobe.plugin.projects import project_folders
from protoprobe.runs.model import Probe

if TYPE_CHECKING:
    from protoprobe.config.provider import Provider

CASE = "protoprobe_case"
SUITE = Path(str(files("protoprobe.probes")))
MARKERS = {
    "basic": "the plainest tool calls; a run in which none of them passes is not verified",
    "smoke": "a first look at a provider, in a few requests",
    "smoke_when": "smoke_when(VARIANT): only that variant of this probe is part of `smoke`",
    "last": "a probe known to bring some servers down, which therefore runs after all others",
    "once": "a probe that chooses for itself what to stream, and so runs once",
    "measure": "a measurement that takes many requests; runs only when -m names it",
    "fuzz": "a probe with generated requests; runs only when -m names it",
    "requests": "requests(N): about how many requests one variant of this probe sends",
}
FIRST_AREAS = ("calls", "choice", "structured", "parallel", "history")
OPT_IN = ("measure", "fuzz")


@dataclass(frozen=True)
class Case:
    provider: str
    variant: str

    @property
    def id(self) -> str:
        return re.sub(r"[^\w.:~/-]", "_", f"{self.provider}-{self.variant}", flags=re.ASCII)


def register_markers(config: pytest.Config) -> None:
    areas = {area_of(path): f"the probes in {path.name}" for path in sorted(SUITE.glob("test_*.py"))}
    for name, meaning in (MARKERS | areas).items():
        config.addinivalue_line("markers", f"{name}: (protoprobe) {meaning}")


def default_to_the_suite(config: pytest.Config) -> None:
    """With no path on the command line, collect the built-in suite and the project's own `probes/`.

    A path that is the whole project, as in `pytest .`, does not leave the suite out either.
    """
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        own = next(filter(Path.is_dir, (project / "probes" for project in project_folders(config))), SUITE)
        # By module name, so that pytest does not load the conftest.py of folders above the package.
        config.option.pyargs = True
        config.args = ["protoprobe.probes", *([str(own)] if not own.samefile(SUITE) else [])]
    elif _names_the_whole_project(config) and SUITE.resolve().parent != config.rootpath.resolve():
        config.option.pyargs = True
        config.args = ["protoprobe.probes", *config.args]


def _names_the_whole_project(config: pytest.Config) -> bool:
    paths = ((config.invocation_params.dir / argument).resolve() for argument in config.args)
    return config.rootpath.resolve() in paths


def area_of(path: Path) -> str:
    return path.stem.removeprefix("test_")


def case_of(item: pytest.Item) -> Case | None:
    case = getattr(item, "callspec", None) and item.callspec.params.get(CASE)  # type: ignore[attr-defined]
    return case if isinstance(case, Case) else None


def probe_of(item: pytest.Function, case: Case) -> Probe:
    area = area_of(item.path)
    scope = f"{item.cls.__name__}." if item.cls else ""
    return Probe(
        name=f"{area}.{scope}{item.originalname.removeprefix('test_')}",
        area=area,
        variant=case.variant,
        requirement=first_paragraph(item.function),
        parameters=item.callspec.id.replace(case.id, "", 1).strip("-"),
        basic=item.get_closest_marker("basic") is not None,
    )


def probes_among(items: Sequence[pytest.Item]) -> list[Probe]:
    return [probe_of(i, case) for i in items if isinstance(i, pytest.Function) and (case := case_of(i))]


def _turn(item: pytest.Item) -> tuple[bool, int]:
    """What matters most goes first, so that a run which ends early has still said the most."""
    area = area_of(item.path)
    rank = FIRST_AREAS.index(area) if case_of(item) and area in FIRST_AREAS else len(FIRST_AREAS)
    return item.get_closest_marker("last") is not None, rank


class Collector:
    def __init__(self, providers: Sequence["Provider"]) -> None:
        self._names = [provider.name for provider in providers]

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if CASE in metafunc.fixturenames:
            variants = ["once"] if metafunc.definition.get_closest_marker("once") else ["whole", "streamed"]
            cases = [Case(name, variant) for name in self._names for variant in variants]
            metafunc.parametrize(CASE, cases, ids=[case.id for case in cases])

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if case_of(item) and (SUITE / item.path.name).exists():
            item.add_marker(area_of(item.path))
        case, smoke = case_of(item), item.get_closest_marker("smoke_when")
        if case and smoke and case.variant in smoke.args:
            item.add_marker("smoke")
        if item.config.option.keyword:  # So that -k takes the names that reports show.
            item.extra_keyword_matches.update(probe.id for probe in probes_among([item]))

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        unnamed = set(OPT_IN) - set(re.findall(r"\w+", config.option.markexpr))
        costly = {item for item in items if case_of(item) and any(map(item.get_closest_marker, unnamed))}
        if costly:
            config.hook.pytest_deselected(items=[item for item in items if item in costly])
            items[:] = [item for item in items if item not in costly]
        items.sort(key=_turn)


class NoProviders:
    """Without `--provider` no probe runs, and the project's other tests are left alone."""

    def __init__(self) -> None:
        self._deselected = 0

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if probes := [item for item in items if CASE in getattr(item, "fixturenames", ())]:
            items[:] = [item for item in items if CASE not in getattr(item, "fixturenames", ())]
            self._deselected = len(probes)
            config.hook.pytest_deselected(items=probes)

    def pytest_report_collectionfinish(self) -> list[str]:
        return ["protoprobe: no --provider, so no probe runs (try --provider=reference)"] * bool(
            self._deselected
        )
