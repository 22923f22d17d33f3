"""A JUnit case for what only the whole run shows, so that the file is red whenever the exit status is."""

import pytest
from _pytest.junitxml import xml_key

from protoprobe.core.terminal import printable
from protoprobe.report.terminal import decision_lines
from protoprobe.runs.conclusion import conclude
from protoprobe.runs.decision import Status
from protoprobe.runs.model import Run


def add_run_cases(session: pytest.Session, run: Run) -> None:
    for provider in run.providers:
        if decision := run.gate and run.gate.decision_for(provider.name):
            failure = "\n".join(decision_lines(decision, provider.label)) if decision.status else None
            add_case(session.config, f"gate[{provider.name}]", failure)
            continue
        conclusion = conclude(run, provider)
        if conclusion.status is Status.NOT_VERIFIED or (conclusion.status and not session.testsfailed):
            add_case(session.config, f"run[{provider.name}]", printable(conclusion.sentence))


def add_case(config: pytest.Config, name: str, failure: str | None) -> None:
    # Told to the JUnit writer alone: this is no test for the terminal to count or for --lf to rerun.
    if writer := config.stash.get(xml_key, None):
        for when in ("call", "teardown"):
            text = failure if when == "call" else None
            outcome = "failed" if text else "passed"
            location = ("protoprobe", None, name)
            writer.pytest_runtest_logreport(
                pytest.TestReport(f"protoprobe::{name}", location, {}, outcome, text, when)  # type: ignore[arg-type]
            )
