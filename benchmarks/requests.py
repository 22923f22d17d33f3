"""Time `--probe-requests` against an instant loopback server, as a whole process, beside callprobe.

    python benchmarks/requests.py [--callprobe PATH] [--large]

callprobe is measured if it is on PATH or given. Install it in an environment of its own:
`python -m venv peer && peer/bin/pip install callprobe==0.8.0`.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CONCURRENCY = 8
REQUESTS = 5_000
LARGE = (25_000, 100_000)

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


@dataclass
class Measured:
    requests: int
    seconds: float
    cpu_seconds: float
    megabytes: float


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
            self.transport.write(RESPONSE)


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


def measure(command, folder, served):
    before, started = served.value, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{command[0]} exited {process.returncode}:\n{output.read().decode()[-2000:]}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(served.value - before, seconds, usage.ru_utime + usage.ru_stime, megabytes)


def protoprobe_command(url, folder, count):
    path = Path(folder, "requests.jsonl")
    with path.open("w") as file:
        for number in range(count):
            messages = [{"role": "user", "content": f"Where is my order A-{number}?"}]
            print(json.dumps({"model": "m", "messages": messages, "tools": TOOLS}), file=file)
    options = [f"--provider={url}", "--probe-model=m", f"--probe-concurrency={CONCURRENCY}"]
    return [sys.executable, "-m", "protoprobe", "run", *options, f"--probe-requests={path}"]


def callprobe_command(program, url):
    options = f"--pad 0 --repeats 100 --concurrency {CONCURRENCY} --quiet"
    return [program, "run", "--model", "m", "--endpoint", url, *options.split()]


def row(name, measured):
    rate = measured.requests / measured.seconds
    return (
        f"| {name} | {measured.requests:,} | {measured.seconds:.1f} s | {rate:,.0f} a second "
        f"| {measured.cpu_seconds:.1f} s | {measured.megabytes:.0f} MB |"
    )


def main(arguments=()):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--callprobe", default=shutil.which("callprobe"), help="the path of its command")
    parser.add_argument(
        "--large", action="store_true", help="also check time and memory up to 100,000 requests"
    )
    options = parser.parse_args(arguments)
    print("| Program | Requests | Time | Rate | CPU time | Peak memory |\n|---|---|---|---|---|---|")
    with instant_server() as (url, served):
        for count in (REQUESTS, *LARGE) if options.large else (REQUESTS,):
            with tempfile.TemporaryDirectory() as folder:
                print(
                    row("protoprobe", measure(protoprobe_command(url, folder, count), folder, served)),
                    flush=True,
                )
        if options.callprobe:
            with tempfile.TemporaryDirectory() as folder:
                command = callprobe_command(Path(options.callprobe).absolute(), url)
                print(row("callprobe", measure(command, folder, served)))


if __name__ == "__main__":
    main(sys.argv[1:])
