"""A cap on the requests to one provider, retries included, that threads and processes share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from protoprobe.probing.outcomes import Unreachable
from protoprobe.transport.http import Slot


def budgeted(slot: Slot, limit: int, ledger: Path) -> Slot:
    """`slot`, which may be taken `limit` times in all by those who have the same `ledger`."""
    lock = threading.Lock()

    @contextmanager
    def take() -> Iterator[None]:
        with slot():
            try:
                # An append is atomic, so the place where this byte lands is a ticket that nobody else has.
                with lock, ledger.open("ab", buffering=0) as file:
                    file.write(b".")
                    ticket = file.tell()
            except OSError as error:
                raise Unreachable(f"cannot keep count of the budget in {ledger}: {error.strerror}") from None
            if ticket > limit:
                raise Unreachable(f"the request budget of {limit:,} is spent (--probe-budget)")
            yield

    return take
