"""An xdist worker. The leader has settled the providers and made the run's folder."""

from functools import partial
from pathlib import Path

import msgspec
import pytest

from protoprobe.config.provider import Provider
from protoprobe.plugin.estimate import estimate_line
from protoprobe.plugin.plan import Plan
from protoprobe.probing.endpoint import Endpoint
from protoprobe.runs.folder import ExchangeLog, write_whole
from protoprobe.runs.model import Result

ESTIMATE = "estimate.txt"


class Briefing(msgspec.Struct):
    folder: str
    scratch: str
    providers: list[Provider]
    outages: dict[str, str | None]


class Worker:
    def __init__(self, config: pytest.Config, plan: Plan) -> None:
        self._config, self._plan = config, plan
        self._briefing = msgspec.json.decode(config.workerinput["protoprobe"], type=Briefing)  # type: ignore[attr-defined]
        self._scratch = Path(self._briefing.scratch)
        self._endpoints: dict[str, Endpoint] = {}
        self.providers = self._briefing.providers

    def start(self) -> dict[str, Endpoint]:
        from protoprobe.transport.slots import file_slot  # Slow to import, and only a worker needs it.

        if not self._endpoints:
            log, terms = ExchangeLog(Path(self._briefing.folder)), self._plan.terms(self._scratch)
            self._config.add_cleanup(log.close)
            for number, provider in enumerate(self.providers):
                slot = partial(file_slot, self._scratch / str(number), provider.concurrency)
                endpoint = self._endpoints[provider.name] = terms.endpoint(number, provider, log, slot)
                endpoint.outage = self._briefing.outages[provider.name]
                self._config.add_cleanup(endpoint.close)
        return self._endpoints

    def stop(self) -> None:
        for endpoint in self._endpoints.values():
            endpoint.stop()

    def keep(self, result: Result) -> None:
        """A worker runs nothing ahead, so pytest has reported whatever it finished."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # Only workers collect, and only the leader has a terminal.
        write_whole(self._scratch / ESTIMATE, estimate_line(session.items, self._plan).encode())
