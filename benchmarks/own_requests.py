"""`--probe-requests` against an instant loopback server, as a whole process, beside callprobe."""

import asyncio
import json
import multiprocessing
import secrets
import socket
import statistics
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks import peers
from benchmarks.measuring import PROTOPROBE, measure, row

CONCURRENCY = 8
REQUESTS = 5_000
LARGE = 100_000
ROUNDS = 7
KEY = f"sk-{secrets.token_urlsafe(36)}"

CALL = {
    "id": "call_4f9a1c",
    "type": "function",
    "function": {"name": "tool_0", "arguments": '{"order": "A-1042", "limit": 3}'},
}
ANSWER = json.dumps(
    {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": None, "tool_calls": [CALL]},
                "finish_reason": "tool_calls",
            }
        ],
        "usage": {"prompt_tokens": 400, "completion_tokens": 20, "total_tokens": 420},
    }
).encode()
RESPONSE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (
    len(ANSWER),
    ANSWER,
)
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": f"tool_{number}",
            "description": "Look up the status of an order, with its delivery estimate and its latest events.",
            "parameters": {
                "type": "object",
                "properties": {
                    "order": {
                        "type": "string",
                        "description": "The order's number.",
                        "pattern": "^[A-Z]-[0-9]+$",
                    },
                    "status": {"type": "string", "enum": ["any", "pending", "shipped", "delivered"]},
                    "limit": {"type": "integer", "minimum": 1, "maximum": 50},
                },
                "required": ["order"],
                "additionalProperties": False,
            },
        },
    }
    for number in range(5)
]


class Instant(asyncio.Protocol):
    """Answers every request with the same bytes, reading no more of it than its length."""

    def __init__(self, served):
        self.served, self.buffer = served, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.buffer += data
        head, found, body = self.buffer.partition(b"\r\n\r\n")
        length = head.lower().partition(b"content-length:")[2].partition(b"\r\n")[0]
        if found and len(body) >= int(length or 0):
            self.buffer = b""
            self.served.value += 1
            # No two answers are the same, so that no cache flatters anyone.
            self.transport.write(RESPONSE.replace(b"A-1042", b"A-%04d" % (self.served.value % 10_000)))


def serve(listener, served):
    loop = asyncio.new_event_loop()
    loop.run_until_complete(loop.create_server(lambda: Instant(served), sock=listener))
    loop.run_forever()


@contextmanager
def instant_server():
    """Its URL, and its count of requests."""
    served = multiprocessing.RawValue("q")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(target=serve, args=(listener, served), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1", served
        finally:
            process.terminate()


# The floor under any program on httpx: its transport alone, with nothing read, judged or kept.
BARE_HTTPX = """
import sys, httpx
from concurrent.futures import ThreadPoolExecutor
url, threads, count, body = httpx.URL(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4].encode()
def send(_):
    with httpx.HTTPTransport(verify=False) as transport:
        for _ in range(count // threads):
            transport.handle_request(httpx.Request("POST", url, content=body)).read()
list(ThreadPoolExecutor(threads).map(send, range(threads)))
"""


def request(number):
    messages = [{"role": "user", "content": f"Where is my order A-{number}?"}]
    return json.dumps({"model": "m", "messages": messages, "tools": TOOLS})


def protoprobe_command(url, folder, count):
    with (folder / "requests.jsonl").open("w") as file:
        file.writelines(f"{request(number)}\n" for number in range(count))
    options = [f"--provider={url}", "--probe-model=m", f"--probe-concurrency={CONCURRENCY}"]
    return [*PROTOPROBE, "run", *options, "--probe-requests=requests.jsonl"]


@dataclass(order=True)
class Rate:
    a_second: float
    cpu_seconds_each: float
    megabytes: float

    def __str__(self):
        return f"{self.a_second:,.0f} a second, {self.cpu_seconds_each * 1000:.2f} ms of CPU each"


def rows(folder, options):
    with instant_server() as (url, served):

        def rate_of(command):
            before, measured = served.value, measure(command, folder)
            count = served.value - before
            return Rate(count / measured.seconds, measured.cpu_seconds / count, measured.megabytes)

        plain = protoprobe_command(url, folder, REQUESTS)
        commands = {
            "plain": plain,
            "keyed": ["env", f"PROTOPROBE_API_KEY={KEY}", *plain],
            "floor": [sys.executable, "-c", BARE_HTTPX, url, CONCURRENCY, REQUESTS, request(0)],
        }
        if program := options.peers and peers.callprobe():
            settings = f"--model m --pad 0 --repeats 100 --concurrency {CONCURRENCY} --quiet".split()
            commands["peer"] = [program, "run", "--endpoint", url, *settings]
        # They take turns, to meet the same load.
        rounds = [{name: rate_of(command) for name, command in commands.items()} for _ in range(ROUNDS)]
        medians = {name: statistics.median_low(each[name] for each in rounds) for name in commands}

        work = f"{REQUESTS:,} requests by `--probe-requests`, instant server, {CONCURRENCY} at a time"
        for name, label in (("plain", work), ("keyed", "The same with a key, looked for in every exchange")):
            if not program:
                yield row(label, medians[name], f"{peers.CALLPROBE} did not install" if options.peers else "")
                continue
            low, *_, high = ratios = sorted(each[name].a_second / each["peer"].a_second for each in rounds)
            ratio = statistics.median(ratios)
            words = f"{medians[name]}; {ratio:.2f}× ({low:.2f} to {high:.2f})"
            yield row(label, words, f"{peers.CALLPROBE}: {medians['peer']}", "2× callprobe", ratio >= 2)
        yield row("The same requests, only sent", "", f"httpx's transport: {medians['floor']}")

        if options.full:
            large = rate_of(protoprobe_command(url, folder, LARGE))
            met = large.cpu_seconds_each < 1.5 * medians["plain"].cpu_seconds_each and large.megabytes < 200
            words = f"{large}, {large.megabytes:.0f} MB"
            yield row(f"{LARGE:,} such requests", words, target="linear, under 200 MB", met=met)
