"""An xdist worker. The leader has settled the providers and made the run's folder."""

from functools import partial
from pathlib import Path

import msgspec
import pytest

from protoprobe.config.provider import Provider
from protoprobe.probing.endpoint import Endpoint
from protoprobe.runs.folder import ExchangeLog
from protoprobe.transport.slots import file_slot


class Briefing(msgspec.Struct):
    folder: str
    locks: str
    providers: list[Provider]
    outages: dict[str, str | None]


class Worker:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._briefing = msgspec.json.decode(config.workerinput["protoprobe"], type=Briefing)  # type: ignore[attr-defined]
        self.providers = self._briefing.providers

    def start(self) -> dict[str, Endpoint]:
        log = ExchangeLog(Path(self._briefing.folder))
        self._config.add_cleanup(log.close)
        endpoints = {}
        for number, provider in enumerate(self.providers):
            slot = partial(file_slot, Path(self._briefing.locks, str(number)), provider.concurrency)
            endpoint = endpoints[provider.name] = Endpoint(provider, log.append, slot, is_settled=True)
            endpoint.outage = self._briefing.outages[provider.name]
            self._config.add_cleanup(endpoint.close)
        return endpoints
