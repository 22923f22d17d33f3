"""A response's body, within limits that hold however it is compressed.

httpx inflates each read whole, and one read of a bomb is gigabytes. So the bytes are taken as they came.
"""

import time
import zlib
from collections.abc import Iterable

from protoprobe.core.exchange import Mishap

LARGEST_BODY = 16 * 2**20
# An event costs far more memory than its bytes, so a flood of tiny ones needs a limit of its own.
MOST_LINES = 500_000
ACCEPTED_ENCODINGS = "gzip, deflate"

_MOST_ENCODINGS = 4
_UNACCEPTED_ENCODINGS = ("br", "zstd", "compress")
_KEPT_START = 4096
_TOO_LARGE = f"the body is larger than {LARGEST_BODY >> 20} MiB"


class BadBody(Exception):
    def __init__(self, mishap: Mishap, detail: str) -> None:
        super().__init__(detail)
        self.mishap = mishap


class Download:
    """Whatever goes wrong, `data` holds what is worth keeping."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.longest_silence: float | None = None

    def receive(self, chunks: Iterable[bytes]) -> None:
        heard_at = None
        for chunk in chunks:
            now = time.monotonic()
            self.longest_silence = max(self.longest_silence or 0, round(now - (heard_at or now), 3))
            heard_at = now
            self.data += chunk
            if len(self.data) > LARGEST_BODY:
                raise self._too_large(_TOO_LARGE)

    def decode(self, content_encoding: str) -> None:
        """Undo the compression. Like httpx, pass over names that are no encoding, such as `utf-8`."""
        names = [name.strip() for name in content_encoding.lower().split(",")] if content_encoding else []
        if len(names) > _MOST_ENCODINGS:
            raise BadBody(Mishap.DROPPED, f"the body is compressed {len(names)} times over")
        for name in reversed(names) if self.data else ():
            if name in _UNACCEPTED_ENCODINGS:
                detail = (
                    f"the body is compressed with {name}, but the request accepts only {ACCEPTED_ENCODINGS}"
                )
                raise BadBody(Mishap.DROPPED, detail)
            if name in ("gzip", "deflate"):
                self.data = bytearray(_inflate(self.data, name))
                if len(self.data) > LARGEST_BODY:
                    raise self._too_large(f"{_TOO_LARGE} once its {name} is inflated")
        if len(self.data) > MOST_LINES and max(map(self.data.count, (b"\n", b"\r"))) > MOST_LINES:
            raise self._too_large(f"the body has more than {MOST_LINES:,} lines")

    def _too_large(self, detail: str) -> BadBody:
        self.data = self.data[:_KEPT_START]
        return BadBody(Mishap.TOO_LARGE, detail)


def _inflate(data: bytearray, name: str) -> bytes:
    """Up to one byte over the limit. Servers send `deflate` both with zlib's header and without."""
    for window in (zlib.MAX_WBITS | 16,) if name == "gzip" else (zlib.MAX_WBITS, -zlib.MAX_WBITS):
        try:
            return zlib.decompressobj(window).decompress(data, LARGEST_BODY + 1)
        except zlib.error:
            continue
    raise BadBody(Mishap.DROPPED, f"the body is labelled {name}, but cannot be inflated")
