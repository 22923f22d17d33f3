"""What a provider says stays text in the terminal, in XML and in a shell."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from support.raw import raw_server, transport_to
from support.running import probe
from support.serving import provider_file

from protoprobe.reference.server import ReferenceServer
from protoprobe.runs.curl import curl_line

FOR_A_SHELL = "'\"`touch a` $(touch b) ${MY_KEY} $HOME !! \\n\\ "
NASTY = FOR_A_SHELL + "\n::error::x\r\x1b]0;t\x07\x1b[2J\x9b\x00\u202e\ufffe]]></a>&é😀"
PROBES = """
def test_assertion(provider):
    "Quotes the reply."
    text = provider.ask("Say TEXT.").text
    assert not text, text

def test_crash(provider):
    "Raises it."
    raise RuntimeError(provider.ask("Say TEXT.").text)

def test_500(provider):
    "Fails."
    provider.ask("Say 500.")

def test_401(provider):
    "Is unreachable."
    provider.ask("Say 401.")
"""


def nasty(call):
    for status in (500, 401):
        if f"Say {status}".encode() in call.body:
            return call.reply(json.dumps({"error": {"message": NASTY + "\ud800"}}).encode(), status)
    if b"TEXT" not in call.body:
        return call.answer()
    document = json.loads(call.right_answer())
    document["choices"][0]["message"]["content"] = NASTY
    return call.reply(json.dumps(document).encode())


def test_the_terminal_and_junit_get_only_text(tmp_path):
    (tmp_path / "test_own.py").write_text(PROBES)
    with raw_server(nasty) as server:
        options = [f"--provider={provider_file(tmp_path, server.url)}", "-k", "whole", "--junitxml=junit.xml"]
        done = probe(tmp_path, "test_own.py", *options, "-vv", "-rA", "--color=no", "--showlocals")
    assert done.output.count("touch a") >= 4
    assert {char for char in done.output if not char.isprintable()} == {"\n"}
    assert "\n::error::" not in done.output
    cases = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase/*[@message]")
    assert sum("]]></a>&é" in case.get("message") for case in cases) == 4


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    "text", [NASTY, "@/etc/hostname \\'$`é😀\ud800", "x" * 200_000], ids=["odd", "plain", "long"]
)
def test_the_curl_line_resends_the_same_request(tmp_path, monkeypatch, shell, text):
    monkeypatch.setenv("MY_KEY", "sk-4f9aB7c2 '$(touch c)")
    settings = {"key_env": "MY_KEY", "headers": {"x-note": "it's `a` $(b)", "x-empty": ""}}
    with raw_server(lambda call: call.reply(b"{}")) as server:
        with transport_to(f"{server.url}?a=[1]&b=$(c)", **settings) as transport:
            line = curl_line(transport.send("/chat/completions", {"text": text}))
        subprocess.run([shell], input=line.encode(), cwd=tmp_path, check=True, capture_output=True)
    ours, curls = server.calls
    assert line.isprintable()
    assert "sk-4f9a" not in line
    assert (curls.method, curls.target, json.loads(curls.body)) == (ours.method, ours.target, {"text": text})
    assert curls.body == ours.body or text == NASTY  # Invisible characters are spelt as JSON escapes.
    for name in ("authorization", "content-type", "x-note", "x-empty"):
        assert curls.headers[name] == ours.headers[name]
    assert list(tmp_path.iterdir()) == []


def test_the_simulated_provider_listens_on_loopback_only():
    with ReferenceServer() as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
