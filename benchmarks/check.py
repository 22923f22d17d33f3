"""Time `protoprobe check` against the openai SDK's stream helper, and on a large log.

    python benchmarks/check.py [--traffic FILE] [--megabytes N]

FILE is a recording that holds Chat Completions streams. Times are CPU times.
"""

import argparse
import contextlib
import io
import itertools
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import httpx2
import openai

from protoprobe.cli import check
from protoprobe.core.jsontext import dump_bytes
from protoprobe.recordings.entries import Recorded
from protoprobe.recordings.reader import read_recording

TRAFFIC = Path(__file__).resolve().parents[2] / "shared/traffic/openai-chat.jsonl.gz"
ROUNDS = 3
# A child starts with its parent's peak memory on the books, so the command is run by a small parent.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=False)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def best_seconds(work):
    """The best of a few rounds, since a busy machine only ever adds."""
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def read_with_sdk(streams):
    warnings.filterwarnings("ignore", module="pydantic")
    bodies = (exchange.body for exchange in streams)
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=next(bodies)))
    http = httpx2.Client(transport=transport)
    client = openai.OpenAI(api_key="none", base_url="http://127.0.0.1", http_client=http, max_retries=0)
    for _ in streams:
        # The helper raises on some real streams, which only saves it time.
        with contextlib.suppress(Exception), client.chat.completions.stream(model="m", messages=[]) as stream:
            stream.get_final_completion()


def check_in_process(log):
    with contextlib.redirect_stdout(io.StringIO()):
        check.main([str(log)])


def check_as_a_command(log):
    """CPU seconds and peak megabytes of the whole process."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "protoprobe", "check", os.fspath(log)]
    seconds, size = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), int(size) / 1e6


def write_log(log, exchanges, megabytes=None):
    """Write `exchanges` once, or over and over up to a size, and return the number of lines."""
    lines = [dump_bytes(exchange.to_json()) + b"\n" for exchange in exchanges]
    count = 0
    with log.open("wb") as file:
        for line in itertools.cycle(lines) if megabytes else lines:
            file.write(line)
            count += 1
            if megabytes and file.tell() >= megabytes * 1e6:
                break
    return count


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--traffic", type=Path, default=TRAFFIC)
    parser.add_argument("--megabytes", type=float, default=100, help="the size of the large log")
    options = parser.parse_args(arguments)
    exchanges = [entry.exchange for entry in read_recording(options.traffic) if isinstance(entry, Recorded)]
    chat = (exchange for exchange in exchanges if exchange.dialect == "openai-chat" and exchange.succeeded)
    streams = [exchange for exchange in chat if exchange.content_type == "text/event-stream"]
    if not streams:
        parser.error(f"{options.traffic} holds no Chat Completions stream")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        write_log(log, streams)
        sdk, ours = best_seconds(lambda: read_with_sdk(streams)), best_seconds(lambda: check_in_process(log))
        whole = min(check_as_a_command(log)[0] for _ in range(ROUNDS))
        print(
            f"| `check` on {len(streams):,} Chat streams | openai {openai.__version__} reading them: {sdk:.2f} s "
            f"| {ours:.2f} s, {sdk / ours:.1f}× as fast; with start-up {whole:.2f} s, {sdk / whole:.1f}× |"
        )
        for megabytes in (options.megabytes / 10, options.megabytes):
            count = write_log(log, exchanges, megabytes)
            seconds, peak = check_as_a_command(log)
            print(
                f"| `check` on {megabytes:,g} MB, {count:,} exchanges | "
                f"| {seconds:.1f} s, {megabytes / seconds:.1f} MB a second, {peak:.0f} MB of memory |"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
