"""A team's policy: the `[tool.protoprobe]` table of its pyproject.toml."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.core.suggest import did_you_mean
from protoprobe.gate.names import known_names
from protoprobe.runs.model import Result, Run
from protoprobe.runs.workload import REQUESTS_AREA, TOOLS_AREA

PROJECT_FILE = "pyproject.toml"


class Waiver(Struct, frozen=True, kw_only=True):
    reason: str
    rule: str | None = None
    probe: str | None = None
    provider: str | None = None

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a `reason`")
        if not (self.rule or self.probe):
            raise ValueError("a waiver needs a `rule`, a `probe` or both")

    @property
    def subject(self) -> str:
        return " in ".join(filter(None, (self.rule, self.probe)))

    def reaches(self, result: Result) -> bool:
        is_provider = self.provider in (None, result.provider, result.provider.partition(":")[0])
        return is_provider and (not self.probe or selects(self.probe, result))


class Policy(Struct, frozen=True, kw_only=True, rename="kebab"):
    require: tuple[str, ...] = ()
    fatal_warnings: bool | tuple[str, ...] = False
    waive: tuple[Waiver, ...] = ()

    def requires(self, result: Result) -> bool:
        return any(selects(selector, result) for selector in self.require)

    def faults_of(self, result: Result) -> dict[str, Finding]:
        """The findings that count against a provider, by rule."""
        faults = {f.rule: f for f in reversed(result.findings) if self._is_fatal(f)}
        if result.verdict is Verdict.FAIL and not any(f.level is Level.ERROR for f in faults.values()):
            faults[result.name] = Finding(result.name, Level.ERROR, "failed, with no finding recorded")
        return faults

    def waivers_for(self, result: Result, rule: str | None) -> list[Waiver]:
        """Those that cover a broken rule or, given None, the probe's not passing."""
        return [w for w in self.waive if w.rule in (None, rule) and w.reaches(result)]

    def _is_fatal(self, finding: Finding) -> bool:
        if finding.level is not Level.WARNING:
            return finding.level is Level.ERROR
        fatal = self.fatal_warnings
        return fatal if isinstance(fatal, bool) else finding.rule in fatal


NO_POLICY = Policy()


def selects(selector: str, result: Result) -> bool:
    """A selector is an area, a probe's name, or a probe's whole id."""
    return selector in (result.area or result.name.partition(".")[0], result.name, result.probe)


def policy_here(*runs: Run, file: Path | None = None) -> Policy:
    """The policy in `file` or the nearest pyproject.toml, which may name what `runs` hold."""
    if not (file := file or find_project_file(Path.cwd())):
        return NO_POLICY
    policy = load_policy(file)
    check_names(policy, file, runs)
    return policy


def find_project_file(start: Path) -> Path | None:
    return next((f / PROJECT_FILE for f in (start, *start.parents) if (f / PROJECT_FILE).is_file()), None)


def load_policy(path: Path) -> Policy:
    text = read_text(path)
    try:
        tools = tomllib.loads(text).get("tool")
        table = tools.get("protoprobe", {}) if isinstance(tools, dict) else {}
        _check_keys(table, Policy, "")
        waivers = table.get("waive") if isinstance(table, dict) else None
        for number, waiver in enumerate(waivers if isinstance(waivers, list) else (), 1):
            _check_keys(waiver, Waiver, f" in waiver {number}")
        return msgspec.convert(table, Policy)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    except (msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{path}: [tool.protoprobe]: {error}") from None


def check_names(policy: Policy, path: Path, runs: Iterable[Run], collected: Iterable[str] = ()) -> None:
    """A misspelt name would require or waive nothing, and nobody would notice."""
    fatal = () if isinstance(policy.fatal_warnings, bool) else policy.fatal_warnings
    rules = [*fatal, *(waiver.rule for waiver in policy.waive if waiver.rule)]
    selectors = [*policy.require, *(waiver.probe for waiver in policy.waive if waiver.probe)]
    if not (rules or selectors):
        return
    names = known_names(path.parent, runs, collected)
    for kind, used, known in (
        ("rule", rules, names.rules | names.probes),
        ("area or probe", [s.partition("[")[0] for s in selectors], names.areas | names.probes),
    ):
        for name in used:
            # These areas' probes exist only in a run that is given the user's files.
            if name not in known and name.partition(".")[0] not in (TOOLS_AREA, REQUESTS_AREA):
                hint = did_you_mean(name, known)
                hint = hint if len(hint) < 300 else "See `protoprobe list`."
                raise UsageError(f"{path}: [tool.protoprobe]: unknown {kind} {name!r}. {hint}")


def _check_keys(table: object, form: type[Struct], place: str) -> None:
    known = form.__struct_encode_fields__
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            raise UsageError(f"unknown key {key!r}{place}. {did_you_mean(key, known)}")
