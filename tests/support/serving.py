"""Loopback servers for tests."""

import json
import socket
from contextlib import contextmanager

from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import Response, respond


@contextmanager
def serving(responder=respond):
    """The base URL of a Chat server that answers with `responder(url, body)`."""
    with ReferenceServer(responder) as server:
        yield server.base_url("openai-chat")


def error(status, message):
    return Response(status, "application/json", [json.dumps({"error": {"message": message}}).encode()])


def failing_when(is_doomed, status, message="no"):
    """A correct server, but for the requests whose JSON body `is_doomed`."""
    return lambda url, body: (
        error(status, message) if body and is_doomed(json.loads(body)) else respond(url, body)
    )


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def provider_file(folder, url, name="mine", **settings):
    lines = [
        f"{key} = {json.dumps(value)}"
        for key, value in ({"url": url, "model": "m", "backoff": 0} | settings).items()
    ]
    path = folder / f"{name}.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines))
    return path
