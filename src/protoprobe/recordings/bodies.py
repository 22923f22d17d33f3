"""A recorded body as the bytes that the client saw."""

import base64
import zlib
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from protoprobe.core.jsontext import JsonObject, dump_bytes
from protoprobe.recordings.entries import Unusable

GZIP_MAGIC = b"\x1f\x8b"
LARGEST_BODY = 64 * 2**20

_TOO_LARGE = f"a body that inflates to over {LARGEST_BODY >> 20} MiB"
_STEP = 1024  # Small, so that a compression bomb is noticed before it has gone off.


def body_of(message: JsonObject, encoding: str) -> bytes | None:
    """Recorders keep `content-encoding` whether or not they decompress, so the bytes decide."""
    body = message.get("body")
    try:
        if message.get("body_base64") is not None:
            body = base64.b64decode("".join(message["body_base64"].split()), validate=True)
        elif isinstance(body, str):
            return body.encode(errors="surrogatepass")
        elif not isinstance(body, bytes):
            return None if body is None else dump_bytes(body)
    except (ValueError, TypeError, AttributeError):
        raise Unusable("a body that is not text, JSON or valid base64") from None
    if body.startswith(GZIP_MAGIC):
        return _gunzip(body)
    if encoding in ("", "identity", "gzip") or _is_text(body):
        return body
    httpx = import_module("httpx")  # Slow to import, and seldom needed.
    try:
        inflated = b"".join(inflate(body, encoding, httpx))
    except httpx.DecodingError:
        raise Unusable("a compressed body that is damaged") from None
    if inflated == body:
        raise Unusable("a compressed body with no decoder; `pip install 'httpx[brotli,zstd]'` adds two")
    return inflated


def inflate(body: bytes, encoding: str, httpx: ModuleType) -> Iterator[bytes]:
    steps = (body[start : start + _STEP] for start in range(0, len(body), _STEP))
    size = 0
    for piece in httpx.Response(200, headers={"content-encoding": encoding}, content=steps).iter_bytes():
        if (size := size + len(piece)) > LARGEST_BODY:
            raise Unusable(_TOO_LARGE)
        yield piece


def _gunzip(body: bytes) -> bytes:
    """httpx would pass a truncated body as whole, and the provider would get the blame."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        inflated = inflater.decompress(body, LARGEST_BODY)
    except zlib.error:
        raise Unusable("a gzip body that is damaged") from None
    if not inflater.eof:
        raise Unusable(_TOO_LARGE if len(inflated) == LARGEST_BODY else "a gzip body that is truncated")
    return inflated


def _is_text(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
