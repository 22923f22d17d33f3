import email.utils
import time

import httpx
import pytest
import respx

from protoprobe.config.provider import Provider
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.transport.http import Transport
from protoprobe.transport.retry import retry_delay

URL = "http://127.0.0.1:9/v1"


def send(*outcomes):
    recorded = []
    with respx.mock:
        respx.post(f"{URL}/x").mock(side_effect=outcomes)
        transport = Transport(Provider(name="p", url=URL, backoff=0), recorded.append)
        last = transport.send("/x", {"a": 1})
        transport.close()
    return last, recorded


@pytest.mark.parametrize(
    "first",
    [*map(httpx.Response, (408, 429, 500, 503, 529)), httpx.ConnectError("no"), httpx.ReadError("reset")],
)
def test_transient_fault_is_retried_and_every_attempt_recorded(first):
    last, recorded = send(first, httpx.Response(200, content=b"\xff raw \r\n"))
    assert (last.status, last.body) == (200, b"\xff raw \r\n")
    assert len(recorded) == 2
    assert Exchange.from_json(last.to_json()) == last


@pytest.mark.parametrize("status", [400, 401, 404, 422, 501, 302])
def test_other_statuses_are_final(status):
    last, recorded = send(httpx.Response(status, headers={"location": "/elsewhere"}))
    assert (last.status, len(recorded)) == (status, 1)


def test_retries_run_out():
    last, recorded = send(*[httpx.ConnectError("no")] * 5)
    assert (last.mishap, len(recorded)) == (Mishap.CONNECT, 3)


def delay(headers, retried=0):
    exchange = Exchange(id="", dialect="", provider="", url="", request_body={}, status=503, headers=headers)
    return retry_delay(exchange, retried, retries=9, backoff=1)


def test_retry_after_in_each_form():
    assert delay({"retry-after": "2.5"}) == 2.5
    assert delay({"retry-after-ms": "150", "retry-after": "9"}) == 0.15
    assert 20 < delay({"retry-after": email.utils.formatdate(time.time() + 40, usegmt=True)}) <= 40
    assert delay({"retry-after": "3600"}) is None


def test_backoff_doubles_up_to_a_ceiling():
    assert 0.75 <= delay({"retry-after": "soon"}) <= 1
    assert 3 <= delay({}, retried=2) <= 4
    assert 6 <= delay({}, retried=8) <= 8
