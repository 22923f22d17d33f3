"""A loopback server that writes whatever bytes a test likes, with no regard for HTTP."""

import json
import socket
import socketserver
import struct
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from protoprobe.config.provider import Provider
from protoprobe.reference.service import respond
from protoprobe.transport.http import Transport

JSON, EVENTS = "application/json", "text/event-stream"


@dataclass
class Call:
    """A request as it arrived, and the ways to answer it."""

    method: str
    target: str
    headers: dict
    body: bytes
    connection: socket.socket
    closing: threading.Event

    @property
    def is_streamed(self):
        return json.loads(self.body or b"{}").get("stream", False)

    @property
    def content_type(self):
        return EVENTS if self.is_streamed else JSON

    def write(self, data):
        self.connection.sendall(data)

    def begin(self, status=200, headers=None):
        fields = {"content-type": self.content_type if status == 200 else JSON} | (headers or {})
        lines = [f"HTTP/1.1 {status} Status", *(f"{name}: {value}" for name, value in fields.items())]
        self.write("\r\n".join([*lines, "", ""]).encode())

    def reply(self, body, status=200, headers=None):
        self.begin(status, {"content-length": len(body)} | (headers or {}))
        self.write(body)

    def right_answer(self):
        return b"".join(respond(self.target, self.body).chunks)

    def answer(self):
        response = respond(self.target, self.body)
        self.reply(b"".join(response.chunks), response.status, {"content-type": response.content_type})

    def repeat(self, data, pause=0.01):
        """Write `data` until the client gives up."""
        while not self.closing.wait(pause):
            self.write(data)

    def hang(self):
        self.connection.recv(1)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        raise ConnectionError


class RawServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, behave, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behave, self.tls, self.calls, self.closing = behave, tls, [], threading.Event()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{'https' if tls else 'http'}://{self.address}/v1"

    def shutdown_request(self, request):
        request.close()  # With no goodbye first, which would turn a reset into a clean end.


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        server, connection = self.server, self.request
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            connection = server.tls.wrap_socket(connection, server_side=True) if server.tls else connection
            with connection, connection.makefile("rb") as file:
                while first := file.readline().decode():
                    fields = (line.decode().partition(":") for line in iter(file.readline, b"\r\n"))
                    headers = {name.lower(): value.strip() for name, _, value in fields}
                    body = file.read(int(headers.get("content-length", 0)))
                    server.calls.append(
                        call := Call(*first.split()[:2], headers, body, connection, server.closing)
                    )
                    server.behave(call)


@contextmanager
def raw_server(behave=Call.answer, tls=None):
    with RawServer(behave, tls) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def transport_to(url, record=None, **settings):
    return closing(
        Transport(Provider(**{"name": "p", "url": url, "model": "m", "backoff": 0} | settings), record)
    )


def greeting(stream=False):
    """The path and body of a plain Chat request."""
    return "/chat/completions", {
        "model": "m",
        "messages": [{"role": "user", "content": "Hi."}],
        "stream": stream,
    }
