from dataclasses import replace
from importlib import import_module

import pytest
from support.shared import unavailable
from support.simulating import simulate

from protoprobe.clients.catalogue import CLIENTS
from protoprobe.clients.comparison import compare
from protoprobe.clients.messages import Case
from protoprobe.clients.worker import feed

BY_NAME = {client.name: client for client in CLIENTS}


@pytest.fixture(scope="session", autouse=True)
def libraries():
    if any(client.missing for client in CLIENTS):
        unavailable("protoprobe[clients] is not installed")


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    """These tests import the libraries themselves, with no worker to clear the environment."""
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")
    monkeypatch.delenv("LANGCHAIN_TRACING", raising=False)


@pytest.fixture(scope="session")
def outcome_on():
    def outcome(name, seen):
        client = BY_NAME[name]
        return compare(client, seen, feed(import_module(client.adapter), Case.of(seen)))

    return outcome


@pytest.fixture(scope="session")
def outcome_under(outcome_on):
    def outcome(name, behaviours, request):
        return outcome_on(
            name, simulate(BY_NAME[name].dialect, replace(request, stream_usage=True), behaviours)
        )

    return outcome
