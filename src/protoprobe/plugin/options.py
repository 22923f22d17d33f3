"""Command-line options."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("protoprobe", "probing LLM providers").addoption
    add(
        "--provider",
        action="append",
        metavar="SPEC",
        help="probe this provider: NAME, NAME:MODEL, a .toml path or a base URL; may be repeated",
    )
    add("--probe-model", metavar="MODEL", help="the model, for each SPEC that does not name one")
    add("--probe-dialect", metavar="DIALECT", help="the wire protocol, where a provider has several")
    add("--probe-concurrency", metavar="N", type=int, help="requests at a time, for each provider")
    add("--probe-timeout", metavar="SECONDS", type=float, help="the deadline for one whole exchange")
    add("--probe-out", metavar="DIR", type=Path, help="the run's folder (default: a new one in reports/)")
