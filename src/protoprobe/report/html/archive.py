"""What the page shows on demand, kept in compressed blocks that its script unpacks one at a time."""

import base64
import zlib
from collections.abc import Iterable

from protoprobe.report.html.elements import Html, tag

BLOCK_BYTES = 300_000


class Archive:
    def __init__(self) -> None:
        self.keys: set[str] = set()
        self.size = 0
        self.blocks: list[Html] = []

    def fill(self, records: Iterable[tuple[str, bytes]], up_to: int) -> None:
        """Take JSON records, each with its key, until the archive's size is about `up_to`."""
        block: dict[str, bytes] = {}
        pending = 0
        for key, record in records:
            block[key] = record
            pending += len(record)
            if pending >= BLOCK_BYTES:
                self._seal(block)
                block, pending = {}, 0
                if self.size >= up_to:
                    break
        if block:
            self._seal(block)

    def _seal(self, block: dict[str, bytes]) -> None:
        document = b"{%s}" % b",".join(b'"%s":%s' % (key.encode(), record) for key, record in block.items())
        packed = Html(base64.b64encode(zlib.compress(document, 3)).decode())
        self.blocks.append(tag("script", packed, type="application/octet-stream", data_keys=" ".join(block)))
        self.size += len(self.blocks[-1])
        self.keys.update(block)
