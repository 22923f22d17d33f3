"""Several stored runs as one, with the providers of each kept apart."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from protoprobe.core.exchange import Exchange
from protoprobe.runs.folder import EXCHANGES, RUN, load_run, read_exchanges
from protoprobe.runs.model import FORMAT, ProviderInfo, Result, Run

STOPPED = "its run was stopped before its end"


@dataclass
class Source:
    path: Path  # As the user gave it.
    run: Run
    names: dict[str, str] = field(default_factory=dict)  # Each provider's name among all the runs.
    id_suffix: str = ""  # A replay has the same exchange ids as its recording.

    @property
    def file(self) -> Path:
        return self.path / RUN if self.path.is_dir() else self.path

    @property
    def title(self) -> str:
        file = self.file.absolute()
        return file.parent.resolve().name if file.name == RUN else file.stem

    @property
    def has_exchanges(self) -> bool:
        return self.file.with_name(EXCHANGES).is_file()


def open_sources(paths: list[Path]) -> list[Source]:
    """A provider's name that several runs use is followed by its run's."""
    sources = [Source(path, load_run(path)) for path in paths]
    uses = Counter(provider.name for source in sources for provider in source.run.providers)
    titles = Counter(source.title for source in sources)
    taken = {name for name, count in uses.items() if count == 1}
    for number, source in enumerate(sources, 1):
        title = source.title if titles[source.title] == 1 else f"run {number}"
        source.id_suffix = f" of run {number}" if sources[1:] else ""
        for provider in source.run.providers:
            name = provider.name
            while uses[provider.name] > 1 and (name == provider.name or name in taken):
                name += f" ({title})"
            source.names[provider.name] = name
            taken.add(name)
    return sources


def merged_run(sources: list[Source]) -> Run:
    """Gates that were stored with the runs are left behind: each was about another comparison."""
    runs = [source.run for source in sources]
    return Run(
        format=FORMAT,
        results=[_result(source, result) for source in sources for result in source.run.results],
        providers=[_provider(source, provider) for source in sources for provider in source.run.providers],
        started=", ".join(dict.fromkeys(run.started for run in runs if run.started)),
        version=", ".join(dict.fromkeys(run.version for run in runs if run.version)),
        seconds=sum(run.seconds for run in runs),
        partial=all(run.partial for run in runs),
        repeat=max(run.repeat for run in runs),
        replay_of=next((run.replay_of for run in runs if run.replay_of), None),
    )


def merged_exchanges(sources: list[Source]) -> Iterator[Exchange]:
    for source in sources:
        for exchange in read_exchanges(source.file.parent) if source.has_exchanges else ():
            exchange.id += source.id_suffix
            exchange.provider = source.names.get(exchange.provider, "")
            yield exchange


def _provider(source: Source, provider: ProviderInfo) -> ProviderInfo:
    # One partial run casts doubt on its own providers, and on no others.
    outage = provider.outage or (STOPPED if source.run.partial else None)
    return replace(provider, name=source.names[provider.name], outage=outage)


def _result(source: Source, result: Result) -> Result:
    findings = [replace(f, exchange=f.exchange and f.exchange + source.id_suffix) for f in result.findings]
    exchanges = [id + source.id_suffix for id in result.exchanges]
    return replace(result, provider=source.names[result.provider], findings=findings, exchanges=exchanges)
