"""The settings of one provider. docs/providers.md explains each."""

from ipaddress import ip_address
from typing import Annotated, Any
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from protoprobe.dialects import DEFAULT_DIALECT


class Provider(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    url: str
    dialect: str = DEFAULT_DIALECT
    model: str | None = None
    key_env: str | None = None
    key_optional: bool = False
    key_header: str | None = None
    allow_plain_http: bool = False
    concurrency: Annotated[int, Meta(ge=1, le=1024)] = 8
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 120
    retries: Annotated[int, Meta(ge=0, le=10)] = 2
    backoff: Annotated[float, Meta(ge=0, le=60)] = 0.5
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}
    # When unset, the first request settles these three.
    token_limit_field: str | None = None
    reasoning_room: Annotated[int, Meta(ge=0)] | None = None
    stream_usage: bool | None = None
    # Only the reference provider has these.
    simulated: bool = False
    behaviours: str = ""

    def __repr__(self) -> str:
        return f"Provider({self.name!r})"  # The URL and the headers may hold keys.


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
