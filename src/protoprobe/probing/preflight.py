"""The one cheap request that comes first: it finds a wrong URL, key or model, and settles what was left unset."""

from collections.abc import Iterator
from typing import Protocol

from msgspec.structs import replace

from protoprobe.agent.client import encode
from protoprobe.config.provider import Provider, is_loopback
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.jsontext import Json, is_json, loads
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.request import Request, User
from protoprobe.dialects import dialect_named
from protoprobe.probing.outcomes import Unreachable
from protoprobe.rules import judge
from protoprobe.transport.retry import asked_delay

GREETING = "Reply with the single word OK."
GREETING_TOKENS = 32
REASONING_ROOM = 4096
# Long enough for a local server to load its model.
DEADLINE_SECONDS = 60.0


class Sender(Protocol):
    def send(self, path: str, body: Json, *, retries: int | None = ..., timeout: float = ...) -> Exchange: ...


def settle(provider: Provider, transport: Sender) -> Provider:
    """`provider` with every setting decided. Raises Unreachable, with the cause, when it does not answer."""
    if not provider.model:
        provider = replace(provider, model=_only_model(provider, transport))
    for attempt, (candidate, stream) in enumerate(_candidates(provider)):
        retries = provider.retries if attempt == 0 else 0
        path, body = encode(candidate, greeting(candidate, stream=stream))
        seen = judge(transport.send(path, body, retries=retries, timeout=DEADLINE_SECONDS))
        # A stream of the wrong shape is for the probes to report, once something shows that this is the API.
        if seen.answered and (not seen.reply.is_empty or seen.reply.finish):
            return replace(candidate, reasoning_room=_reasoning_room(candidate, seen))
        exchange = seen.exchange
        if exchange.was_denied or exchange.status == 404 or exchange.mishap is Mishap.CONNECT:
            break
        if exchange.mishap is Mishap.DEADLINE and not exchange.status:
            break
    raise Unreachable(explain(seen, provider))


def greeting(provider: Provider, *, stream: bool = False) -> Request:
    return Request(
        messages=[User(GREETING)],
        model=provider.model or "",
        max_tokens=GREETING_TOKENS + (_reasoning_room(provider, None) or 0),
        stream=stream,
        stream_usage=bool(provider.stream_usage),
    )


def explain(seen: Reading, provider: Provider) -> str:
    """The likely cause of a request's failure, with the provider's own words."""
    exchange, words = seen.exchange, (seen.reply.error or "").lower()
    if exchange.mishap:
        return seen.problem
    if exchange.status in (401, 403) or "api key" in words:
        sent_key = any(f"${{{provider.key_env}}}" in value for value in exchange.request_headers.values())
        if sent_key:
            cause = f"the key in {provider.key_env} was rejected"
        else:
            cause = f"a key is needed; set {provider.key_env or '`key_env` in the provider file'}"
    elif exchange.status in (402, 429):
        wait = asked_delay(exchange)
        cause = "out of quota, or rate limited" + (f" (told to wait {wait:g} s)" if wait else "")
    elif 300 <= exchange.status < 400:
        cause = f"the URL redirects to {exchange.headers.get('location')}, and redirects are not followed"
    elif "model" in words and exchange.was_refused:
        cause = f"the model {provider.model!r} was not accepted"
    elif exchange.status in (404, 405) or (exchange.succeeded and seen.reply.error is None):
        cause = f"the URL is wrong: no {provider.dialect} API answers at {exchange.url}"
    else:
        cause = "a plain request fails"
    return f"{cause} ({seen.problem})"


def _candidates(provider: Provider) -> Iterator[tuple[Provider, bool]]:
    """Settings to try in turn, and whether to stream. Nearly always the first one works."""
    dialect = dialect_named(provider.dialect)
    fields = [provider.token_limit_field] if provider.token_limit_field else dialect.token_limit_fields
    if provider.stream_usage is None:
        for field in fields:
            yield replace(provider, token_limit_field=field, stream_usage=True), True
    for field in fields:
        yield replace(provider, token_limit_field=field, stream_usage=bool(provider.stream_usage)), False


def _reasoning_room(provider: Provider, seen: Reading | None) -> int | None:
    """Hosted models may think at any time. Locally, room that is not needed lets a weak model ramble."""
    if provider.reasoning_room is not None:
        return provider.reasoning_room
    if not is_loopback(provider.url):
        return REASONING_ROOM
    if seen is None:
        return None
    reply = seen.reply
    shows_thought = (
        reply.reasoning or (reply.usage and reply.usage.reasoning) or reply.text.lstrip()[:1] == "<"
    )
    return REASONING_ROOM if shows_thought or (reply.finish is Finish.LENGTH and not reply.text) else 0


def _only_model(provider: Provider, transport: Sender) -> str:
    """A local server usually has one model, and then nobody should have to name it."""
    dialect = dialect_named(provider.dialect)
    models: list[str] = []
    if dialect.models_path and is_loopback(provider.url):
        exchange = transport.send(dialect.models_path, None, timeout=DEADLINE_SECONDS)
        if exchange.mishap or exchange.was_denied:
            raise Unreachable(explain(dialect.read(exchange), provider))
        listing = exchange.body.decode(errors="replace")
        models = dialect.read_models(loads(listing)) if is_json(listing) else []
        if len(models) == 1:
            return models[0]
        if not models:
            raise Unreachable(
                f"no model is named, and {exchange.url} lists none; check the URL or use --probe-model"
            )
    offered = f"; the server has {', '.join(models[:10])}" if models else ""
    raise Unreachable(f"no model is named: use --provider=NAME:MODEL or --probe-model{offered}")
