"""One run in progress: its folder, its endpoints and any simulated servers."""

import functools
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from msgspec.structs import replace

from protoprobe.config.provider import Provider
from protoprobe.core.errors import UsageError
from protoprobe.dialects import dialect_named
from protoprobe.probing.endpoint import Endpoint
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond
from protoprobe.report import write_reports
from protoprobe.runs.folder import ExchangeLog, clear_run_folder, new_run_folder, read_exchanges, save_run
from protoprobe.runs.model import FORMAT, ProviderInfo, Result, Run


class Session:
    def __init__(self, providers: list[Provider], folder: Path | None, default_parent: Path) -> None:
        self._started_at = datetime.now(UTC).isoformat(timespec="seconds")
        self._started = time.monotonic()
        with ExitStack() as resources:
            try:
                self.folder = _claim(folder, resources) if folder else new_run_folder(default_parent)
                log = ExchangeLog(self.folder)
            except OSError as error:
                raise UsageError(
                    f"cannot write the run to {folder or default_parent}: {error.strerror}"
                ) from None
            resources.callback(log.close)
            self.endpoints = {p.name: Endpoint(_served(p, resources), log.append) for p in providers}
            for endpoint in self.endpoints.values():
                resources.callback(endpoint.close)
            # Marked partial from the start, in case the process never gets to finish it.
            save_run(self._run([], partial=True), self.folder)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def finish(self, results: list[Result], *, partial: bool) -> Run:
        run = self._run(results, partial=partial)
        providers = {provider.name: provider for provider in run.providers}
        for exchange in read_exchanges(self.folder):
            provider = providers[exchange.provider]
            provider.url = provider.url or exchange.url
            provider.requests += 1
            if usage := dialect_named(exchange.dialect).read(exchange).reply.usage:
                provider.input_tokens += usage.input or 0
                provider.output_tokens += usage.output or 0
        return run

    def save(self, run: Run) -> None:
        save_run(run, self.folder)
        write_reports(run, self.folder)

    def _run(self, results: list[Result], *, partial: bool) -> Run:
        providers = [
            ProviderInfo(
                name=name,
                dialect=endpoint.provider.dialect,
                model=endpoint.provider.model,
                simulated=endpoint.provider.simulated,
                outage=endpoint.outage,
            )
            for name, endpoint in self.endpoints.items()
        ]
        return Run(
            format=FORMAT,
            results=results,
            providers=providers,
            started=self._started_at,
            seconds=round(time.monotonic() - self._started, 2),
            version=version("protoprobe"),
            partial=partial,
        )


def _claim(folder: Path, resources: ExitStack) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        resources.enter_context(FileLock(folder / ".lock").acquire(blocking=False))
    except Timeout:
        raise UsageError(f"another run is writing to {folder}; give each its own --probe-out") from None
    clear_run_folder(folder)
    return folder


def _served(provider: Provider, resources: ExitStack) -> Provider:
    if not provider.simulated:
        return provider
    server = resources.enter_context(
        ReferenceServer(functools.partial(respond, behaviours=behaviours_named(provider.behaviours)))
    )
    return replace(provider, url=server.base_url(provider.dialect))
