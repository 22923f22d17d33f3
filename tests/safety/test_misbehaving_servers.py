"""Each fault ends in a verdict that names its cause, while other probes and providers go on."""

import gzip
import json
import re
import tracemalloc
import zlib
from contextlib import ExitStack
from functools import cache

import pytest
from support import inline
from support.raw import Call, greeting, raw_server, transport_to
from support.running import probe
from support.serving import provider_file

from protoprobe.core.exchange import Mishap
from protoprobe.transport.body import LARGEST_BODY

PROBES = """
def test_doomed(provider):
    "Meets the fault."
    provider.ask("Say DOOMED.")

def test_spared(provider):
    "Does not."
    provider.ask("Say hello.")
"""


@cache
def bomb(*encodings):
    data = bytes(8 * LARGEST_BODY)
    for name in encodings:
        data = zlib.compress(data, 1, wbits={"gzip": 31, "deflate": 15}[name])
    return data


def compressed(*encodings):
    return lambda call: call.reply(bomb(*encodings), headers={"content-encoding": ", ".join(encodings)})


def dripping(data, status=200, pause=0.01):
    return lambda call: (call.begin(status), call.repeat(data, pause))


def dripping_headers(call):
    call.write(b"HTTP/1.1 200 OK\r\n")
    call.repeat(b"x: y\r\n")


def answer_then_drip(call):
    call.begin()
    call.write(call.right_answer())
    call.repeat(b"\n")


def reset_part_way(call):
    call.begin(headers={"content-length": 9999})
    call.write(call.right_answer()[:150])
    call.reset()


def with_member(value):
    return lambda call: call.reply(call.right_answer().replace(b"{", b'{"x":%s,' % value, 1))


def html_page(status):
    page = b"<html><h1>Bad Gateway</h1></html>"
    return lambda call: call.reply(page, status, {"content-type": "text/html"})


def labelled(encoding):
    return lambda call: call.reply(b"\x1b\xff\x00", headers={"content-encoding": encoding})


DEADLINES = {
    "no-answer": Call.hang,
    "keep-alives": dripping(b": ping\n\n"),
    "dripping-headers": dripping_headers,
    "endless-100-continue": lambda call: call.repeat(b"HTTP/1.1 100 Continue\r\n\r\n"),
    "answer-that-never-ends": answer_then_drip,
    "dripping-400": dripping(b" ", 400),
    "dripping-500": dripping(b" ", 500),
}
OTHERS = {
    "endless-body": (dripping(bytes(2**20), pause=0), "unreachable", "larger than 16 MiB"),
    "huge-body": (lambda call: call.reply(bytes(LARGEST_BODY + 1)), "unreachable", "larger than 16 MiB"),
    "tiny-events": (lambda call: call.reply(b"data:{}\n\n" * 300_000), "unreachable", "500,000 lines"),
    "gzip-bomb": (compressed("gzip"), "unreachable", "16 MiB once its gzip is inflated"),
    "deflate-bomb": (compressed("deflate"), "unreachable", "16 MiB once its deflate is inflated"),
    "stacked-bomb": (compressed("gzip", "deflate", "gzip"), "unreachable", "16 MiB once"),
    "brotli": (labelled("br"), "fail", "compressed with br"),
    "zstd": (labelled("gzip, zstd"), "fail", "compressed with zstd"),
    "endless-stack": (labelled("gzip," * 5000), "fail", "times over"),
    "damaged-gzip": (labelled("gzip"), "fail", "cannot be inflated"),
    "endless-header": (lambda call: call.repeat(b"H" * 2**16, 0), "fail", "buffer too long"),
    "not-http": (lambda call: call.write(b"SSH-2.0\r\n\r\n"), "fail", "illegal status line"),
    "reset": (reset_part_way, "fail", "connection failed"),
    "invalid-utf-8": (with_member(b'"\xff"'), "fail", "body_is_utf8"),
    "lone-surrogate": (with_member(rb'"\ud83d"'), "fail", "lone surrogate"),
    "nan": (with_member(b"NaN"), "fail", "NaN is not JSON"),
    "nested-100000": (with_member(b"[" * 100_000 + b"]" * 100_000), "fail", "nested too deeply"),
    "nested-900": (with_member(b"[" * 900 + b"]" * 900), "fail", "nested too deeply"),
    "html-502": (html_page(502), "fail", "HTTP 502: <html><h1>Bad Gateway"),
    "html-200": (html_page(200), "fail", "Bad Gateway"),
    "hour-long-wait": (
        lambda call: call.reply(b"{}", 429, {"retry-after": 3600}),
        "unreachable",
        "wait 3600 s",
    ),
}
FAULTS = {name: (behave, "unreachable", "deadline of 3 s") for name, behave in DEADLINES.items()} | OTHERS


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """One real run, in which each fault is a provider."""
    folder = tmp_path_factory.mktemp("faults")
    (folder / "test_own.py").write_text(PROBES)
    for encodings in (["gzip"], ["deflate"], ["gzip", "deflate", "gzip"]):
        bomb(*encodings)
    with ExitStack() as servers:
        files = []
        for name, (behave, _, _) in FAULTS.items():
            server = servers.enter_context(
                raw_server(
                    lambda call, behave=behave: behave(call) if b"DOOMED" in call.body else call.answer()
                )
            )
            timeout = 3 if name in DEADLINES else 100
            files.append(provider_file(folder, server.url, name, timeout=timeout, retries=0))
        return probe(folder, "test_own.py", "--junitxml=junit.xml", *(f"--provider={file}" for file in files))


