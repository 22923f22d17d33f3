"""`--probe-clients`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.core.terminal import printable

if TYPE_CHECKING:
    from protoprobe.runs.model import Run


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("protoprobe").addoption(
        "--probe-clients",
        action="store_true",
        help="afterwards, feed the responses to real client libraries; needs protoprobe[clients]",
    )


def pytest_configure(config: pytest.Config) -> None:
    if not config.option.probe_clients or config.option.help or hasattr(config, "workerinput"):
        return
    if config.option.provider is None:
        raise pytest.UsageError(
            "--probe-clients needs a --provider; for a stored run, use protoprobe clients"
        )
    try:
        config.pluginmanager.register(Clients())
    except UsageError as error:
        raise pytest.UsageError(printable(f"--probe-clients: {error}")) from None


class Clients:
    def __init__(self) -> None:
        from protoprobe.clients.catalogue import choose

        self._clients = choose()  # Now, before any request has been paid for.
        self._was_interrupted = False
        self._unfed: Path | None = None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._was_interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(trylast=True)  # After any feature that adds findings.
    def pytest_protoprobe_finish(self, run: "Run", folder: Path) -> None:
        from protoprobe.clients.survey import survey

        self._unfed = folder
        # Ctrl-C gives up on the clients, and not on the run, which is complete.
        with suppress(KeyboardInterrupt):
            if not self._was_interrupted:
                survey(run, folder, self._clients)
                self._unfed = None

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._unfed:
            terminalreporter.line(
                printable(f"no client was fed; to do it now: protoprobe clients {self._unfed}")
            )
