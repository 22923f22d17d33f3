"""Taking the keys out of an exchange whose keys nobody has named."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import dump_bytes, loads
from protoprobe.core.placeholders import DUMMY_KEY, KEY_SHAPE, MASK, SECRET_NAME

# Any header may carry a key, so a request keeps only the values that are needed to send it again.
_HARMLESS_HEADER = re.compile(r"accept|content-type|[a-z-]+-(?:version|beta)")
_HEADER_NAME = re.compile(r"[a-z0-9_-]+")
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_LONGEST_SETTING = 19  # A query value such as 2025-04-01-preview. Anything longer may be a key.


def mask_keys(exchange: Exchange) -> Exchange:
    """Mask the keys in the URL and the headers, and wherever else they are repeated.

    No `${NAME}` is left in the URL or the request's headers, since a curl line would expand it.
    """
    url, url_keys = mask_url(exchange.url)
    keys, shown = set(url_keys), {}
    for name, value in exchange.request_headers.items():
        if SECRET_NAME.search(name):
            scheme, _, key = value.strip().rpartition(" ")
            keys.add(key)
            shown[name] = f"{scheme} {MASK}" if scheme.lower() in ("bearer", "basic") else MASK
        elif _HARMLESS_HEADER.fullmatch(name) and "$" not in value:
            shown[name] = value
        else:
            keys.update(KEY_SHAPE.findall(value))
    exchange.url = url
    exchange.request_headers = {name: value for name, value in shown.items() if _HEADER_NAME.fullmatch(name)}
    exchange.headers = {
        name: MASK if SECRET_NAME.search(name) and "ratelimit" not in name else value
        for name, value in exchange.headers.items()
        if name not in _TRANSFER_HEADERS
    }
    for key in sorted((key for key in keys if not DUMMY_KEY.fullmatch(key)), key=len, reverse=True):
        for form in {key, quote(key, safe="", errors="replace"), key.replace("/", "\\/")}:
            _mask_echoes(exchange, form)
    return exchange


@lru_cache(maxsize=256)
def mask_url(url: str) -> tuple[str, tuple[str, ...]]:
    """`url` without its keys, and the keys. Raises ValueError if it is no URL."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    user, _, password = login.partition(":")
    keys, pairs = [password or user, *KEY_SHAPE.findall(parts.path)], []
    for name, equals, value in (pair.partition("=") for pair in parts.query.split("&")):
        if value and (SECRET_NAME.search(unquote(name)) or len(value) > _LONGEST_SETTING):
            keys.append(value)
            value = MASK
        pairs.append(name + equals + value)
    masked = KEY_SHAPE.sub(MASK, parts._replace(netloc=host, query="&".join(pairs), fragment="").geturl())
    return masked.replace("${", "$%7B"), (*keys, *map(unquote, keys))


def _mask_echoes(exchange: Exchange, key: str) -> None:
    key_bytes = key.encode(errors="backslashreplace")
    exchange.body = exchange.body.replace(key_bytes, MASK.encode())
    exchange.id, exchange.provider, exchange.url, exchange.mishap_detail = (
        text.replace(key, MASK)
        for text in (exchange.id, exchange.provider, exchange.url, exchange.mishap_detail)
    )
    exchange.headers = {name: value.replace(key, MASK) for name, value in exchange.headers.items()}
    if key_bytes in (request := dump_bytes(exchange.request_body)):
        # Only inside strings: a key of digits may also be part of a number.
        masked = re.sub(rb'"(?:[^"\\]|\\.)*+"', lambda s: s[0].replace(key_bytes, MASK.encode()), request)
        exchange.request_body = loads(masked.decode())
