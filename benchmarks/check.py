"""`protoprobe check` against the openai SDK's stream helper, and on a large log. Times are CPU times."""

import contextlib
import io
import itertools
import sys
import time
import warnings

import httpx2
import openai

from benchmarks.measuring import PROTOPROBE, best_of, measure, row
from protoprobe.cli import main
from protoprobe.core.jsontext import dump_bytes
from protoprobe.recordings.entries import Recorded
from protoprobe.recordings.reader import read_recording

ROUNDS = 5


def best_seconds(*works):
    """The best round of each, since a busy machine only ever adds. They take turns, to meet the same load."""
    rounds = [[cpu_seconds(work) for work in works] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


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
        main(["check", str(log)])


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


def rows(folder, options):
    if not options.traffic.exists():
        yield row("`check`", "not measured: name a recording with `--traffic`")
        return
    exchanges = [entry.exchange for entry in read_recording(options.traffic) if isinstance(entry, Recorded)]
    chat = (exchange for exchange in exchanges if exchange.dialect == "openai-chat" and exchange.succeeded)
    streams = [exchange for exchange in chat if exchange.content_type == "text/event-stream"]
    if not streams:
        raise SystemExit(f"{options.traffic} holds no Chat Completions stream")
    log = folder / "log.jsonl"
    command = [*PROTOPROBE, "check", log]
    write_log(log, streams)
    sdk, ours = best_seconds(lambda: read_with_sdk(streams), lambda: check_in_process(log))
    whole = min(measure(command, folder, (0, 1)).cpu_seconds for _ in range(ROUNDS))
    sdk_whole = sdk + best_of(ROUNDS, [sys.executable, "-c", "import openai"], folder).cpu_seconds
    yield row(
        f"`check` on {len(streams):,} real Chat streams",
        f"{ours:.2f} s, {sdk / ours:.1f}×; with start-up {whole:.2f} s, {sdk_whole / whole:.1f}×",
        f"openai {openai.__version__} reading them: {sdk:.2f} s; with its import {sdk_whole:.2f} s",
        "5× the SDK",
        sdk / ours >= 5,
    )
    slowest = None
    for megabytes in (10, 100, 1000) if options.full else (10, 100):
        count = write_log(log, exchanges, megabytes)
        measured = measure(command, folder, (0, 1))
        speed = megabytes / measured.cpu_seconds
        slowest = slowest or speed / 1.5
        yield row(
            f"`check` on {megabytes:,} MB, {count:,} exchanges",
            f"{measured.cpu_seconds:.1f} s, {speed:.1f} MB a second, {measured.megabytes:.0f} MB",
            target="linear, under 200 MB",
            met=speed > slowest and measured.megabytes < 200,
        )
