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


# Given a request's method, URL, headers and body, gives the headers to send.
Sign = Callable[[str, str, dict[str, str], bytes], dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class Signing:
    """Signed requests, in place of one vendor's key. A provider with any other `key_env` never gets them."""

    instead_of: str  # The variable of that key.
    key_env: str  # Requests are signed when this variable is set and that one is not.
    signer: Callable[[Callable[[str], str]], Sign]  # Given a way to read a secret from the environment.
    optional_headers: Mapping[str, str]  # Each is sent when its variable is set.
    shown_authorization: str  # Stored in place of the signature.
    curl_options: Mapping[str, str]  # These make curl sign, in place of that header.


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    traits: Traits
    recognises: Callable[[str], bool]  # Given a URL's path.
    # Raises UsageError when an optional package is missing, as `read_body` does if it needs that package.
    require_packages: Callable[[], None] = lambda: None

    # Given a path: whether it is a route of this API that generates no reply, such as a token count.
    is_side_route: Callable[[str], bool] = lambda _: False

    # The client's side.
    token_limit_fields: tuple[str, ...]  # The standard one first.
    key_header: tuple[str, str] = ("authorization", "Bearer ")  # Its name, and what precedes the key.
    other_key_headers: tuple[tuple[str, str], ...] = ()  # Also sent, unless the provider names its own.
    headers: Mapping[str, str] = field(default_factory=dict)
    signing: Signing | None = None
    # For a binary stream. Given its bytes before and after an edit in place, mends the checksums.
    reseal: Callable[[bytes, bytes], bytes] | None = None
    # Given the token-limit field, gives the path below the base URL and the body, or raises Inexpressible.
    write_request: Callable[[Request, str], tuple[str, JsonObject]]
    models_path: str | None = None
    read_models: Callable[[Json], list[str]] = lambda _: []

    # The judge's side. None of these raises, whatever bytes it is given.
    read_request: Callable[[str, Json], Request]
    read_body: Callable[[Exchange], Body]
    read_reply: Callable[[Body], tuple[Reply, object]]

    # The reference provider's side.
    base_path: str
    check_request: Callable[[JsonObject], None] = lambda _: None  # Raises Refusal where the real API would.
    write_reply: Callable[[Request, Reply], Draft]
    write_error: Callable[[int, str], Draft]
    write_models: Callable[[str], Json] = lambda _: None  # The listing of a server with this one model.
    frame: Callable[[Json], bytes]

    def read(self, exchange: Exchange) -> Reading:
        request = self.read_request(exchange.url, exchange.request_body)
        body = self.read_body(exchange)
        reply, wire = self.read_reply(body)
        return Reading(exchange, request, body, reply, self.traits, wire)
