"""One run in progress: its folder, its endpoints and any simulated servers."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from protoprobe.config.provider import Provider
from protoprobe.core.rule import RULES
from protoprobe.probing.budget import budgeted
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.recording import Recording, settings_of
from protoprobe.report import write_reports
from protoprobe.runs.folder import (
    ExchangeLog,
    claim_run_folder,
    new_run_folder,
    read_exchanges,
    save_run,
    writing_to,
)
from protoprobe.runs.model import FORMAT, ProviderInfo, Result, Run
from protoprobe.runs.totals import add_totals
from protoprobe.transport.http import Slot


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What holds for every provider of a run."""

    repeat: int = 1
    recording: Recording | None = None
    budget: int | None = None
    # Where the processes of one run keep what they share. A budget needs it.
    scratch: Path | None = None

    def endpoint(
        self, number: int, provider: Provider, log: ExchangeLog, slot: Slot | None = None
    ) -> Endpoint:
        """The endpoint of the run's provider `number`. Whoever brings a `slot` joins a run that has begun."""
        is_settled = slot is not None
        if self.budget and self.scratch:
            slot = budgeted(slot or nullcontext, self.budget, self.scratch / f"{number}.budget")
        return Endpoint(provider, log.append, slot, is_settled=is_settled, recording=self.recording)


class Session:
    def __init__(
        self,
        providers: Sequence[Provider],
        folder: Path | None,
        default_parent: Path,
        terms: Terms | None = None,
    ) -> None:
        self._terms = terms = terms or Terms()
        self._started_at = datetime.now(UTC).isoformat(timespec="seconds")
        self._started = time.monotonic()
        with ExitStack() as resources:
            with writing_to(folder or default_parent):
                self.folder = (
                    claim_run_folder(folder, resources) if folder else new_run_folder(default_parent)
                )
            self.log = ExchangeLog(self.folder)
            resources.callback(self.log.close)
            self.endpoints: dict[str, Endpoint] = {}
            for number, provider in enumerate(providers):
                if provider.simulated and not terms.recording:
                    from protoprobe.reference.server import served  # Slow to import, for real providers.

                    provider = served(provider, resources)
                self.endpoints[provider.name] = terms.endpoint(number, provider, self.log)
                resources.callback(self.endpoints[provider.name].close)
            # Marked partial from the start, in case the process never gets to finish it.
            save_run(self._run([], partial=True), self.folder)
            if terms.recording:
                self.log.copy_from(terms.recording.log, self.endpoints)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def finish(self, results: list[Result], *, partial: bool) -> Run:
        from importlib.metadata import version  # Slow to import, and the first request does not need it.

        run = self._run(results, partial=partial or self.log.failure is not None)
        run.version, run.rules = version("protoprobe"), sorted(RULES)
        add_totals(run, read_exchanges(self.folder))
        return run

    def save(self, run: Run) -> None:
        save_run(run, self.folder)
        write_reports(run, self.folder)

    def _run(self, results: list[Result], *, partial: bool) -> Run:
        recording = self._terms.recording
        providers = [
            ProviderInfo(
                name=name,
                dialect=endpoint.provider.dialect,
                model=endpoint.provider.model,
                simulated=endpoint.provider.simulated,
                outage=recording.outage_of(name) if recording else endpoint.outage,
                settings=settings_of(endpoint.provider),
            )
            for name, endpoint in self.endpoints.items()
        ]
        return Run(
            format=FORMAT,
            results=results,
            providers=providers,
            started=self._started_at,
            seconds=round(time.monotonic() - self._started, 2),
            partial=partial or bool(recording and recording.run.partial),
            repeat=self._terms.repeat,
            replay_of=str(recording.path) if recording else None,
        )
