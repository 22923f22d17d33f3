"""No key in any output, however the server sends it back and wherever the user put it."""

import base64
import gzip
import json
import re
from string import ascii_letters, digits, hexdigits
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.raw import greeting, raw_server, transport_to
from support.running import probe
from support.serving import provider_file, serving

import protoprobe
from protoprobe.dialects import DIALECTS
from protoprobe.dialects.framing import frame_event, pieces
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond
from protoprobe.transport.redaction import Redactor

KEY = "sk-Zq7/Lm2+Xv9Rt4Kp8Wn3Bd6Hs1Jf5Gc0Ya=="


def echoed(monkeypatch, body, key=KEY, status=200, headers=None):
    monkeypatch.setenv("MY_KEY", key)
    with (
        raw_server(lambda call: call.reply(body, status, headers)) as server,
        transport_to(server.url, key_env="MY_KEY") as transport,
    ):
        return transport.send(*greeting())


@pytest.mark.parametrize(
    "spelling",
    [
        KEY,
        KEY.replace("/", "\\/"),
        KEY.replace("/", "\\\\\\/"),
        KEY.replace("+", "\\u002B").replace("=", "\\u003d"),
        "".join(f"\\u{ord(char):04x}" for char in KEY),
        "".join(f"\\\\u{ord(char):04x}" for char in KEY),
        quote(KEY, safe=""),
        KEY.replace("/", "%2f"),
        KEY.replace("/", "&#x2F;").replace("+", "&#43;"),
        KEY[:30],
    ],
)
def test_each_spelling_is_masked(monkeypatch, spelling):
    body = gzip.compress(f'{{"a": "<{spelling}>"}}'.encode())
    exchange = echoed(monkeypatch, body, headers={"x-seen": spelling, "content-encoding": "gzip"})
    assert json.loads(exchange.body) == {"a": "<${MY_KEY}>"}
    assert exchange.headers["x-seen"] == "${MY_KEY}"


def spellings_of(char):
    code = ord(char)
    anywhere = [char, f"\\u{code:04x}", f"\\\\u{code:04X}"]
    return anywhere if char.isalnum() else [*anywhere, f"\\{char}", f"%{code:02x}", f"&#{code};"]


@given(st.text(ascii_letters + digits + "-_/+=.", min_size=20, max_size=40), st.data())
def test_the_quick_look_for_a_keys_letters_passes_over_no_echo(key, data):
    varied = data.draw(st.sets(st.integers(0, len(key) - 1)))
    spelt = (data.draw(st.sampled_from(spellings_of(c))) if n in varied else c for n, c in enumerate(key))
    redactor = Redactor({"another-key-0123456789": "?", key: "!"})
    assert redactor.body(f"<{''.join(spelt)}>".encode()) == b"<!>"


def test_a_key_spread_over_calls_that_take_turns(monkeypatch):
    events = [{"index": index, "piece": piece} for piece in pieces(f"<{KEY}>", 3) for index in (0, 1)]
    body = echoed(monkeypatch, b"".join(map(frame_event, events))).body
    kept = [json.loads(line[6:]) for line in body.split(b"\n\n")[:-1]]
    for index in (0, 1):
        assert "".join(event["piece"] for event in kept if event["index"] == index) == "<${MY_KEY}>"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_masking_leaves_a_sound_reply_sound(monkeypatch, dialect, stream):
    monkeypatch.setenv("PROTOPROBE_API_KEY", KEY)
    tool = protoprobe.Tool("note", "Note.", {"type": "object", "properties": {"text": {"type": "string"}}})
    with (
        ReferenceServer() as server,
        protoprobe.connect(server.base_url(dialect), model="m", dialect=dialect) as client,
    ):
        reply = client.ask(f'Call note with text = "<{KEY}>".', tools=[tool], stream=stream)
    assert re.fullmatch(r"<(\$\{PROTOPROBE_API_KEY\}|\*+)>", reply.tool_calls[0].arguments["text"])
    assert reply.findings == []


@pytest.mark.parametrize("key", ["x", "e", "1", "ollama", "EMPTY", "anything", "function", "12345678"])
def test_a_dummy_key_corrupts_no_answer(monkeypatch, key):
    body = json.dumps({"function": f"Say {key}, or anything.", "n": 12345678}).encode()
    assert echoed(monkeypatch, body, key).body == body


def test_a_short_key_is_still_masked_in_an_error(monkeypatch):
    assert echoed(monkeypatch, b'{"error": "bad key sk-1234."}', "sk-1234", 401).body.endswith(
        b'${MY_KEY}."}'
    )
    assert echoed(monkeypatch, b'{"message": "no"}', "message", 401).body == b'{"message": "no"}'


SECRETS = {
    "environment": "sk-Env7Lm2Xv9Rt4Kp8Wn3",
    "header": "Hdr4f9aB7c2D1e8",
    "query": "Qry5g8bC6d3E2f7",
    "odd query": "Odd6h7cD5e4F3g6",
    "path": "Pth7j6dE4f5G4h5Zz9",
    "password": "Pwd8k5eF3g6H5j4",
}
PROBES = """
import os

def test_fails(provider):
    "Fails, with a curl line."
    assert provider.ask("Say ECHO.").text == ""

def test_crashes(provider, tmp_path):
    "Crashes in place, with everything in sight."
    reply, settings, seen = provider.ask("Say ECHO."), provider.endpoint.provider, provider.last
    key = os.environ["MY_KEY"]
    raise RuntimeError(vars(provider.endpoint))

def test_raises_the_key(provider):
    raise RuntimeError(os.environ["MY_KEY"])

def test_asserts_the_key(provider):
    assert provider.ask("Say hello.").text == os.environ["MY_KEY"]

def test_is_denied(provider):
    "Draws a 401."
    provider.ask("Say DENIED.")
"""


