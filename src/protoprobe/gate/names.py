"""The names that a policy may use. Probe files are read and not run, since few runs collect them all."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from protoprobe.runs.model import Run


@dataclass(frozen=True)
class Names:
    rules: set[str]
    probes: set[str]

    @property
    def areas(self) -> set[str]:
        return {probe.partition(".")[0] for probe in self.probes}


def known_names(project: Path, runs: Iterable[Run], collected: Iterable[str]) -> Names:
    names = Names(set(rule_ids()), set(collected))
    for run in runs:
        names.rules.update(run.rules, (f.rule for result in run.results for f in result.findings))
        names.probes.update(result.name for result in run.results)
    packages = (Path(str(files(package))) for package in ("protoprobe", "protoprobe.probes"))
    built_in = (path for package in packages for path in package.rglob("test_*.py"))
    for path in (*built_in, *(project / "probes").rglob("*.py")):
        with suppress(OSError, SyntaxError, ValueError):  # Collecting the file is what reports that.
            for scope, function in _functions(ast.parse(path.read_bytes())):
                if function.name.startswith("test_"):
                    area = path.stem.removeprefix("test_")
                    names.probes.add(f"{area}.{scope}{function.name.removeprefix('test_')}")
                elif any("rule(" in ast.unparse(decorator) for decorator in function.decorator_list):
                    names.rules.add(function.name)
    return names


def rule_ids() -> list[str]:
    from protoprobe.dialects import DIALECTS
    from protoprobe.rules import RULES

    list(DIALECTS.values())  # A dialect registers its rules as it loads.
    return sorted(RULES)


def _functions(parent: ast.Module | ast.ClassDef, scope: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in parent.body:
        if isinstance(node, ast.FunctionDef):
            yield scope, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{node.name}.")
