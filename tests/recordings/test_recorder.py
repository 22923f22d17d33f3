"""Recording an application's own traffic without getting in its way."""

import asyncio
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anthropic
import httpx
import httpx2
import openai
import pytest

from protoprobe.core.errors import UsageError
from protoprobe.recordings.recorder import record
from protoprobe.reference.server import ReferenceServer

KEY = "sk-0123456789abcdef0123"
URL = "http://127.0.0.1/v1/chat/completions"
HELLO = {"model": "simulated", "messages": [{"role": "user", "content": "Hello."}]}

libraries = pytest.mark.parametrize("library", [httpx, httpx2], ids=["httpx", "httpx2"])
pytestmark = pytest.mark.usefixtures("check")  # For its folder.


@pytest.fixture(scope="module")
def server():
    with ReferenceServer() as server:
        yield server


def logged():
    return [json.loads(line) for line in Path("log").read_text().splitlines()]


def mocked(library, content, path="log", headers=None, **options):
    """A recorded client whose every response has the body `content()`."""
    transport = library.MockTransport(lambda _: library.Response(200, headers=headers, content=content()))
    return record(library.Client(transport=transport, trust_env=False), path, **options)


def test_the_openai_and_anthropic_sdks(server, check):
    chat = {"api_key": KEY, "base_url": server.base_url("openai-chat")}
    with openai.OpenAI(**chat, http_client=record(openai.DefaultHttpxClient(), "log")) as client:
        texts = [client.chat.completions.create(**HELLO).choices[0].message.content]
        with client.chat.completions.stream(**HELLO) as stream:
            texts.append(stream.get_final_completion().choices[0].message.content)

    async def ask_anthropic():
        http = record(anthropic.DefaultAsyncHttpxClient(), "log", provider="mine")
        address = server.base_url("anthropic").removesuffix("/v1")
        client = anthropic.AsyncAnthropic(api_key=KEY, base_url=address, http_client=http)
        async with client, client.messages.stream(**HELLO, max_tokens=500) as stream:
            return await stream.get_final_text()

    texts.append(asyncio.run(ask_anthropic()))
    checked = check(None, "--json")
    assert all(texts)
    assert [line["reply"]["text"] for line in checked.lines] == texts
    assert (checked.status, checked.lines[2]["provider"]) == (0, "mine")
    assert not any("mishap" in line["response"] for line in logged())
    assert KEY not in Path("log").read_text()
    assert Path("log").stat().st_mode & 0o077 == 0


@libraries
def test_a_stream_passes_through_piece_by_piece(library):
    sent = []

    def content():
        for piece in (b"data: 1\n\n", b"data: 2\n\n"):
            sent.append(piece)
            yield piece

    with mocked(library, content).stream("POST", URL, json=HELLO) as response:
        for piece in response.iter_bytes():
            assert piece == sent[-1]
            assert not Path("log").exists()
    assert response.elapsed.total_seconds() >= 0
    (line,) = logged()
    assert (line["request"]["body"], line["response"]["body"]) == (HELLO, "data: 1\n\ndata: 2\n\n")


@libraries
def test_a_stream_that_is_closed_early_is_recorded_once_as_stopped(library):
    with mocked(library, lambda: iter([b"data: 1\n\n"] * 2)).stream("POST", URL, json=HELLO) as response:
        pieces = response.iter_bytes()
        next(pieces)
    pieces.close()
    assert [(line["response"]["body"], line["response"]["mishap"]) for line in logged()] == [
        ("data: 1\n\n", "stopped")
    ]


@libraries
def test_an_async_stream_that_is_cancelled(library):
    async def content():
        yield b"data: 1\n\n"
        asyncio.current_task().cancel()
        await asyncio.Event().wait()

    async def application():
        transport = library.MockTransport(lambda _: library.Response(200, content=content()))
        await record(library.AsyncClient(transport=transport), "log").post(URL, json=HELLO)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(application())
    assert [line["response"]["mishap"] for line in logged()] == ["stopped"]


@libraries
def test_a_broken_connection_reaches_the_application_and_the_log(library):
    def content():
        yield b"data: 1\n\n"
        raise library.ReadError("reset")

    with pytest.raises(library.ReadError):
        mocked(library, content).post(URL, json=HELLO)
    assert [line["response"]["mishap"] for line in logged()] == ["dropped"]


@libraries
@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body[:5], body[5:]])], ids=["whole", "streamed"])
def test_a_compressed_body_is_stored_plain_and_without_the_key(library, wrap):
    body = gzip.compress(f"bad key {KEY}".encode())
    client = mocked(library, lambda: wrap(body), headers={"content-encoding": "gzip"})
    assert client.post(f"{URL}?alt=sse&key={KEY}", json=HELLO).text == f"bad key {KEY}"
    (line,) = logged()
    assert (line["request"]["url"], line["response"]["body"]) == (f"{URL}?alt=sse&key=***", "bad key ***")


def test_only_calls_to_a_model_are_recorded(caplog):
    client = mocked(httpx, lambda: b"{}", dialect="openai-chat")
    client.get(URL)
    client.post("http://127.0.0.1/oauth", json={"password": "hunter2"})
    client.post("http://127.0.0.1/ask", json=HELLO)
    mocked(httpx, lambda: b"{}").post("http://127.0.0.1/ask", json=HELLO)
    assert [line["request"]["url"] for line in logged()] == ["http://127.0.0.1/ask"]
    assert not caplog.text


@pytest.mark.parametrize("content", [lambda: b"fine", lambda: iter([b"fine"])], ids=["whole", "streamed"])
def test_a_log_that_cannot_be_written_does_not_break_the_application(caplog, content):
    Path("log").mkdir()
    assert mocked(httpx, content).post(URL, json=HELLO).text == "fine"
    assert caplog.text.count("could not record") == 1


def test_the_applications_own_hooks_still_run():
    transport = httpx.MockTransport(lambda _: httpx.Response(500, content=iter([b"down"])))
    hooks = {"response": [httpx.Response.read, httpx.Response.raise_for_status]}
    with pytest.raises(httpx.HTTPStatusError):
        record(httpx.Client(transport=transport, event_hooks=hooks), "log").post(URL, json=HELLO)
    assert [line["response"]["body"] for line in logged()] == ["down"]


def test_threads_share_a_gzipped_log(check, good):
    client = mocked(httpx, lambda: iter([good["response"]["body"].encode()]), "logs/all.jsonl.gz")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: client.post(URL, json=good["request"]["body"]), range(40)))
    checked = check(None, "--json", name="logs")
    assert (checked.status, len({line["id"] for line in checked.lines})) == (0, 40)


def test_anything_but_an_httpx_client_is_refused():
    with pytest.raises(UsageError, match="http_client=record"):
        record(object(), "log")
