"""One behaviour on one dialect, put to the suite."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

from protoprobe.config.spec import Overrides, resolve
from protoprobe.core.behaviour import Behaviour, Kind
from protoprobe.core.findings import Level, Verdict
from protoprobe.plugin.suite import Suite
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.execute import execute
from protoprobe.probing.prober import Prober
from protoprobe.reference.server import served
from protoprobe.runs.model import Result

MISSED, FALSE_ALARM, CLEAN, INVISIBLE = "MISSED", "FALSE ALARM", "clean", "invisible"


@dataclass(frozen=True)
class Cell:
    name: str
    dialect: str
    outcome: str  # A finding's level, `unsupported`, or one of the four above.
    detail: str = ""
    rules: set[str] = field(default_factory=set)

    @property
    def is_right(self) -> bool:
        return self.outcome not in (MISSED, FALSE_ALARM)


def results_under(name: str, dialect: str, suite: Suite) -> Iterator[Result]:
    """The suite's results against `reference:NAME`, each probe run only when its result is wanted."""
    with ExitStack() as resources:
        provider = served(resolve(f"reference:{name}", Overrides(dialect=dialect), folders=()), resources)
        endpoint = resources.enter_context(closing(Endpoint(provider, lambda _: None)))
        endpoint.open()
        for probe, function in suite:
            prober = Prober(endpoint, probe)
            yield execute(partial(function, provider=prober), prober)


def examine(behaviour: Behaviour, dialect: str, suite: Suite) -> Cell:
    """A fault must be shown by its rule or probe. Anything else must get through the whole suite with no `fail`."""
    cell = partial(Cell, behaviour.name, dialect)
    shown_by, is_fault = behaviour.shown_by, behaviour.kind is Kind.FAULT
    if is_fault and not shown_by:
        return cell(INVISIBLE)
    named = [entry for entry in suite if entry[0].name == shown_by]
    shown, rules = None, set[str]()
    for result in results_under(behaviour.name, dialect, named if is_fault and named else suite):
        rules |= {finding.rule for finding in result.findings}
        if result.verdict is Verdict.FAIL and not is_fault:
            return cell(
                FALSE_ALARM, f"{result.probe}: {result.findings[0].rule}: {result.findings[0].message}"
            )
        shown = shown or _how_shown(behaviour, result)
        if shown and is_fault:
            break
    if shown_by and not shown:
        return cell(MISSED, f"nothing from {shown_by}")
    return cell(shown or CLEAN, rules=rules)


def _how_shown(behaviour: Behaviour, result: Result) -> str | None:
    is_that_probe = result.name == behaviour.shown_by
    if behaviour.kind is Kind.LIMIT and is_that_probe:
        return result.verdict.value if result.verdict is Verdict.UNSUPPORTED else None
    levels = [finding.level for finding in result.findings if finding.rule == behaviour.shown_by]
    if is_that_probe and result.verdict is Verdict.FAIL:
        levels.insert(0, Level.ERROR)
    # A note blames the model, so it does not catch a server's fault.
    return next(
        (level.value for level in levels if level is not Level.NOTE or behaviour.kind is not Kind.FAULT), None
    )