@pytest.mark.parametrize("variant", ["whole", "streamed"])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_verdict_names_the_cause(finished, fault, variant):
    _, verdict, cause = FAULTS[fault]
    results = {result["probe"]: result for result in finished.run["results"] if result["provider"] == fault}
    doomed = results[f"own.doomed[{variant}]"]
    assert doomed["verdict"] == verdict
    assert cause in json.dumps([doomed.get("reason"), doomed["findings"]])
    assert results[f"own.spared[{variant}]"]["verdict"] == "pass"


def test_the_run_ends_in_order(finished):
    assert finished.status == 1
    assert "Traceback" not in finished.output
    assert not finished.run.get("partial")
    assert (finished.folder / "exchanges.jsonl").stat().st_size < 5e6


def test_a_bomb_never_goes_off():
    behave = compressed("gzip", "deflate", "gzip")
    bomb("gzip", "deflate", "gzip")
    with raw_server(behave) as server, transport_to(server.url) as transport:
        tracemalloc.start()
        exchange = transport.send(*greeting())
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert exchange.mishap is Mishap.TOO_LARGE
    assert peak < 4 * LARGEST_BODY


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("Deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("deflate, gzip", lambda data: gzip.compress(zlib.compress(data))),
        ("identity", bytes),
        ("utf-8", bytes),
    ],
)
def test_honest_compression_is_undone(encoding, compress):
    with (
        raw_server(
            lambda call: call.reply(compress(b"{}"), headers={"content-encoding": encoding})
        ) as server,
        transport_to(server.url) as transport,
    ):
        exchange = transport.send(*greeting())
    assert (exchange.body, exchange.mishap) == (b"{}", None)


@pytest.mark.parametrize("number", [b"9" * 4300, b"9" * 5000, b"1e999", b"-1", b"9" * 30])
def test_absurd_token_counts_do_not_crash_the_run(tmp_path, number):
    def behave(call):
        call.reply(re.sub(rb'(_tokens":)\d+', rb"\g<1>" + number, call.right_answer()))

    (tmp_path / "test_own.py").write_text(PROBES)
    with raw_server(behave) as server:
        done = inline.run(tmp_path, "test_own.py", f"--provider={provider_file(tmp_path, server.url)}")
    assert len(done.verdicts) == 4
    assert not any(result["crashed"] for result in done.run["results"])
    assert (done.folder / "report.html").exists()