def echo_everything(call):
    said = f"{call.target} {' '.join(call.headers.values())}"
    if b"DENIED" in call.body:
        call.reply(json.dumps({"error": {"message": said}}).encode(), 401, {"x-seen": said})
    elif b"ECHO" not in call.body:
        call.answer()
    elif call.is_streamed:
        call.reply(b"".join(frame_event({"choices": [{"delta": {"content": p}}]}) for p in pieces(said, 5)))
    else:
        call.reply(json.dumps({"choices": [{"message": {"content": said}}]}).encode())


@pytest.mark.parametrize("workers", [[], ["-p", "xdist", "-n", "1"]], ids=["alone", "xdist"])
def test_no_output_of_a_run_holds_a_key(tmp_path, workers):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/test_own.py").write_text(PROBES)
    login = base64.b64encode(f"me:{SECRETS['password']}".encode()).decode()
    with raw_server(echo_everything) as server:
        file = provider_file(tmp_path, server.url, key_env="MY_KEY")
        file.write_text(f'{file.read_text()}\n[headers]\nx-anything = "{SECRETS["header"]}"')
        typed = "http://me:{password}@{0}/{path}/v1?key={query}&k={odd query}".format(
            server.address, **SECRETS
        )
        done = probe(
            tmp_path / "work",
            *("test_own.py", f"--provider={file}", f"--provider={typed}", "--probe-model=m", *workers),
            *("-vv", "-rA", "--showlocals", "--full-trace", "--log-level=DEBUG", "--junitxml=junit.xml"),
            *("-o", "junit_logging=all"),
            env={"MY_KEY": SECRETS["environment"]},
        )
    arrived = " ".join(f"{call.target} {call.headers}" for call in server.calls)
    written = [path.read_text(errors="replace") for path in tmp_path.glob("work/**/*") if path.is_file()]
    joined_deltas = "".join(re.findall(r'\\"content\\":\\"(.*?)\\"', "".join(written)))
    assert "curl" in done.output
    assert "RuntimeError" in done.output
    assert "${MY_KEY}" in joined_deltas
    for place, secret in (SECRETS | {"login": login}).items():
        assert secret in arrived or place == "password"
        assert [text[:200] for text in (done.output, joined_deltas, *written) if secret in text] == [], place


SHORTENING_PROBES = """
import os

def test_equal(provider):
    assert provider.ask("Say hello.").text == os.environ["MY_KEY"]

def test_nearly_equal(provider):
    provider.ask("Say hello.")
    assert os.environ["MY_KEY"] + "a" == os.environ["MY_KEY"] + "b"

def test_crashes(provider):
    key = os.environ["MY_KEY"]
    cut_at_its_start, cut_at_its_end = "-" * 100 + key + "-" * 400, "-" * 400 + key + "-" * 100
    raise RuntimeError
"""


@pytest.mark.parametrize("key", [hexdigits[:16] + hexdigits[15::-1], f"sk-{digits}{ascii_letters}"])
def test_a_key_that_pytest_shortens_is_masked(tmp_path, key):
    (tmp_path / "test_own.py").write_text(SHORTENING_PROBES)
    with serving() as url:
        file = provider_file(tmp_path, url, key_env="MY_KEY")
        options = ("--showlocals", "--junitxml=junit.xml")
        # pytest shortens less when it finds itself in CI.
        done = probe(tmp_path, "test_own.py", f"--provider={file}", *options, env={"MY_KEY": key, "CI": ""})
    shown = done.output + "".join((tmp_path / name).read_text() for name in ("junit.xml", "out/run.json"))
    assert "${MY_KEY}..." in shown
    assert [key[n : n + 10] for n in range(len(key) - 9) if key[n : n + 10] in shown] == []


def test_no_exception_of_the_client_holds_a_key(monkeypatch):
    monkeypatch.setenv("PROTOPROBE_API_KEY", SECRETS["environment"])
    with raw_server(echo_everything) as server, pytest.raises(protoprobe.ProviderError) as denied:
        protoprobe.connect(f"{server.url}?key={SECRETS['query']}", model="m").ask("Say DENIED.")
    with pytest.raises(protoprobe.UsageError, match="plain HTTP") as guarded:
        protoprobe.connect(f"http://llm.invalid/v1?key={SECRETS['query']}", model="m")
    shown = [
        raised.getrepr(showlocals=True, funcargs=True, truncate_locals=False) for raised in (denied, guarded)
    ]
    text = f"{shown[0]} {shown[1]} {denied.value.exchange}"
    assert [secret for secret in SECRETS.values() if secret in text] == []


def test_a_key_in_a_request_is_sent_but_not_kept(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    bodies = []
    with (
        serving(lambda url, body: bodies.append(body) or respond(url, body)) as url,
        transport_to(url, key_env="MY_KEY") as transport,
    ):
        exchange = transport.send("/chat/completions", {"user": KEY})
    assert (json.loads(bodies[0]), exchange.request_body) == ({"user": KEY}, {"user": "${MY_KEY}"})
