"""Kept-alive connections, stopping, and slowing down."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support import inline
from support.raw import Call, greeting, raw_server, transport_to
from support.serving import provider_file

from protoprobe.core.exchange import Mishap
from protoprobe.transport import http


def one_request_each():
    used = set()

    def behave(call):
        if call.connection in used:
            call.reset()
        used.add(call.connection)
        call.answer()

    return behave


def test_a_connection_closed_by_the_server_is_not_its_fault(monkeypatch):
    monkeypatch.setattr(http, "STALE_SECONDS", 60)
    with raw_server(one_request_each()) as server, transport_to(server.url) as transport:
        assert [transport.send(*greeting(), retries=0).status for _ in range(3)] == [200] * 3


def test_a_request_lost_late_on_a_kept_connection_is_sent_again_on_a_new_one(monkeypatch):
    monkeypatch.setattr(http, "STALE_SECONDS", 0)
    with raw_server(one_request_each()) as server, transport_to(server.url) as transport:
        transport.send(*greeting())
        assert transport.send(*greeting(stream=True), retries=0).mishap is Mishap.DROPPED
        assert transport.send(*greeting(), retries=0).status == 200
        assert transport.send(*greeting(stream=True), retries=0).status == 200


def test_a_request_that_drops_a_new_connection_too_is_reported(monkeypatch):
    monkeypatch.setattr(http, "STALE_SECONDS", 60)
    with (
        raw_server(lambda call: call.reset() if call.is_streamed else call.answer()) as server,
        transport_to(server.url) as transport,
    ):
        transport.send(*greeting())
        assert transport.send(*greeting(stream=True), retries=0).mishap is Mishap.DROPPED
        assert len(server.calls) == 3


def test_short_lived_threads_share_one_connection_and_no_cookie():
    with (
        raw_server(lambda call: call.reply(b"{}", headers={"set-cookie": "a=b"})) as server,
        transport_to(server.url) as transport,
    ):
        for _ in range(3):
            with ThreadPoolExecutor(1) as pool:
                exchange = pool.submit(transport.send, *greeting()).result()
    assert len({call.connection for call in server.calls}) == 1
    assert "cookie" not in server.calls[-1].headers
    assert "set-cookie" not in exchange.headers


def test_stopping_ends_requests_in_flight_and_in_the_queue():
    with raw_server(Call.hang) as server, transport_to(server.url, concurrency=2) as transport:
        with ThreadPoolExecutor(4) as pool:
            sends = [pool.submit(transport.send, *greeting()) for _ in range(4)]
            while len(server.calls) < 2:
                time.sleep(0.01)
            transport.stop()
        assert {send.result().mishap for send in sends} == {Mishap.STOPPED}
        assert len(server.calls) == 2


def one_at_a_time():
    """A server that says 429 to whoever comes while it is busy."""
    busy = threading.Lock()

    def behave(call):
        if not busy.acquire(blocking=False):
            call.reply(b"{}", 429, {"retry-after": 0})
            return
        time.sleep(0.004)
        busy.release()
        call.answer()

    return behave


def test_a_storm_of_429s_slows_the_sending_down():
    with (
        raw_server(one_at_a_time()) as server,
        transport_to(server.url, concurrency=16) as transport,
        ThreadPoolExecutor(16) as pool,
    ):
        statuses = set(pool.map(lambda _: transport.send(*greeting()).status, range(48)))
    assert statuses == {200}
    assert len(server.calls) < 48 * 3


def test_a_run_finishes_through_a_storm(tmp_path):
    with raw_server(one_at_a_time()) as server:
        file = provider_file(tmp_path, server.url, concurrency=16)
        done = inline.run(tmp_path, f"--provider={file}", "-m", "choice")
    assert any(exchange["response"]["status"] == 429 for exchange in done.exchanges)
    assert (done.status, set(done.verdicts.values())) == (0, {"pass"})


def test_nothing_but_429s_is_given_up_on(monkeypatch):
    with raw_server(lambda call: call.reply(b"{}", 429)) as server, transport_to(server.url) as transport:
        assert transport.send(*greeting()).status == 429
        assert len(server.calls) == 11
        monkeypatch.setattr(http, "LONGEST_SHUT_OUT", 0)
        transport.send(*greeting())
        assert len(server.calls) == 12
