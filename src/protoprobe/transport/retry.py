"""When to try again, and after how long."""

import random
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from protoprobe.core.exchange import Exchange, Mishap

LONGEST_WAIT = 60.0
LONGEST_BACKOFF = 8.0
# Being told to slow down is no sign of an outage, so it earns more patience.
EXTRA_RATE_LIMIT_RETRIES = 8
# After this long with nothing but 429s, the quota is taken to be spent.
LONGEST_SHUT_OUT = 90.0


def retry_delay(exchange: Exchange, retried: int, *, retries: int, backoff: float) -> float | None:
    """Seconds to wait before the next try, or None to give up."""
    if exchange.status == 429 and retries:
        retries += EXTRA_RATE_LIMIT_RETRIES
    if retried >= retries or not _is_transient(exchange):
        return None
    asked = asked_delay(exchange)
    own = min(backoff * 2.0**retried, LONGEST_BACKOFF) * random.uniform(0.75, 1)
    if asked is None:
        return own
    if asked > LONGEST_WAIT:
        return None
    # A wait that has twice proved too short would only use up the tries.
    return asked if retried < 2 else max(asked, own)


def asked_delay(exchange: Exchange) -> float | None:
    """The wait that the server asks for, in any form that the official SDKs read."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(exchange.headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(exchange.headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError, OSError):
        return max(0.0, parsedate_to_datetime(exchange.headers["retry-after"]).timestamp() - time.time())
    return None


def _is_transient(exchange: Exchange) -> bool:
    if exchange.mishap:
        return exchange.mishap in (Mishap.CONNECT, Mishap.DROPPED)
    if exchange.headers.get("x-should-retry") == "false":
        return False
    return exchange.status in (408, 429) or (exchange.status >= 500 and not exchange.was_refused)
