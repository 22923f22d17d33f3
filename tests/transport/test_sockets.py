"""What httpcore's own sockets do, these must do too."""

import select
import socket
import threading

from support.raw import greeting, raw_server, transport_to

from protoprobe.transport import http


def test_headers_and_body_leave_in_one_write(monkeypatch):
    writes, sendall = [], socket.socket.sendall
    monkeypatch.setattr(
        socket.socket, "sendall", lambda self, data: (writes.append(data), sendall(self, data))
    )
    with raw_server() as server, transport_to(server.url) as transport:
        transport.send(*greeting())
    assert writes[0].startswith(b"POST /v1/chat/completions ")
    assert writes[0].endswith(b"\r\n\r\n" + server.calls[0].body)


def test_a_refusal_is_read_though_the_server_hung_up_before_the_request_ended():
    def refuse(listener):
        with listener.accept()[0] as connection:
            connection.recv(1024)
            connection.sendall(b"HTTP/1.1 413 Too Large\r\ncontent-length: 2\r\n\r\n{}")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=(listener,), daemon=True).start()
        with transport_to(f"http://127.0.0.1:{listener.getsockname()[1]}/v1") as transport:
            exchange = transport.send("/chat/completions", {"user": "x" * 32_000_000}, retries=0)
    assert (exchange.status, exchange.body, exchange.mishap) == (413, b"{}", None)


def test_a_connection_closed_while_idle_costs_no_attempt(monkeypatch):
    monkeypatch.setattr(http, "STALE_SECONDS", 0)
    attempts = []
    with raw_server() as server, transport_to(server.url, attempts.append) as transport:
        for _ in range(3):
            transport.send(*greeting(), retries=0)
            server.calls[-1].connection.shutdown(socket.SHUT_RDWR)
            select.select([transport._lines._idle[0]._socket], [], [], 10)
    assert [exchange.status for exchange in attempts] == [200] * 3


def test_a_request_that_the_server_never_reads_meets_its_deadline():
    with (
        socket.create_server(("127.0.0.1", 0)) as deaf,
        transport_to(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", timeout=0.5) as transport,
    ):
        exchange = transport.send("/chat/completions", {"user": "x" * 32_000_000}, retries=0)
    assert "deadline of 0.5 s" in exchange.mishap_detail
