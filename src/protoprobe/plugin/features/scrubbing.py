"""pytest prints a crashed probe's exception and variables as they are. They may hold a key or a provider's text."""

from collections.abc import Generator

import pytest

from protoprobe.core.terminal import printable
from protoprobe.plugin.collection import case_of


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if case_of(item) and not report.passed:
        if isinstance(report.longrepr, tuple):  # A skip.
            report.longrepr = (*report.longrepr[:2], _scrubbed(report.longrepr[2]))
        elif report.longrepr and _scrubbed(text := str(report.longrepr)) != text:
            crash = getattr(report.longrepr, "reprcrash", None)
            # The first line is what the short summary shows.
            headline = crash.message.partition("\n")[0] + "\n\n" if crash else ""
            report.longrepr = _scrubbed(text if text.startswith(headline.strip()) else headline + text)
    return report


def _scrubbed(text: str) -> str:
    from protoprobe.transport.redaction import redact_every_key  # Only a run with providers needs it.

    return "\n".join(printable(line.expandtabs()) for line in redact_every_key(text).split("\n"))
