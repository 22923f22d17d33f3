"""`--probe-tools` and `--probe-requests`."""

from pathlib import Path

import pytest

from protoprobe.core.errors import UsageError


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("protoprobe").addoption
    add(
        "--probe-tools",
        metavar="FILE",
        type=Path,
        action="append",
        help="probe your own tools: an OpenAI or Anthropic list, or an MCP tools/list result; may be repeated",
    )
    add(
        "--probe-requests",
        metavar="FILE",
        type=Path,
        action="append",
        help="send your own requests: JSON Lines of Chat bodies, or any recording; may be repeated",
    )


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if not (config.option.probe_tools or config.option.probe_requests) or config.option.help:
        return
    if not config.pluginmanager.has_plugin("protoprobe-runner"):
        raise pytest.UsageError("--probe-tools and --probe-requests need a --provider")
    from protoprobe.core.terminal import printable
    from protoprobe.plugin.own_workload import OwnWorkload

    try:
        config.pluginmanager.register(OwnWorkload(config))
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None
