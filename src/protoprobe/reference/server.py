"""The simulated provider on loopback HTTP."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from msgspec.structs import replace

from protoprobe.config.provider import Provider
from protoprobe.dialects import dialect_named
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.service import Response, respond

Responder = Callable[[str, bytes], Response]


class ReferenceServer(ThreadingHTTPServer):
    """Serves in the background for the length of a `with` block."""

    request_queue_size = 128

    def __init__(self, responder: Responder = respond, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.responder = responder

    def base_url(self, dialect: str) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}{dialect_named(dialect).base_path}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


def served(provider: Provider, resources: ExitStack) -> Provider:
    """`provider` with an address. For a simulated one, that starts a server which `resources` will stop."""
    if not provider.simulated:
        return provider
    behaviours = behaviours_named(provider.behaviours, provider.dialect)
    server = resources.enter_context(ReferenceServer(partial(respond, behaviours=behaviours)))
    return replace(provider, url=server.base_url(provider.dialect))


class _Handler(BaseHTTPRequestHandler):
    server: ReferenceServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # The client has gone, as it may at any time.

    def do_POST(self) -> None:
        response = self.server.responder(self.path, self.rfile.read(int(self.headers["content-length"] or 0)))
        self.send_response(response.status)
        self.send_header("content-type", response.content_type)
        self.send_header("x-protoprobe", "simulated")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in filter(None, response.chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: the terminal is the run's."""
