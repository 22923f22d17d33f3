"""Every other command, on a small input and a large one."""

import json
import subprocess
import time

from benchmarks.measuring import PROTOPROBE, best_of, measure, row
from benchmarks.own_requests import TOOLS

REFERENCE = "run -q --provider=reference"
# Later ones read the runs that earlier ones leave.
PAIRS = {
    "`run` on the simulated provider: the smoke probes; the suite × 3": (
        f"{REFERENCE} -m smoke --probe-out=small",
        f"{REFERENCE} --probe-repeat=3 --probe-out=large",
    ),
    "`run --probe-replay` of those": ("run -q --probe-replay=small -m smoke", "run -q --probe-replay=large"),
    "`compare` of each with itself": ("compare small small", "compare large large"),
    "`report` of each": ("report small --out=page", "report large --out=page"),
    "`check` of each": ("check small/exchanges.jsonl", "check large/exchanges.jsonl"),
    "`clients` on the first": ("clients small",),
    "`run --probe-tools`: 5 tools; 100": (
        f"{REFERENCE} --probe-tools=5.json",
        f"{REFERENCE} --probe-tools=100.json",
    ),
    "`run -m fuzz`": (f"{REFERENCE} -m fuzz",),
    "`list providers`; `list rules`; `list probes`": ("list providers", "list rules", "list probes"),
    "`init`": ("init project",),
}


def rows(folder, options):
    seconds = best_of(5, [*PROTOPROBE, "--help"], folder).seconds
    yield row("`protoprobe --help`", f"{seconds:.2f} s", target="0.15 s", met=seconds <= 0.15)
    for count in (5, 100):
        tools = [TOOLS[0] | {"function": TOOLS[0]["function"] | {"name": f"tool_{n}"}} for n in range(count)]
        (folder / f"{count}.json").write_text(json.dumps(tools))
    matrix = {"`matrix` on one dialect": ("matrix --dialect=openai-chat",)} if options.full else {}
    for work, commands in (PAIRS | matrix).items():
        figures = (measure([*PROTOPROBE, *command.split()], folder) for command in commands)
        yield row(work, "; ".join(f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in figures))
    yield row("`serve`, until it listens", f"{_seconds_to_listen():.2f} s")


def _seconds_to_listen():
    started = time.perf_counter()
    with subprocess.Popen([*PROTOPROBE, "serve"], stdout=subprocess.PIPE) as server:
        assert server.stdout.readline()
        seconds = time.perf_counter() - started
        server.terminate()
    return seconds
