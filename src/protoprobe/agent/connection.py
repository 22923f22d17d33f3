"""`connect`: a provider to ask, outside any probe."""

from contextlib import ExitStack
from typing import Any, Self, Unpack

from protoprobe.agent.client import Options, Prompt, as_messages, check_options, encode
from protoprobe.agent.errors import ProviderError, RefusedError
from protoprobe.config.provider import Provider, is_loopback
from protoprobe.config.spec import Overrides, resolve
from protoprobe.core.errors import Inexpressible, UsageError
from protoprobe.core.reply import Reply
from protoprobe.core.request import Request
from protoprobe.probing import preflight
from protoprobe.probing.outcomes import Unreachable
from protoprobe.reference.server import served
from protoprobe.rules import judge
from protoprobe.transport.credentials import CredentialsError
from protoprobe.transport.http import Transport


class Client:
    """One provider, safe to share between threads. Close it, or use it in a `with` block."""

    def __init__(self, provider: Provider) -> None:
        with ExitStack() as resources:
            provider = served(provider, resources)
            try:
                self._transport = Transport(provider)
            except CredentialsError as error:
                raise UsageError(f"{provider.name}: {error}") from None
            resources.callback(self._transport.close)
            self._provider = provider if provider.model else _with_its_only_model(provider, self._transport)
            self._resources = resources.pop_all()
        self._is_closed = False

    @property
    def model(self) -> str:
        return self._provider.model or ""

    @property
    def dialect(self) -> str:
        return self._provider.dialect

    def ask(self, prompt: Prompt, **options: Unpack[Options]) -> Reply:
        """The reply to one request, with what is wrong with it in `findings`. Raises ProviderError."""
        provider = self._provider
        if self._is_closed:
            raise UsageError(f"{provider.name}: the client is closed")
        check_options(options)
        fields: dict[str, Any] = {"stream_usage": bool(provider.stream_usage), **options}
        try:
            path, body = encode(provider, Request(messages=as_messages(prompt), model=self.model, **fields))
        except Inexpressible as error:
            raise RefusedError(f"{provider.name}: {provider.dialect} cannot express {error}") from None
        seen = judge(self._transport.send(path, body))
        if seen.answered:
            return seen.reply
        # A 404 or 405 is about the URL or the model.
        if seen.exchange.was_refused and seen.exchange.status not in (404, 405):
            raise RefusedError(f"{provider.name}: the request was refused ({seen.problem})", seen.exchange)
        raise ProviderError(f"{provider.name}: {preflight.explain(seen, provider)}", seen.exchange)

    def try_asking(self, prompt: Prompt, **options: Unpack[Options]) -> Reply | None:
        """Like `ask`, but None where the provider refuses the request."""
        try:
            return self.ask(prompt, **options)
        except RefusedError:
            return None

    def close(self) -> None:
        self._is_closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    spec: str,
    *,
    model: str | None = None,
    dialect: str | None = None,
    timeout: float | None = None,
    concurrency: int | None = None,
) -> Client:
    """A client for NAME, NAME:MODEL, a .toml path or a base URL, as `--provider` reads them."""
    __tracebackhide__ = True  # pytest would print `spec`, which may hold a key.
    overrides = Overrides(model=model, dialect=dialect, timeout=timeout, concurrency=concurrency)
    return Client(resolve(spec, overrides))


def _with_its_only_model(provider: Provider, transport: Transport) -> Provider:
    if not is_loopback(provider.url):
        raise UsageError(f"{provider.name}: no model is named; pass `model=`")
    try:
        return preflight.settle(provider, transport)
    except Unreachable as error:
        raise ProviderError(f"{provider.name}: {error}") from None
