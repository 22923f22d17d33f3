"""The default suite against a server that takes 250 ms, and the wait for the first request."""

import time
from contextlib import contextmanager

from benchmarks import peers
from benchmarks.measuring import PROTOPROBE, measure, row
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond

LATENCY, CONCURRENCY = 0.25, 16


@contextmanager
def slow_server(latency):
    """The simulated provider's URL, and the time at which each request came."""
    arrivals = []

    def answer(url, body):
        arrivals.append(arrived := time.time())
        response = respond(url, body)
        time.sleep(max(0, arrived + latency - time.time()))
        return response

    with ReferenceServer(answer) as server:
        yield server.base_url("openai-chat"), arrivals


def timed(command_for, folder, latency, statuses=(0,)):
    """The measurement, and each request's seconds from the start of the process."""
    with slow_server(latency) as (url, arrivals):
        measured = measure(command_for(url), folder, statuses)
    return measured, [arrival - measured.started for arrival in arrivals]


def probing(*options):
    return lambda url: [*PROTOPROBE, "run", "-q", f"--provider={url}", "--probe-model=m", *options]


def rows(folder, options):
    first = min(timed(probing("--probe-budget=1"), folder, 0, range(1, 7))[1][0] for _ in range(5))
    yield row("First request of the default suite", f"{first:.2f} s", target="0.6 s", met=first <= 0.6)

    rounds = (timed(probing(f"--probe-concurrency={CONCURRENCY}"), folder, LATENCY) for _ in range(2))
    measured, arrivals = min(rounds, key=lambda each: each[0].seconds)
    bound = 1.15 * len(arrivals) * LATENCY / CONCURRENCY + 1
    after = measured.seconds - arrivals[-1] - LATENCY
    yield row(
        f"The default suite, {LATENCY * 1000:.0f} ms latency, {CONCURRENCY} at a time",
        f"{len(arrivals)} requests in {measured.seconds:.1f} s, {after:.2f} s of it after the last answer",
        _llmprobe(folder) if options.peers else "",
        f"{bound:.1f} s",
        measured.seconds <= bound,
    )


def _llmprobe(folder):
    if not (program := peers.llmprobe()):
        return f"{peers.LLMPROBE} did not install"
    options = f"--model m --no-bench --no-save --concurrency {CONCURRENCY}".split()
    measured, arrivals = timed(lambda url: [program, url, *options], folder, LATENCY, (0, 1))
    return f"{peers.LLMPROBE}: {len(arrivals)} requests in {measured.seconds:.1f} s"
