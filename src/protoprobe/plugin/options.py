"""Command-line options."""

import argparse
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
    add("--probe-repeat", metavar="N", type=whole_number, help="run each probe N times, and give rates")
    add("--probe-budget", metavar="N", type=whole_number, help="send at most N requests to each provider")
    add("--probe-replay", metavar="RUN", type=Path, help="answer from this run, with no network and no key")
    add("--probe-baseline", metavar="RUN", type=Path, help="fail only on what is worse than in this run")
    add("--probe-baseline-provider", metavar="NAME", help="which provider, where the baseline has several")
    add("--probe-no-policy", action="store_true", help="ignore [tool.protoprobe] in pyproject.toml")


def whole_number(text: str, least: int = 1) -> int:
    if not (text.isascii() and text.isdigit() and int(text) >= least):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)
