"""What every dialect provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body, Reading, Traits
from protoprobe.core.reply import Reply
from protoprobe.core.request import Request


@dataclass(slots=True)
class Draft:
    """A response that the reference provider has yet to frame. An unstreamed one has a single event."""

    events: list[Json]
    streamed: bool = False
    status: int = 200
    content_type: str = "application/json"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    traits: Traits
    recognises: Callable[[str], bool]  # Given a URL's path.

    # The client's side.
    token_limit_fields: tuple[str, ...]  # The standard one first.
    key_header: tuple[str, str] = ("authorization", "Bearer ")  # Its name, and what precedes the key.
    headers: Mapping[str, str] = field(default_factory=dict)
    # Given the token-limit field, gives the path below the base URL and the body, or raises Inexpressible.
    write_request: Callable[[Request, str], tuple[str, JsonObject]]
    models_path: str | None = None
    read_models: Callable[[Json], list[str]] = lambda _: []

    # The judge's side. None of these raises, whatever it is given.
    read_request: Callable[[str, Json], Request]
    read_body: Callable[[Exchange], Body]
    read_reply: Callable[[Body], tuple[Reply, object]]

    # The reference provider's side.
    base_path: str
    write_reply: Callable[[Request, Reply], Draft]
    write_error: Callable[[int, str], Draft]
    frame: Callable[[Json], bytes]

    def read(self, exchange: Exchange) -> Reading:
        request = self.read_request(exchange.url, exchange.request_body)
        body = self.read_body(exchange)
        reply, wire = self.read_reply(body)
        return Reading(exchange, request, body, reply, self.traits, wire)
