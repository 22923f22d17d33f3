"""A stored run, standing in for its providers."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict

from protoprobe.config.files import build_provider
from protoprobe.config.provider import Provider
from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Verdict
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.probing.outcomes import Unreachable
from protoprobe.runs.folder import EXCHANGES, load_run, run_file
from protoprobe.runs.model import ProviderInfo
from protoprobe.runs.trials import FollowUp
from protoprobe.transport.replay import Origin, Tape

# What the first request may have settled, and the rest of what shapes a request. No address, header or key.
_SETTINGS = ("token_limit_field", "reasoning_room", "stream_usage", "body", "concurrency", "key_env")


def settings_of(provider: Provider) -> JsonObject:
    return {name: getattr(provider, name) for name in _SETTINGS}


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.run = load_run(path)
        self.log = run_file(path).with_name(EXCHANGES)
        self._tape = Tape(self.log)
        self._results = {(result.provider, result.probe): result for result in self.run.results}
        if not self._results or not all(provider.settings for provider in self.run.providers):
            raise UsageError(f"{path}: nothing to replay: it holds no results of a live run")

    def providers(self, asked: Sequence[Provider]) -> list[Provider]:
        """Those asked for, or else all, as they were once their first request had settled them."""
        recorded = {info.name: info for info in self.run.providers}
        for provider in asked:
            if provider.name not in recorded:
                raise UsageError(
                    f"{self.path} has no provider named {provider.name!r}, only {', '.join(recorded)}; "
                    "leave out --provider to replay them all"
                )
        if asked:
            return [self._settled(recorded[provider.name], provider) for provider in asked]
        return [self._settled(info, None) for info in recorded.values()]

    def answer(self, provider: str, origin: Origin, path: str, body: Json) -> Exchange:
        result = self._results.get((provider, origin.probe))
        was_cut_off = result and (result.retries or Verdict.UNREACHABLE in result.tally)
        # A probe that has changed since, or is new, may still take an answer that another probe recorded.
        choices = [result.exchanges] if result else []
        for among in choices if was_cut_off else [*choices, None]:
            if exchange := self._tape.answer(provider, origin, path, body, among):
                return exchange
        if result and result.verdict is Verdict.UNREACHABLE:
            raise Unreachable(result.reason)
        raise Unreachable(
            "the request is not in the recording, and a replay sends nothing; "
            "select the probes that were recorded, or record again"
        )

    def follow_up(self, provider: str, probe: str, repeat: int) -> FollowUp:
        """The extra trials that a baseline called for at the time, whatever the baseline is now."""
        result = self._results.get((provider, probe))
        return (
            FollowUp(result.retries, result.rechecks) if result and repeat == self.run.repeat else FollowUp()
        )

    def outage_of(self, provider: str) -> str | None:
        return next((info.outage for info in self.run.providers if info.name == provider), None)

    def _settled(self, info: ProviderInfo, asked: Provider | None) -> Provider:
        settings = {name: value for name, value in info.settings.items() if name in _SETTINGS}
        settings |= {
            "name": info.name,
            "dialect": info.dialect,
            "model": info.model,
            "simulated": info.simulated,
        }
        if asked:
            settings |= {name: value for name, value in asdict(asked).items() if value is not None}
        try:
            return build_provider({"url": "http://replay.invalid"} | settings)
        except UsageError as error:
            raise UsageError(f"{self.path}: provider {info.name}: {error}") from None
