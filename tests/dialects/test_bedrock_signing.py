"""Bedrock's two kinds of credentials, against a loopback server that checks signatures without botocore."""

import hashlib
import hmac
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest
from msgspec.structs import replace

from protoprobe.config.spec import Overrides, resolve
from protoprobe.runs.curl import curl_line
from protoprobe.transport.credentials import CredentialsError
from protoprobe.transport.http import Transport

KEYS = {
    "AWS_ACCESS_KEY_ID": "AKIAEXAMPLEEXAMPLE",
    "AWS_SECRET_ACCESS_KEY": "not/a+real/secret",
    "AWS_SESSION_TOKEN": "not/a+real/token==",
}
BODY = {"messages": [{"role": "user", "content": [{"text": "晴?"}]}]}


def is_signed(request, body):
    header = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=(\w+)/(\d+/eu-west-1/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)",
        request.headers["authorization"] or "",
    )
    if not header or header[1] != KEYS["AWS_ACCESS_KEY_ID"]:
        return False
    lines = "".join(f"{name}:{request.headers[name]}\n" for name in header[3].split(";"))
    canonical = "\n".join(
        ["POST", quote(request.path), "", lines, header[3], hashlib.sha256(body).hexdigest()]
    )
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    text = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], header[2], digest])
    key = f"AWS4{KEYS['AWS_SECRET_ACCESS_KEY']}".encode()
    for step in [*header[2].split("/"), text]:
        key = hmac.digest(key, step.encode(), "sha256")
    return key.hex() == header[4]


class Checker(BaseHTTPRequestHandler):
    """Like AWS when it refuses a signature, it quotes the session token."""

    def do_POST(self):
        self.server.heard.append(self.headers)
        signed = is_signed(self, self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps({"signed": signed, "token": self.headers["x-amz-security-token"]}).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "PROTOPROBE_API"))]:
        monkeypatch.delenv(name)
    for name, value in (KEYS | {"AWS_REGION": "eu-west-1", "no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    with HTTPServer(("127.0.0.1", 0), Checker) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def send(server, spec="bedrock", model="a.b-v1%3A0"):
    provider = replace(resolve(spec, Overrides(dialect="bedrock")), url=server.url)
    with closing(Transport(provider)) as transport:
        return transport.send(f"/model/{model}/converse", BODY)


def test_a_request_is_signed_and_no_secret_is_stored(server):
    exchange = send(server)
    assert json.loads(exchange.body) == {"signed": True, "token": "${AWS_SESSION_TOKEN}"}
    assert "x-amz-security-token" in server.heard[0]["authorization"]
    stored = json.dumps(exchange.to_json())
    assert not any(secret in stored for secret in [*KEYS.values(), server.heard[0]["authorization"][-64:]])


def test_a_session_token_is_optional(server, monkeypatch):
    monkeypatch.delenv("AWS_SESSION_TOKEN")
    assert json.loads(send(server).body) == {"signed": True, "token": None}


def test_a_bearer_key_comes_first(server, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "not-a-real-key")
    assert send(server).request_headers["authorization"] == "Bearer ${AWS_BEARER_TOKEN_BEDROCK}"
    assert server.heard[0]["authorization"] == "Bearer not-a-real-key"
    assert "x-amz-security-token" not in server.heard[0]


def test_a_bare_url_gets_no_aws_credentials(server):
    send(server, server.url)
    assert not {"authorization", "x-amz-security-token"} & {name.lower() for name in server.heard[0]}


@pytest.mark.parametrize("missing", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"])
def test_a_missing_variable_is_named(server, monkeypatch, missing):
    monkeypatch.delenv(missing)
    with pytest.raises(CredentialsError, match=missing):
        send(server)
    assert server.heard == []


def test_a_missing_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    with pytest.raises(CredentialsError, match=r"protoprobe\[bedrock\]"):
        send(server)


def test_the_curl_line_signs_for_itself(server):
    # Older versions of curl sign a path with `%` in it wrongly, so this model's name has none.
    line = curl_line(send(server, model="a.b"))
    assert not any(secret in line for secret in KEYS.values())
    answer = subprocess.run(["sh", "-c", line], capture_output=True, check=True, timeout=30).stdout
    assert json.loads(answer) == {"signed": True, "token": KEYS["AWS_SESSION_TOKEN"]}
